package worker

import (
	"context"
	"slices"
	"time"

	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/util/pace"
)

// callGap is the least time between two looks at the limits, so that changes gather under load.
const callGap = 50 * time.Millisecond

// callWaiters wakes the BMCs whose turn at a limit has come, until ctx ends. It looks only at the limits
// that have changed, so a BMC that waits costs nothing. This process's commits signal their changes,
// and a sweep finds those of a replica that has died.
func (e *Env) callWaiters(ctx context.Context) {
	sweep := time.Second
	if !e.Config.ChangesHardware() && e.Config.SiteExplorer.MachinesCreatedPerRun == 0 {
		sweep = 5 * time.Second // only waiters from earlier settings are left
	}
	trouble := pace.NewTrouble(e.Log, "wake the BMCs that wait for a slot")
	for pace.Sleep(ctx, callGap) {
		wait, err := e.callDue(ctx, sweep)
		if !trouble.OK(ctx, err) {
			wait = sweep
		}
		if err == nil && wait >= sweep {
			e.awaitLimitChange(ctx, sweep)
			continue
		}
		select {
		case <-ctx.Done():
		case <-e.Store.LimitsChanged():
		case <-time.After(wait):
		}
	}
}

// awaitLimitChange waits until some change of a limit may be stored, or ctx ends.
func (e *Env) awaitLimitChange(ctx context.Context, sweep time.Duration) {
	for {
		select {
		case <-pace.Beat(sweep):
			if !e.Store.MayHave(ctx, store.WorkLimits) {
				continue
			}
		case <-ctx.Done():
		case <-e.Store.LimitsChanged():
		}
		return
	}
}

// callDue returns the wait before the next look, which is at most longest.
func (e *Env) callDue(ctx context.Context, longest time.Duration) (time.Duration, error) {
	seconds, err := e.Store.GateChangeNext(ctx, longest.Seconds())
	if err != nil || seconds > 0 {
		return time.Duration(seconds * float64(time.Second)), err
	}
	return 0, e.Store.DoExclusive(ctx, "gates", func(ctx context.Context, tx *store.Tx) error {
		gates, err := tx.GateChangeTake(ctx)
		if err != nil {
			return err
		}
		called, err := tx.WaiterCall(ctx, slices.Concat(gates...))
		for _, w := range called {
			tx.Wake(w.Phase, w.MAC, 0)
		}
		return err
	})
}
