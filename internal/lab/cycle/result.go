package cycle

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

type Outcome string

// A run that meets its limit is stalled if no BMC finished a phase in its second half, and otherwise capped.
const (
	Finished Outcome = "finished"
	Capped   Outcome = "capped"
	Stalled  Outcome = "stalled"
)

// Result is a run. Times count from the first DHCP packet. All but RealSeconds are on the model's clock.
type Result struct {
	Outcome Outcome           `json:"outcome"`
	Knobs   map[string]string `json:"knobs"`
	// RealSeconds and SkippedSeconds add up to the model's clock at the end.
	RealSeconds    float64 `json:"real_seconds"`
	SkippedSeconds float64 `json:"skipped_seconds"`
	HostsCreated   int64   `json:"hosts_created"`
	// HostsPerHour is over the time until the last was created or, if some were not, over the whole run.
	HostsPerHour float64 `json:"hosts_per_hour"`
	Cycles       []Cycle `json:"cycles"`

	Phases []client.Timing `json:"-"`
	Curve  []Sample        `json:"-"`
}

// Sample is the BMCs that were pending in each phase, and done with it, at some time.
type Sample struct {
	Seconds float64
	Phases  map[inventory.Phase]client.PhaseCounts
}

// passage is one BMC's way through one phase. left is zero unless it is done.
type passage struct {
	phase                  inventory.Phase
	entered, started, left time.Time
}

func (e *engine) result(ctx context.Context, stalled bool) (*Result, error) {
	start := e.fleet.FirstPacket()
	elapsed := time.Since(start)
	r := &Result{
		Outcome: Stalled, Knobs: e.Knobs.Settings(), Cycles: append([]Cycle{}, e.cycles...),
		RealSeconds: elapsed.Seconds(), SkippedSeconds: e.clock.skipped().Seconds(),
	}
	rows, err := survey(ctx, e.Store, (*db.Queries).SurveyCycleProgress)
	if err != nil {
		return nil, err
	}
	var passages []passage
	for _, row := range rows {
		p := passage{phase: row.Phase, entered: e.clock.of(row.EnteredAt)}
		if row.State == reason.StateDone {
			p.started, p.left = e.clock.of(*row.StartedAt), e.clock.of(*row.LeftAt)
			if !stalled && row.LeftAt.Sub(start) > elapsed/2 {
				r.Outcome = Capped
			}
		}
		passages = append(passages, p)
	}
	r.Phases, r.Curve = timings(passages), curve(passages, start, r.RealSeconds+r.SkippedSeconds)

	status, err := e.Status(ctx)
	if err != nil {
		return nil, err
	}
	bmcs, seconds := int64(len(e.fleet.BMCs())), r.RealSeconds+r.SkippedSeconds
	for _, t := range r.Phases {
		switch {
		case t.Done == bmcs && t.Phase == inventory.PhaseCreation:
			seconds = t.LastLeft.Sub(start).Seconds()
		case t.Done == bmcs && t.Phase == inventory.PhaseInit:
			r.Outcome = Finished
		}
	}
	r.HostsCreated = status.Machines[inventory.KindHost].Created
	r.HostsPerHour = float64(r.HostsCreated) * time.Hour.Seconds() / seconds
	return r, nil
}

// timings gives the figures of the service's own timings, on the model's clock.
func timings(passages []passage) []client.Timing {
	all := []client.Timing{}
	for _, phase := range inventory.Phases() {
		skip := func(p passage) bool { return p.phase != phase || p.left.IsZero() }
		done := slices.DeleteFunc(slices.Clone(passages), skip)
		if len(done) == 0 {
			continue
		}
		t := client.Timing{Phase: phase, Done: int64(len(done))}
		t.FirstEntered = slices.MinFunc(done, func(a, b passage) int { return a.entered.Compare(b.entered) }).entered
		t.LastLeft = slices.MaxFunc(done, func(a, b passage) int { return a.left.Compare(b.left) }).left
		t.WindowSeconds = t.LastLeft.Sub(t.FirstEntered).Seconds()
		if t.WindowSeconds > 0 {
			t.PerSecond = float64(t.Done) / t.WindowSeconds
		}
		t.WaitP50, t.WaitP99 = percentiles(done, func(p passage) time.Duration { return p.started.Sub(p.entered) })
		t.WorkP50, t.WorkP99 = percentiles(done, func(p passage) time.Duration { return p.left.Sub(p.started) })
		all = append(all, t)
	}
	return all
}

func percentiles(passages []passage, length func(passage) time.Duration) (p50, p99 float64) {
	values := column.Of(passages, func(p passage) float64 { return max(0, length(p).Seconds()) })
	slices.Sort(values)
	return values[len(values)/2], values[len(values)*99/100]
}

// curveSlots is how finely the curves divide a run.
const curveSlots = 2000

// curve samples both ends of every slot in which something happened, so that a wait shows as flat.
func curve(passages []passage, start time.Time, seconds float64) []Sample {
	width := seconds / curveSlots
	slotOf := func(t time.Time) int { return min(max(int(t.Sub(start).Seconds()/width), 0), curveSlots-1) }
	var entered, left [curveSlots][]inventory.Phase
	for _, p := range passages {
		entered[slotOf(p.entered)] = append(entered[slotOf(p.entered)], p.phase)
		if !p.left.IsZero() {
			left[slotOf(p.left)] = append(left[slotOf(p.left)], p.phase)
		}
	}
	var samples []Sample
	counts, sampled := map[inventory.Phase]client.PhaseCounts{}, -1
	sample := func(slot int) {
		if slot > sampled {
			samples = append(samples, Sample{float64(slot) * width, maps.Clone(counts)})
			sampled = slot
		}
	}
	add := func(phases []inventory.Phase, pending, done int64) {
		for _, phase := range phases {
			was := counts[phase]
			counts[phase] = client.PhaseCounts{Pending: was.Pending + pending, Done: was.Done + done}
		}
	}
	sample(0)
	for slot := range curveSlots {
		if len(entered[slot])+len(left[slot]) > 0 {
			sample(slot)
			add(entered[slot], 1, 0)
			add(left[slot], -1, 1)
			sample(slot + 1)
		}
	}
	sample(curveSlots)
	return samples
}
