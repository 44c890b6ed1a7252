package worker

import (
	"context"
	"time"

	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/util/pace"
)

const (
	sweepInterval = 500 * time.Millisecond
	// lostAfter is how overdue an event must be before the sweep stops waiting for it.
	lostAfter = 5 * time.Second
)

// sweep queues the keys whose timers have run out, and those whose events never came.
func (l *loop[R]) sweep(ctx context.Context) {
	tick := time.NewTicker(sweepInterval)
	defer tick.Stop()
	trouble := pace.NewTrouble(l.log, "look for due work")
	for {
		more, err := l.sweepOnce(ctx)
		trouble.OK(ctx, err)
		var drained pace.Signal
		if more {
			drained = l.queue.sweepRoom
		}
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		case <-drained:
		case <-l.Store.TimerDue(l.Phase):
		}
	}
}

func (l *loop[R]) sweepOnce(ctx context.Context) (more bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, claimTime)
	defer cancel()
	rows, err := l.Store.DueSweep(ctx, db.DueSweepParams{
		Phase: l.Phase, Talks: l.Slots > 0, N: int32(l.queue.share),
		Horizon: l.queue.horizon(), GraceSeconds: lostAfter.Seconds(),
	})
	items := make([]item, len(rows))
	for i, row := range rows {
		items[i] = item{key: row.MAC, trigger: byTimer}
		if row.Lost {
			items[i].trigger = bySweep
		}
	}
	l.queue.addSwept(items)
	return len(rows) >= l.queue.share, err
}
