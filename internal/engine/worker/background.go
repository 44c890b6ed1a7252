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
	every := func(interval time.Duration, what string, task func(context.Context, *store.Store) error) {
		wg.Go(func() {
			pace.Every(ctx, interval, env.Log, what, func(ctx context.Context) error { return task(ctx, env.Store) })
		})
	}
	waiterPoll := 250 * time.Millisecond
	if !env.Config.ChangesHardware() && env.Config.SiteExplorer.MachinesCreatedPerRun == 0 {
		waiterPoll = 5 * time.Second // only waiters from earlier settings are left
	}
	every(waiterPoll, "wake the BMCs that wait for a slot", wakeWaiters)
	every(2*time.Second, "take over expired claims", expireClaims)
	every(2*time.Second, "fold counts", foldCounts)
	every(10*time.Minute, "trim history", trimHistory)
	wg.Wait()
}

func wakeWaiters(ctx context.Context, st *store.Store) error {
	if waiting, err := st.WaiterExists(ctx); err != nil || !waiting {
		return err
	}
	return st.DoExclusive(ctx, "gates", func(ctx context.Context, tx *store.Tx) error {
		called, err := tx.WaiterCall(ctx)
		for _, w := range called {
			tx.Wake(w.Phase, w.MAC, 0)
		}
		return err
	})
}

func expireClaims(ctx context.Context, st *store.Store) error {
	return st.Do(ctx, nil, func(ctx context.Context, tx *store.Tx) error {
		expired, err := tx.ClaimExpire(ctx)
		for _, c := range expired {
			tx.Wake(c.Phase, c.MAC, 0)
		}
		return err
	})
}

func foldCounts(ctx context.Context, st *store.Store) error {
	return st.DoExclusive(ctx, "counts", func(ctx context.Context, tx *store.Tx) error { return tx.CountFold(ctx) })
}

func trimHistory(ctx context.Context, st *store.Store) error {
	const rows = 1000
	for {
		if n, err := st.HistoryTrim(ctx, time.Now().Add(-historyRetention), rows); err != nil || n < rows {
			return err
		}
	}
}
