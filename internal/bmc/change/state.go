package change

import (
	"bytes"
	"context"
	"slices"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

// envelope is a row of steps.
type envelope[S any] struct {
	State    S     `json:"state"`
	Failures int   `json:"failures,omitempty"`
	Watch    watch `json:"watch,omitzero"`
}

func (v *Visit[S]) encode() []byte { return store.JSON(envelope[S]{v.State, v.failures, v.watch}) }

// forgetWatch drops what was seen of the BMC's updates once nothing is under way.
func (v *Visit[S]) forgetWatch() {
	if len(v.watch.Signs)+len(v.watch.Overruled) == 0 && v.watch.Waiting.IsZero() && v.watch.Scheduled.IsZero() {
		return
	}
	var idle S
	if bytes.Equal(store.JSON(v.State), store.JSON(idle)) {
		v.watch = watch{}
	}
}

// States returns the stored state of each BMC that has one in the phase.
func States[S any](ctx context.Context, q *db.Queries, phase inventory.Phase, macs []inventory.MAC) (map[inventory.MAC]S, error) {
	rows, err := q.StepsOf(ctx, macs, phase)
	if err != nil {
		return nil, err
	}
	stored, err := store.Decode[envelope[S]](rows, func(r db.Step) (inventory.MAC, []byte) { return r.MAC, r.State })
	states := make(map[inventory.MAC]S, len(stored))
	for mac, e := range stored {
		states[mac] = e.State
	}
	return states, err
}

// Reopen takes BMCs back to the start of a phase. Their first visit is Cleared.
func Reopen(ctx context.Context, tx *store.Tx, phase inventory.Phase, macs []inventory.MAC, meanwhile reason.Outcome) error {
	if err := tx.DropProgress(ctx, macs, phase); err != nil {
		return err
	}
	for _, mac := range macs {
		tx.Progress(mac, phase, meanwhile)
		tx.Schedule(phase, mac, 0)
	}
	if err := tx.StepPut(ctx, macs, phase, slices.Repeat([][]byte{[]byte("{}")}, len(macs))); err != nil {
		return err
	}
	return tx.StepClear(ctx, macs)
}
