package api

import (
	"context"
	"time"

	"github.com/muster/muster/internal/operator/export"
	"github.com/muster/muster/internal/util/pace"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

type exportRequest struct {
	Sender

	Kinds       []inventory.Kind `query:"kind" enum:"host,dpu,switch,power_shelf" doc:"By default, all."`
	Racks       []string         `query:"rack,explode" maxItems:"1000" doc:"Give it once for each rack."`
	NotReady    bool             `query:"include_not_ready" doc:"Also machines that are only created, blocked or unreachable, unless they are rejected."`
	NotAccepted bool             `query:"include_not_accepted" doc:"Also machines that are rejected, unverified or pending."`
	NoWait      bool             `query:"no_wait" doc:"Answer at once. Otherwise pending verdicts are awaited for up to 30 seconds."`
}

func (r *exportRequest) filter() client.ExportFilter {
	return client.ExportFilter{Kinds: r.Kinds, Racks: r.Racks, NotReady: r.NotReady, NotAccepted: r.NotAccepted}
}

func (s *server) addExport() {
	readLogins := func(ctx context.Context, in *exportRequest) (*client.Handoff, error) {
		// The wait comes first, so that logins are revealed once.
		if _, err := s.exportOnceInspected(ctx, in); err != nil {
			return nil, err
		}
		return inTurn(ctx, s.surveys, func() (*client.Handoff, error) {
			return s.site.ExportLogins(ctx, in.filter(), in.address)
		})
	}
	// Monitoring is no hand-off: a machine with a fault is the last that should drop out of it.
	readTargets := func(ctx context.Context, in *exportRequest) (*client.Handoff, error) {
		in.NotAccepted = true
		return s.exportOnceInspected(ctx, in)
	}
	op := get("/export", "export", "The ready and accepted machines, as other tools need them")
	stream[client.Handoff](s, op, s.exportOnceInspected, export.WriteHandoff)
	op = get("/export/prometheus", "export-prometheus", "BMCs, for Prometheus's HTTP service discovery")
	stream[[]client.TargetGroup](s, op, readTargets, export.WriteTargets)
	op = post("/export/reveal-logins", "export-logins",
		"Those machines with their BMCs' logins; records that they were shown")
	stream[client.Handoff](s, op, readLogins, export.WriteHandoff)

	bulk(s, post("/export/refresh", "export-refresh", "Probe machines now, for their power states"), selectionLimit,
		func(ctx context.Context, in *struct{ Body client.ExportRefresh }) (*client.ExportRefreshed, error) {
			return s.site.RefreshForExport(ctx, in.Body.MACs)
		})
}

// exportOnceInspected waits a while for pending verdicts. It holds no turn at the database between its reads.
func (s *server) exportOnceInspected(ctx context.Context, in *exportRequest) (*client.Handoff, error) {
	const firstPause, longestPause = 100 * time.Millisecond, 5 * time.Second
	start := time.Now()
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		h, err := inTurn(ctx, s.surveys, func() (*client.Handoff, error) { return s.site.Export(ctx, in.filter()) })
		if err != nil || h.Pending == 0 || in.NoWait || time.Since(start)+pause > inspectionTime {
			return h, err
		}
		if !pace.Sleep(ctx, pause) {
			return nil, ctx.Err()
		}
	}
}
