package bench

import (
	"context"
	"fmt"
	"net/netip"
	"time"

	"github.com/muster/muster/internal/lab/demo"
	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/internal/operator"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

// inspects reports whether the service has the inspector role. The cycle engine models no inspection.
func (o Options) inspects() bool { return !o.NoInspection && o.Cycle == nil }

// measureUninspected ingests the same fleet without the inspector role, and does nothing after that.
// PostgreSQL's statistics do not say which stage read a row, so only such a run can count rows without inspection.
func measureUninspected(ctx context.Context, opts Options) (*Result, error) {
	opts.NoInspection, opts.Rest, opts.Late = true, 0, 0
	return withRun(ctx, opts, (*run).ingest)
}

// awaitVerdicts notes when it first sees a verdict on every healthy machine. It returns errGaveUp at the limit.
func (r *run) awaitVerdicts(ctx context.Context, result *Result) error {
	macs := column.Of(r.groups.healthy, func(b *sim.BMC) string { return b.MAC.String() })
	last, moved := -1, time.Now()
	return r.poll(ctx, func() (bool, error) {
		var judged int
		err := r.sql.QueryRow(ctx, `SELECT coalesce(sum(n), 0) FROM (TABLE counts UNION ALL TABLE count_deltas) c
			WHERE scope = 'verdicts' AND reason = $1 AND state <> 'pending'`, record.TallyMachine).Scan(&judged)
		// The counters are cheap, but do not say which machines they count, or which are being judged again.
		if err == nil && judged >= len(macs) {
			asked := time.Now()
			err = r.sql.QueryRow(ctx, `SELECT count(*) FROM unnest($1::text[]::macaddr[]) AS b (mac)
				JOIN machine_verdicts USING (mac) WHERE verdict <> 'pending'`, macs).Scan(&judged)
			if err == nil && judged == len(macs) {
				result.AcceptedSeconds = asked.Sub(r.fleet.FirstPacket()).Seconds()
				return true, nil
			}
		}
		switch {
		case err != nil:
			return false, err
		case r.Limit > 0 && time.Since(r.fleet.FirstPacket()) > r.Limit:
			return false, errGaveUp
		case judged != last:
			last, moved = judged, time.Now()
		case r.Limit == 0 && time.Since(moved) > r.patience():
			return false, fmt.Errorf("%d of %d have a verdict: %w", judged, len(macs), r.stuck(ctx, time.Since(moved)))
		}
		return false, nil
	})
}

// checkVerdicts compares the healthy machines' verdicts with the simulator. Its rows are counted in no result.
func (r *run) checkVerdicts(ctx context.Context, result *Result) error {
	return r.withSite(ctx, func(s operator.Site) error {
		all, err := s.Acceptance(ctx, client.AcceptanceFilter{})
		if err != nil {
			return err
		}
		result.Verdicts = all.Counts
		return demo.CheckVerdicts(all, r.groups.healthy, r.fleet.Defects())
	})
}

// inspectionRequests returns, for each model, the requests with which the inspector's reader reads one such BMC.
func (r *run) inspectionRequests(ctx context.Context) (map[string][]string, error) {
	requests := map[string][]string{}
	for _, b := range r.groups.healthy {
		if requests[b.Model()] != nil {
			continue
		}
		var report *inventory.Report
		err := r.converse(ctx, b, func(c *redfish.Client) (err error) {
			report, err = c.Explore(ctx)
			return err
		})
		if err != nil {
			return nil, err
		}
		stop := b.Record()
		err = r.converse(ctx, b, func(c *redfish.Client) error {
			_, err := c.Inspect(ctx, report)
			return err
		})
		requests[b.Model()] = stop()
		if err != nil {
			return nil, err
		}
	}
	return requests, nil
}

func (r *run) converse(ctx context.Context, b *sim.BMC, talk func(*redfish.Client) error) error {
	address := netip.AddrPortFrom(b.Addr(), r.fleet.Port()).String()
	c := redfish.NewClient(redfish.Config{Address: address, Proxy: r.cfg.SiteExplorer.BMCProxy})
	defer c.Close()
	if err := c.Login(ctx, inventory.Login{Username: b.Username, Password: inventory.Password(b.Password())}); err != nil {
		return err
	}
	return talk(c)
}
