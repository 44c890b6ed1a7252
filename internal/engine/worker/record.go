package worker

import (
	"context"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

// record stores results, as many at a time as are waiting, until their channel is closed.
func (l *loop[R]) record(ctx context.Context) {
	records := &batches[*task[R]]{
		log:    l.log,
		run:    func(tasks []*task[R]) error { return l.recordOnce(ctx, tasks) },
		reject: func(t *task[R], cause error) error { return l.retryJobLater(ctx, t.job, cause) },
	}
	for first := range l.results {
		tasks := gather(first, l.results)
		records.apply(ctx, tasks)
		l.forget(tasks)
	}
}

// recordOnce drops the results whose claims have passed on: another job may have stored newer results since.
func (l *loop[R]) recordOnce(ctx context.Context, tasks []*task[R]) error {
	keys, tokens := make([]inventory.MAC, len(tasks)), make([]uuid.UUID, len(tasks))
	for i, t := range tasks {
		if t.panic != nil {
			return t.panic
		}
		keys[i], tokens[i] = t.job.key, t.job.token
	}
	return l.Store.DoBatch(ctx, keys, func(ctx context.Context, tx *store.Tx) error {
		released, err := tx.ClaimRelease(ctx, keys, tokens)
		if err != nil || len(released) == 0 {
			return err
		}
		held := store.Index(released, func(claim *db.ClaimReleaseRow) inventory.MAC { return claim.MAC })
		var results []R
		for _, t := range tasks {
			if claim := held[t.job.key]; claim != nil && claim.Token == t.job.token {
				results = append(results, t.result)
			}
		}
		return l.Record(ctx, tx, results)
	})
}
