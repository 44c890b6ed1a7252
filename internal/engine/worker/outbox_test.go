package worker

import (
	"context"
	"testing"
	"time"

	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness/poll"
)

// listen returns a function that waits for the next event, and wants it to be about mac.
func (r *rig) listen() (expect func(mac inventory.MAC)) {
	events := make(chan inventory.Event, 16)
	r.background(func(ctx context.Context) { r.Bus.Consume(ctx, phase, func(e inventory.Event) { events <- e }) })
	return func(mac inventory.MAC) {
		r.t.Helper()
		poll.Until(r.t, "an event", func() bool { return len(events) > 0 })
		if e := <-events; e.MAC != mac || e.Subject != subject || e.At.IsZero() {
			r.t.Errorf("got %+v, want %s of %s", e, subject, mac)
		}
	}
}

func TestTheOutboxPublishesALateCommit(t *testing.T) {
	r := newRig(t)
	macs, expect := keys(2), r.listen()
	late, err := r.sql.Begin(t.Context())
	r.must(err)
	defer late.Rollback(t.Context())
	_, err = late.Exec(t.Context(), `INSERT INTO outbox (subject, macs, machine_ids, at)
		VALUES ($1, ARRAY[$2::macaddr], ARRAY[gen_random_uuid()], $3)`, subject, macs[0].String(), time.Now())
	r.must(err)

	r.change(macs[1])
	expect(macs[1])
	r.awaitRows(0, "outbox")
	r.must(late.Commit(t.Context()))
	expect(macs[0])
	r.awaitRows(0, "outbox")
}

func TestARelayThatStopsPublishesWhatIsLeft(t *testing.T) {
	r := newRig(t)
	r.stopRelay()
	r.do(func(tx *store.Tx) { tx.Emit(subject, keys(1)[0]) })
	poll.Until(t, "NATS is connected", func() bool { return r.Bus.Err() == nil })
	stopped, cancel := context.WithCancel(t.Context())
	cancel()
	r.Bus.Relay(stopped, r.Store, r.Metrics.EventsPublished)
	r.want(0, "outbox")
	r.listen()(keys(1)[0])
}

func TestALongTransactionsEventsAreNotBornOverdue(t *testing.T) {
	r := newRig(t)
	var midway time.Time
	r.do(func(tx *store.Tx) {
		tx.Emit(subject, keys(1)[0])
		midway = tx.Now.Add(time.Millisecond)
		time.Sleep(2 * time.Millisecond)
	})
	r.want(1, "due WHERE at > $1 AND at <= now()", midway)
}
