package store

import (
	"context"
	"crypto/rand"
	"errors"
	"strconv"

	"github.com/jackc/pgx/v5/pgconn"
)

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
