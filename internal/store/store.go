// Package store is Muster's PostgreSQL. Its SQL is in db/queries, from which sqlc generates the package db.
//
// Begin with tx.go. A transaction locks some BMCs and stores a list of effects when it ends:
// wake.go writes the due rows and events, and progress.go the progress, alerts and history.
// addresses.go, pools.go, spans.go and limits.go hand out what is scarce. watch.go and sockets.go keep the
// connections on a primary that answers, and health.go reports on that server.
package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/muster/muster/internal/model/metrics"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/util/pace"
)

// Store is a pool of connections. Its own queries run outside any transaction.
type Store struct {
	*db.Queries

	pool      *pgxpool.Pool
	metrics   *metrics.Metrics
	signals   *signals
	watch     *watch
	txTimeout time.Duration
	floors    floors
	polls     polls
	// lastDiskFull is when the server last refused a write for the lack of space.
	lastDiskFull atomic.Pointer[time.Time]
}

// SessionSettings holds for every connection. Tables start empty, and a plan cached then
// would scan them for ever after. Every query here is written for an index, so the planner
// is left no other choice. The time-out frees the locks of a replica that froze in mid-transaction.
//
// On a table that was empty when last vacuumed, the planner also thinks that the wrong index costs nothing.
// So a query wraps in coalesce(…, false) any condition that the planner must use for neither an index
// nor a join. TestPlansUseKeysWhateverTheStatistics checks every query.
const SessionSettings = `
SET enable_seqscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off; SET enable_material = off;
SET enable_bitmapscan = off; SET jit = off; SET plan_cache_mode = force_generic_plan;
SET idle_in_transaction_session_timeout = '5s'`

const (
	connectTimeout = 5 * time.Second
	closeTimeout   = 2 * time.Second
)

// Open makes a pool. It connects only on first use.
func Open(ctx context.Context, url string, maxConns int, m *metrics.Metrics) (*Store, error) {
	cfg, err := parseURL(url)
	if err != nil {
		return nil, fmt.Errorf("database.url: %w", err)
	}
	conn := cfg.ConnConfig
	conn.ConnectTimeout = cmp.Or(conn.ConnectTimeout, connectTimeout)
	all := &sockets{dialer: newDialer(conn.ConnectTimeout), open: map[*socket]bool{}}
	watch := &watch{
		config: &conn.Config, sockets: all, hungAfter: hungAfter,
		doubt: pace.NewSignal(), requests: make(chan chan error),
	}
	// Muster needs the primary, whatever target_session_attrs says.
	conn.DialFunc, conn.ValidateConnect = all.dial, all.admit
	conn.Tracer = tracer{m.Statements, watch.doubt}
	s := &Store{metrics: m, signals: newSignals(), watch: watch, txTimeout: txTimeout}
	onError := conn.OnPgError
	conn.OnPgError = func(conn *pgconn.PgConn, err *pgconn.PgError) bool {
		if err.Code == "53100" {
			s.lastDiskFull.Store(new(time.Now()))
		}
		return onError(conn, err)
	}
	conn.RuntimeParams["application_name"] = "muster"
	cfg.MaxConns, cfg.PingTimeout = int32(maxConns), cmp.Or(cfg.PingTimeout, conn.ConnectTimeout)
	cfg.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		ctx, cancel := context.WithTimeout(ctx, deadAfter)
		defer cancel()
		registerTypes(conn.TypeMap())
		_, err := conn.Exec(ctx, SessionSettings+";"+serverKeepalives+";"+durableCommits)
		return err
	}
	// The URL may have the pool open connections at once. They wait here until there is a pool to tell.
	all.mu.Lock()
	defer all.mu.Unlock()
	pool, err := pgxpool.NewWithConfig(ctx, cfg)
	if err != nil {
		return nil, err
	}
	all.onClosed, watch.renewSessions = pool.Reset, pool.Reset
	s.Queries, s.pool = db.New(pool), pool
	return s, nil
}

// parseURL keeps the URL out of its errors: in a malformed one, the driver cannot tell what to mask.
func parseURL(url string) (*pgxpool.Config, error) {
	const hint = "special characters in a login need percent-encoding"
	cfg, err := pgxpool.ParseConfig(url)
	if file, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, file
	}
	if bad, ok := errors.AsType[*pgconn.ParseConfigError](err); ok {
		bad.ConnString = ""
		_, what, _ := strings.Cut(bad.Error(), ": ")
		what, _, _ = strings.Cut(what, " (") // the cause may quote a part
		return nil, fmt.Errorf("%s; %s", what, hint)
	}
	// The rest of a password with an @ would be looked up, and logged, as a host.
	if err == nil && !strings.HasPrefix(cfg.ConnConfig.Host, "/") && strings.Contains(cfg.ConnConfig.Host, "@") {
		return nil, errors.New("it has a second @; " + hint)
	}
	return cfg, err
}

// Close closes the connections. It does not wait long for one that has gone silent.
func (s *Store) Close() {
	closing, closed := context.WithTimeout(context.Background(), closeTimeout)
	go func() {
		defer closed()
		s.watch.close()
		s.pool.Close()
	}()
	<-closing.Done()
}
