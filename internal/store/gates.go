package store

import (
	"context"
	"slices"
	"time"

	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

// Gate is a limit that holds across all replicas.
type Gate struct {
	Name string
	Size int
	// Period is how long a place stays taken. Zero means until GateRelease.
	Period time.Duration
}

// untilReleased stands for "never" in gate_slots.free_at.
var untilReleased = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

// Pass takes a place at the gate for as many of the keys as fit, first keys first, and
// returns how many did. The others join its line, and become due in the phase at their turn.
// A key that has a place already would get a second: ask GateHeld first. When a gate is
// made smaller, the places taken under its old size run their course.
func (tx *Tx) Pass(ctx context.Context, gate Gate, phase inventory.Phase, keys []inventory.MAC) (int, error) {
	size, want := int32(min(gate.Size, 1<<30)), int32(len(keys))
	if want == 0 {
		return 0, nil
	}
	if line := tx.lines[gate.Name]; line != nil {
		line.MACs = append(line.MACs, keys...)
		return 0, nil
	}
	slots, err := tx.GateFree(ctx, db.GateFreeParams{Gate: gate.Name, Now: tx.Now, Size: size, N: want})
	if err != nil {
		return 0, err
	}
	if short := want - int32(len(slots)); short > 0 {
		grown, err := tx.GateGrow(ctx, db.GateGrowParams{Gate: gate.Name, Now: tx.Now, Size: size, N: short})
		if err != nil {
			return 0, err
		}
		slots = append(slots, grown...)
	}
	passed := len(slots)
	if passed > 0 {
		take := db.GateOccupyParams{Gate: gate.Name, Phase: phase, Slots: slots, Holders: keys[:passed], FreeAt: untilReleased}
		if gate.Period > 0 {
			take.Holders, take.FreeAt = make([]inventory.MAC, passed), tx.Now.Add(gate.Period)
		}
		if err := tx.GateOccupy(ctx, take); err != nil {
			return 0, err
		}
	}
	if passed < len(keys) {
		put(&tx.lines, gate.Name, &db.GateWaitParams{MACs: slices.Clone(keys[passed:]), Phase: phase, Gate: gate.Name, Size: size, Since: tx.Now})
	}
	return passed, nil
}

func (tx *Tx) flushLines(ctx context.Context) error {
	for _, line := range tx.lines {
		if err := tx.GateWait(ctx, *line); err != nil {
			return err
		}
	}
	return nil
}
