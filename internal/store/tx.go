package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/muster/muster/internal/model/effect"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/internal/util/pace"
	"github.com/muster/muster/pkg/inventory"
)

// Tx is a transaction that owns some keys. Its effects are gathered in memory and
// written at the end, with one statement for each kind. A statement with no result is only
// queued, so a run of them needs no check in between: see pipeline.
type Tx struct {
	*db.Queries
	effect.List

	// Now is the database's clock once the keys were locked. Replicas' own clocks are never stored.
	Now time.Time

	// ended is the same clock when the work was over, and dates progress, history and events.
	ended time.Time

	store *Store
	keys  []inventory.MAC
	busy  []int64
	// retried says that an earlier attempt lost a race.
	retried bool
	// limit ends the transaction when its time is up.
	limit *time.Timer
	// lockCount is how many locks it has asked for, and shares is its room for them: see makeRoom.
	lockCount, sharesWanted int
	shares                  []int32
	// fullLimits has the limits that it has found full, or has filled, and waiters the keys that join their queues.
	fullLimits map[string]bool
	waiters    map[waiter]queue
	// changedLimits says that a waiter's turn may come of this transaction.
	changedLimits bool
	logins        map[inventory.MAC][]byte
	beforeCommit  []func(context.Context) error
	afterCommit   []func()
}

const (
	raceRetries = 3
	// txTimeout ends a transaction that is stuck on a server which otherwise answers.
	txTimeout = 2 * time.Minute
	// longTxTimeout takes its place for an import.
	longTxTimeout = 30 * time.Minute
)

// locking says how a transaction deals with what others hold.
type locking struct {
	// skipBusy leaves out the keys that are locked, rather than wait for them.
	skipBusy bool
	// failWithoutRoom gives up when the lock table has no room, rather than wait for some.
	failWithoutRoom bool
}

// Do runs fn in a transaction that holds the lock of each key. All of Muster shares these
// locks, so a key has one owner at a time. After a lost race fn runs again, so it must
// leave effects outside the database to OnCommit. A stock server has room for about 3,000 keys.
func (s *Store) Do(ctx context.Context, keys []inventory.MAC, fn func(context.Context, *Tx) error) error {
	return s.do(ctx, keys, locking{}, fn)
}

// DoBatch is Do for a caller that halves its keys when [WorthHalving] says so.
// Several keys therefore never wait for room in the lock table.
func (s *Store) DoBatch(ctx context.Context, keys []inventory.MAC, fn func(context.Context, *Tx) error) error {
	return s.do(ctx, keys, locking{failWithoutRoom: len(keys) > 1}, fn)
}

// DoFree is DoBatch without the wait for keys: fn must leave alone those for which Busy is true.
func (s *Store) DoFree(ctx context.Context, keys []inventory.MAC, fn func(context.Context, *Tx) error) error {
	return s.do(ctx, keys, locking{skipBusy: true, failWithoutRoom: len(keys) > 1}, fn)
}

func (s *Store) do(ctx context.Context, keys []inventory.MAC, how locking, fn func(context.Context, *Tx) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	limit := time.AfterFunc(s.txTimeout, func() { cancel(errTimedOut) })
	defer limit.Stop()
	var races, waits, sharesWanted int
	for {
		tx := &Tx{
			store: s, keys: keys, limit: limit, sharesWanted: sharesWanted, retried: races > 0,
			fullLimits: map[string]bool{}, waiters: map[waiter]queue{}, logins: map[inventory.MAC][]byte{},
		}
		err := tx.attempt(ctx, how, fn)
		switch {
		case err == nil:
			for _, f := range tx.afterCommit {
				f()
			}
			return nil
		case errors.Is(context.Cause(ctx), errTimedOut):
			return fmt.Errorf("%w: %w", errTimedOut, err)
		case errors.Is(err, errNoLockRoom) && !how.failWithoutRoom:
			// The next try takes all its shares first, so that two cannot keep each other half served.
			sharesWanted = tx.sharesWanted
			waits++
			pace.Sleep(ctx, pace.Backoff(5*time.Millisecond, 250*time.Millisecond, waits))
		case lostRace(err) && races+1 < raceRetries:
			races++
		default:
			return err
		}
	}
}

