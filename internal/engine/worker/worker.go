// Package worker is the one loop that every stage after DHCP runs on.
//
// A key is a BMC's MAC, and pending work is a row of the due table. Keys reach the queue from events, and from
// a sweep of that table (queue.go). The loop takes whatever is queued as one batch, and gives it to the stage's
// Plan in a transaction that locks those keys (plan.go). A stage that must talk to a BMC starts a job, which runs
// outside any transaction under a claim on that BMC (claims.go). Each job waits for a slot (slots.go), and its
// result goes to the stage's Record, again in batches (tasks.go). batches.go and retry.go deal with failures.
package worker

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/config/secrets"
	"github.com/muster/muster/internal/engine/bus"
	"github.com/muster/muster/internal/model/metrics"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/util/pace"
	"github.com/muster/muster/pkg/inventory"
)

// Env is what a stage is given to run on.
type Env struct {
	Config  *config.Config
	Store   *store.Store
	Bus     *bus.Bus
	Key     *secrets.Key
	Metrics *metrics.Metrics
	Log     *zap.Logger
	Notes   *Notes
	// OnlyDHCP says that the replica runs no other role, and so needs few open files.
	OnlyDHCP bool
	// Shortcuts are set before any stage runs.
	Shortcuts Shortcuts
	// Driver, if set, runs the stage in place of the loop, and Run returns when Driver does.
	Driver func(Planner)
}

// Stage is one phase's work. R is the result of its jobs.
type Stage[R any] struct {
	Phase inventory.Phase
	// Plan reads the current state of the batch's keys and moves each on. It may be
	// called again with some of the same keys after a failure, and must converge.
	Plan func(context.Context, *Batch[R]) error

	// Slots is how many jobs run at once; zero for a stage that has none.
	Slots int
	// MostSlots, if it is more than Slots, is how many may run while the replica has CPU to spare.
	MostSlots int
	// Record stores the results of jobs whose claims still hold.
	Record func(context.Context, *store.Tx, []R) error
	// Silent is how many jobs whose BMC has gone quiet may give up their slots and go on in the background.
	Silent int
}

// Batch is a transaction and the due keys that it owns, sorted.
type Batch[R any] struct {
	*store.Tx

	Keys  []inventory.MAC
	tasks []*task[R]
	// wokenOnce is true of a key that had one due row, and has not been failing.
	wokenOnce map[inventory.MAC]bool
}

// WokenOnce reports whether one wake led to this run. If the stage had set a timer, nothing else has woken the key.
func (b *Batch[R]) WokenOnce(key inventory.MAC) bool { return b.wokenOnce[key] }

// Start claims the key's BMC and, once the batch has committed, runs fn. When the claim is
// in doubt or the process is stopping, fn's context ends; its result is recorded all the same.
func (b *Batch[R]) Start(key inventory.MAC, fn func(context.Context, *Job) R) {
	b.tasks = append(b.tasks, &task[R]{job: &Job{key: key}, fn: fn})
}

// On shutdown, jobs get drainJobs to finish, and their results drainRecords more to be stored.
const (
	drainJobs    = 5 * time.Second
	drainRecords = 5 * time.Second
)

type loop[R any] struct {
	*Env
	Stage[R]

	log   *zap.Logger
	queue *queue

	slots *slots
	// waiting counts the jobs that have no slot yet, and started rings when one gets its slot.
	waiting atomic.Int64
	started pace.Signal
	running sync.WaitGroup
	results chan *task[R]
	commits chan *commit

	mu sync.Mutex
	// claimed has the jobs in hand, and when each was claimed.
	claimed map[*Job]time.Time
}

// Run works until ctx ends, and then drains.
func Run[R any](ctx context.Context, env *Env, stage Stage[R]) {
	if env.Driver != nil {
		drive(ctx, env, stage)
		return
	}
	size := env.Config.Pipeline.BatchSize
	l := &loop[R]{
		Env: env, Stage: stage, log: env.Log.With(zap.String("phase", string(stage.Phase))),
		queue: newQueue(2 * max(size, 64)), started: pace.NewSignal(), claimed: map[*Job]time.Time{},
		results: make(chan *task[R], size), commits: make(chan *commit, size),
		slots: newSlots(stage.Slots, stage.MostSlots, stage.Silent),
	}
	// A series that starts at zero gives rate() its first increase.
	env.Metrics.WorkFailed.WithLabelValues(string(stage.Phase))
	for _, by := range []trigger{byEvent, byTimer, bySweep} {
		env.Metrics.WorkStarted.WithLabelValues(string(stage.Phase), string(by))
	}
	jobCtx, stopJobs := pace.Outlive(ctx, drainJobs)
	defer stopJobs()
	storeCtx, stopStoring := pace.Outlive(ctx, drainJobs+drainRecords)
	defer stopStoring()

	var feeders, writers sync.WaitGroup
	feeders.Go(func() { env.Bus.Consume(ctx, stage.Phase, func(e inventory.Event) { l.queue.addEvent(ctx, e) }) })
	feeders.Go(func() { l.sweep(ctx) })
	feeders.Go(func() { l.lendSlots(ctx) })
	writers.Go(func() { committer{env.Store, l.log, checkClaims}.serve(storeCtx, l.commits) })
	writers.Go(func() { pace.Every(storeCtx, renewEvery, l.log, "renew claims", l.renewClaims) })
	writers.Go(func() {
		l.record(storeCtx)
		stopStoring()
	})
	l.plan(ctx, storeCtx, jobCtx)
	feeders.Wait()
	l.running.Wait()
	close(l.commits)
	close(l.results)
	writers.Wait()
}

// Notes holds what a replica has found wrong with its own machine or servers. Its status shows them.
// Any goroutine may use it. A nil Notes keeps nothing.
type Notes struct{ byTopic sync.Map }

// Set replaces the note on a topic. An empty text removes it.
func (n *Notes) Set(topic, text string) {
	switch {
	case n == nil:
	case text == "":
		n.byTopic.Delete(topic)
	default:
		n.byTopic.Store(topic, text)
	}
}

// All returns the notes, sorted.
func (n *Notes) All() (notes []string) {
	if n == nil {
		return nil
	}
	for _, text := range n.byTopic.Range {
		notes = append(notes, text.(string))
	}
	slices.Sort(notes)
	return notes
}
