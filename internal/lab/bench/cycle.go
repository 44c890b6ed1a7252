package bench

import (
	"context"
	"net/netip"

	dto "github.com/prometheus/client_model/go"

	"github.com/muster/muster/internal/lab/cycle"
	"github.com/muster/muster/internal/lab/demo"
	"github.com/muster/muster/internal/operator"
	"github.com/muster/muster/pkg/inventory"
)

// Engine is a way of scheduling the stages.
type Engine string

// The engines.
const (
	EngineEvent Engine = "event"
	EngineCycle Engine = "cycle"
)

// ingestInCycles switches the fleet on, and runs the cycle engine. The engine runs in this process,
// because it must see that the simulator is at rest before it skips a wait.
func (r *run) ingestInCycles(ctx context.Context, result *Result, before reading) error {
	own := map[string]*dto.MetricFamily{}
	err := r.withSite(ctx, func(s operator.Site) (err error) {
		if err := r.fleet.Start(netip.MustParseAddrPort(r.cfg.DHCP.Listen)); err != nil {
			return err
		}
		cycles := 0
		onCycle := func(c cycle.Cycle) {
			cycles++
			if cycles%10 == 0 {
				r.Progress("Cycle %d, at %.0f s on the model's clock, took %.1f s and created %d hosts.",
					cycles, c.StartSeconds, c.Seconds, c.HostsCreated)
			}
		}
		result.Cycle, err = cycle.Run(ctx, s, r.fleet, cycle.Options{Knobs: *r.Cycle, Limit: r.Limit, OnCycle: onCycle})
		if err != nil {
			return err
		}
		families, err := s.Metrics.Registry.Gather()
		for _, family := range families {
			own[family.GetName()] = family
		}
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
	after.metrics = append(after.metrics, own)
	result.count(before, after)
	result.Processes[len(result.Processes)-1].Name = "simulator and engine"
	result.PeakRSSBytes = 0
	result.RedfishRequests = r.fleet.Stats().Requests
	if err := r.survey(ctx, result, after.metrics); err != nil {
		return err
	}
	// Replace the real times with those on the model's clock. A time that was not reached stays 0.
	created, ready := demo.Milestones(model.Phases, r.fleet.FirstPacket())
	if result.CreatedSeconds > 0 {
		result.CreatedSeconds = created
	}
	if result.ReadySeconds > 0 {
		result.ReadySeconds = ready
	}
	result.Phases = model.Phases
	for _, s := range model.Curve {
		result.Curve = append(result.Curve, Sample(s))
	}
	return nil
}
