package worker

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/internal/util/pace"
	"github.com/muster/muster/pkg/inventory"
)

// trigger is what put a key in the queue.
type trigger string

const (
	byEvent trigger = "event"
	byTimer trigger = "timer"
	bySweep trigger = "sweep"
)

type item struct {
	key     inventory.MAC
	trigger trigger
	// busy counts the times that its key was found locked.
	busy int
}

// queue holds each key once, in order of arrival. Events and the sweep each have their own
// share of it, so that neither can crowd the other out.
type queue struct {
	share int

	mu         sync.Mutex
	items      []item
	queued     map[inventory.MAC]trigger
	events     int       // how many of the items came from events
	lastEvent  time.Time // when the latest event happened, by the database's clock
	heardEvent time.Time // when it arrived, by this replica's

	added, eventRoom, sweepRoom pace.Signal
}

func newQueue(share int) *queue {
	return &queue{
		share: share, queued: map[inventory.MAC]trigger{},
		added: pace.NewSignal(), eventRoom: pace.NewSignal(), sweepRoom: pace.NewSignal(),
	}
}

// addEvent blocks while the events' share is full.
func (q *queue) addEvent(ctx context.Context, e inventory.Event) {
	for {
		q.mu.Lock()
		room := q.events < q.share
		if room {
			q.lastEvent, q.heardEvent = e.At, time.Now()
			q.addLocked(item{key: e.MAC, trigger: byEvent})
		}
		q.mu.Unlock()
		if room || !q.eventRoom.Wait(ctx) {
			return
		}
	}
}

// addSwept adds what fits, and reports whether all did. The rest keeps its due rows, and is found again.
func (q *queue) addSwept(items []item) (all bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, it := range items {
		if len(q.items)-q.events >= q.share {
			return false
		}
		q.addLocked(it)
	}
	return true
}

// addLater puts back items whose keys were locked, after a wait that starts at the length of a short transaction.
func (q *queue) addLater(items []item) {
	least := slices.MinFunc(items, func(a, b item) int { return a.busy - b.busy }).busy
	time.AfterFunc(pace.Backoff(5*time.Millisecond, 500*time.Millisecond, least+1), func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		for _, it := range items {
			it.busy++
			q.addLocked(it)
		}
	})
}

func (q *queue) addLocked(it item) {
	if was, queued := q.queued[it.key]; queued {
		if was == bySweep && it.trigger == byEvent {
			q.queued[it.key] = byEvent // its event was late, not lost
		}
		return
	}
	q.queued[it.key] = it.trigger
	q.items = append(q.items, it)
	if it.trigger == byEvent {
		q.events++
	}
	q.added.Ring()
}

// take waits for a key, and returns up to n. It returns nil once ctx ends.
func (q *queue) take(ctx context.Context, n int) []item {
	for ctx.Err() == nil {
		if items := q.takeNow(n); len(items) > 0 {
			return items
		}
		q.added.Wait(ctx)
	}
	return nil
}

func (q *queue) takeNow(n int) []item {
	q.mu.Lock()
	defer q.mu.Unlock()
	n = min(n, len(q.items))
	items := q.items[:n:n]
	q.items = q.items[n:]
	for i, it := range items {
		items[i].trigger = q.queued[it.key]
		delete(q.queued, it.key)
		if it.trigger == byEvent {
			q.events--
		}
	}
	q.eventRoom.Ring()
	if len(q.items) == q.events {
		q.sweepRoom.Ring()
	}
	return items
}

// horizon returns how far the stream of events has got, or nil when it is drained.
// Events come in order, so a due row well before the horizon has lost its message,
// while a later row may be only waiting its turn.
func (q *queue) horizon() *time.Time {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.events == 0 && time.Since(q.heardEvent) > store.LostAfter {
		return nil
	}
	return new(q.lastEvent)
}

// sweep queues the keys whose timers have run out, and those whose events never came.
func (l *loop[R]) sweep(ctx context.Context) {
	trouble := pace.NewTrouble(l.log, "look for due work")
	for {
		more, err := l.sweepOnce(ctx)
		failed := !trouble.OK(ctx, err)
		if !l.awaitSweep(ctx, more, failed) {
			return
		}
	}
}

// awaitSweep queues the keys of this process's short timers, which need no query, until it is time to sweep again.
// more says that due keys were left out of the queue, and failed that the last sweep did.
// It returns false once ctx ends.
func (l *loop[R]) awaitSweep(ctx context.Context, more, failed bool) bool {
	beat := pace.Beat(store.PollInterval)
	for {
		var drained pace.Signal
		if more {
			drained = l.queue.sweepRoom
		}
		select {
		case <-ctx.Done():
			return false
		case <-beat:
			if failed || l.Store.MayHave(ctx, store.WorkDue(l.Phase)) {
				return true
			}
			beat = pace.Beat(store.PollInterval)
		case <-drained:
			return true
		case keys := <-l.Store.TimersDue(l.Phase):
			all := l.queue.addSwept(column.Of(keys, func(key inventory.MAC) item { return item{key: key, trigger: byTimer} }))
			more = more || !all
		}
	}
}

func (l *loop[R]) sweepOnce(ctx context.Context) (more bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, claimTime)
	defer cancel()
	rows, err := l.Store.DueSweep(ctx, db.DueSweepParams{
		Phase: l.Phase, Talks: l.Slots > 0, N: int32(l.queue.share),
		Horizon: l.queue.horizon(), GraceSeconds: store.LostAfter.Seconds(),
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
