package cycle

import (
	"context"
	"errors"
	"fmt"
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

// loop's turns never overlap. After an overrun the next begins at once, with no catching up.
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
			if l.running = false; errors.Is(l.err, errAllReady) {
				return nil
			} else if l.err != nil {
				return fmt.Errorf("the cycle engine's %s: %w", l.name, l.err)
			}
		}
	}
}

// skipTo dates the skip by the database's clock, so that every stored time falls on its right side.
func (e *engine) skipTo(ctx context.Context, next time.Time) error {
	return e.Store.Do(ctx, nil, func(_ context.Context, tx *store.Tx) error {
		tx.OnCommit(func() { e.clock.skip(tx.Now, max(next.Sub(e.clock.now()), 0)) })
		return nil
	})
}
