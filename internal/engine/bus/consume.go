package bus

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/zap"

	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/internal/util/pace"
	"github.com/muster/muster/pkg/inventory"
)

const (
	prefetch  = 256
	heartbeat = 5 * time.Second
	// wakesHeader is on an event that is only news to other programs. It left no due row to look for.
	wakesHeader = "Muster-Wakes"
)

// Consume hands the phase's events to deliver until ctx ends. Replicas share one durable
// consumer, so each event reaches one of them; deliver may block to leave more to the others.
//
// Messages are not acknowledged. The due row in PostgreSQL already says that the work is
// owed, and a redelivery would say it a second time.
func (b *Bus) Consume(ctx context.Context, phase inventory.Phase, deliver func(inventory.Event)) {
	trouble := pace.NewTrouble(b.log.With(zap.String("phase", string(phase))), "receive events")
	for ctx.Err() == nil {
		messages, err := b.subscribe(ctx, phase)
		b.record(consumerName(phase), err)
		if trouble.OK(ctx, err) {
			trouble.OK(ctx, b.receive(ctx, messages, deliver))
		}
		pace.Sleep(ctx, retryDelay/4)
	}
}

func consumerName(phase inventory.Phase) string { return "muster-" + string(phase) }

// subscribe also recreates the stream and the consumer, should NATS have lost them.
func (b *Bus) subscribe(ctx context.Context, phase inventory.Phase) (jetstream.MessagesContext, error) {
	ctx, cancel := context.WithTimeout(ctx, ackTimeout)
	defer cancel()
	if err := b.ensureStream(ctx); err != nil {
		return nil, err
	}
	consumer, err := b.js().CreateOrUpdateConsumer(ctx, Stream, jetstream.ConsumerConfig{
		Durable: consumerName(phase), AckPolicy: jetstream.AckNonePolicy,
		FilterSubjects: column.Strings(store.Subscriptions(phase)),
	})
	if err != nil {
		return nil, err
	}
	return consumer.Messages(jetstream.PullMaxMessages(prefetch), jetstream.PullHeartbeat(heartbeat))
}

func (b *Bus) receive(ctx context.Context, messages jetstream.MessagesContext, deliver func(inventory.Event)) error {
	defer messages.Stop()
	for {
		msg, err := messages.Next(jetstream.NextContext(ctx))
		if err != nil {
			return err
		}
		if msg.Headers().Get(wakesHeader) == "no" {
			continue
		}
		var event inventory.Event
		if err := json.Unmarshal(msg.Data(), &event); err != nil || event.MAC.IsZero() {
			b.log.Warn("dropped a message that is no event", zap.String("subject", msg.Subject()), zap.Error(err))
			continue
		}
		deliver(event)
	}
}

// Lag returns how many events each phase's consumer has yet to hand out. A phase that has no consumer is left out.
func (b *Bus) Lag(ctx context.Context) (map[inventory.Phase]uint64, error) {
	if err := b.Health(); err != nil {
		return nil, err
	}
	lag := map[inventory.Phase]uint64{}
	for _, phase := range inventory.Phases() {
		if len(store.Subscriptions(phase)) == 0 {
			continue
		}
		switch consumer, err := b.js().Consumer(ctx, Stream, consumerName(phase)); {
		case err == nil:
			lag[phase] = consumer.CachedInfo().NumPending
		case !errors.Is(err, jetstream.ErrConsumerNotFound) && !errors.Is(err, jetstream.ErrStreamNotFound):
			return nil, err
		}
	}
	return lag, nil
}

// Latest returns the stream's number for the newest event on any of the subjects, or 0 if it holds none.
func (b *Bus) Latest(ctx context.Context, subjects ...inventory.Subject) (latest uint64, _ error) {
	stream, err := b.js().Stream(ctx, Stream)
	if err != nil {
		return 0, err
	}
	for _, subject := range subjects {
		switch msg, err := stream.GetLastMsgForSubject(ctx, string(subject)); {
		case err == nil:
			latest = max(latest, msg.Sequence)
		case !errors.Is(err, jetstream.ErrMsgNotFound):
			return 0, err
		}
	}
	return latest, nil
}
