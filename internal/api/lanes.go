package api

import (
	"context"
	"fmt"
	"sync"

	"golang.org/x/sync/semaphore"
)

// lane bounds how many requests of one sort run at once. Each uses one database connection
// at a time, so the lanes together leave the pipeline the rest of the pool.
type lane struct {
	what  string
	width func() int
	turns func() *semaphore.Weighted
}

// newLane asks for the width on first use, since the API starts before an oversized pool is reduced.
func newLane(what string, width func() int) *lane {
	turns := sync.OnceValue(func() *semaphore.Weighted { return semaphore.NewWeighted(int64(width())) })
	return &lane{what, width, turns}
}

// enter waits briefly for a turn.
func (l *lane) enter(ctx context.Context) (leave func(), _ error) {
	ctx, cancel := context.WithTimeout(ctx, turnTime)
	defer cancel()
	if l.turns().Acquire(ctx, 1) != nil {
		return nil, busyError{l}
	}
	return func() { l.turns().Release(1) }, nil
}

func inTurn[Out any](ctx context.Context, l *lane, work func() (Out, error)) (out Out, _ error) {
	leave, err := l.enter(ctx)
	if err != nil {
		return out, err
	}
	defer leave()
	return work()
}

// inLane gives up the turn before the answer is sent, so that a slow reader holds no turn.
func inLane[In, Out any](l *lane, handle handler[In, Out]) handler[In, Out] {
	return func(ctx context.Context, in *In) (Out, error) {
		return inTurn(ctx, l, func() (Out, error) { return handle(ctx, in) })
	}
}

type busyError struct{ *lane }

func (e busyError) Error() string {
	return fmt.Sprintf("busy with other %s, of which this replica runs %d at a time", e.what, e.width())
}
