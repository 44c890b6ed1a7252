package store

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
	"slices"
	"time"

	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/inventory"
)

// Busy reports whether another transaction had the key when DoFree or OwnFree asked for it.
func (tx *Tx) Busy(key inventory.MAC) bool { return slices.Contains(tx.busy, keyLock(key)) }

// Own takes the lock of a key that the work has only now led to. That breaks the order of locks,
// so it is for rare cases: a deadlock costs a second, and then fn runs again.
func (tx *Tx) Own(ctx context.Context, mac inventory.MAC) error {
	_, err := tx.lock(ctx, []int64{keyLock(mac)})
	return err
}

// OwnFree takes the locks of more keys, without waiting for those that are Busy.
func (tx *Tx) OwnFree(ctx context.Context, macs []inventory.MAC) error {
	more := slices.DeleteFunc(slices.Clone(macs), tx.Owns)
	if len(more) == 0 {
		return nil
	}
	_, err := tx.lockFree(ctx, column.Of(more, keyLock))
	return err
}

// LockSerials takes the locks of serials. To rule out deadlock, call it once at most.
func (tx *Tx) LockSerials(ctx context.Context, serials []inventory.Serial) error {
	if len(serials) == 0 {
		return nil
	}
	locks := column.Of(serials, func(serial inventory.Serial) int64 { return namedLock("serial/" + string(serial)) })
	_, err := tx.lock(ctx, locks)
	return err
}

// ConfigureLock is held by whatever resets a pool: an import, or a change of configuration.
const ConfigureLock = "configure"

// Lock takes the lock of a task that must not run twice at once.
func (tx *Tx) Lock(ctx context.Context, task string) error {
	_, err := tx.lock(ctx, []int64{taskLock(task)})
	return err
}

// TryLock is Lock without the wait.
func (tx *Tx) TryLock(ctx context.Context, task string) (bool, error) {
	return tx.LockTry(ctx, taskLock(task))
}

// DoExclusive runs fn under a task's lock. It does nothing while another replica runs that task.
func (s *Store) DoExclusive(ctx context.Context, task string, fn func(context.Context, *Tx) error) error {
	return s.Do(ctx, nil, func(ctx context.Context, tx *Tx) error {
		if locked, err := tx.TryLock(ctx, task); err != nil || !locked {
			return err
		}
		return fn(ctx, tx)
	})
}

func (tx *Tx) lock(ctx context.Context, locks []int64) (time.Time, error) {
	slices.Sort(locks)
	locks = slices.Compact(locks)
	if err := tx.makeRoom(ctx, len(locks)); err != nil {
		return time.Time{}, err
	}
	return tx.LockAll(ctx, locks)
}

// lockFree takes those of the locks that no other transaction has, and notes the rest as busy.
func (tx *Tx) lockFree(ctx context.Context, locks []int64) (time.Time, error) {
	if err := tx.makeRoom(ctx, len(locks)); err != nil {
		return time.Time{}, err
	}
	free, err := tx.LockFree(ctx, locks)
	tx.busy = append(tx.busy, free.Busy...)
	return free.Now, err
}

func keyLock(mac inventory.MAC) int64 {
	return int64(binary.BigEndian.Uint64(append([]byte{0, 0}, mac[:]...)))
}

// taskLock must give the same number in every release, since replicas are upgraded one at a time.
func taskLock(task string) int64 { return namedLock("chore/" + task) }

// namedLock sets a bit that no MAC has.
func namedLock(name string) int64 {
	h := fnv.New64a()
	h.Write([]byte(name))
	return int64(h.Sum64() | 1<<62)
}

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

// makeRoom takes the shares for more locks. It never waits, since that could deadlock.
func (tx *Tx) makeRoom(ctx context.Context, locks int) error {
	tx.lockCount += locks
	excess := max(tx.lockCount-locksWithoutShare, 0)
	return tx.takeShares(ctx, (excess+locksPerShare-1)/locksPerShare)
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
