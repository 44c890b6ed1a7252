package worker

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"
	"go.uber.org/zap"

	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/inventory"
)

// Job is a running conversation with one BMC.
type Job struct {
	key     inventory.MAC
	token   uuid.UUID
	commits chan<- *commit
	cancel  context.CancelFunc
	// quiet moves the job to the background when its BMC has been silent for too long.
	quiet *time.Timer
	// expiry cancels the job shortly before its claim could pass to another replica.
	expiry *time.Timer
}

// patience is how long a BMC may be silent before its job gives up its slot.
const patience = 2 * time.Second

// Heard says that the BMC has just answered.
func (j *Job) Heard() {
	if j.quiet != nil {
		j.quiet.Reset(patience)
	}
}

// ErrClaimLost says that a job may no longer act: its claim has passed on, or the database
// cannot say that it has not.
var ErrClaimLost = errors.New("the claim on this BMC is in doubt")

// commit is a job's request for a transaction in mid-conversation.
type commit struct {
	job  *Job
	fn   func(context.Context, *store.Tx) error
	done chan error
	// goodUntil is how long, by this replica's clock, the claim can be trusted.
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
	// This wait ignores ctx, because fn shares memory with its job and must be over first.
	err := <-c.done
	switch {
	case store.Unavailable(err):
		return fmt.Errorf("%w: %w", ErrClaimLost, err)
	case err == nil && !time.Now().Before(c.goodUntil):
		return ErrClaimLost // also when the process was frozen, and its timers have yet to say so
	default:
		return err
	}
}

// committer runs the jobs' commits, as many at a time as are waiting.
type committer struct {
	store *store.Store
	log   *zap.Logger
	// check sets each commit's goodUntil.
	check func(ctx context.Context, tx *store.Tx, commits []*commit, keys []inventory.MAC) error
}

// serve returns once the channel is closed.
func (m committer) serve(ctx context.Context, commits chan *commit) {
	for first := range commits {
		m.commitAll(ctx, gather(first, commits))
	}
}

// gather returns first and what else is waiting, up to the channel's size. The caller must be the only receiver.
func gather[T any](first T, waiting chan T) []T {
	items := []T{first}
	for len(items) < cap(waiting) && len(waiting) > 0 {
		items = append(items, <-waiting)
	}
	return items
}

// commitAll halves a failing batch, so that only the job at fault gets the error.
func (m committer) commitAll(ctx context.Context, commits []*commit) {
	err := guard(m.log, func() error { return m.commitOnce(ctx, commits) })
	if len(commits) > 1 && store.WorthHalving(err) {
		m.commitAll(ctx, commits[:len(commits)/2])
		m.commitAll(ctx, commits[len(commits)/2:])
		return
	}
	for _, c := range commits {
		c.done <- err
	}
}

func (m committer) commitOnce(ctx context.Context, commits []*commit) error {
	keys := column.Of(commits, func(c *commit) inventory.MAC { return c.job.key })
	return m.store.DoBatch(ctx, keys, func(ctx context.Context, tx *store.Tx) error {
		began := time.Now()
		if err := m.check(ctx, tx, commits, keys); err != nil {
			return err
		}
		for _, c := range commits {
			if began.Before(c.goodUntil) {
				if err := c.fn(ctx, tx); err != nil {
					return err
				}
			}
		}
		return nil
	})
}
