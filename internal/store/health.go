package store

import (
	"context"
	"crypto/rand"
	"errors"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/muster/muster/internal/model/metrics"
)

// durableCommits makes a session's commits wait for the disk, since a DHCP ACK follows one. Any value
// but off is kept, and fixed for the session so that a reload of the server's files cannot turn it off.
// When the server's own value changes, the watch renews the sessions, so a stricter value still takes hold.
const durableCommits = `
SELECT set_config('synchronous_commit', coalesce(nullif(current_setting('synchronous_commit'), 'off'), 'on'), false)`

// serverState is what the server says of itself to a session that has set nothing.
type serverState struct {
	readOnly, noFsync bool
	synchronousCommit string
	// hasStandbys says that commits can be made to wait for a standby.
	hasStandbys bool
	// commitsStuck says that a commit of any replica has been waiting for a standby for seconds.
	commitsStuck bool
}

func readServerState(ctx context.Context, conn *pgconn.PgConn) (serverState, error) {
	row, err := rawRow(ctx, conn, `SELECT current_setting('transaction_read_only'), current_setting('fsync'),
		current_setting('synchronous_commit'), current_setting('synchronous_standby_names'),
		CASE WHEN current_setting('synchronous_standby_names') <> '' THEN EXISTS (
			SELECT FROM pg_stat_get_activity(NULL)
			WHERE application_name = 'muster' AND wait_event = 'SyncRep' AND query_start < now() - interval '5s') END`)
	if err != nil {
		return serverState{}, err
	}
	return serverState{
		readOnly:          string(row[0]) == "on",
		noFsync:           string(row[1]) == "off",
		synchronousCommit: string(row[2]),
		hasStandbys:       len(row[3]) > 0,
		commitsStuck:      string(row[4]) == "t",
	}, nil
}

func (s serverState) notes() (notes []string) {
	switch {
	case s.synchronousCommit == "off":
		notes = append(notes, "PostgreSQL has synchronous_commit off, which could lose an acknowledged lease, "+
			"so Muster turns it on for its own sessions")
	case s.synchronousCommit == "local" && s.hasStandbys:
		notes = append(notes, "PostgreSQL has synchronous_commit set to local, "+
			"so a failover can lose an acknowledged lease: set it to on")
	}
	if s.commitsStuck {
		notes = append(notes, ErrNoStandby.Error()+": bring one back, or change synchronous_standby_names")
	}
	return notes
}

// Notes returns what an operator should know of the server. It asks the server nothing.
func (s *Store) Notes() (notes []string) {
	if state := s.watch.state.Load(); state != nil {
		notes = state.notes()
	}
	if s.diskIsFull() {
		notes = append(notes, ErrDiskFull.Error()+": free some space")
	}
	return notes
}

// The ways in which a server can answer and yet store nothing.
var (
	ErrReadOnly  = errors.New("PostgreSQL is read-only")
	ErrNoStandby = errors.New("PostgreSQL's commits wait for a synchronous standby")
	ErrDiskFull  = errors.New("PostgreSQL's disk is full")
)

// Ping reports whether the database answers and takes writes. A busy pool is no outage,
// so when it has no connection to spare, the watch's last answer counts.
func (s *Store) Ping(ctx context.Context) error {
	if s.diskIsFull() {
		return ErrDiskFull
	}
	lost := s.watch.lost.Load()
	// The pool alone cannot tell: a new connection may work, while those in use hang on another server.
	if watching := lost == nil && s.watch.state.Load() != nil; watching {
		if err := s.watch.confirm(ctx); err != nil {
			return err
		}
		if s.watch.state.Load().commitsStuck {
			return ErrNoStandby
		}
	}
	if stat := s.pool.Stat(); stat.AcquiredConns() >= stat.MaxConns() {
		if lost != nil {
			return *lost
		}
		return nil
	}
	var readOnly string
	err := s.pool.QueryRow(ctx, "SHOW transaction_read_only").Scan(&readOnly)
	if readOnly == "on" {
		return ErrReadOnly
	}
	return err
}

// diskFullFor is how long a refused write counts. Work that was refused is tried again well within it,
// and a write that passes proves nothing, since it may have fitted in a page that was there already.
const diskFullFor = 5 * time.Second

func (s *Store) diskIsFull() bool {
	last := s.lastDiskFull.Load()
	return last != nil && time.Since(*last) < diskFullFor
}

// Allowance returns how many connections the server grants this role in this database,
// for all replicas together.
func (s *Store) Allowance(ctx context.Context) (n int, _ error) {
	err := s.pool.QueryRow(ctx, `SELECT least(
		current_setting('max_connections')::integer - current_setting('superuser_reserved_connections')::integer,
		(SELECT nullif(rolconnlimit, -1) FROM pg_roles WHERE rolname = session_user),
		(SELECT nullif(datconnlimit, -1) FROM pg_database WHERE datname = current_database()))`).Scan(&n)
	return n, err
}

// ScrapePool sends the figures of this replica's connections. It uses no connection itself.
func (s *Store) ScrapePool(out metrics.Scrape) {
	stat := s.pool.Stat()
	out.Count(metrics.Connections, int64(stat.AcquiredConns()), "busy")
	out.Count(metrics.Connections, int64(stat.IdleConns()), "idle")
	out.Count(metrics.ConnectionLimit, int64(stat.MaxConns()))
	out.Value(metrics.ConnectionWait, stat.EmptyAcquireWaitTime().Seconds())
}

var errSharedSessions = errors.New("database.url leads to a pooler in transaction mode or statement mode, " +
	"which loses the settings of Muster's sessions: connect to PostgreSQL itself, or set the pooler to session mode")

// CheckSessions fails if a connection does not keep one session of the server to itself.
// It must come before any other use, which would leave Muster's settings in sessions that others share.
func (s *Store) CheckSessions(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, txTimeout)
	defer cancel()
	config := &s.pool.Config().ConnConfig.Config
	first, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer first.Close(ctx)
	// A pooler makes up the process id that it gives at login.
	row, err := rawRow(ctx, first, `SELECT pg_backend_pid()`)
	if err != nil || string(row[0]) == strconv.FormatUint(uint64(first.PID()), 10) {
		return err
	}
	second, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer second.Close(ctx)
	return keepTheirSettings(ctx, first, second)
}

// keepTheirSettings gives each connection a setting of its own, and reads them back. A pooler that hands out
// the session last used shows one connection the other's value. One that takes turns does so at a second read.
func keepTheirSettings(ctx context.Context, conns ...*pgconn.PgConn) error {
	const reads = 4
	values := make([]string, len(conns))
	for i, conn := range conns {
		values[i] = rand.Text()
		if err := conn.Exec(ctx, "SET muster.session = '"+values[i]+"'").Close(); err != nil {
			return err
		}
	}
	for i, conn := range conns {
		for range reads {
			row, err := rawRow(ctx, conn, `SELECT current_setting('muster.session', true)`)
			if err != nil {
				return err
			}
			if string(row[0]) != values[i] {
				return errSharedSessions
			}
		}
	}
	return nil
}
