package worker

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/muster/muster/internal/util/pace"
	"github.com/muster/muster/pkg/inventory"
)

type plannedJob[R any] struct {
	key inventory.MAC
	fn  func(context.Context, *Job) R
}

type result[R any] struct {
	job   *Job
	value R
	err   error // a panic
}

// pool runs jobs, and keeps their claims alive until their results are stored.
type pool[R any] struct {
	loop *loop[R]

	slots, silent chan struct{}
	waiting       atomic.Int64
	started       pace.Signal
	running       sync.WaitGroup
	results       chan result[R]
	commits       chan *commit

	mu      sync.Mutex
	claimed map[*Job]bool
}

func newPool[R any](l *loop[R]) *pool[R] {
	size := l.Config.Pipeline.BatchSize
	return &pool[R]{
		loop: l, started: pace.NewSignal(), claimed: map[*Job]bool{},
		slots: make(chan struct{}, l.Slots), silent: make(chan struct{}, l.Silent),
		results: make(chan result[R], size), commits: make(chan *commit, size),
	}
}

// awaitRoom waits until few planned jobs are left without a slot. Planning a little ahead
// keeps the slots busy and the batches large.
func (p *pool[R]) awaitRoom(ctx context.Context) bool {
	for ctx.Err() == nil && p.waiting.Load() > int64(p.loop.Slots/4) {
		p.started.Wait(ctx)
	}
	return ctx.Err() == nil
}

func (p *pool[R]) run(ctx context.Context, job *Job, fn func(context.Context, *Job) R) {
	defer job.cancel()
	p.slots <- struct{}{}
	p.waiting.Add(-1)
	p.started.Ring()
	inFlight := p.loop.Metrics.JobsInFlight.WithLabelValues(string(p.loop.Phase))
	inFlight.Inc()
	release := p.watch(job)

	r := result[R]{job: job}
	r.err = guard(p.loop.log, func() error {
		r.value = fn(ctx, job)
		return nil
	})
	inFlight.Dec()
	// Holding the slot until the result is queued bounds memory while the database is away.
	p.results <- r
	release()
}

// watch moves the job from its slot to a background slot when its BMC goes quiet.
// It returns the function that gives up whichever slot the job then holds.
func (p *pool[R]) watch(job *Job) (release func()) {
	if p.loop.Silent == 0 {
		return func() { <-p.slots }
	}
	var mu sync.Mutex
	held := p.slots
	mu.Lock()
	defer mu.Unlock()
	job.quiet = time.AfterFunc(patience, func() {
		mu.Lock()
		defer mu.Unlock()
		if held != p.slots {
			return
		}
		select {
		case p.silent <- struct{}{}:
			<-p.slots
			held = p.silent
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

// close waits for the jobs, and ends the stream of results.
func (p *pool[R]) close() {
	p.running.Wait()
	close(p.commits)
	close(p.results)
}
