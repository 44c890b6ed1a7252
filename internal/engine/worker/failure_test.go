package worker

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/inventory"
)

const setAside = "progress WHERE state = 'blocked' AND reason = 'internal_error'"

func TestOneBadItemIsSetAsideAndRecovers(t *testing.T) {
	t.Parallel()
	inPlan := func(fail func(context.Context, *store.Tx) error) func(func(...inventory.MAC) bool) keyStage {
		return func(bad func(...inventory.MAC) bool) keyStage {
			return keyStage{Plan: func(ctx context.Context, b *keyBatch) error {
				finish(b.Tx, b.Keys...)
				if bad(b.Keys...) {
					return fail(ctx, b.Tx)
				}
				return nil
			}}
		}
	}
	for name, stage := range map[string]func(bad func(...inventory.MAC) bool) keyStage{
		"Plan panics": inPlan(func(context.Context, *store.Tx) error { panic("NUL \x00 and \xff") }),
		"Plan's SQL fails": inPlan(func(ctx context.Context, tx *store.Tx) error {
			_, err := tx.SettingGet(ctx, "\x00")
			return err
		}),
		// These two are the kinds of error that a lost connection also gives.
		"Plan reads too little": inPlan(func(context.Context, *store.Tx) error { return io.ErrUnexpectedEOF }),
		"Plan misses a file": inPlan(func(context.Context, *store.Tx) error {
			_, err := os.Stat("no such file")
			return err
		}),
		"the job panics": func(bad func(...inventory.MAC) bool) keyStage {
			return jobs(32, func(_ context.Context, job *Job) {
				if bad(job.key) {
					panic("in a job")
				}
			})
		},
		"Record fails": func(bad func(...inventory.MAC) bool) keyStage {
			stage := jobs(32, func(context.Context, *Job) {})
			stage.Record = func(_ context.Context, tx *store.Tx, keys []inventory.MAC) error {
				finish(tx, keys...)
				if bad(keys...) {
					return errors.New("in Record")
				}
				return nil
			}
			return stage
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			macs := keys(40)
			var fixed atomic.Bool
			r.change(macs...)
			r.replica(stage(func(keys ...inventory.MAC) bool { return !fixed.Load() && slices.Contains(keys, macs[17]) }))
			r.awaitRows(1, setAside+" AND mac = $1", macs[17].String())
			r.awaitQuiet()
			r.want(len(macs)-1, runs)
			r.want(1, "due")

			fixed.Store(true)
			r.change(macs[17])
			r.awaitRows(len(macs), done)
			r.want(0, "due")
		})
	}
}

// Stages write nothing where they find nothing to do, so the loop must clear up after itself.
func TestSettingAsideLeavesNoTrace(t *testing.T) {
	r := newRig(t)
	macs := keys(3)
	waiting, finished, absent := macs[0], macs[1], macs[2]
	var fixed atomic.Bool
	r.replica(keyStage{Plan: func(context.Context, *keyBatch) error {
		if !fixed.Load() {
			return errors.New("broken")
		}
		return nil
	}})
	wake := func(tx *store.Tx) {
		for _, mac := range macs {
			tx.Emit(subject, mac)
		}
	}
	r.do(func(tx *store.Tx) {
		tx.Enter(waiting, phase)
		tx.Progress(finished, phase, reason.Done())
		wake(tx)
	})
	r.awaitRows(1, setAside)
	r.awaitRows(2, "alerts WHERE reason = 'internal_error' AND detail LIKE '%broken'")

	fixed.Store(true)
	r.do(wake)
	r.awaitQuiet()
	r.want(0, "alerts")
	r.want(1, "progress WHERE mac = $1 AND state = 'pending' AND reason = ''", waiting.String())
	r.want(1, done+" AND mac = $1", finished.String())
	r.want(0, "progress WHERE mac = $1", absent.String())
}

func TestAChangeDuringAFailingJobIsNotLost(t *testing.T) {
	r := newRig(t)
	key, l := keys(1)[0], newLatch(t)
	var tries atomic.Int32
	r.replica(jobs(1, func(ctx context.Context, _ *Job) {
		l.hold(ctx)
		if tries.Add(1) == 1 {
			panic("on the old state")
		}
	}))
	r.change(key)
	r.awaitClosed("the job starts", l.reached)
	r.change(key)
	l.open()
	r.awaitRows(1, done)
}

func TestALostConnectionBlamesNoItem(t *testing.T) {
	r := newRig(t)
	var tries atomic.Int32
	r.replica(keyStage{Plan: func(ctx context.Context, b *keyBatch) error {
		if tries.Add(1) <= setAsideAfter {
			const kill = `SELECT pg_terminate_backend(pid, 60000) FROM pg_locks
				WHERE locktype = 'advisory' AND classid = 512 AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`
			if _, err := r.sql.Exec(ctx, kill); err != nil {
				t.Error(err)
			}
		}
		finish(b.Tx, b.Keys...)
		return nil
	}})
	r.change(keys(1)...)
	r.awaitRows(1, done)
	if got := tries.Load(); got != setAsideAfter+1 {
		t.Errorf("%d tries, want %d", got, setAsideAfter+1)
	}
	r.want(0, "history WHERE what = 'blocked'")
}
