package store

import (
	"context"
	"errors"
	"net"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/muster/muster/internal/util/pace"
)

// deadAfter is how long either end of a connection waits on a peer whose host has gone
// without a word. The systems' own defaults run from minutes to hours.
const deadAfter = 15 * time.Second

// serverKeepalives has the server free the locks and the connections of a replica whose host has gone.
const serverKeepalives = `SET tcp_keepalives_idle = 6; SET tcp_keepalives_interval = 3; SET tcp_keepalives_count = 3;
SET tcp_user_timeout = '15s'`

func newDialer(timeout time.Duration) *net.Dialer {
	return &net.Dialer{
		Timeout: timeout, Control: limitUnacknowledged,
		KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: deadAfter * 2 / 5, Interval: deadAfter / 5, Count: 3},
	}
}

// tracer hooks into the pool's connections. It counts statements and bounds their time,
// and it tells the watch when a new connection finds no primary.
type tracer struct {
	sent  prometheus.Counter
	doubt pace.Signal
}

type cancelKey struct{}

// TraceQueryStart gives a deadline to a statement that has none. Keepalives cannot tell
// that a server is gone when a proxy in front of it still answers them.
func (t tracer) TraceQueryStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryStartData) context.Context {
	t.sent.Inc()
	if _, limited := ctx.Deadline(); limited {
		return ctx
	}
	ctx, cancel := context.WithTimeout(ctx, txTimeout)
	return context.WithValue(ctx, cancelKey{}, cancel)
}

func (tracer) TraceQueryEnd(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryEndData) {
	if cancel, ok := ctx.Value(cancelKey{}).(context.CancelFunc); ok {
		cancel()
	}
}

// A batch is always part of a transaction, which has a deadline.
func (t tracer) TraceBatchStart(ctx context.Context, _ *pgx.Conn, b pgx.TraceBatchStartData) context.Context {
	t.sent.Add(float64(b.Batch.Len()))
	return ctx
}

func (tracer) TraceBatchQuery(context.Context, *pgx.Conn, pgx.TraceBatchQueryData) {}

func (tracer) TraceBatchEnd(context.Context, *pgx.Conn, pgx.TraceBatchEndData) {}

func (tracer) TraceConnectStart(ctx context.Context, _ pgx.TraceConnectStartData) context.Context {
	return ctx
}

func (t tracer) TraceConnectEnd(_ context.Context, data pgx.TraceConnectEndData) {
	// A server that refuses, as for too many clients, might not let the watch back in.
	if _, refused := errors.AsType[*pgconn.PgError](data.Err); refused {
		return
	}
	if errors.Is(data.Err, errPassedOver) || errors.Is(data.Err, ErrReadOnly) {
		t.doubt.Ring()
	}
}
