package store

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"

	schema "github.com/muster/muster/db"
	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/model/metrics"
	"github.com/muster/muster/test/harness/poll"
)

const testPool Pool = "pools.test"

// poolRig has a pool of the values from 1 up.
type poolRig struct {
	pipelineRig

	spans []config.Span
}

func newPoolRig(t *testing.T, size int64) poolRig {
	t.Helper()
	r := poolRig{newPipelineRig(t), []config.Span{{First: 1, Last: size}}}
	r.must(r.Migrate(t.Context()))
	r.do(func(ctx context.Context, tx *Tx) error { return tx.addSpans(ctx, testPool, r.spans) })
	return r
}

// replica returns the same pool as another process sees it.
func (r poolRig) replica() poolRig {
	r.t.Helper()
	var err error
	r.Store, err = Open(r.t.Context(), r.other.Config().ConnString(), 1, metrics.New())
	r.must(err)
	r.t.Cleanup(r.Close)
	return r
}

func (r poolRig) do(fn func(context.Context, *Tx) error) {
	r.t.Helper()
	r.must(r.Do(r.t.Context(), nil, fn))
}

func (r poolRig) take(n int) (values []int64, contended bool) {
	r.t.Helper()
	r.do(func(ctx context.Context, tx *Tx) (err error) {
		values, contended, err = tx.Take(ctx, testPool, n)
		return err
	})
	return values, contended
}

func (r poolRig) wantTaken(n int, want ...int64) {
	r.t.Helper()
	if got, contended := r.take(n); !slices.Equal(got, want) || contended {
		r.t.Errorf("took %v of %d, contended: %t; want %v", got, n, contended, want)
	}
}

func (r poolRig) give(values ...int64) {
	r.t.Helper()
	r.do(func(ctx context.Context, tx *Tx) error { return tx.Give(ctx, testPool, r.spans, values) })
}

func (r poolRig) await(condition string, args ...any) {
	r.t.Helper()
	poll.Until(r.t, condition, func() (holds bool) {
		r.must(r.other.QueryRow(r.t.Context(), "SELECT "+condition, args...).Scan(&holds))
		return holds
	})
}

func TestAnOldSnapshotDoesNotMakeAPoolDearer(t *testing.T) {
	t.Parallel()
	const takes, each = 300, 40
	r := newPoolRig(t, 1<<20)
	backup, err := r.replica().pool.BeginTx(t.Context(), pgx.TxOptions{IsoLevel: pgx.RepeatableRead})
	r.must(err)
	defer func() { r.must(backup.Rollback(t.Context())) }()
	_, err = backup.Exec(t.Context(), `SET LOCAL idle_in_transaction_session_timeout = 0; SELECT FROM numbers`)
	r.must(err)
	for range takes {
		r.take(each)
		_, err := r.lowestSpans(t.Context(), testPool, 1)
		r.must(err)
	}
	// A session hands in its statistics as it ends.
	session := r.session()
	r.Close()
	r.await(`NOT EXISTS (SELECT FROM pg_stat_activity WHERE pid = $1)`, session)
	const read = `(SELECT idx_tup_read FROM pg_stat_user_indexes WHERE indexrelname = 'free_spans_pkey')`
	r.await(read+` >= $1`, takes)
	var entries int
	r.must(r.other.QueryRow(t.Context(), "SELECT "+read).Scan(&entries))
	t.Logf("%d index entries for %d values", entries, takes*each)
	if entries > takes*each/2 {
		t.Errorf("%d index entries were read for %d values, want half as many at most", entries, takes*each)
	}
}

func TestReturnedValuesAreTakenAgain(t *testing.T) {
	t.Parallel()
	r := newPoolRig(t, 200)
	elsewhere := r.replica()
	r.take(100)
	r.wantTaken(1, 101)
	r.give(7, 5, 6, 50, 999)
	r.wantTaken(5, 5, 6, 7, 50, 102)
	r.wantTaken(1, 103)

	// Those of another replica are found once the floor has lapsed, and before the pool counts as empty.
	elsewhere.give(8)
	r.floors.of(testPool, time.Now().Add(floorLifetime))
	r.wantTaken(1, 8)
	r.take(95)
	r.wantTaken(1, 199)
	elsewhere.give(9)
	r.wantTaken(3, 9, 200)
	r.wantTaken(1)
}

func TestATakeThatIsUndoneLosesNothing(t *testing.T) {
	t.Parallel()
	r, undone := newPoolRig(t, 200), errors.New("undone")
	err := r.Do(t.Context(), nil, func(ctx context.Context, tx *Tx) error {
		_, _, first := tx.Take(ctx, testPool, 100)
		_, _, second := tx.Take(ctx, testPool, 1)
		return errors.Join(first, second, undone)
	})
	if !errors.Is(err, undone) {
		t.Fatal(err)
	}
	r.wantTaken(2, 1, 2)
}

