package explorer

import (
	"time"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/pkg/inventory"
)

// routineBatch is the most routine probes that one tick starts.
const routineBatch = 10000

// routineTick is the gap between shares of the budget. Each costs a dozen transactions however
// few probes it starts, and that is most of what a finished site does.
func routineTick(interval time.Duration) time.Duration {
	return min(max(interval/24, time.Second), 5*time.Second)
}

// routineBudget returns how many probes have fallen due, and the time up to which they spend
// the budget. What goes unused for two ticks lapses, so a pause is not followed by a burst.
func routineBudget(spentUntil, now time.Time, perRun int, interval time.Duration) (int, time.Time) {
	each := max(interval/time.Duration(perRun), time.Microsecond)
	if earliest := now.Add(-each - 2*routineTick(interval)); spentUntil.Before(earliest) {
		spentUntil = earliest
	}
	due := max(now.Sub(spentUntil), 0).Truncate(each)
	return int(due / each), spentUntil.Add(due)
}

// leastGapWhileIngesting spaces the routine probes out, so that no budget can starve new machines.
const leastGapWhileIngesting = 50 * time.Millisecond

// ingesting reports whether a row of the site's counts shows BMCs on their way through the pipeline.
// It leaves out DHCP, where an entry is pending for as long as its machine is unplugged.
func ingesting(scope, name, state string) bool {
	return scope == "progress" && state == string(reason.StatePending) && name != string(inventory.PhaseDHCP)
}
