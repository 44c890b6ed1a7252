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

func newLane(what string, width func() int) *lane {
	turns := sync.OnceValue(func() *semaphore.Weighted { return semaphore.NewWeighted(int64(width())) })
	return &lane{what, width, turns}
}

type lanes struct {
	ordinary *lane
	// surveys read the whole site. bulk changes it, and has its own lane so that no reader can hold it up.
	surveys, bulk *lane
}

// newLanes asks for the pool's size on first use, since the API starts before an oversized pool is reduced.
func newLanes(connections func() int) lanes {
	return lanes{
		ordinary: newLane("requests", func() int { return max(connections()/4, 1) }),
		surveys:  newLane("requests that read the whole site", func() int { return max(connections()/8, 1) }),
		bulk:     newLane("imports or reprocessing", func() int { return 1 }),
	}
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

// inLane gives up the turn before the answer is sent, so that a slow reader holds no turn.
func inLane[In, Out any](l *lane, handle handler[In, Out]) handler[In, Out] {
	return func(ctx context.Context, in *In) (out Out, _ error) {
		leave, err := l.enter(ctx)
		if err != nil {
			return out, err
		}
		defer leave()
		return handle(ctx, in)
	}
}

type busyError struct{ *lane }

func (e busyError) Error() string {
	return fmt.Sprintf("busy with other %s, of which this replica runs %d at a time", e.what, e.width())
}
