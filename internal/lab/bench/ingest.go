package bench

import (
	"context"
	"errors"
	"maps"
	"net/netip"
	"time"

	"github.com/muster/muster/internal/lab/cycle"
	"github.com/muster/muster/internal/lab/demo"
	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/operator"
	"github.com/muster/muster/internal/operator/command"
	"github.com/muster/muster/pkg/inventory"
)

// ingest switches the fleet on, and measures until its healthy part is ready and, with inspection, judged.
func (r *run) ingest(ctx context.Context) (*Result, error) {
	result := &Result{Hosts: len(r.fleet.Hosts()), Endpoints: len(r.fleet.BMCs())}
	if err := r.importFleet(ctx); err != nil {
		return nil, err
	}
	r.fleet.SetExcluded(true, r.groups.impaired...)
	if len(r.groups.impaired) > 0 {
		healthy := len(r.fleet.Hosts())
		result.Faults = &Faults{HangingBMCs: len(r.groups.hanging), HealthyHosts: healthy, SlowHosts: []SlowHost{}}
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
	err = r.awaitReady(ctx, r.groups.healthy, func(phases phaseCounts) bool {
		result.ElapsedSeconds, result.Reached = time.Since(began).Seconds(), phases
		result.Curve = append(result.Curve, cycle.Sample{Seconds: result.ElapsedSeconds, Phases: phases})
		return r.Limit == 0 || time.Since(began) < r.Limit
	})
	if err == nil && r.inspects() {
		err = r.awaitVerdicts(ctx, result)
	}
	result.TimedOut = errors.Is(err, errGaveUp)
	if err != nil && !result.TimedOut {
		return nil, err
	}
	after, err := r.readSettled(ctx, result.Reached)
	if err != nil {
		return nil, err
	}
	if result.AcceptedSeconds > 0 {
		if err := r.checkVerdicts(ctx, result); err != nil {
			return nil, err
		}
	}
	return result, r.survey(ctx, result, before, after)
}

// ingestInCycles switches the fleet on, and runs the cycle engine. The engine runs in this process,
// because it must see that the simulator is at rest before it skips a wait.
func (r *run) ingestInCycles(ctx context.Context, result *Result, before reading) error {
	cycles := 0
	onCycle := func(c cycle.Cycle) {
		cycles++
		if cycles%10 == 0 {
			r.Progress("Cycle %d, at %.0f s on the model's clock, took %.1f s and created %d hosts.",
				cycles, c.StartSeconds, c.Seconds, c.HostsCreated)
		}
	}
	var own scrapes
	err := r.withSite(ctx, func(s operator.Site) (err error) {
		if err := r.fleet.Start(netip.MustParseAddrPort(r.cfg.DHCP.Listen)); err != nil {
			return err
		}
		result.Cycle, err = cycle.Run(ctx, s, r.fleet, cycle.Options{Knobs: *r.Cycle, Limit: r.Limit, OnCycle: onCycle})
		if err != nil {
			return err
		}
		own, err = s.Metrics.Registry.Gather()
		return err
	})
	if err != nil {
		return err
	}
	model := result.Cycle
	result.TimedOut, result.ElapsedSeconds = model.Outcome != cycle.Finished, model.RealSeconds
	result.Reached, err = r.counts(ctx)
	if err != nil {
		return err
	}
	after, err := r.readSettled(ctx, phaseCounts{inventory.PhaseDHCP: result.Reached[inventory.PhaseDHCP]})
	if err != nil {
		return err
	}
	after.metrics = append(after.metrics, own...)
	if err := r.survey(ctx, result, before, after); err != nil {
		return err
	}
	result.Processes[len(result.Processes)-1].Name = "simulator and engine"
	result.PeakRSSBytes = 0
	// Replace the real times with those on the model's clock. A time that was not reached stays 0.
	created, ready := demo.Milestones(model.Phases, r.fleet.FirstPacket())
	if result.CreatedSeconds > 0 {
		result.CreatedSeconds = created
	}
	if result.ReadySeconds > 0 {
		result.ReadySeconds = ready
	}
	result.Phases, result.Curve = model.Phases, model.Curve
	return nil
}

// survey takes the figures that lie between two readings, and then those that the database holds.
// It counts rows before its other queries, since they read more rows.
func (r *run) survey(ctx context.Context, result *Result, before, after reading) (err error) {
	rise := func(name string) int64 { return int64(after.metrics.sum(name) - before.metrics.sum(name)) }
	result.DBStatements, result.Events = rise("muster_database_statements_total"), rise("muster_events_published_total")
	result.RedfishRequests = r.fleet.Stats().Requests
	result.Errors, result.RedfishErrors = after.metrics.errors()
	result.Processes = append(after.since(before), Usage{Name: "simulator", CPUSeconds: after.ownCPU - before.ownCPU})
	for _, u := range after.processes[:len(r.replicas)] {
		result.PeakRSSBytes = max(result.PeakRSSBytes, u.PeakRSSBytes)
	}

	keepsRunning := !result.TimedOut && r.Cycle == nil && (len(r.groups.impaired) > 0 || r.Rest > 0 || r.Late > 0)
	switch {
	case !keepsRunning:
		err = r.stopAndAwaitStatistics(ctx)
	case !r.inspects(): // The rows of a run with inspection are not reported.
		err = r.pause(ctx, statisticsDelay)
	}
	if err != nil {
		return err
	}
	if err := r.sql.QueryRow(ctx, rowsQuery).Scan(&result.DBRows); err != nil {
		return err
	}
	result.CreatedSeconds, err = r.lastLeft(ctx, inventory.PhaseCreation, r.groups.healthy)
	if err != nil {
		return err
	}
	if result.CreatedSeconds > 0 {
		created := time.Duration(result.CreatedSeconds * float64(time.Second))
		result.RequestsUntilCreated = r.requestsUntil(r.fleet.FirstPacket().Add(created))
	}
	result.ReadySeconds, err = r.lastLeft(ctx, inventory.PhaseInit, r.groups.healthy)
	if err != nil {
		return err
	}
	return r.withSite(ctx, func(s operator.Site) error {
		status, err := s.Status(ctx)
		if err != nil {
			return err
		}
		result.Machines = status.Machines[inventory.KindHost].Ready + status.Machines[inventory.KindDPU].Ready
		// A service that is still running may move a slow host between the scrape and the query.
		const tries = 10
		for try := 1; ; try++ {
			if keepsRunning {
				after, err = r.read(ctx)
				if err != nil {
					return err
				}
			}
			result.Phases, err = s.Timings(ctx)
			if err != nil || result.TimedOut {
				return err
			}
			sums, err := r.phaseSums(ctx)
			if err != nil {
				return err
			}
			if err := after.metrics.agree(result.Phases, sums); err == nil || !keepsRunning || try == tries {
				return err
			}
			if err := r.pause(ctx, pollInterval); err != nil {
				return err
			}
		}
	})
}

// importFleet also waits until the import is processed, as it would be long before a real site is powered on.
func (r *run) importFleet(ctx context.Context) error {
	var began time.Time
	if err := r.sql.QueryRow(ctx, `SELECT now()`).Scan(&began); err != nil {
		return err
	}
	err := r.withSite(ctx, func(s operator.Site) error {
		_, err := s.Import(ctx, "the simulator's inventory", r.fleet.Inventory(), command.ImportOptions{})
		return err
	})
	if err != nil || r.Cycle != nil { // The cycle engine ignores due rows.
		return err
	}
	return r.poll(ctx, func() (bool, error) {
		busy, err := r.exists(ctx, `SELECT FROM due WHERE at BETWEEN $1 AND now()`, began)
		return !busy, err
	})
}

var errGaveUp = errors.New("gave up")

func (r *run) patience() time.Duration { return demo.Patience(r.cfg, r.Fleet) }

// awaitReady polls until the BMCs are ready. It returns errGaveUp if goOn says no before that.
func (r *run) awaitReady(ctx context.Context, bmcs []*sim.BMC, goOn func(phaseCounts) bool) error {
	var last phaseCounts
	var moved time.Time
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
		if now := phases[inventory.PhaseInit]; now.Done >= int64(len(bmcs)) && now != last[inventory.PhaseInit] {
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
		status, err := s.Status(ctx)
		if err != nil {
			return demo.StuckError(waited, nil, err)
		}
		return demo.StuckError(waited, status.Reasons)
	})
}
