// Package bus carries events over NATS JetStream. Nothing here is the only copy of
// anything: a lost message costs the few seconds until the sweep finds its due mark.
package bus

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/zap"
)

// The stream and what it keeps.
const (
	Stream    = "MUSTER"
	retention = 24 * time.Hour
	maxBytes  = 1 << 30

	ackTimeout = 5 * time.Second
	retryDelay = time.Second
)

// Bus is a connection to NATS that is never given up.
type Bus struct {
	url      string
	options  []nats.Option
	replicas int
	log      *zap.Logger

	current atomic.Pointer[jetstream.JetStream]
	// failure is the result of the last try to connect.
	failure atomic.Pointer[error]

	mu     sync.Mutex // held to replace or close the connection
	closed bool
}

// ensureStream creates the stream if it is missing. One that exists keeps the operator's settings.
func (b *Bus) ensureStream(ctx context.Context) error {
	if err := b.revive(); err != nil {
		return err
	}
	if err := b.Err(); err != nil {
		return err
	}
	_, err := b.js().Stream(ctx, Stream)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		_, err = b.js().CreateStream(ctx, jetstream.StreamConfig{
			Name: Stream, Subjects: []string{"muster.*.*"}, MaxAge: retention, MaxBytes: maxBytes, Replicas: b.replicas,
		})
	}
	return err
}
