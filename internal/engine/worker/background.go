package worker

import (
	"context"
	"sync"
	"time"

	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/util/pace"
)

const historyRetention = 90 * 24 * time.Hour

// RunBackgroundTasks does the upkeep that belongs to no one stage, until ctx ends.
// Every replica runs it; they skip each other's rows.
func RunBackgroundTasks(ctx context.Context, env *Env) {
	var wg sync.WaitGroup
	wg.Go(func() { env.callWaiters(ctx) })
	upkeep := func(what string, work store.Work, task func(context.Context) error) {
		wg.Go(func() { env.Store.Every(ctx, 2*time.Second, env.Log, what, work, task) })
	}
	upkeep("take over expired claims", store.WorkClaims, env.expireClaims)
	upkeep("fold counts", store.WorkCounts, env.foldCounts)
	upkeep("wake the BMCs whose entries have changed", store.WorkEntries, env.Store.WakeChangedEntries)
	// Counts change whenever BMCs move through the pipeline, which is when the queues fill.
	wg.Go(func() {
		env.Store.Every(ctx, 10*time.Second, env.Log, "vacuum the queues", store.WorkCounts, env.Store.VacuumQueues)
	})
	wg.Go(func() { pace.Every(ctx, 10*time.Minute, env.Log, "trim history", env.trimHistory) })
	wg.Wait()
}

func (e *Env) expireClaims(ctx context.Context) error {
	return e.Store.Do(ctx, nil, func(ctx context.Context, tx *store.Tx) error {
		expired, err := tx.ClaimExpire(ctx)
		for _, c := range expired {
			tx.Wake(c.Phase, c.MAC, 0)
			if err := tx.AbandonClaim(ctx, c.MAC, c.Phase); err != nil {
				return err
			}
		}
		return err
	})
}

func (e *Env) foldCounts(ctx context.Context) error {
	fold := func(ctx context.Context, tx *store.Tx) error { return tx.CountFold(ctx) }
	return e.Store.DoExclusive(ctx, "counts", fold)
}

func (e *Env) trimHistory(ctx context.Context) error {
	const rows = 1000
	for {
		if n, err := e.Store.HistoryTrim(ctx, time.Now().Add(-historyRetention), rows); err != nil || n < rows {
			return err
		}
	}
}