// attempt runs fn once. It tells a failure of fn from a failure of the connection.
func (tx *Tx) attempt(ctx context.Context, how locking, fn func(context.Context, *Tx) error) error {
	return tx.store.transact(ctx, func(p *pipeline) error {
		tx.Queries = db.New(p)
		err := tx.run(ctx, how, fn)
		if err != nil && ctx.Err() == nil && !p.conn.IsClosed() {
			return ownError{err}
		}
		return err
	})
}

func (tx *Tx) run(ctx context.Context, how locking, fn func(context.Context, *Tx) error) (err error) {
	if err := tx.takeShares(ctx, tx.sharesWanted); err != nil {
		return err
	}
	lock := tx.lock
	if how.skipBusy {
		lock = tx.lockFree
	}
	tx.Now, err = lock(ctx, column.Of(tx.keys, keyLock))
	if err != nil {
		return err
	}
	began := time.Now()
	if err := fn(ctx, tx); err != nil {
		return err
	}
	for _, write := range tx.beforeCommit {
		if err := write(ctx); err != nil {
			return err
		}
	}
	tx.ended = tx.Now.Add(time.Since(began).Truncate(time.Microsecond))
	for _, write := range []func(context.Context) error{
		tx.writeWaiters, tx.writeLogins, tx.writeProgress, tx.writeAlerts, tx.writeHistory,
		tx.writeEntryWakes, tx.writeDue, tx.writeRejudged, tx.writeOutbox,
	} {
		if err := write(ctx); err != nil {
			return err
		}
	}
	return nil
}

// AllowPauses is for a transaction that holds no key and does long work, as an import does.
// It may then take half an hour, and pause for a minute between statements.
func (tx *Tx) AllowPauses(ctx context.Context) error {
	tx.limit.Reset(longTxTimeout)
	return tx.Queries.AllowPauses(ctx)
}

// Owns reports whether the transaction holds the key's lock.
func (tx *Tx) Owns(key inventory.MAC) bool { return slices.Contains(tx.keys, key) && !tx.Busy(key) }

// BeforeCommit puts off a write until the rest of the work is done, so that a row which others need is locked briefly.
func (tx *Tx) BeforeCommit(write func(context.Context) error) {
	tx.beforeCommit = append(tx.beforeCommit, write)
}

func (tx *Tx) OnCommit(f func()) { tx.afterCommit = append(tx.afterCommit, f) }

// DoUnsynced runs fn in a transaction whose commit does not wait for the disk. It is only
// for work that is harmless to repeat, since a crash of the database may undo it.
func (s *Store) DoUnsynced(ctx context.Context, fn func(context.Context, *db.Queries) error) error {
	ctx, cancel := context.WithTimeout(ctx, txTimeout)
	defer cancel()
	return s.transact(ctx, func(p *pipeline) error {
		p.queue("SET LOCAL synchronous_commit = off")
		p.queue("SET LOCAL idle_in_transaction_session_timeout = '15s'") // it holds no key, and may wait for NATS
		return fn(ctx, db.New(p))
	})
}

// Snapshot runs fn on one consistent, read-only view, for work that reads whole tables.
// It joins by hashing: with stale statistics, a nested loop could read a table once per row.
func (s *Store) Snapshot(ctx context.Context, fn func(context.Context, *db.Queries) error) error {
	options := pgx.TxOptions{BeginQuery: `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
		SET LOCAL enable_nestloop = off; SET LOCAL enable_hashjoin = on;
		SET LOCAL enable_material = on; SET LOCAL enable_bitmapscan = on;
		SET LOCAL plan_cache_mode = force_custom_plan; SET LOCAL idle_in_transaction_session_timeout = '2min'`}
	return pgx.BeginTxFunc(ctx, s.pool, options, func(conn pgx.Tx) error { return fn(ctx, db.New(conn)) })
}
