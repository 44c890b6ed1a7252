package api

import (
	"context"
	"fmt"

	"golang.org/x/sync/semaphore"
)

// lane bounds how many requests of one sort run at once. Each uses one database connection
// at a time, so the lanes together leave the pipeline the rest of the pool.
type lane struct {
	what  string
	width int
	turns *semaphore.Weighted
}

type lanes struct {
	ordinary *lane
	// surveys read the whole site. bulk changes it, and is apart so that no reader can hold it up.
	surveys, bulk *lane
}

func newLanes(connections int) lanes {
	// The API starts before a pool that is too large for the server is cut down.
	connections = min(connections, 32)
	newLane := func(what string, width int) *lane {
		width = max(width, 1)
		return &lane{what, width, semaphore.NewWeighted(int64(width))}
	}
	return lanes{
		ordinary: newLane("requests", connections/4),
		surveys:  newLane("requests that read the whole site", connections/8),
		bulk:     newLane("imports or reprocessing", 1),
	}
}

// enter waits briefly for a turn.
func (l *lane) enter(ctx context.Context) (leave func(), _ error) {
	ctx, cancel := context.WithTimeout(ctx, turnTime)
	defer cancel()
	if l.turns.Acquire(ctx, 1) != nil {
		return nil, busyError{l}
	}
	return func() { l.turns.Release(1) }, nil
}

// inLane gives up the turn before the answer is sent, so that a slow reader holds none.
func inLane[In, Out any](l *lane, handle func(context.Context, *In) (Out, error)) func(context.Context, *In) (Out, error) {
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
	return fmt.Sprintf("busy with other %s, of which this replica runs %d at a time", e.what, e.width)
}
