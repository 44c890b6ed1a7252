// Package store is Muster's PostgreSQL: connections, migrations, and transactions that
// carry their own events, due marks and progress.
package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/muster/muster/internal/metrics"
	"github.com/muster/muster/internal/store/db"
)

// Store is a pool of connections. Its own queries run outside any transaction.
type Store struct {
	*db.Queries

	pool    *pgxpool.Pool
	metrics *metrics.Metrics
	signals signals
}

// SessionSettings holds for every connection. Tables start empty, and a plan cached then
// would scan them for ever after. Every query here is written for an index, so the planner
// is left no other choice. The time-out frees the locks of a replica that froze in mid-transaction.
//
// On a table that was empty when last vacuumed, walking the wrong index looks free too.
// So queries hide in coalesce(…, false) any condition that would admit such an index or
// become a join. TestPlansUseKeysWhateverTheStatistics checks each of them.
const SessionSettings = `
SET enable_seqscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off; SET enable_material = off;
SET enable_bitmapscan = off; SET jit = off; SET plan_cache_mode = force_generic_plan;
SET idle_in_transaction_session_timeout = '5s'`

const connectTimeout = 5 * time.Second

// Open makes a pool. It connects only on first use.
func Open(ctx context.Context, url string, maxConns int, m *metrics.Metrics) (*Store, error) {
	cfg, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, fmt.Errorf("database.url: %w", err)
	}
	cfg.MaxConns = int32(maxConns)
	if cfg.ConnConfig.ConnectTimeout == 0 {
		cfg.ConnConfig.ConnectTimeout = connectTimeout
	}
	cfg.ConnConfig.RuntimeParams["application_name"] = "muster"
	cfg.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		registerTypes(conn.TypeMap())
		_, err := conn.Exec(ctx, SessionSettings)
		return err
	}
	pool, err := pgxpool.NewWithConfig(ctx, cfg)
	if err != nil {
		return nil, err
	}
	return &Store{Queries: db.New(pool), pool: pool, metrics: m, signals: newSignals()}, nil
}

// Close waits for connections in use, and closes them all.
func (s *Store) Close() { s.pool.Close() }

// Ping reports whether the database answers.
func (s *Store) Ping(ctx context.Context) error { return s.pool.Ping(ctx) }

// Unavailable reports whether err is the database's trouble rather than that of the work
// in hand, so that the same work should simply be tried again later.
func Unavailable(err error) bool {
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok && len(pgErr.Code) == 5 {
		// Connection, operator action, system error; then read-only, idle time-out, disk full, too many clients.
		return slices.Contains([]string{"08", "57", "58"}, pgErr.Code[:2]) ||
			slices.Contains([]string{"25006", "25P03", "53100", "53300"}, pgErr.Code)
	}
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	if _, own := errors.AsType[ownError](err); own {
		return connecting
	}
	_, network := errors.AsType[net.Error](err)
	return connecting || network || pgconn.SafeToRetry(err) || errors.Is(err, pgconn.ErrConnClosed) ||
		errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, context.Canceled)
}

// ownError is a transaction's failure on a connection that is alive. Its cause, such as
// a missing file or a short read, could otherwise pass for the network's.
type ownError struct{ error }

func (e ownError) Unwrap() error { return e.error }

// lostRace reports a deadlock, or a unique constraint that had the last word. The winner's
// rows are visible to a second try.
func lostRace(err error) bool {
	pgErr, ok := errors.AsType[*pgconn.PgError](err)
	return ok && (pgErr.Code == "40P01" || pgErr.Code == "40001" || pgErr.Code == "23505")
}
