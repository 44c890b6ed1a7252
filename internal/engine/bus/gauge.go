package bus

import (
	"context"
	"errors"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/inventory"
)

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
