package query

import (
	"context"
	"runtime"
	"runtime/metrics"
	"slices"

	dto "github.com/prometheus/client_model/go"

	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/inventory"
)

// addPace adds the rates, the time left and the bottleneck. The rules are in pace.go and bottleneck.go.
func (s *statusReader) addPace(ctx context.Context) error {
	st := s.status
	flows := map[inventory.Phase]flow{}
	if slices.ContainsFunc(inventory.Phases(), func(p inventory.Phase) bool { return st.Phases[p].Pending > 0 }) {
		rows, err := s.Store.SurveyPaces(ctx, store.Strings(inventory.Phases()))
		if err != nil {
			return err
		}
		for _, row := range rows {
			f := flow{overdue: fromSeconds(row.OverdueSeconds)}
			for i, age := range row.Ages {
				f.samples = append(f.samples, sample{fromSeconds(age), row.Passed[i], row.Pending[i]})
			}
			flows[inventory.Phase(row.Name)] = f
		}
	}
	st.Pace = paceOf(st.Phases, flows)
	loads := map[inventory.Phase]load{}
	for _, phase := range inventory.Phases() {
		if st.Phases[phase].Pending > 0 || phase == inventory.PhaseExploration && awaitingProbes(st) > 0 {
			l, err := s.loadOf(ctx, phase, flows[phase])
			if err != nil {
				return err
			}
			loads[phase] = l
		}
	}
	st.Pace.Limit = limitOf(s.Config, st, loads)
	return nil
}

// loadOf takes this replica as a sample of all replicas, since they draw on one queue.
// If this replica has no work of the phase in hand, the claims in the database are counted instead.
func (s *statusReader) loadOf(ctx context.Context, phase inventory.Phase, f flow) (l load, err error) {
	counts := s.status.Phases[phase]
	l.overdue = f.overdue
	l.moving = f.moving(counts.Done+counts.Skipped, s.status.Pace.Phases[phase].Remaining)
	if phase == inventory.PhaseDHCP {
		return l, nil
	}
	var inFlight dto.Metric
	if err := s.Metrics.JobsInFlight.WithLabelValues(string(phase)).Write(&inFlight); err != nil {
		return l, err
	}
	l.here = int64(inFlight.GetGauge().GetValue())
	if l.here > 0 {
		l.starved = lacksCPU()
	} else if l.overdue >= queuedAfter {
		_, slots := slotsOf(s.Config, phase)
		l.anywhere, err = s.Store.SurveyClaims(ctx, phase, int32(max(min(slots, 1<<20), 1)))
	}
	return l, err
}

// lacksCPU reports whether many goroutines wait for a core, whichever process has the cores.
func lacksCPU() bool {
	samples := []metrics.Sample{{Name: "/sched/goroutines/runnable:goroutines"}}
	metrics.Read(samples)
	runnable := samples[0].Value
	return runnable.Kind() == metrics.KindUint64 && runnable.Uint64() > uint64(8*runtime.GOMAXPROCS(0))
}
