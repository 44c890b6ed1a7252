package store

import (
	"context"
	"maps"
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
	if tx.fullLimits[limit.Name] {
		tx.enqueue(limit.Name, ownSize, phase, keys)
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
	tx.enqueue(limit.Name, ownSize, phase, keys[taken:])
	tx.fullLimits[limit.Name] = taken < len(keys) || taken == int(size)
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

// waiter is a key in a phase. It is in one queue at most.
type waiter struct {
	mac   inventory.MAC
	phase inventory.Phase
}

// queue is a limit, and its size as a waiter found it.
type queue struct {
	limit string
	size  int32
}

func (tx *Tx) enqueue(limit string, size int32, phase inventory.Phase, keys []inventory.MAC) {
	for _, mac := range keys {
		tx.waiters[waiter{mac, phase}] = queue{limit, size}
		tx.changedLimits = true
	}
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
	if len(tx.waiters) == 0 {
		return nil
	}
	p := db.WaiterAddParams{Since: tx.Now}
	byMAC := func(a, b waiter) int { return a.mac.Compare(b.mac) }
	for _, w := range slices.SortedFunc(maps.Keys(tx.waiters), byMAC) {
		p.MACs = append(p.MACs, w.mac)
		p.Phases = append(p.Phases, string(w.phase))
		p.Gates = append(p.Gates, tx.waiters[w].limit)
		p.Sizes = append(p.Sizes, tx.waiters[w].size)
	}
	return tx.WaiterAdd(ctx, p)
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
