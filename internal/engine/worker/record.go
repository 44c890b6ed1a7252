package worker

import (
	"context"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

// record stores results, as many at a time as are waiting, until the pool closes.
func (l *loop[R]) record(ctx context.Context) {
	records := &batches[result[R]]{
		log:    l.log,
		run:    func(results []result[R]) error { return l.recordOnce(ctx, results) },
		reject: func(r result[R], cause error) error { return l.retryJobLater(ctx, r.job, cause) },
	}
	for first := range l.pool.results {
		results := gather(first, l.pool.results)
		records.apply(ctx, results)
		l.pool.forget(results)
	}
}

// recordOnce drops the results whose claims have passed on: another job may have stored newer results since.
func (l *loop[R]) recordOnce(ctx context.Context, results []result[R]) error {
	keys, tokens := make([]inventory.MAC, len(results)), make([]uuid.UUID, len(results))
	for i, r := range results {
		if r.err != nil {
			return r.err
		}
		keys[i], tokens[i] = r.job.key, r.job.token
	}
	return l.Store.DoBatch(ctx, keys, func(ctx context.Context, tx *store.Tx) error {
		released, err := tx.ClaimRelease(ctx, keys, tokens)
		if err != nil || len(released) == 0 {
			return err
		}
		held := store.Index(released, func(claim *db.ClaimReleaseRow) inventory.MAC { return claim.MAC })
		var values []R
		for _, r := range results {
			if claim := held[r.job.key]; claim != nil && claim.Token == r.job.token {
				values = append(values, r.value)
			}
		}
		return l.Record(ctx, tx, values)
	})
}
