package worker

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

// ErrClaimLost says that a job may no longer act: its claim has passed on, or the database
// cannot say that it has not.
var ErrClaimLost = errors.New("the claim on this BMC is in doubt")

// commit is a job's request for a transaction in mid-conversation.
type commit struct {
	job  *Job
	fn   func(context.Context, *store.Tx) error
	done chan error
	// goodUntil is how long, by our own clock, the claim can be trusted.
	goodUntil time.Time
}

// Commit runs fn in a transaction, if the job still holds its claim. Whatever must be on
// record before it is sent to a BMC is stored this way. Jobs that commit at the same time
// share the transaction, so fn may run more than once.
func (j *Job) Commit(ctx context.Context, fn func(context.Context, *store.Tx) error) error {
	c := &commit{job: j, fn: fn, done: make(chan error, 1)}
	select {
	case j.commits <- c:
	case <-ctx.Done():
		return fmt.Errorf("%w: %w", ErrClaimLost, ctx.Err())
	}
	// No other way out from here: fn shares memory with its job.
	switch err := <-c.done; {
	case store.Unavailable(err):
		return fmt.Errorf("%w: %w", ErrClaimLost, err)
	case err == nil && !time.Now().Before(c.goodUntil):
		return ErrClaimLost // also when the process was frozen, and its timers have yet to say so
	default:
		return err
	}
}

// serveCommits runs the jobs' commits, as many at a time as are waiting, until the pool closes.
func (l *loop[R]) serveCommits(ctx context.Context) {
	for first := range l.pool.commits {
		l.commitAll(ctx, gather(first, l.pool.commits, l.Config.Pipeline.BatchSize))
	}
}

// gather returns first and what else is waiting, up to n. The caller must be the only receiver.
func gather[T any](first T, waiting chan T, n int) []T {
	items := []T{first}
	for len(items) < n && len(waiting) > 0 {
		items = append(items, <-waiting)
	}
	return items
}

func (l *loop[R]) commitAll(ctx context.Context, commits []*commit) {
	err := guard(l.log, func() error { return l.commitOnce(ctx, commits) })
	if err != nil && len(commits) > 1 && !store.Unavailable(err) {
		l.commitAll(ctx, commits[:len(commits)/2])
		l.commitAll(ctx, commits[len(commits)/2:])
		return
	}
	for _, c := range commits {
		c.done <- err
	}
}

func (l *loop[R]) commitOnce(ctx context.Context, commits []*commit) error {
	keys := make([]inventory.MAC, len(commits))
	for i, c := range commits {
		keys[i] = c.job.key
	}
	return l.Store.Do(ctx, keys, func(ctx context.Context, tx *store.Tx) error {
		asked := time.Now()
		rows, err := tx.ClaimsOf(ctx, keys)
		if err != nil {
			return err
		}
		claims := store.Index(rows, func(r *db.ClaimsOfRow) inventory.MAC { return r.MAC })
		for _, c := range commits {
			c.goodUntil = time.Time{}
			if claim := claims[c.job.key]; claim != nil && claim.Token == c.job.token {
				c.goodUntil = asked.Add(time.Duration(claim.SecondsLeft*float64(time.Second)) - claimMargin)
			}
			if asked.Before(c.goodUntil) {
				if err := c.fn(ctx, tx); err != nil {
					return err
				}
			}
		}
		return nil
	})
}
