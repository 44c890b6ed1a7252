package bench

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"time"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/operator"
	"github.com/muster/muster/internal/operator/command"
	"github.com/muster/muster/pkg/inventory"
)

// ingest switches the fleet on, and measures until its healthy part is ready.
func (r *run) ingest(ctx context.Context) (*Result, error) {
	result := &Result{Hosts: len(r.fleet.Hosts()), Endpoints: len(r.fleet.BMCs())}
	if err := r.importFleet(ctx); err != nil {
		return nil, err
	}
	if r.fleet.SetAside(true, r.cast.troubled...); len(r.cast.troubled) > 0 {
		result.Faults = &Faults{HangingBMCs: len(r.cast.hanging), HealthyHosts: len(r.fleet.Hosts()), SlowHosts: []SlowHost{}}
	}
	before, err := r.read(ctx)
	if err != nil {
		return nil, err
	}
	if r.Cycle != nil {
		return result, r.ingestInCycles(ctx, result, before)
	}
	if err := r.fleet.Start(netip.MustParseAddrPort(r.cfg.DHCP.Listen)); err != nil {
		return nil, err
	}
	began := time.Now()
	err = r.awaitReady(ctx, r.cast.healthy, func(phases phaseCounts) bool {
		result.ElapsedSeconds, result.Reached = time.Since(began).Seconds(), phases
		result.Curve = append(result.Curve, Sample{result.ElapsedSeconds, phases})
		return r.Limit == 0 || time.Since(began) < r.Limit
	})
	if result.TimedOut = errors.Is(err, errGaveUp); err != nil && !result.TimedOut {
		return nil, err
	}
	after, err := r.readSettled(ctx, result.Reached)
	if err != nil {
		return nil, err
	}
	result.count(before, after)
	result.RedfishRequests = r.fleet.Stats().Requests
	return result, r.survey(ctx, result, after.metrics)
}

// count takes the figures that lie between two readings.
func (r *Result) count(before, after reading) {
	rise := func(name string) int64 { return int64(after.metrics.sum(name) - before.metrics.sum(name)) }
	r.DBStatements, r.Events = rise("muster_database_statements_total"), rise("muster_events_published_total")
	r.Errors, r.RedfishErrors = after.metrics.errors()
	r.Processes = append(after.since(before), Usage{Name: "simulator", CPUSeconds: after.ownCPU - before.ownCPU})
	for _, u := range after.processes[:len(before.metrics)] {
		r.PeakRSSBytes = max(r.PeakRSSBytes, u.PeakRSSBytes)
	}
}

// survey takes the figures that the database holds. The rows come first, since the others read more.
func (r *run) survey(ctx context.Context, result *Result, scraped scrapes) (err error) {
	lingers := !result.TimedOut && r.Cycle == nil && (len(r.cast.troubled) > 0 || r.Rest > 0 || r.Late > 0)
	if lingers {
		err = r.pause(ctx, statisticsDelay)
	} else if err = r.stopReplicas(); err == nil {
		err = r.awaitSessionsEnd(ctx)
	}
	if err != nil {
		return err
	}
	if result.DBRows, err = r.rows(ctx); err != nil {
		return err
	}
	if result.CreatedSeconds, err = r.lastLeft(ctx, inventory.PhaseCreation, r.cast.healthy); err != nil {
		return err
	}
	if result.ReadySeconds, err = r.lastLeft(ctx, inventory.PhaseInit, r.cast.healthy); err != nil {
		return err
	}
	return r.withSite(ctx, func(s operator.Site) error {
		status, err := s.Status(ctx)
		if err != nil {
			return err
		}
		result.Machines = status.Machines[inventory.KindHost].Ready + status.Machines[inventory.KindDPU].Ready
		// A service that runs on may move a slow host between the scrape and the query.
		const tries = 10
		for try := 1; ; try++ {
			if lingers {
				if scraped, err = r.scrape(ctx); err != nil {
					return err
				}
			}
			if result.Phases, err = s.Timings(ctx); err != nil || result.TimedOut {
				return err
			}
			sums, err := r.phaseSums(ctx)
			if err != nil {
				return err
			}
			if err := scraped.agree(result.Phases, sums); err == nil || !lingers || try == tries {
				return err
			}
			if err := r.pause(ctx, pollInterval); err != nil {
				return err
			}
		}
	})
}

// importFleet also lets the service take in the import, as it has long before a real site is powered on.
func (r *run) importFleet(ctx context.Context) error {
	var (
		file  bytes.Buffer
		began time.Time
	)
	if err := errors.Join(r.fleet.WriteExpected(&file), r.sql.QueryRow(ctx, `SELECT now()`).Scan(&began)); err != nil {
		return err
	}
	err := r.withSite(ctx, func(s operator.Site) error {
		_, err := s.Import(ctx, "the simulator's inventory", file.Bytes(), command.ImportOptions{})
		return err
	})
	// The cycle engine heeds no due marks.
	for busy := r.Cycle == nil; busy && err == nil; {
		const query = `SELECT EXISTS (SELECT FROM due WHERE cause = 'event' AND at >= $1)`
		err = errors.Join(r.pause(ctx, pollInterval), r.sql.QueryRow(ctx, query, began).Scan(&busy))
	}
	return err
}

var errGaveUp = errors.New("gave up")

// patience is the longest that a working service leaves every count as it is.
func (r *run) patience() time.Duration {
	f := r.Fleet
	return time.Minute + r.cfg.SiteExplorer.RunInterval.Duration + 50*f.Latency + 2*(f.FlashTime+f.ResetTime+f.BootTime)
}

// awaitReady polls until the BMCs are ready. It returns errGaveUp if goOn says no before that.
func (r *run) awaitReady(ctx context.Context, bmcs []*sim.BMC, goOn func(phaseCounts) bool) error {
	var (
		last  phaseCounts
		moved time.Time
	)
	for {
		if err := r.pause(ctx, pollInterval); err != nil {
			return err
		}
		phases, err := r.counts(ctx)
		if err != nil {
			return err
		}
		more := goOn(phases)
		// The counters are cheap, but do not say which BMCs they count.
		if phases[inventory.PhaseInit].Done >= int64(len(bmcs)) && phases[inventory.PhaseInit] != last[inventory.PhaseInit] {
			if ready, err := r.lastLeft(ctx, inventory.PhaseInit, bmcs); err != nil || ready != 0 {
				return err
			}
		}
		switch {
		case !more:
			return errGaveUp
		case !maps.Equal(last, phases):
			last, moved = phases, time.Now()
		case time.Since(moved) > r.patience() && r.Limit == 0:
			return r.stuck(ctx, time.Since(moved))
		}
	}
}

func (r *run) stuck(ctx context.Context, waited time.Duration) error {
	return r.withSite(ctx, func(s operator.Site) error {
		stuck := fmt.Errorf("nothing has moved for %s", waited.Round(time.Second))
		status, err := s.Status(ctx)
		if err != nil {
			return errors.Join(stuck, err)
		}
		for _, r := range status.Reasons {
			stuck = errors.Join(stuck, fmt.Errorf("%d %s with %s: %s", r.Count, r.State, r.Reason, r.Action))
		}
		return stuck
	})
}
