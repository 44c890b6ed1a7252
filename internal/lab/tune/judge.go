package tune

import (
	"math"
	"slices"

	"github.com/muster/muster/internal/lab/cycle"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/inventory"
)

// Effect is how a value compares with the baseline.
type Effect string

const (
	Baseline   Effect = "baseline"
	Faster     Effect = "faster"
	Slower     Effect = "slower"
	NoEffect   Effect = "no effect"
	Unmeasured Effect = "not measured"
	// Undecided is where both sides met the limit. Their rates then depend on how far each got.
	Undecided Effect = "undecided"
)

// leastSpread is the smallest spread assumed, as a share of the rate. A few runs can agree more closely by chance.
const leastSpread = 0.02

// leastGain is what a value must gain on the default to be worth a setting. A small lead may hold
// only for the simulated fleet: a lower limit on probes wins a little on quick BMCs, and loses much on slow ones.
const leastGain = 0.1

// Summary is the runs of one setup. Its figures are medians, and a time is 0 unless every run reached it.
type Summary struct {
	Runs int `json:"runs"`
	// FailedRuns gave no figures: the service ended, or its result was wrong. They are not among Runs.
	FailedRuns int `json:"failed_runs"`
	// Lowered names the settings that the service found too high.
	Lowered []string `json:"lowered,omitempty"`
	// Outcome is the worst of the runs' outcomes.
	Outcome        cycle.Outcome `json:"outcome,omitempty"`
	CreatedSeconds float64       `json:"created_seconds"`
	ReadySeconds   float64       `json:"ready_seconds"`
	// Rate is the BMCs a second that reached the goal, and Rates that of each run, sorted.
	Rate  float64   `json:"rate"`
	Rates []float64 `json:"rates"`

	PhaseRates         map[inventory.Phase]float64 `json:"phase_rates"`
	PostgresCPUSeconds float64                     `json:"postgresql_cpu_seconds"`
	// These are sums over the runs: conversations with BMCs that failed, and work that failed inside Muster.
	RedfishErrors  int64 `json:"redfish_errors"`
	InternalErrors int64 `json:"internal_errors"`

	runs []*Run
	// reached says that every run got to the goal.
	reached bool
}

func (c *Campaign) summarise(at *setup) Summary {
	runs, failed := c.data.runsOf(at)
	goal := c.plan.Goal
	s := Summary{Runs: len(runs), FailedRuns: failed, runs: runs}
	s.Rates, s.PhaseRates = []float64{}, map[inventory.Phase]float64{}
	if len(runs) == 0 {
		return s
	}
	seconds := func(goal Goal) float64 {
		if all := figures(runs, func(r *Run) float64 { return r.seconds(goal) }); all[0] > 0 {
			return median(all)
		}
		return 0
	}
	s.CreatedSeconds, s.ReadySeconds = seconds(GoalCreated), seconds(GoalReady)
	s.reached, s.Lowered = seconds(goal) > 0, runs[0].Lowered
	s.Rates = figures(runs, func(r *Run) float64 { return r.rate(goal) })
	s.Rate, s.PostgresCPUSeconds = median(s.Rates), median(figures(runs, (*Run).postgresCPU))
	for _, phase := range inventory.Phases() {
		s.PhaseRates[phase] = median(figures(runs, func(r *Run) float64 { return r.Phases[phase].PerSecond }))
	}
	worsening := []cycle.Outcome{cycle.Finished, cycle.Capped, cycle.Stalled}
	for _, r := range runs {
		if slices.Index(worsening, r.Outcome) > slices.Index(worsening, s.Outcome) {
			s.Outcome = r.Outcome
		}
		for _, n := range r.RedfishErrors {
			s.RedfishErrors += n
		}
		for _, phase := range r.Phases {
			s.InternalErrors += phase.Failed
		}
	}
	return s
}

// figures returns one figure of each run, sorted.
func figures(runs []*Run, of func(*Run) float64) []float64 {
	return slices.Sorted(slices.Values(column.Of(runs, of)))
}

func median(sorted []float64) float64 {
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// spread is the gap between the fastest and the slowest run.
func (s Summary) spread() float64 {
	if s.Runs == 0 {
		return 0
	}
	return max(s.Rates[s.Runs-1]-s.Rates[0], leastSpread*s.Rate)
}

// compare calls a difference an effect only if it exceeds the spread of each side, and noise.
func compare(s, with Summary, noise float64) Effect {
	switch gain := s.Rate - with.Rate; {
	case s.Runs == 0 || with.Runs == 0:
		return Unmeasured
	case !s.reached && !with.reached:
		return Undecided
	case math.Abs(gain) <= max(s.spread(), with.spread(), noise):
		return NoEffect
	case gain > 0:
		return Faster
	default:
		return Slower
	}
}

// choose returns the index of the fastest value, and of the one to use: the nearest to the
// default that clearly beats it and is as good as the fastest, or else the default.
// A value whose runs met the time limit is never chosen.
func choose(values []Summary, standard int, noise float64) (fastest, recommended int) {
	fastest = standard
	for i, v := range values {
		if v.reached && v.Rate > values[fastest].Rate {
			fastest = i
		}
	}
	for distance := 1; distance < len(values); distance++ {
		for _, i := range []int{standard - distance, standard + distance} {
			if i < 0 || i >= len(values) || !values[i].reached {
				continue
			}
			v, def := values[i], values[standard]
			beatsDefault := v.Rate >= (1+leastGain)*def.Rate && compare(v, def, noise) == Faster
			if beatsDefault && compare(v, values[fastest], noise) != Slower {
				return fastest, i
			}
		}
	}
	return fastest, standard
}
