// Package bus carries events over NATS JetStream. Pending work is stored in PostgreSQL's due table, and an event
// only tells a worker to look there sooner. A lost message therefore costs a few seconds and nothing else.
//
// Begin with Relay, which publishes the outbox, and Consume, which feeds a stage.
package bus

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/zap"

	"github.com/muster/muster/internal/config"
)

const (
	ackTimeout = 5 * time.Second
	retryDelay = time.Second
	// A connection that leaves two pings unanswered is replaced at the third.
	pingInterval = 5 * time.Second
)

// Bus is a connection to NATS that is never given up.
type Bus struct {
	// Diagnose may know the cause of a failure better than a client can. Set it before the bus is used.
	Diagnose func() error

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
	failing  map[string]error
}

// FileOptions returns the options for the files that the settings name. Each connection
// reads them anew, so a renewed certificate needs no restart.
func FileOptions(cfg config.NATS) (options []nats.Option) {
	add := func(key, path string, option nats.Option) {
		if path == "" {
			return
		}
		options = append(options, func(o *nats.Options) error {
			if err := option(o); err != nil {
				return fmt.Errorf("%s: %w", key, err)
			}
			return nil
		})
	}
	add("nats.ca_file", cfg.CAFile, nats.RootCAs(cfg.CAFile))
	add("nats.cert_file and nats.key_file", cfg.CertFile, nats.ClientCert(cfg.CertFile, cfg.KeyFile))
	add("nats.credentials_file", cfg.CredentialsFile, nats.UserCredentials(cfg.CredentialsFile))
	return options
}

// Connect returns after one try, even if no server answers. It fails if a server answers and
// the login or a certificate is refused, or the server is too old, since no wait will fix that.
func Connect(url string, replicas int, log *zap.Logger, options ...nats.Option) (*Bus, error) {
	b := &Bus{url: url, replicas: replicas, log: log, failing: map[string]error{}}
	b.Diagnose = func() error { return nil }
	first := make(chan error, 1)
	tried := func(err error) {
		b.failure.Store(&err)
		select {
		case first <- err:
		default:
		}
	}
	b.options = append([]nats.Option{
		nats.Name("muster"), nats.RetryOnFailedConnect(true), nats.MaxReconnects(-1), nats.IgnoreAuthErrorAbort(),
		nats.ReconnectWait(retryDelay), nats.PingInterval(pingInterval), nats.FlusherTimeout(ackTimeout),
		nats.ConnectHandler(func(*nats.Conn) { tried(nil) }),
		nats.ReconnectHandler(func(*nats.Conn) { tried(nil) }),
		nats.ReconnectErrHandler(func(_ *nats.Conn, err error) { tried(err) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			log.Warn("NATS error", zap.Error(err))
		}),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) {
			if err != nil {
				log.Warn("lost NATS; reconnecting", zap.Error(err))
			}
		}),
	}, options...)
	if err := b.dial(); err != nil {
		return nil, fmt.Errorf("connect to NATS: %w", err)
	}
	if err := refusal(<-first); err != nil {
		b.Close()
		return nil, err
	}
	if err := checkVersion(b.js().Conn().ConnectedServerVersion()); err != nil {
		b.Close()
		return nil, fmt.Errorf("nats.url: %w", err)
	}
	return b, nil
}

// refusal explains an error that no wait will fix, and returns nil for any other.
func refusal(err error) error {
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return fmt.Errorf("cannot trust the certificate of NATS: check nats.ca_file and the host in nats.url: %w", err)
	}
	switch {
	case errors.Is(err, nats.ErrAuthorization), errors.Is(err, nats.ErrAuthExpired),
		errors.Is(err, nats.ErrAuthRevoked), errors.Is(err, nats.ErrAccountAuthExpired):
		return fmt.Errorf("NATS refuses the login: check nats.url and nats.credentials_file: %w", err)
	case errors.Is(err, nats.ErrSecureConnWanted):
		return fmt.Errorf("the settings ask for TLS, which NATS does not offer: %w", err)
	}
	return nil
}

func (b *Bus) dial() error {
	conn, err := nats.Connect(b.url, b.options...)
	if err != nil {
		return err
	}
	js, err := jetstream.New(conn,
		jetstream.WithPublishAsyncTimeout(ackTimeout), jetstream.WithPublishAsyncMaxPending(1<<16))
	if err != nil {
		conn.Close()
		return err
	}
	b.current.Store(&js)
	return nil
}

// revive replaces a connection that the client has closed for good, as it does
// on any error from the server that it does not know.
func (b *Bus) revive() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	conn := b.js().Conn()
	if b.closed || !conn.IsClosed() {
		return nil
	}
	b.log.Warn("NATS ended the connection; making a new one", zap.Error(conn.LastError()))
	return b.dial()
}

func (b *Bus) js() jetstream.JetStream { return *b.current.Load() }

func (b *Bus) Close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.closed = true
	b.js().Conn().Close()
}

// Err says why there is no connection, or is nil when there is one.
func (b *Bus) Err() error {
	conn := b.js().Conn()
	if conn.IsConnected() {
		return nil
	}
	return fmt.Errorf("%w: %w", ErrNotConnected, cmp.Or(*b.failure.Load(), conn.LastError(), nats.ErrDisconnected))
}

// The two ways in which NATS can fail Muster.
var (
	ErrNotConnected = errors.New("NATS is not connected")
	ErrNoEvents     = errors.New("NATS cannot carry events")
)

// oldestMajor and oldestMinor name the first NATS whose consumers can filter on a list of subjects.
const oldestMajor, oldestMinor = 2, 10

// checkVersion refuses a server that is too old. A version that it cannot read is left to prove itself.
func checkVersion(version string) error {
	var major, minor int
	_, err := fmt.Sscanf(version, "%d.%d", &major, &minor)
	tooOld := major < oldestMajor || major == oldestMajor && minor < oldestMinor
	if err == nil && tooOld {
		return fmt.Errorf("the server is NATS %d.%d, and Muster needs %d.%d or newer: upgrade it",
			major, minor, oldestMajor, oldestMinor)
	}
	return nil
}

// These name the tasks that the bus keeps doing. Each consumer is a task too, under its own name.
const (
	findingStream = "find the stream"
	publishing    = "publish"
)

// record keeps the result of a task's last try.
func (b *Bus) record(task string, err error) {
	b.healthMu.Lock()
	defer b.healthMu.Unlock()
	if err == nil {
		delete(b.failing, task)
	} else {
		b.failing[task] = err
	}
}

func (b *Bus) isFailing(task string) bool {
	b.healthMu.Lock()
	defer b.healthMu.Unlock()
	return b.failing[task] != nil
}

// Health says why events do not flow, or is nil when they do. It asks the server nothing.
func (b *Bus) Health() error {
	if err := b.Err(); err != nil {
		return err
	}
	if err := checkVersion(b.js().Conn().ConnectedServerVersion()); err != nil {
		return fmt.Errorf("%w: %w", ErrNoEvents, err)
	}
	b.healthMu.Lock()
	defer b.healthMu.Unlock()
	if len(b.failing) == 0 {
		return nil
	}
	first := slices.Min(slices.Collect(maps.Keys(b.failing)))
	return fmt.Errorf("%w: %w", ErrNoEvents, cmp.Or(b.Diagnose(), b.failing[first]))
}
