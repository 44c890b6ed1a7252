package store

import (
	"context"
	"net"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/prometheus/client_golang/prometheus"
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

// statementLimit ends a statement that has no deadline of its own. Keepalives cannot
// tell that a server is gone when a proxy in front of it still answers them. It also counts statements.
type statementLimit struct{ sent prometheus.Counter }

type cancelKey struct{}

func (l statementLimit) TraceQueryStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryStartData) context.Context {
	l.sent.Inc()
	if _, limited := ctx.Deadline(); limited {
		return ctx
	}
	ctx, cancel := context.WithTimeout(ctx, txTimeout)
	return context.WithValue(ctx, cancelKey{}, cancel)
}

func (statementLimit) TraceQueryEnd(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryEndData) {
	if cancel, ok := ctx.Value(cancelKey{}).(context.CancelFunc); ok {
		cancel()
	}
}

// A batch is always part of a transaction, which has a deadline.
func (l statementLimit) TraceBatchStart(ctx context.Context, _ *pgx.Conn, b pgx.TraceBatchStartData) context.Context {
	l.sent.Add(float64(b.Batch.Len()))
	return ctx
}

func (statementLimit) TraceBatchQuery(context.Context, *pgx.Conn, pgx.TraceBatchQueryData) {}

func (statementLimit) TraceBatchEnd(context.Context, *pgx.Conn, pgx.TraceBatchEndData) {}
