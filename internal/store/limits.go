package store

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/muster/muster/internal/model/effect"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

// untilReleased stands for "never" in gate_slots.free_at.
var untilReleased = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

// TakeSlots gives a slot of the limit to as many of the keys as fit, first keys first, and
// returns how many got one. The others join the limit's queue, and are woken in the phase at their turn.
// A key that has a slot already would get a second: ask SlotsHeld first. When a limit is
// lowered, the slots that were taken under its old size run their course.
func (tx *Tx) TakeSlots(
	ctx context.Context, limit effect.Limit, phase inventory.Phase, keys []inventory.MAC,
) (int, error) {
	ownSize, want := int32(min(limit.Size, 1<<30)), int32(len(keys))
	size := ownSize + int32(limit.Extra)
	if want == 0 {
		return 0, nil
	}
	if waiters := tx.waiters[limit.Name]; waiters != nil {
		waiters.MACs = append(waiters.MACs, keys...)
		return 0, nil
	}
	slots, err := tx.SlotsFree(ctx, db.SlotsFreeParams{Gate: limit.Name, Now: tx.Now, Size: size, N: want})
	if err != nil {
		return 0, err
	}
	if short := want - int32(len(slots)); short > 0 {
		added, err := tx.SlotAdd(ctx, db.SlotAddParams{Gate: limit.Name, Now: tx.Now, Size: size, N: short})
		if err != nil {
			return 0, err
		}
		slots = append(slots, added...)
	}
	taken := len(slots)
	if taken < len(keys) {
		tx.waiters[limit.Name] = &db.WaiterAddParams{
			MACs: slices.Clone(keys[taken:]), Phase: phase, Gate: limit.Name, Size: ownSize, Since: tx.Now,
		}
		tx.changedLimits = true
	}
	if taken == 0 {
		return 0, nil
	}
	take := db.SlotTakeParams{
		Gate: limit.Name, Phase: phase, Slots: slots, Holders: keys[:taken], FreeAt: untilReleased,
	}
	if limit.Period > 0 {
		take.Holders, take.FreeAt = make([]inventory.MAC, taken), tx.Now.Add(limit.Period)
		tx.changedLimits = true
	}
	return taken, tx.SlotTake(ctx, take)
}

// SlotRelease frees every slot of the BMCs.
func (tx *Tx) SlotRelease(ctx context.Context, macs []inventory.MAC) error {
	tx.changedLimits = true
	return tx.Queries.SlotRelease(ctx, macs)
}

// SlotReleaseIn frees the slots that the BMCs have in a phase.
func (tx *Tx) SlotReleaseIn(ctx context.Context, macs []inventory.MAC, phase inventory.Phase) error {
	tx.changedLimits = true
	return tx.Queries.SlotReleaseIn(ctx, macs, phase)
}

// SlotReleaseOf frees the slots that the BMCs have in the named limits.
func (tx *Tx) SlotReleaseOf(ctx context.Context, macs []inventory.MAC, limits []string) error {
	tx.changedLimits = true
	return tx.Queries.SlotReleaseOf(ctx, macs, limits)
}

// LimitsChanged signals that this process has committed something that may give a waiter its turn.
func (s *Store) LimitsChanged() <-chan struct{} { return s.signals.limits }

func (tx *Tx) writeWaiters(ctx context.Context) error {
	if tx.changedLimits {
		tx.OnCommit(tx.store.signals.limits.Ring)
	}
	for _, waiters := range tx.waiters {
		if err := tx.WaiterAdd(ctx, *waiters); err != nil {
			return err
		}
	}
	return nil
}

// pauseSetting is "true" while an operator has paused every change to hardware.
const pauseSetting = "changes_paused"

func ChangesPaused(ctx context.Context, q *db.Queries) (bool, error) {
	value, err := q.SettingGet(ctx, pauseSetting)
	return value == "true", err
}

func (tx *Tx) PauseChanges(ctx context.Context, paused bool) error {
	_, err := tx.SettingSet(ctx, pauseSetting, strconv.FormatBool(paused))
	return err
}
