package worker

import (
	"context"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

// task is a job, the function that it runs, and what came of that.
type task[R any] struct {
	job    *Job
	fn     func(context.Context, *Job) R
	result R
	panic  error
}

// awaitRoom waits until few planned jobs are left without a slot. Planning a little ahead
// keeps the slots busy and the batches large.
func (l *loop[R]) awaitRoom(ctx context.Context) {
	for ctx.Err() == nil && l.waiting.Load() > int64(l.Slots/4) {
		l.started.Wait(ctx)
	}
}

func (l *loop[R]) run(ctx context.Context, t *task[R]) {
	defer t.job.cancel()
	l.slots.take()
	l.waiting.Add(-1)
	l.started.Ring()
	inFlight := l.Metrics.JobsInFlight.WithLabelValues(string(l.Phase))
	inFlight.Inc()
	release := l.watch(t.job)

	t.panic = guard(l.log, func() error {
		t.result = t.fn(ctx, t.job)
		return nil
	})
	inFlight.Dec()
	// Holding the slot until the result is queued bounds memory while the database is away.
	l.results <- t
	release()
}

// watch moves the job from its slot to a background slot when its BMC goes quiet.
// It returns the function that gives up whichever slot the job then holds.
func (l *loop[R]) watch(job *Job) (release func()) {
	if l.Silent == 0 {
		return l.slots.free
	}
	var mu sync.Mutex
	var silent, over bool
	mu.Lock()
	defer mu.Unlock()
	job.quiet = time.AfterFunc(patience, func() {
		mu.Lock()
		defer mu.Unlock()
		if silent || over {
			return
		}
		silent = l.slots.silence()
		if !silent {
			job.quiet.Reset(patience) // a background slot may be free by then
		}
	})
	return func() {
		mu.Lock()
		defer mu.Unlock()
		job.quiet.Stop()
		over = true
		if silent {
			l.slots.freeSilent()
		} else {
			l.slots.free()
		}
	}
}

// record stores results, as many at a time as are waiting, until their channel is closed.
func (l *loop[R]) record(ctx context.Context) {
	records := &batches[*task[R]]{
		log:    l.log,
		run:    func(tasks []*task[R]) error { return l.recordOnce(ctx, tasks) },
		reject: func(t *task[R], cause error) error { return l.retryJobLater(ctx, t.job, cause) },
	}
	for first := range l.results {
		tasks := gather(first, l.results)
		records.apply(ctx, tasks)
		l.forget(tasks)
	}
}

// recordOnce drops the results whose claims have passed on: another job may have stored newer results since.
func (l *loop[R]) recordOnce(ctx context.Context, tasks []*task[R]) error {
	keys, tokens := make([]inventory.MAC, len(tasks)), make([]uuid.UUID, len(tasks))
	for i, t := range tasks {
		if t.panic != nil {
			return t.panic
		}
		keys[i], tokens[i] = t.job.key, t.job.token
	}
	return l.Store.DoBatch(ctx, keys, func(ctx context.Context, tx *store.Tx) error {
		released, err := tx.ClaimRelease(ctx, keys, tokens)
		if err != nil || len(released) == 0 {
			return err
		}
		held := store.Index(released, func(claim *db.ClaimReleaseRow) inventory.MAC { return claim.MAC })
		var results []R
		for _, t := range tasks {
			if claim := held[t.job.key]; claim != nil && claim.Token == t.job.token {
				results = append(results, t.result)
			}
		}
		return l.Record(ctx, tx, results)
	})
}
