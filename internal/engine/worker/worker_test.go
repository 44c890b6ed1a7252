package worker

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/muster/muster/internal/model/effect"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness/poll"
)

// bothKinds runs a test on a stage that works in its transaction, and on one that works in jobs.
func bothKinds(t *testing.T, test func(r *rig, stage func(work func(context.Context, inventory.MAC)) keyStage)) {
	t.Parallel()
	t.Run("in Plan", func(t *testing.T) {
		test(newRig(t), func(work func(context.Context, inventory.MAC)) keyStage {
			return keyStage{Plan: func(ctx context.Context, b *keyBatch) error {
				for _, key := range b.Keys {
					work(ctx, key)
				}
				finish(b.Tx, b.Keys...)
				return nil
			}}
		})
	})
	t.Run("in jobs", func(t *testing.T) {
		test(newRig(t), func(work func(context.Context, inventory.MAC)) keyStage {
			return jobs(8, func(ctx context.Context, job *Job) { work(ctx, job.key) })
		})
	})
}

func TestAKeyHasOneOwnerAndSeesItsLastChange(t *testing.T) {
	bothKinds(t, func(r *rig, stage func(func(context.Context, inventory.MAC)) keyStage) {
		const rounds = 60
		var (
			macs         = keys(4)
			owners, seen sync.Map
			version      atomic.Int32
			worked       [3]atomic.Bool
		)
		for i := range worked {
			r.replica(stage(func(_ context.Context, key inventory.MAC) {
				worked[i].Store(true)
				if other, taken := owners.LoadOrStore(key, i); taken {
					r.t.Errorf("replicas %d and %d both have %s", i, other, key)
				}
				seen.Store(key, version.Load())
				time.Sleep(5 * time.Millisecond) // room for an overlap
				owners.Delete(key)
			}))
		}
		poll.Until(t, "every replica has worked", func() bool {
			for range rounds / 10 {
				version.Add(1)
				r.change(macs...)
			}
			return version.Load() >= rounds && worked[0].Load() && worked[1].Load() && worked[2].Load()
		})
		r.awaitQuiet()
		for _, key := range macs {
			if got, _ := seen.Load(key); got != version.Load() {
				r.t.Errorf("%s last ran on version %v, want %d", key, got, version.Load())
			}
		}
	})
}

func TestDuplicatesCollapse(t *testing.T) {
	bothKinds(t, func(r *rig, stage func(func(context.Context, inventory.MAC)) keyStage) {
		macs := keys(2)
		for range 20 {
			r.change(macs[0])
		}
		r.replica(stage(func(context.Context, inventory.MAC) {}))
		r.awaitRows(1, runs)
		// A message that comes again has no due row behind it. The other key follows it through the stream.
		r.do(func(tx *store.Tx) { tx.Add(effect.Event{Subject: subject, MAC: macs[0], NoWake: true}) })
		r.change(macs[1])
		r.awaitRows(2, done)
		r.awaitQuiet()
		r.want(2, runs)
	})
}

func TestChangesInMidRunCauseOneMoreRun(t *testing.T) {
	bothKinds(t, func(r *rig, stage func(func(context.Context, inventory.MAC)) keyStage) {
		key, l := keys(1)[0], newLatch(r.t)
		for range 2 {
			r.replica(stage(func(ctx context.Context, _ inventory.MAC) { l.hold(ctx) }))
		}
		r.change(key)
		r.awaitClosed("the first run", l.reached)
		for range 5 {
			r.change(key)
		}
		l.open()
		r.awaitQuiet()
		r.want(2, runs)
	})
}

func TestTheSweepFindsWhatHasNoMessage(t *testing.T) {
	r := newRig(t)
	// More than the queue holds, so the sweep must come back for the rest.
	const n = 1500
	r.exec(`INSERT INTO due (phase, mac, at, cause)
		SELECT $1, ('0200' || lpad(to_hex(i), 8, '0'))::macaddr, now() - interval '1 minute', (ARRAY['event', 'timer'])[i % 2 + 1]
		FROM generate_series(1, $2::int) i`, phase, n)
	r.do(func(tx *store.Tx) { tx.Wake(phase, inventory.MAC{4}, time.Hour) })
	r.replica(jobs(64, func(context.Context, *Job) {}))
	r.awaitQuiet()
	r.want(n, runs)
	r.want(1, "due")
}

func TestSilentJobsGiveUpTheirSlots(t *testing.T) {
	r := newRig(t)
	macs := keys(12)
	first, second := newLatch(t), newLatch(t)
	stage := jobs(1, func(ctx context.Context, job *Job) {
		switch job.key {
		case macs[0]:
			first.hold(ctx)
		case macs[1]:
			second.hold(ctx)
		}
	})
	stage.Silent = 1
	r.replica(stage)
	r.change(macs[0])
	r.awaitClosed("the first silent job", first.reached)
	r.change(macs[1])
	r.awaitClosed("the second silent job", second.reached)

	// The second finds no place among the silent, and must take the one that the first leaves later.
	r.change(macs[2:]...)
	time.Sleep(patience + patience/4)
	r.want(0, done)
	first.open()
	r.awaitRows(len(macs)-1, done)
	second.open()
	r.awaitRows(len(macs), done)
}

func TestStoppingRecordsTheJobsUnderWay(t *testing.T) {
	r := newRig(t)
	l := newLatch(t)
	stop := r.replica(jobs(2, func(ctx context.Context, _ *Job) { l.hold(ctx) }))
	r.change(keys(2)...)
	r.awaitRows(2, "claims")
	stop()
	r.want(2, runs)
	r.want(0, "claims")
}
