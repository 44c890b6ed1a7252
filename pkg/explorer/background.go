package explorer

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/muster/muster/internal/bmc"
	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/util/heap"
	"github.com/muster/muster/internal/util/pace"
)

func (e *explorer) startBackgroundTasks(ctx context.Context, wg *sync.WaitGroup) {
	wg.Go(func() { heap.TightenWhileLarge(ctx) }) // as it is with thousands of silent or hostile BMCs
	if settings := e.Config.SiteExplorer; settings.ExplorationsPerRun > 0 {
		tick := routineTick(settings.RunInterval.Duration)
		wg.Go(func() { pace.Every(ctx, tick, e.Log, "start routine probes", e.startRoutineProbes) })
	}
	if e.Config.Credentials.Rotate != config.RotateOff {
		// A timer cannot miss a DPU whose block is being committed, as a check at each host's report could.
		wg.Go(func() { pace.Every(ctx, time.Second, e.Log, "wake factory-fresh DPUs", e.wakeFreshDPUs) })
	}
}

// startRoutineProbes wakes the BMCs with the oldest reports, none more often than once per run_interval.
func (e *explorer) startRoutineProbes(ctx context.Context) error {
	const setting = "routine_spent_until" // the replicas share the budget through it
	interval := e.Config.SiteExplorer.RunInterval.Duration
	return e.Store.DoExclusive(ctx, setting, func(ctx context.Context, tx *store.Tx) error {
		stored, err := tx.SettingGet(ctx, setting)
		if err != nil {
			return err
		}
		perRun := e.Config.SiteExplorer.ExplorationsPerRun
		if limit := max(int(interval/leastGapWhileIngesting), 1); perRun > limit {
			counts, err := tx.CountAll(ctx)
			if err != nil {
				return err
			}
			if slices.ContainsFunc(counts, func(c db.CountAllRow) bool { return ingesting(c.Scope, c.Name, c.State) }) {
				perRun = limit
			}
		}
		spent, _ := time.Parse(time.RFC3339Nano, stored) // unset: long ago
		n, spent := routineBudget(spent, tx.Now, perRun, interval)
		if n == 0 {
			return nil
		}
		macs, err := tx.EndpointRoutine(ctx, tx.Now.Add(-interval), int32(min(n, routineBatch)))
		if err != nil || len(macs) == 0 {
			return err
		}
		for _, mac := range macs {
			tx.Wake(phase, mac, 0)
		}
		_, err = tx.SettingSet(ctx, setting, spent.Format(time.RFC3339Nano))
		return err
	})
}

// wakeFreshDPUs has the DPUs that are blocked as not awaited probed again, if a host now waits for a DPU.
// It wakes a few batches. The next call takes the rest, if a host is waiting still.
func (e *explorer) wakeFreshDPUs(ctx context.Context) error {
	dpus, err := e.Store.ProgressFirstBlocked(ctx, reason.DPUNotAwaited, 1)
	if err != nil || len(dpus) == 0 {
		return err
	}
	if awaited, err := bmc.AnyHostWaits(ctx, e.Store, e.Config); err != nil || !awaited {
		return err
	}
	for range 8 {
		dpus, err := e.Store.ProgressFirstBlocked(ctx, reason.DPUNotAwaited, int32(e.Config.Pipeline.BatchSize))
		if err != nil || len(dpus) == 0 {
			return err
		}
		err = e.Store.Do(ctx, dpus, func(ctx context.Context, tx *store.Tx) error {
			for _, mac := range dpus {
				tx.Wake(phase, mac, 0)
			}
			return tx.ProgressUnblock(ctx, dpus, phase, reason.DPUNotAwaited)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