func TestTakersPassEachOtherAndTellHeldValuesFromNone(t *testing.T) {
	t.Parallel()
	r := newPoolRig(t, 1+shortSpan+3)
	r.wantTaken(1, 1)
	elsewhere := r.replica()
	r.do(func(ctx context.Context, tx *Tx) error {
		_, _, err := tx.Take(ctx, testPool, 1)
		elsewhere.wantTaken(1, 2+shortSpan)
		if got, contended := elsewhere.take(5); len(got) != 2 || !contended {
			t.Errorf("took %v, contended: %t; want the two values that are not held", got, contended)
		}
		return err
	})
	elsewhere.wantTaken(1, 3)
}

func TestConcurrentTakersEmptyAPoolExactly(t *testing.T) {
	t.Parallel()
	const size = 3 * shortSpan * spansPerCut
	r := newPoolRig(t, size)
	taken := make([][]int64, 4)
	var wg sync.WaitGroup
	for i := range taken {
		taker, n := r.replica(), 7+20*i
		wg.Go(func() {
			for more := true; more; {
				err := taker.Do(t.Context(), nil, func(ctx context.Context, tx *Tx) error {
					values, contended, err := tx.Take(ctx, testPool, n)
					taken[i], more = append(taken[i], values...), len(values) == n || contended
					return err
				})
				if err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	wg.Wait()
	all := slices.Sorted(slices.Values(slices.Concat(taken...)))
	if !slices.Equal(all, firstValues(FreeSpan{Span: r.spans[0]}, size)) {
		t.Errorf("took %d values, and %d distinct ones, of %d", len(all), len(slices.Compact(all)), size)
	}
}

func TestAChangeToAPoolFindsTheSpansThatATakerIsCutting(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(context.Context, *Tx) error{
		"exclude": func(ctx context.Context, tx *Tx) error { return tx.exclude(ctx, testPool, []int64{3, 1}) },
		"reset": func(ctx context.Context, tx *Tx) error {
			inUse := func() ([]int64, error) { return []int64{1, 3}, nil }
			return tx.reset(ctx, testPool, []config.Span{{First: 1, Last: 5000}}, inUse)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, changed := newPoolRig(t, 5000), make(chan error, 1)
			elsewhere := r.replica()
			r.do(func(ctx context.Context, tx *Tx) error {
				_, _, err := tx.Take(ctx, testPool, 1)
				go func() { changed <- elsewhere.Do(t.Context(), nil, change) }()
				r.await(`EXISTS (SELECT FROM pg_stat_activity
					WHERE datname = current_database() AND wait_event_type = 'Lock')`)
				return err
			})
			r.must(<-changed)
			r.wantTaken(2, 2, 4)
		})
	}
}

func TestAValueThatReturnsDuringAResetIsListedOnce(t *testing.T) {
	t.Parallel()
	r := newPoolRig(t, 4)
	r.wantTaken(3, 1, 2, 3)
	elsewhere := r.replica()
	giveBack := sync.OnceFunc(func() { elsewhere.give(2) })
	r.do(func(ctx context.Context, tx *Tx) error {
		return tx.reset(ctx, testPool, r.spans, func() ([]int64, error) {
			giveBack()
			return []int64{1}, nil
		})
	})
	r.wantTaken(1, 2)
	r.wantTaken(4, 3, 4)
}

func TestAReleasedPoolMigratesWhole(t *testing.T) {
	t.Parallel()
	const lastReleased = 3
	r := poolRig{pipelineRig: newPipelineRig(t)}
	files, err := fs.Sub(schema.Migrations, "migrations")
	r.must(err)
	conn := stdlib.OpenDB(*r.other.Config())
	defer conn.Close()
	provider, err := goose.NewProvider(goose.DialectPostgres, conn, files)
	r.must(err)
	_, err = provider.UpTo(t.Context(), lastReleased)
	r.must(err)
	r.exec(`INSERT INTO free_spans VALUES ('pools.test', 20, 22);
		INSERT INTO free_values SELECT 'pools.test', unnest('{1, 2, 3, 7, 19, 22, 30}'::bigint[]);
		INSERT INTO free_values VALUES ('pools.other', 4)`)
	r.must(r.Migrate(t.Context()))
	r.wantTaken(20, 1, 2, 3, 7, 19, 20, 21, 22, 30)
	r.await(`(SELECT array_agg(first) = '{4}' FROM free_spans)`)
}
