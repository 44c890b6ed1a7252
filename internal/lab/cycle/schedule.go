package cycle

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/muster/muster/internal/store"
)

const (
	// shortestInterval keeps a loop that has nothing to do from taking the others' CPU.
	shortestInterval = time.Second
	// settlePoll is the gap between looks at hardware that is busy.
	settlePoll = 10 * time.Millisecond
)

// errAllReady is how a turn ends the run.
var errAllReady = errors.New("every machine is ready")

// loop runs a turn at an interval. Turns never overlap: after an overrun the next begins at once, with no catching up.
type loop struct {
	name     string
	interval time.Duration
	turn     func(context.Context) error

	next    time.Time
	running bool
	err     error
}

// schedule runs the loops side by side, in real time. It skips a wait only while every loop
// is between turns and the hardware is at rest, when nothing could tell the difference.
func (e *engine) schedule(ctx context.Context, loops ...*loop) error {
	var turns sync.WaitGroup
	defer turns.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	ended := make(chan *loop, len(loops))
	for {
		now, idle, wait := e.clock.now(), true, longestInterval
		for _, l := range loops {
			if !l.running && !l.next.After(now) {
				l.running, l.next = true, now.Add(max(l.interval, shortestInterval))
				turns.Go(func() {
					l.err = l.turn(ctx)
					ended <- l
				})
			}
			if l.running {
				idle = false
			} else {
				wait = min(wait, l.next.Sub(now))
			}
		}
		if idle && e.fleet.Settled() {
			if err := e.skipTo(ctx, now.Add(wait)); err != nil {
				return err
			}
			continue
		}
		if idle {
			wait = min(wait, settlePoll)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(wait):
		case l := <-ended:
			l.running = false
			if errors.Is(l.err, errAllReady) {
				return nil
			}
			if l.err != nil {
				return fmt.Errorf("the cycle engine's %s: %w", l.name, l.err)
			}
		}
	}
}

// skipTo dates the skip by the database's clock, so that each stored time is known to lie before or after the skip.
func (e *engine) skipTo(ctx context.Context, next time.Time) error {
	return e.Store.Do(ctx, nil, func(_ context.Context, tx *store.Tx) error {
		tx.OnCommit(func() { e.clock.skip(tx.Now, max(next.Sub(e.clock.now()), 0)) })
		return nil
	})
}

// clock is real time, plus the waits that were skipped. It needs no lock: it is set only while no turn runs.
type clock struct{ skips []skip }

// skip is a moment on the database's clock, and the total of the waits that were skipped up to then.
type skip struct {
	at    time.Time
	total time.Duration
}

func (c *clock) skipped() time.Duration {
	if len(c.skips) == 0 {
		return 0
	}
	return c.skips[len(c.skips)-1].total
}

func (c *clock) now() time.Time { return time.Now().Add(c.skipped()) }

func (c *clock) skip(at time.Time, wait time.Duration) {
	c.skips = append(c.skips, skip{at, c.skipped() + wait})
}

// of returns what this clock showed at a time that the database stored.
func (c *clock) of(stored time.Time) time.Time {
	before, _ := slices.BinarySearchFunc(c.skips, stored, func(s skip, t time.Time) int { return s.at.Compare(t) })
	if before == 0 {
		return stored
	}
	return stored.Add(c.skips[before-1].total)
}
