package worker

import (
	"context"
	"fmt"
	"os"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	"go.uber.org/goleak"
	"go.uber.org/zap"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/engine/bus"
	"github.com/muster/muster/internal/model/metrics"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness/poll"
	"github.com/muster/muster/test/harness/testenv"
)

func TestMain(m *testing.M) {
	code := testenv.Main(m)
	// Docker's client keeps idle connections; nothing under test speaks HTTP.
	err := goleak.Find(
		goleak.IgnoreAnyFunction("net/http.(*persistConn).readLoop"),
		goleak.IgnoreAnyFunction("net/http.(*persistConn).writeLoop"))
	if code == 0 && err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

// The tests' stage takes the place of creation, which has one subject.
const (
	phase   = inventory.PhaseCreation
	subject = inventory.HostIdentified
)

type (
	keyBatch = Batch[inventory.MAC]
	keyStage = Stage[inventory.MAC]
)

// rig is a database and a stream, on which replicas can be started.
type rig struct {
	*Env

	t              *testing.T
	sql            *pgxpool.Pool
	database, nats string
	stopRelay      func()
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	r := &rig{t: t, database: testenv.Database(t), nats: testenv.NATS(t)}
	r.Env = r.newEnv()
	r.must(r.Store.Migrate(t.Context()))
	var err error
	r.sql, err = pgxpool.New(t.Context(), r.database)
	r.must(err)
	t.Cleanup(r.sql.Close)
	r.stopRelay = r.background(func(ctx context.Context) { r.Bus.Relay(ctx, r.Store, r.Metrics.EventsPublished) })
	return r
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) newEnv() *Env {
	env := &Env{Config: config.Default(), Metrics: metrics.New(), Log: zap.NewNop()}
	var err error
	env.Store, err = store.Open(r.t.Context(), r.database, 4, env.Metrics)
	r.must(err)
	r.t.Cleanup(env.Store.Close)
	env.Bus, err = bus.Connect(r.nats, 1, env.Log)
	r.must(err)
	r.t.Cleanup(env.Bus.Close)
	return env
}

func (r *rig) background(run func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(r.t.Context())
	var wg sync.WaitGroup
	wg.Go(func() { run(ctx) })
	stop = func() {
		cancel()
		wg.Wait()
	}
	r.t.Cleanup(stop)
	return stop
}

// replica runs the stage and the background tasks, on connections of their own.
func (r *rig) replica(stage keyStage) (stop func()) {
	env := r.newEnv()
	stage.Phase = phase
	r.background(func(ctx context.Context) { RunBackgroundTasks(ctx, env) })
	return r.background(func(ctx context.Context) { Run(ctx, env, stage) })
}

// jobs returns a stage that runs fn for each key, and then marks the key done.
func jobs(slots int, fn func(context.Context, *Job)) keyStage {
	return keyStage{
		Slots: slots,
		Plan: func(_ context.Context, b *keyBatch) error {
			for _, key := range b.Keys {
				b.Start(key, func(ctx context.Context, job *Job) inventory.MAC {
					fn(ctx, job)
					return key
				})
			}
			return nil
		},
		Record: func(_ context.Context, tx *store.Tx, keys []inventory.MAC) error {
			finish(tx, keys...)
			return nil
		},
	}
}

// finish leaves a line of history, by which committed runs are counted.
func finish(tx *store.Tx, keys ...inventory.MAC) {
	for _, key := range keys {
		tx.Progress(key, phase, reason.Done())
		tx.Note(key, phase, "ran", "")
	}
}

func keys(n int) (macs []inventory.MAC) {
	for i := range n {
		macs = append(macs, inventory.MAC{2, 0, 0, 0, byte(i >> 8), byte(i)})
	}
	return macs
}

// do takes no key's lock, like an import, so it can commit in the middle of a run.
func (r *rig) do(fn func(*store.Tx)) {
	r.t.Helper()
	r.must(r.Store.Do(r.t.Context(), nil, func(_ context.Context, tx *store.Tx) error {
		fn(tx)
		return nil
	}))
}

// change enters the keys in the phase, with an event for each.
func (r *rig) change(macs ...inventory.MAC) {
	r.t.Helper()
	r.do(func(tx *store.Tx) {
		for _, mac := range macs {
			tx.Enter(mac, phase)
			tx.Emit(subject, mac)
		}
	})
}

func (r *rig) exec(sql string, args ...any) {
	r.t.Helper()
	_, err := r.sql.Exec(r.t.Context(), sql, args...)
	r.must(err)
}

// count counts the rows of a table, which a WHERE may follow.
func (r *rig) count(rows string, args ...any) (n int) {
	r.t.Helper()
	r.must(r.sql.QueryRow(r.t.Context(), "SELECT count(*) FROM "+rows, args...).Scan(&n))
	return n
}

func (r *rig) want(n int, rows string, args ...any) {
	r.t.Helper()
	if got := r.count(rows, args...); got != n {
		r.t.Errorf("%d rows of %s %v, want %d", got, rows, args, n)
	}
}

func (r *rig) awaitRows(n int, rows string, args ...any) {
	r.t.Helper()
	poll.Until(r.t, fmt.Sprintf("%d rows of %s", n, rows), func() bool { return r.count(rows, args...) == n })
}

// awaitQuiet waits until nothing is due or claimed.
func (r *rig) awaitQuiet() {
	r.t.Helper()
	r.awaitRows(0, "(SELECT FROM due WHERE at <= now() UNION ALL SELECT FROM claims) work")
}

const (
	runs = "history WHERE what = 'ran'"
	done = "progress WHERE state = 'done'"
)

// latch holds whoever comes to it, until it is opened or their context ends.
type latch struct {
	reached, opened chan struct{}
	reach, open     func()
}

func newLatch(t *testing.T) *latch {
	l := &latch{reached: make(chan struct{}), opened: make(chan struct{})}
	l.reach, l.open = sync.OnceFunc(func() { close(l.reached) }), sync.OnceFunc(func() { close(l.opened) })
	context.AfterFunc(t.Context(), l.open)
	return l
}

func (l *latch) hold(ctx context.Context) {
	l.reach()
	select {
	case <-l.opened:
	case <-ctx.Done():
	}
}

func (r *rig) awaitClosed(what string, c <-chan struct{}) {
	r.t.Helper()
	poll.Until(r.t, what, func() bool {
		select {
		case <-c:
			return true
		default:
			return false
		}
	})
}
