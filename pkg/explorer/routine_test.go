package explorer

import (
	"testing"
	"time"
)

func TestRoutineBudgetIsSpreadEvenly(t *testing.T) {
	t.Parallel()
	const interval = 120 * time.Second
	start := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for _, perRun := range []int{1, 7, 360, 100000} {
		spent, total, perTick := start, 0, perRun/24+1
		for now := start; !now.After(start.Add(interval)); now = now.Add(routineTick(interval)) {
			var n int
			n, spent = routineBudget(spent, now, perRun, interval)
			if n > perTick {
				t.Fatalf("%d per run: %d in one tick", perRun, n)
			}
			total += n
		}
		if total != perRun {
			t.Errorf("%d per run: %d in one interval", perRun, total)
		}
		if n, _ := routineBudget(time.Time{}, start, perRun, interval); n < 1 || n > 2*perTick+1 {
			t.Errorf("%d per run: %d after a long pause", perRun, n)
		}
	}
}

func TestOnlyPendingWorkAfterDHCPCountsAsIngesting(t *testing.T) {
	t.Parallel()
	for row, want := range map[[3]string]bool{
		{"progress", "exploration", "pending"}: true,
		{"progress", "exploration", "blocked"}: false,
		{"progress", "dhcp", "pending"}:        false,
		{"machines", "host", "pending"}:        false,
	} {
		if got := ingesting(row[0], row[1], row[2]); got != want {
			t.Errorf("%v: got %t", row, got)
		}
	}
}
