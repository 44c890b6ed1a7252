// Package pace holds helpers for loops that wait and try again: sleeping, waking, backing off and logging.
package pace

import (
	"context"
	"math/rand/v2"
	"time"

	"go.uber.org/zap"
)

// Outlive returns a context that ends a while after its parent.
func Outlive(parent context.Context, by time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	context.AfterFunc(parent, func() { time.AfterFunc(by, cancel) })
	return ctx, cancel
}

// Sleep waits, and reports whether ctx is still alive.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// Backoff returns the wait after the given number of failures: first, doubling up to limit, with jitter.
func Backoff(first, limit time.Duration, failures int) time.Duration {
	wait := first
	for ; failures > 1 && wait < limit; failures-- {
		wait *= 2
	}
	return Jitter(min(wait, limit))
}

// Jitter shortens d by up to a quarter, so that what failed together does not retry together.
func Jitter(d time.Duration) time.Duration { return d - rand.N(d/4+1) }

var origin = time.Now()

// UntilBeat returns the time until the process is next a multiple of the interval old. Loops that wait for
// such beats wake together, and waking is most of what an idle process spends.
func UntilBeat(interval time.Duration) time.Duration { return interval - time.Since(origin)%interval }

// Beat is time.After for the next beat.
func Beat(interval time.Duration) <-chan time.Time { return time.After(UntilBeat(interval)) }

// Every runs a background task on each beat of an interval until ctx ends.
func Every(
	ctx context.Context, interval time.Duration, log *zap.Logger, what string, task func(context.Context) error,
) {
	trouble := NewTrouble(log, what)
	for Sleep(ctx, UntilBeat(interval)) {
		trouble.OK(ctx, task(ctx))
	}
}

// Trouble logs a loop's failures once a minute rather than once a try, and their end.
type Trouble struct {
	log    *zap.Logger
	what   string
	logged time.Time
}

// NewTrouble returns a Trouble for a task that reads well after "cannot".
func NewTrouble(log *zap.Logger, what string) *Trouble { return &Trouble{log: log, what: what} }

// OK notes the result of a try, and reports whether it succeeded.
func (t *Trouble) OK(ctx context.Context, err error) bool {
	switch {
	case ctx.Err() != nil:
	case err != nil && time.Since(t.logged) > time.Minute:
		t.log.Warn("cannot "+t.what+"; will keep trying", zap.Error(err))
		t.logged = time.Now()
	case err == nil && !t.logged.IsZero():
		t.log.Info("can " + t.what + " again")
		t.logged = time.Time{}
	}
	return err == nil
}

// Signal wakes one waiter, who must then look at the state for itself.
type Signal chan struct{}

// NewSignal returns a Signal that keeps one ring for a waiter who comes later.
func NewSignal() Signal { return make(Signal, 1) }

// Ring never blocks.
func (s Signal) Ring() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// Wait returns true after a ring, and false once ctx ends.
func (s Signal) Wait(ctx context.Context) bool {
	select {
	case <-s:
		return true
	case <-ctx.Done():
		return false
	}
}
