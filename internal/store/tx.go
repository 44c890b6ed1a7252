package store

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

// Tx is a transaction that owns some keys. Events, due marks, progress, alerts and history
// are gathered in memory and written at the end, one statement for each kind.
type Tx struct {
	*db.Queries

	// Now is the database's clock once the keys were locked. Replicas' own clocks are never stored.
	Now time.Time

	// ended is the same clock when the work was over, and dates progress, history and events.
	ended time.Time

	store   *Store
	signals signalWrites
	notes   noteWrites
	keys    []inventory.MAC
	busy    []int64
	// lines has the gates that were found full, and who joins each.
	lines       map[string]*db.GateWaitParams
	logins      map[inventory.MAC][]byte
	afterCommit []func()
}

const (
	raceRetries = 3
	// txTimeout ends the wait on a connection that died without a word.
	txTimeout = 2 * time.Minute
)

// Do runs fn in a transaction that holds the lock of each key. All of Muster shares these
// locks, so a key has one owner at a time. After a lost race fn runs again, so it must
// leave effects outside the database to OnCommit.
func (s *Store) Do(ctx context.Context, keys []inventory.MAC, fn func(context.Context, *Tx) error) error {
	return s.do(ctx, keys, true, fn)
}

// DoFree is Do without the wait: fn must leave alone the keys for which Busy is true.
func (s *Store) DoFree(ctx context.Context, keys []inventory.MAC, fn func(context.Context, *Tx) error) error {
	return s.do(ctx, keys, false, fn)
}

func (s *Store) do(ctx context.Context, keys []inventory.MAC, wait bool, fn func(context.Context, *Tx) error) (err error) {
	ctx, cancel := context.WithTimeout(ctx, txTimeout)
	defer cancel()
	locks := make([]int64, len(keys))
	for i, mac := range keys {
		locks[i] = keyLock(mac)
	}
	for range raceRetries {
		tx := &Tx{store: s, keys: keys}
		err = s.transact(ctx, func(p *pipeline) error {
			tx.Queries = db.New(p)
			err := tx.run(ctx, locks, wait, fn)
			if err != nil && ctx.Err() == nil && !p.conn.IsClosed() {
				return ownError{err}
			}
			return err
		})
		if err == nil {
			for _, f := range tx.afterCommit {
				f()
			}
		}
		if !lostRace(err) {
			break
		}
	}
	return err
}

func (tx *Tx) run(ctx context.Context, locks []int64, wait bool, fn func(context.Context, *Tx) error) (err error) {
	if wait {
		tx.Now, err = tx.lock(ctx, locks)
	} else {
		var free db.LockFreeRow
		free, err = tx.LockFree(ctx, locks)
		tx.Now, tx.busy = free.Now, free.Busy
	}
	if err != nil {
		return err
	}
	began := time.Now()
	if err := fn(ctx, tx); err != nil {
		return err
	}
	tx.ended = tx.Now.Add(time.Since(began).Truncate(time.Microsecond))
	if err := tx.flushLines(ctx); err != nil {
		return err
	}
	if err := tx.flushLogins(ctx); err != nil {
		return err
	}
	if err := tx.flushNotes(ctx); err != nil {
		return err
	}
	return tx.flushSignals(ctx)
}

// Owns reports whether the transaction holds the key's lock.
func (tx *Tx) Owns(key inventory.MAC) bool { return slices.Contains(tx.keys, key) && !tx.Busy(key) }

// OnCommit runs f once the transaction has committed.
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
		SET LOCAL enable_nestloop = off; SET LOCAL enable_hashjoin = on; SET LOCAL enable_material = on; SET LOCAL enable_bitmapscan = on;
		SET LOCAL plan_cache_mode = force_custom_plan; SET LOCAL idle_in_transaction_session_timeout = '2min'`}
	return pgx.BeginTxFunc(ctx, s.pool, options, func(conn pgx.Tx) error { return fn(ctx, db.New(conn)) })
}
