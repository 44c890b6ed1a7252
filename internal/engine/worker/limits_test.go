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

// through returns a stage that finishes the keys which get a slot, and leaves the slots taken.
func through(limit effect.Limit) keyStage {
	return keyStage{Plan: func(ctx context.Context, b *keyBatch) error {
		passed, err := b.TakeSlots(ctx, limit, phase, b.Keys)
		finish(b.Tx, b.Keys[:passed]...)
		return err
	}}
}

func TestALimitHoldsAcrossReplicasAndWakesItsWaiters(t *testing.T) {
	r := newRig(t)
	limit, macs := effect.Limit{Name: "test", Size: 4}, keys(20)
	var inside atomic.Int32
	full := newLatch(t)
	stage := keyStage{
		Slots: 16,
		Plan: func(ctx context.Context, b *keyBatch) error {
			passed, err := b.TakeSlots(ctx, limit, phase, b.Keys)
			for _, key := range b.Keys[:passed] {
				b.Start(key, func(ctx context.Context, _ *Job) inventory.MAC {
					defer inside.Add(-1)
					if n := int(inside.Add(1)); n > limit.Size {
						t.Errorf("%d are running under a limit of %d", n, limit.Size)
					}
					full.hold(ctx)
					return key
				})
			}
			return err
		},
		Record: func(ctx context.Context, tx *store.Tx, keys []inventory.MAC) error {
			finish(tx, keys...)
			return tx.SlotRelease(ctx, keys)
		},
	}
	for range 3 {
		r.replica(stage)
	}
	for _, mac := range macs {
		r.change(mac)
	}
	poll.Until(t, "the limit is full", func() bool { return int(inside.Load()) == limit.Size })
	r.awaitRows(len(macs)-limit.Size, "gate_waiters")
	r.want(0, "due")
	r.awaitRows(0, "gate_changes WHERE at <= now()") // so nothing looks at the queue while it waits
	full.open()
	r.awaitRows(len(macs), runs)
	r.want(0, "gate_slots WHERE holder IS NOT NULL")
}

func TestLosingTheRaceToMakeASlotCostsNoSlot(t *testing.T) {
	r := newRig(t)
	limit, macs, l := effect.Limit{Name: "test", Size: 4}, keys(2), newLatch(t)
	var first sync.WaitGroup
	first.Go(func() {
		if err := r.Store.Do(t.Context(), macs[:1], func(ctx context.Context, tx *store.Tx) error {
			_, err := tx.TakeSlots(ctx, limit, phase, macs[:1])
			l.hold(ctx)
			return err
		}); err != nil {
			t.Error(err)
		}
	})
	r.awaitClosed("the first has made a slot", l.reached)
	r.replica(through(limit))
	r.change(macs[1])
	r.awaitRows(1, "pg_stat_activity WHERE datname = current_database() AND wait_event = 'transactionid'")
	l.open()
	first.Wait()
	r.awaitRows(2, "gate_slots WHERE holder IS NOT NULL")
}

func TestAWaiterThatDeclinesItsTurnPassesItOn(t *testing.T) {
	r := newRig(t)
	limit, macs := effect.Limit{Name: "test", Size: 1}, keys(4)
	stop := r.replica(through(limit))
	r.change(macs...)
	r.awaitRows(3, "gate_waiters")
	stop()
	r.replica(keyStage{Plan: func(_ context.Context, b *keyBatch) error {
		finish(b.Tx, b.Keys...)
		return nil
	}})
	r.exec("UPDATE gate_slots SET holder = NULL, free_at = now()")
	r.awaitRows(len(macs), done)
}

func TestATurnToPowerOnIsNotPassedOnAtOnce(t *testing.T) {
	r := newRig(t)
	r.exec(`INSERT INTO gate_waiters (mac, phase, gate, size, since, called_at) VALUES
		('02:00:00:00:00:01', 'init', 'power/a1', 1, now(), now()), ('02:00:00:00:00:02', 'init', 'test', 1, now(), now())`)
	r.exec("DELETE FROM gate_waiters")
	r.want(1, "gate_changes WHERE gates = '{power/a1}' AND at > (SELECT at FROM gate_changes WHERE gates = '{test}')")
}

func TestALimitCanShrinkAndGrow(t *testing.T) {
	r := newRig(t)
	macs := keys(12)
	resize := func(size int) (stop func()) { return r.replica(through(effect.Limit{Name: "test", Size: size})) }
	stop := resize(4)
	r.change(macs[:4]...)
	r.awaitRows(4, done)
	stop()
	r.exec("UPDATE gate_slots SET holder = NULL, free_at = now() WHERE slot < 3")

	stop = resize(1)
	r.change(macs[4:]...)
	r.awaitRows(7, "gate_waiters")
	r.awaitQuiet()
	r.want(5, done)
	stop()

	resize(6)
	r.change(macs[5:]...)
	r.awaitRows(6, "gate_slots WHERE holder IS NOT NULL")
}

func TestALimitWithAPeriodFreesItself(t *testing.T) {
	r := newRig(t)
	limit := effect.Limit{Name: "test", Size: 3, Period: 300 * time.Millisecond}
	var (
		mu     sync.Mutex
		passes = map[time.Time]int{} // by the database's clock
	)
	stage := keyStage{Plan: func(ctx context.Context, b *keyBatch) error {
		passed, err := b.TakeSlots(ctx, limit, phase, b.Keys)
		finish(b.Tx, b.Keys[:passed]...)
		mu.Lock()
		defer mu.Unlock()
		passes[b.Now] += passed
		return err
	}}
	r.replica(stage)
	r.replica(stage)
	r.change(keys(10)...)
	r.awaitRows(10, runs)
	mu.Lock()
	defer mu.Unlock()
	for from := range passes {
		n := 0
		for at, passed := range passes {
			if !at.Before(from) && at.Sub(from) < limit.Period {
				n += passed
			}
		}
		if n > limit.Size {
			t.Errorf("%d passed in the period from %s, want at most %d", n, from, limit.Size)
		}
	}
}
