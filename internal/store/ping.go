package store

import (
	"context"
	"errors"
)

var (
	// ErrReadOnly says that the server answers but can store nothing, as a standby does.
	ErrReadOnly = errors.New("PostgreSQL is read-only")
	// ErrNoStandby says that the server answers but finishes no commit.
	ErrNoStandby = errors.New("PostgreSQL's commits wait for a synchronous standby")
)

// Ping reports whether the database answers and takes writes. A busy pool is no outage,
// so when it has no connection to spare, the watch's word counts.
func (s *Store) Ping(ctx context.Context) error {
	if s.diskFull.lately() {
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
