package store

import (
	"context"
	"errors"
	"time"
)

var (
	// ErrReadOnly says that the server answers but can store nothing, as a standby does.
	ErrReadOnly = errors.New("PostgreSQL is read-only")
	// ErrNoStandby says that the server answers but finishes no commit.
	ErrNoStandby = errors.New("PostgreSQL's commits wait for a synchronous standby")

	errLate = errors.New("PostgreSQL is late with an answer")
)

// Ping reports whether the database answers and takes writes. A busy pool is no outage,
// so when it has no connection to spare, the watch's word counts.
func (s *Store) Ping(ctx context.Context) error {
	// A new connection may well work, while those in use hang on another server.
	if asked := s.watch.asked.Load(); asked != nil && time.Since(*asked) > lateAfter {
		return errLate
	}
	if s.diskFull.lately() {
		return ErrDiskFull
	}
	lost, state := s.watch.lost.Load(), s.watch.state.Load()
	if lost == nil && state != nil && state.commitsStuck {
		return ErrNoStandby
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
