// Package bus carries events over NATS JetStream. Nothing here is the only copy of
// anything: a lost message costs the few seconds until the sweep finds its due mark.
package bus

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/zap"
)

const (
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

	healthMu sync.Mutex
	failing  map[task]error
	diagnose func() error
}
