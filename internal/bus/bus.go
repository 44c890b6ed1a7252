// Package bus carries events over NATS JetStream. Nothing here is the only copy of
// anything: a lost message costs the few seconds until the sweep finds its due mark.
package bus

import (
	"context"
	"errors"
	"fmt"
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
	conn     *nats.Conn
	js       jetstream.JetStream
	replicas int
	log      *zap.Logger
}

// Connect returns at once, even while no server answers.
func Connect(url string, replicas int, log *zap.Logger, options ...nats.Option) (*Bus, error) {
	conn, err := nats.Connect(url, append([]nats.Option{
		nats.Name("muster"), nats.RetryOnFailedConnect(true), nats.MaxReconnects(-1), nats.IgnoreAuthErrorAbort(),
		nats.ReconnectWait(retryDelay), nats.PingInterval(5 * time.Second),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { log.Warn("NATS error", zap.Error(err)) }),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) {
			if err != nil {
				log.Warn("lost NATS; reconnecting", zap.Error(err))
			}
		}),
	}, options...)...)
	if err != nil {
		return nil, fmt.Errorf("nats.url: %w", err)
	}
	js, err := jetstream.New(conn, jetstream.WithPublishAsyncTimeout(ackTimeout), jetstream.WithPublishAsyncMaxPending(1<<16))
	if err != nil {
		conn.Close()
		return nil, err
	}
	return &Bus{conn: conn, js: js, replicas: replicas, log: log}, nil
}

// Close drops the connection.
func (b *Bus) Close() { b.conn.Close() }

// Err says why there is no connection, or is nil when there is one.
func (b *Bus) Err() error {
	if b.conn.IsConnected() {
		return nil
	}
	return errors.Join(errors.New("NATS is not connected"), b.conn.LastError())
}

// ensureStream creates the stream if it is missing. One that exists keeps the operator's settings.
func (b *Bus) ensureStream(ctx context.Context) error {
	if err := b.Err(); err != nil {
		return err
	}
	_, err := b.js.Stream(ctx, Stream)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		_, err = b.js.CreateStream(ctx, jetstream.StreamConfig{
			Name: Stream, Subjects: []string{"muster.*.*"}, MaxAge: retention, MaxBytes: maxBytes, Replicas: b.replicas,
		})
	}
	return err
}
