package explorer

import (
	"context"
	"slices"
	"time"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

const (
	// routineSetting holds the time up to which the budget is spent, so that replicas share it.
	routineSetting = "routine_spent_until"
	routineBatch   = 10000
	// ingestingGap is the least time between routine probes while the site is ingesting, so
	// that no budget is large enough to starve it.
	ingestingGap = 50 * time.Millisecond
)

// routineTick is the gap between shares of the budget. Each costs a dozen transactions however
// few probes it starts, and that is most of what a finished site does.
func routineTick(interval time.Duration) time.Duration {
	return min(max(interval/24, time.Second), 5*time.Second)
}

// routineBudget returns how many probes have fallen due, and the time up to which they spend
// the budget. What goes unused for two ticks lapses, so a pause is not followed by a burst.
func routineBudget(spentUntil, now time.Time, perRun int, interval time.Duration) (int, time.Time) {
	each := max(interval/time.Duration(perRun), time.Microsecond)
	if earliest := now.Add(-each - 2*routineTick(interval)); spentUntil.Before(earliest) {
		spentUntil = earliest
	}
	due := max(now.Sub(spentUntil), 0).Truncate(each)
	return int(due / each), spentUntil.Add(due)
}

// ingesting leaves out DHCP, where an entry is pending for as long as its machine is unplugged.
func ingesting(c db.CountAllRow) bool {
	return c.Scope == "progress" && c.State == string(reason.StatePending) && c.Name != string(inventory.PhaseDHCP)
}

// startRoutine marks the oldest reports due, none more often than once per run_interval.
func (e *explorer) startRoutine(ctx context.Context) error {
	settings := e.Config.SiteExplorer
	return e.Store.Do(ctx, nil, func(ctx context.Context, tx *store.Tx) error {
		if mine, err := tx.TryLock(ctx, routineSetting); err != nil || !mine {
			return err
		}
		stored, err := tx.SettingGet(ctx, routineSetting)
		if err != nil {
			return err
		}
		perRun := settings.ExplorationsPerRun
		if most := max(int(settings.RunInterval.Duration/ingestingGap), 1); perRun > most {
			counts, err := tx.CountAll(ctx)
			if err != nil {
				return err
			}
			if slices.ContainsFunc(counts, ingesting) {
				perRun = most
			}
		}
		spent, _ := time.Parse(time.RFC3339Nano, stored) // unset: long ago
		n, spent := routineBudget(spent, tx.Now, perRun, settings.RunInterval.Duration)
		if n == 0 {
			return nil
		}
		macs, err := tx.EndpointRoutine(ctx, tx.Now.Add(-settings.RunInterval.Duration), int32(min(n, routineBatch)))
		if err != nil || len(macs) == 0 {
			return err
		}
		for _, mac := range macs {
			tx.Wake(phase, mac, 0)
		}
		_, err = tx.SettingSet(ctx, routineSetting, spent.Format(time.RFC3339Nano))
		return err
	})
}
