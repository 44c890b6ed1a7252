package bus

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/util/pace"
	"github.com/muster/muster/pkg/inventory"
)

const (
	// relayRows is the most outbox rows in one transaction.
	relayRows = 32
	// relayPoll is the gap between looks for rows that another replica left behind.
	relayPoll = time.Second
	// flushTimeout bounds the work that is done at shutdown.
	flushTimeout = 2 * time.Second
)

// Relay moves events from the outbox to the stream until stop ends. A row is deleted only
// once all of its messages are acknowledged, so an event may be published twice, but not lost.
func (b *Bus) Relay(stop context.Context, st *store.Store, published prometheus.Counter) {
	// A transaction that was cancelled would hold its rows a moment longer, and the last look would skip them.
	ctx, cancel := pace.Outlive(stop, flushTimeout)
	defer cancel()
	poll := pace.Beat(relayPoll)
	trouble := pace.NewTrouble(b.log, "publish events")
	streamOK := trouble.OK(stop, b.checkStream(stop))
	for {
		var from int64
		select {
		case <-stop.Done():
			if b.ensureStream(ctx) == nil {
				_ = b.drain(ctx, st, 0, published) // what is left waits for the next relay
			}
			return
		case <-poll:
			poll = pace.Beat(relayPoll)
			if streamOK && b.Err() == nil && !b.isFailing(publishing) && !st.MayHave(stop, store.WorkOutbox) {
				continue
			}
		case <-st.OutboxWritten():
			from = st.LowestNewOutboxID()
		}
		var err error
		if !streamOK || b.Err() != nil {
			err = b.checkStream(ctx)
		}
		if err == nil {
			err = b.drain(ctx, st, from, published)
		}
		if err == nil && b.isFailing(publishing) {
			// Finding nothing to publish is no proof while rows are left: another replica holds them, and may fail too.
			if age, err := st.OutboxAge(ctx); err == nil && age == 0 {
				b.record(publishing, nil)
			}
		}
		streamOK = trouble.OK(stop, err)
		if !streamOK {
			pace.Sleep(stop, retryDelay)
		}
	}
}

func (b *Bus) checkStream(ctx context.Context) error {
	err := b.ensureStream(ctx)
	b.record(findingStream, err)
	return err
}

// drain publishes every row from an id on. MaxInt64 stands for no row.
func (b *Bus) drain(ctx context.Context, st *store.Store, from int64, published prometheus.Counter) (err error) {
	for more := from != math.MaxInt64; more && err == nil; {
		err = st.DoUnsynced(ctx, func(ctx context.Context, q *db.Queries) error {
			rows, err := q.OutboxTake(ctx, from, relayRows)
			more = len(rows) == relayRows
			if err != nil || len(rows) == 0 {
				return err
			}
			slices.SortFunc(rows, func(a, b db.Outbox) int { return cmp.Compare(a.ID, b.ID) })
			from = rows[len(rows)-1].ID
			st.Relayed(from)
			err = b.publish(ctx, rows, published)
			b.record(publishing, err)
			return err
		})
	}
	return err
}

func (b *Bus) publish(ctx context.Context, rows []db.Outbox, published prometheus.Counter) error {
	var acks []jetstream.PubAckFuture
	for _, row := range rows {
		// Waiting on a connection that is down would hold a database connection too.
		if err := b.Err(); err != nil {
			return err
		}
		var header nats.Header
		if !row.Wakes {
			header = nats.Header{wakesHeader: {"no"}}
		}
		for i, mac := range row.MACs {
			event := inventory.Event{Subject: row.Subject, MAC: mac, MachineID: row.MachineIDs[i], At: row.At.UTC()}
			msg := &nats.Msg{Subject: string(row.Subject), Header: header, Data: store.JSON(event)}
			ack, err := b.js().PublishMsgAsync(msg)
			if err != nil {
				return err
			}
			acks = append(acks, ack)
		}
	}
	for _, ack := range acks {
		select {
		case <-ack.Ok():
			published.Inc()
		case err := <-ack.Err():
			return err
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}
