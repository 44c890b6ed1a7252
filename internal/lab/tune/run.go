package tune

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/muster/muster/internal/lab/bench"
	"github.com/muster/muster/internal/lab/cycle"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

// Failed is the outcome of a run that has no figures. It is tried again when the campaign resumes.
const Failed cycle.Outcome = "failed"

// Run is one line of the data.
type Run struct {
	Format int `json:"format"`
	Conditions

	Began   time.Time `json:"began"`
	Version string    `json:"version"`
	Machine string    `json:"machine"`

	// Lowered names the settings that the service found too high.
	Lowered []string `json:"lowered,omitempty"`

	Outcome cycle.Outcome `json:"outcome"`
	Error   string        `json:"error,omitempty"`
	// Seconds is the whole run. For the cycle engine, all times are on the model's clock.
	Seconds float64 `json:"seconds"`
	// A time that was not reached is 0.
	CreatedSeconds float64 `json:"created_seconds"`
	ReadySeconds   float64 `json:"ready_seconds"`

	Phases          map[inventory.Phase]Phase `json:"phases,omitempty"`
	RedfishErrors   map[redfish.Class]int64   `json:"redfish_errors,omitempty"`
	RedfishRequests int                       `json:"redfish_requests"`
	DBRows          int64                     `json:"db_rows"`
	Processes       []bench.Usage             `json:"processes,omitempty"`
	Cycles          *Cycles                   `json:"cycles,omitempty"`
}

// Phase is how far one phase got. Its rate is over the time from its first BMC's entry to its last one's exit.
type Phase struct {
	Done      int64   `json:"done"`
	PerSecond float64 `json:"per_second"`
	bench.PhaseErrors
}

// Cycles sums up the cycle engine's turns. The lists have an item for each.
type Cycles struct {
	RealSeconds    float64            `json:"real_seconds"`
	LongestSeconds float64            `json:"longest_seconds"`
	StepSeconds    map[string]float64 `json:"step_seconds"`
	FirstProbes    []int              `json:"first_probes"`
	HostsCreated   []int              `json:"hosts_created"`
}

func newRun(s *setup, version string) *Run {
	return &Run{
		Format: format, Conditions: s.Conditions, Began: time.Now().UTC().Truncate(time.Second), Version: version,
		Machine: fmt.Sprintf("%s/%s, %d cores", runtime.GOOS, runtime.GOARCH, runtime.NumCPU()),
	}
}

func (r *Run) record(result *bench.Result) {
	r.Outcome, r.Seconds, r.Lowered = outcomeOf(result), result.ElapsedSeconds, result.Lowered
	r.CreatedSeconds, r.ReadySeconds = result.CreatedSeconds, result.ReadySeconds
	r.RedfishErrors, r.RedfishRequests = result.RedfishErrors, result.RedfishRequests
	r.DBRows, r.Processes = result.DBRows, result.Processes
	r.Phases = map[inventory.Phase]Phase{}
	for phase, errs := range result.Errors {
		r.Phases[phase] = Phase{PhaseErrors: errs}
	}
	for _, t := range result.Phases {
		r.Phases[t.Phase] = Phase{t.Done, t.PerSecond, result.Errors[t.Phase]}
	}
	model := result.Cycle
	if model == nil {
		return
	}
	r.Seconds = model.RealSeconds + model.SkippedSeconds
	r.Cycles = &Cycles{RealSeconds: model.RealSeconds, StepSeconds: map[string]float64{}}
	for _, c := range model.Cycles {
		r.Cycles.LongestSeconds = max(r.Cycles.LongestSeconds, c.Seconds)
		r.Cycles.FirstProbes = append(r.Cycles.FirstProbes, c.FirstProbes)
		r.Cycles.HostsCreated = append(r.Cycles.HostsCreated, c.HostsCreated)
		for step, seconds := range c.StepSeconds {
			r.Cycles.StepSeconds[step] += seconds
		}
	}
}

func outcomeOf(result *bench.Result) cycle.Outcome {
	switch {
	case result.Cycle != nil:
		return result.Cycle.Outcome
	case !result.TimedOut:
		return cycle.Finished
	}
	var atHalf cycle.Sample
	for _, s := range result.Curve {
		if s.Seconds <= result.ElapsedSeconds/2 {
			atHalf = s
		}
	}
	moved := func(p inventory.Phase) bool { return result.Reached[p].Done > atHalf.Phases[p].Done }
	if slices.ContainsFunc(inventory.Phases(), moved) {
		return cycle.Capped
	}
	return cycle.Stalled
}

// seconds returns the time to the goal, or 0.
func (r *Run) seconds(goal Goal) float64 { return forGoal(goal, r.CreatedSeconds, r.ReadySeconds) }

// rate is the BMCs a second that reached the goal. A run that met its limit has no time, but has a rate.
func (r *Run) rate(goal Goal) float64 {
	phase, seconds := forGoal(goal, inventory.PhaseCreation, inventory.PhaseInit), cmp.Or(r.seconds(goal), r.Seconds)
	if seconds <= 0 {
		return 0
	}
	return float64(r.Phases[phase].Done) / seconds
}

func (r *Run) postgresCPU() float64 {
	for _, u := range r.Processes {
		if u.Name == bench.PostgresProcess {
			return u.CPUSeconds
		}
	}
	return 0
}

// matches reports whether the run measured a setup. Settings that were added after the run are ignored.
func (r *Run) matches(s *setup) bool {
	for key, value := range r.Settings {
		if s.Settings[key] != value {
			return false
		}
	}
	return r.Stage == s.Stage && r.Engine == s.Engine && r.Fleet == s.Fleet
}

func (r *Run) describe(goal Goal) string {
	switch {
	case r.Outcome == Failed:
		first, _, _ := strings.Cut(r.Error, "\n")
		return "failed: " + first
	case r.seconds(goal) > 0:
		return fmt.Sprintf("%s after %s", goal, duration(r.seconds(goal)))
	default:
		return fmt.Sprintf("%s, at %s BMCs %s a second", r.Outcome, figure(r.rate(goal)), goal)
	}
}
