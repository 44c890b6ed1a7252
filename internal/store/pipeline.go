package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// pipeline is a transaction's connection. It saves round trips by queueing each statement that has no result.
// The queue is sent with the next statement that has a result, or with the commit, which also gets its errors.
type pipeline struct {
	conn   *pgx.Conn
	queued []*pgx.QueuedQuery
	// lost is the error of a queued statement. It fails all that follows: the server
	// may have seen none of that round trip, not even BEGIN, and would commit the rest.
	lost error
	// sent is when the last round trip began, and gap is how long after the one before it.
	sent time.Time
	gap  time.Duration
}

// idleLimit is the sessions' idle_in_transaction_session_timeout.
const idleLimit = 5 * time.Second

// transact runs fn between BEGIN and COMMIT.
func (s *Store) transact(ctx context.Context, fn func(*pipeline) error) error {
	conn, err := s.pool.Acquire(ctx)
	if err != nil {
		return err
	}
	defer conn.Release() // which closes a connection that is still in a transaction
	p := &pipeline{conn: conn.Conn(), sent: time.Now()}
	p.queue("BEGIN ISOLATION LEVEL READ COMMITTED")
	err = fn(p)
	if err == nil {
		var tag pgconn.CommandTag
		tag, err = p.Exec(ctx, "COMMIT")
		if err == nil && tag.String() == "ROLLBACK" {
			return pgx.ErrTxCommitRollback
		}
	} else if len(p.queued) > 0 && ctx.Err() == nil && !p.conn.IsClosed() && !p.conn.PgConn().IsBusy() {
		// The queued statements came before fn's error, so their own error wins. A dry run relies on that.
		_, _ = p.Exec(ctx, "ROLLBACK") // Release copes with its failure
		err = cmp.Or(p.lost, err)
	}
	if err != nil && p.conn.PgConn().TxStatus() != 'I' {
		_, _ = p.conn.Exec(ctx, "ROLLBACK") // see Release
	}
	// The server says why it ends an idle transaction, but a write to the closed socket can fail first.
	if err != nil && p.conn.IsClosed() && p.gap >= idleLimit {
		return fmt.Errorf("%w: %w", errTimedOut, err)
	}
	return err
}

// queue copies the slices among the arguments, which the caller may go on to change.
// The documents inside a [][]byte are not copied.
func (p *pipeline) queue(sql string, args ...any) {
	for i, arg := range args {
		if v := reflect.ValueOf(arg); v.Kind() == reflect.Slice && v.Len() > 0 {
			args[i] = reflect.AppendSlice(reflect.Zero(v.Type()), v).Interface()
		}
	}
	p.queued = append(p.queued, &pgx.QueuedQuery{SQL: sql, Arguments: args})
}

// send sends what is queued and one statement more, whose result is the next to be read.
func (p *pipeline) send(ctx context.Context, sql string, args []any) (pgx.BatchResults, error) {
	if p.lost != nil {
		return nil, p.lost
	}
	p.gap, p.sent = time.Since(p.sent), time.Now()
	earlier := len(p.queued)
	batch := &pgx.Batch{QueuedQueries: append(p.queued, &pgx.QueuedQuery{SQL: sql, Arguments: args})}
	p.queued = nil
	results := p.conn.SendBatch(ctx, batch)
	for range earlier {
		_, p.lost = results.Exec()
		if p.lost != nil {
			_ = results.Close() // it repeats the error
			return nil, p.lost
		}
	}
	return results, nil
}

func (p *pipeline) Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	// sqlc starts each statement with its name and kind.
	if header, _, _ := strings.Cut(sql, "\n"); strings.HasSuffix(header, " :exec") {
		p.queue(sql, args...)
		return pgconn.CommandTag{}, nil
	}
	results, err := p.send(ctx, sql, args)
	if err != nil {
		return pgconn.CommandTag{}, err
	}
	tag, _ := results.Exec() // Close repeats its error
	return tag, results.Close()
}

func (p *pipeline) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	results, err := p.send(ctx, sql, args)
	if err != nil {
		return nil, err
	}
	rows, err := results.Query()
	if err != nil {
		_ = results.Close() // it repeats err
		return nil, err
	}
	return &lastRows{Rows: rows, results: results}, nil
}

func (p *pipeline) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	return scanFunc(func(dest ...any) error {
		results, err := p.send(ctx, sql, args)
		if err != nil {
			return err
		}
		err = results.QueryRow().Scan(dest...)
		if closeErr := results.Close(); closeErr != nil && (err == nil || errors.Is(err, pgx.ErrNoRows)) {
			return closeErr
		}
		return err
	})
}

type scanFunc func(dest ...any) error

func (f scanFunc) Scan(dest ...any) error { return f(dest...) }

// lastRows ends its round trip once it is read.
type lastRows struct {
	pgx.Rows

	results pgx.BatchResults
	err     error
}

func (r *lastRows) Next() bool {
	more := r.Rows.Next()
	if !more {
		r.Close()
	}
	return more
}

func (r *lastRows) Close() {
	if r.results != nil {
		r.Rows.Close()
		r.err, r.results = r.results.Close(), nil
	}
}

func (r *lastRows) Err() error { return cmp.Or(r.Rows.Err(), r.err) }
