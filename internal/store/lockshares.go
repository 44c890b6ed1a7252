package store

import (
	"context"
	"errors"
	"fmt"
)

// PostgreSQL keeps all locks in one table, sized for max_locks_per_transaction times max_connections.
// When it is full, every session's statements fail. So all replicas together keep to half of it:
// that half is cut into shares, and a transaction holds enough shares for its locks before it takes them.
// A share is itself an advisory lock, and goes when the transaction ends.
const (
	locksPerShare = 32
	// locksWithoutShare is what any transaction may take unasked. It is a quarter of a stock session's allowance.
	locksWithoutShare = 16
)

var (
	// errNoLockRoom says that other transactions hold the shares just now.
	errNoLockRoom = errors.New("PostgreSQL's lock table has no room for this transaction")
	// errTooManyLocks says that all the shares would not be enough.
	errTooManyLocks = errors.New("the transaction needs more than half of PostgreSQL's lock table")
)

// sharesFor returns how many shares a transaction needs for that many locks.
func sharesFor(locks int) int {
	return (max(locks-locksWithoutShare, 0) + locksPerShare - 1) / locksPerShare
}

// makeRoom takes the shares for more locks. It never waits, since that could deadlock.
func (tx *Tx) makeRoom(ctx context.Context, locks int) error {
	tx.lockCount += locks
	return tx.takeShares(ctx, sharesFor(tx.lockCount))
}

// takeShares brings the transaction's shares up to a number.
func (tx *Tx) takeShares(ctx context.Context, want int) error {
	if want <= len(tx.shares) {
		return nil
	}
	tx.sharesWanted = want
	row, err := tx.LockShares(ctx, tx.shares, int32(want-len(tx.shares)), locksPerShare)
	if err != nil {
		return err
	}
	tx.shares = append(tx.shares, row.Taken...)
	switch {
	case want > int(row.Total):
		return fmt.Errorf("%w (%d locks): raise max_locks_per_transaction", errTooManyLocks, tx.lockCount)
	case want > len(tx.shares):
		return errNoLockRoom
	}
	return nil
}
