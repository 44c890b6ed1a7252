package query

import (
	"math"
	"slices"
	"time"

	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// flow is what the database knows of one phase's movement.
type flow struct {
	// samples are oldest first.
	samples []sample
	// overdue is how long the front of the phase's queue has waited.
	overdue time.Duration
}

// sample says how many BMCs had passed a phase some time ago, and how many were pending.
type sample struct {
	age             time.Duration
	passed, pending int64
}

const (
	// A rate looks back at least shortestWindow, and further until it covers a tenth of what remains,
	// but never past longestWindow.
	shortestWindow = 15 * time.Second
	longestWindow  = 3 * time.Hour
	// stillAfter is the shortest silence that counts as a standstill.
	stillAfter = 30 * time.Second
)

func fromSeconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }

// rate returns how many BMCs pass per second, given how many have passed by now. Firmware ends in waves
// and a rack is plugged in at once, so a pause is a standstill only once it is far longer than the recent ones.
func (f flow) rate(passed, remaining int64) float64 {
	var (
		from            = sample{passed: passed}
		silence, widest time.Duration
	)
	for _, s := range slices.Backward(f.samples) {
		// Samples from before a fall in the count, as reprocessing causes, say nothing of the present.
		if s.passed > from.passed || s.age > longestWindow {
			break
		}
		// Nor do those from before a long gap, unless the BMCs that have passed since were waiting through it.
		if s.age-from.age > stillAfter && s.pending < passed-s.passed {
			break
		}
		if from.age >= shortestWindow && passed-from.passed > remaining/10 {
			break
		}
		if s.passed == passed {
			silence = s.age
		} else {
			widest = max(widest, s.age-from.age)
		}
		from = s
	}
	if from.passed == passed || from.age <= 0 || silence > max(stillAfter, 3*widest) {
		return 0
	}
	// A sample that is under a second old would turn a single batch into a huge rate.
	return float64(passed-from.passed) / max(from.age, time.Second).Seconds()
}

// silence is how long no BMC has passed. The samples cannot tell less than a few seconds.
func (f flow) silence(passed int64) time.Duration {
	const resolution = 2 * time.Second
	i := slices.IndexFunc(f.samples, func(s sample) bool { return s.passed == passed })
	if i >= 0 && f.samples[len(f.samples)-1].passed == passed {
		return max(f.samples[i].age, resolution)
	}
	return resolution
}

// moving reports whether any BMC has passed lately. The first ones do so before there is a rate.
func (f flow) moving(passed, remaining int64) bool {
	if len(f.samples) == 0 {
		return passed > 0
	}
	last := f.samples[len(f.samples)-1]
	return passed > last.passed || last.age < stillAfter || f.rate(passed, remaining) > 0
}

// paceOf estimates the rate of each phase and its time left, which is at least that of the phases before it.
func paceOf(counts map[inventory.Phase]client.PhaseCounts, flows map[inventory.Phase]flow) client.Pace {
	var (
		pace  = client.Pace{Phases: map[inventory.Phase]client.PhasePace{}}
		first = counts[inventory.PhaseDHCP]
		total = first.Done + first.Pending + first.Blocked + first.Skipped
		// absent are the BMCs that show no sign of coming. They would leave every phase without an end.
		blocked, absent int64
		left            float64
	)
	for _, phase := range inventory.Phases() {
		c := counts[phase]
		total -= c.Skipped
		blocked += c.Blocked
		// A BMC can be in two phases at once, so a figure is never less than the phase's own counts.
		p := client.PhasePace{
			Total:     max(total, c.Done+c.Pending+c.Blocked),
			Remaining: max(total-c.Done-blocked, c.Pending),
		}
		passed := c.Done + c.Skipped
		rate := flows[phase].rate(passed, p.Remaining)
		// Muster does not set the pace of arrivals: the few who would have come by now may never come.
		overdue := rate == 0 || float64(c.Pending) <= rate*flows[phase].silence(passed).Seconds()
		if phase == inventory.PhaseDHCP && overdue {
			absent = c.Pending
		}
		if coming := p.Remaining - absent; coming > 0 {
			// An idle phase is taken to keep up. A phase with work and no rate has no end, nor has any later phase.
			if rate > 0 || c.Pending > 0 {
				left = max(left, float64(coming)/rate)
			}
			if left > 0 && !math.IsInf(left, 0) {
				p.SecondsLeft = new(math.Ceil(left))
			}
		}
		p.PerSecond = math.Round(rate*1e4) / 1e4
		pace.Phases[phase] = p
		pace.SecondsLeft = p.SecondsLeft
	}
	return pace
}
