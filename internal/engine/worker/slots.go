package worker

import (
	"context"
	"sync"
	"time"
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
	l.slots <- struct{}{}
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
		return func() { <-l.slots }
	}
	var mu sync.Mutex
	held := l.slots
	mu.Lock()
	defer mu.Unlock()
	job.quiet = time.AfterFunc(patience, func() {
		mu.Lock()
		defer mu.Unlock()
		if held != l.slots {
			return
		}
		select {
		case l.silent <- struct{}{}:
			<-l.slots
			held = l.silent
		default:
			job.quiet.Reset(patience) // a background slot may be free by then
		}
	})
	return func() {
		mu.Lock()
		defer mu.Unlock()
		job.quiet.Stop()
		<-held
		held = nil
	}
}
