package api

import (
	"context"
	"io"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/muster/muster/internal/operator/export"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// exportsAtOnce bounds the copies of the inventory that are in memory for each route.
const exportsAtOnce = 2

type exportRequest struct {
	Sender

	Kinds    []inventory.Kind `query:"kind" enum:"host,dpu,switch,power_shelf" doc:"By default, all."`
	Racks    []string         `query:"rack,explode" maxItems:"1000" doc:"Give it once for each rack."`
	NotReady bool             `query:"include_not_ready" doc:"Also machines that are only created, blocked or unreachable."`
}

func (r *exportRequest) filter() client.ExportFilter {
	return client.ExportFilter{Kinds: r.Kinds, Racks: r.Racks, NotReady: r.NotReady}
}

func (s *server) addExport() {
	read := func(ctx context.Context, in *exportRequest) (*client.Handoff, error) {
		return s.site.Export(ctx, in.filter())
	}
	readLogins := func(ctx context.Context, in *exportRequest) (*client.Handoff, error) {
		return s.site.ExportLogins(ctx, in.filter(), in.address)
	}
	op := get("/export", "export", "All machines, as other tools need them")
	streamExport[client.Handoff](s, op, read, export.WriteHandoff)
	op = get("/export/prometheus", "export-prometheus", "BMCs, for Prometheus's HTTP service discovery")
	streamExport[[]client.TargetGroup](s, op, read, export.WriteTargets)
	op = post("/export/reveal-logins", "export-logins",
		"All machines with their BMCs' logins; records that they were shown")
	streamExport[client.Handoff](s, op, readLogins, export.WriteHandoff)

	bulk(s, post("/export/refresh", "export-refresh", "Probe machines now, for their power states"), selectionLimit,
		func(ctx context.Context, in *struct{ Body client.ExportRefresh }) (*client.ExportRefreshed, error) {
			return s.site.RefreshForExport(ctx, in.Body.MACs)
		})
}

// streamExport is survey for an answer that is too large to encode in one piece. Out describes it.
func streamExport[Out any](s *server, op huma.Operation,
	read handler[exportRequest, *client.Handoff], write func(io.Writer, *client.Handoff) error,
) {
	content := map[string]*huma.MediaType{"application/json": {Schema: schemaOf[Out](s)}}
	op.Responses = map[string]*huma.Response{"200": {Description: "OK", Content: content}}
	// A turn in this lane is held until the answer is sent, unlike the turn at the database.
	inMemory := newLane("exports", func() int { return exportsAtOnce })
	op.Middlewares = append(op.Middlewares, func(ctx huma.Context, next func(huma.Context)) {
		leave, err := inMemory.enter(ctx.Context())
		if err != nil {
			_, w := humago.Unwrap(ctx)
			refuse(w, http.StatusTooManyRequests, err.Error())
			return
		}
		defer leave()
		next(ctx)
	})
	read = inLane(s.surveys, read)
	huma.Register(s.api, op, func(ctx context.Context, in *exportRequest) (*huma.StreamResponse, error) {
		h, err := read(ctx, in)
		if err != nil {
			return nil, s.status(op, err)
		}
		return &huma.StreamResponse{Body: func(ctx huma.Context) {
			ctx.SetHeader("Content-Type", "application/json")
			_ = write(ctx.BodyWriter(), h) // the client has gone
		}}, nil
	})
}
