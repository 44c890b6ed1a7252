package bus

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/zap"

	"github.com/muster/muster/internal/util/pace"
)

// The stream and what it keeps.
const (
	Stream    = "MUSTER"
	retention = 24 * time.Hour
	maxBytes  = 1 << 30
	// leastMaxBytes is the smallest limit that is tried on a server with little storage.
	leastMaxBytes = 16 << 20
)

// replicasRetry is the gap between tries to change the number of the stream's copies.
const replicasRetry = 5 * time.Second

// ensureStream creates the stream if it is missing. One that exists keeps the operator's limits.
func (b *Bus) ensureStream(ctx context.Context) error {
	if err := b.revive(); err != nil {
		return err
	}
	if err := b.Err(); err != nil {
		return err
	}
	_, err := b.js().Stream(ctx, Stream)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return b.createStream(ctx)
	}
	if errors.Is(err, nats.ErrNoResponders) {
		return jetstream.ErrJetStreamNotEnabled
	}
	return err
}

// createStream halves the stream's limit until it fits, since the server reserves all of it at once.
func (b *Bus) createStream(ctx context.Context) error {
	config := jetstream.StreamConfig{
		Name: Stream, Subjects: []string{"muster.*.*"}, MaxAge: retention, MaxBytes: maxBytes, Replicas: b.replicas,
	}
	for {
		_, err := b.js().CreateStream(ctx, config)
		if lacksStorage(err) && config.MaxBytes > leastMaxBytes {
			config.MaxBytes /= 2
			continue
		}
		if err == nil && config.MaxBytes < maxBytes {
			b.log.Warn("NATS has little storage, so the stream keeps fewer events", zap.Int64("bytes", config.MaxBytes))
		}
		return err
	}
}

func lacksStorage(err error) bool {
	// These are JetStream's codes for a server's or an account's storage, an account's limit
	// for one stream, and a cluster in which no server will do.
	const storageExceeded, streamLimitExceeded, noPeers = 10047, 10122, 10005
	refusal, ok := errors.AsType[*jetstream.APIError](err)
	if !ok {
		return false
	}
	return refusal.ErrorCode == storageExceeded || refusal.ErrorCode == streamLimitExceeded ||
		refusal.ErrorCode == noPeers && strings.Contains(refusal.Description, "insufficient storage")
}

// ApplyReplicas gives the stream as many copies as the settings ask for. It returns once that is so,
// or when ctx ends. It reports each refusal, and nil at the end. Events flow meanwhile.
func (b *Bus) ApplyReplicas(ctx context.Context, report func(error)) {
	trouble := pace.NewTrouble(b.log, "apply nats.replicas")
	for ctx.Err() == nil {
		stream, err := b.js().Stream(ctx, Stream)
		if err != nil { // the relay reports that, and makes the stream
			pace.Sleep(ctx, retryDelay)
			continue
		}
		err = b.setReplicas(ctx, stream.CachedInfo().Config)
		report(err)
		if trouble.OK(ctx, err) {
			return
		}
		pace.Sleep(ctx, replicasRetry)
	}
}

func (b *Bus) setReplicas(ctx context.Context, config jetstream.StreamConfig) error {
	was := config.Replicas
	if was == b.replicas {
		return nil
	}
	config.Replicas = b.replicas
	if _, err := b.js().UpdateStream(ctx, config); err != nil {
		return fmt.Errorf("nats.replicas is %d, but the stream stays at %d: %w", b.replicas, was, err)
	}
	b.log.Warn("changed the number of the stream's copies to nats.replicas",
		zap.Int("from", was), zap.Int("to", b.replicas))
	return nil
}
