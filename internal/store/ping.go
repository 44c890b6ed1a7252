package store

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/muster/muster/internal/store/db"
)

// ErrReadOnly says that the server answers but can store nothing, as a standby does.
var ErrReadOnly = errors.New("PostgreSQL is read-only")

// Ping reports whether the database answers and takes writes. A busy pool is no outage,
// so when it has no connection to spare, the callers share one from outside it.
func (s *Store) Ping(ctx context.Context) error {
	if stat := s.pool.Stat(); stat.AcquiredConns() < stat.MaxConns() {
		return writable(ctx, s.pool)
	}
	_, err, _ := s.pings.Do("", func() (any, error) {
		conn, err := pgx.ConnectConfig(ctx, s.pool.Config().ConnConfig)
		if err != nil {
			return nil, err
		}
		defer conn.Close(ctx)
		return nil, writable(ctx, conn)
	})
	return err
}

func writable(ctx context.Context, conn db.DBTX) error {
	var readOnly string
	err := conn.QueryRow(ctx, "SHOW transaction_read_only").Scan(&readOnly)
	if readOnly == "on" {
		return ErrReadOnly
	}
	return err
}
