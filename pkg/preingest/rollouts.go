package preingest

import (
	"context"
	"maps"
	"slices"

	"github.com/muster/muster/internal/model/rollout"
	"github.com/muster/muster/internal/store"
)

// applyRollouts finishes the decisions that depend on a roll-out. All of a batch's findings
// count before any of its flashes is admitted.
func (st *stage) applyRollouts(ctx context.Context, tx *store.Tx, visits []*visit) error {
	rollouts, err := loadRollouts(ctx, tx, visits)
	if err != nil {
		return err
	}
	findings := map[string][]*finding{}
	for _, v := range visits {
		if f := v.State.Flash; f != nil {
			v.doubt(rollouts[f.ID])
		}
		if found := v.toCount; found != nil {
			findings[found.ID] = append(findings[found.ID], found)
			rollouts[found.ID] = rollouts[found.ID].After(found.Result, st.env.Config.Firmware.FailureLimit)
		}
	}
	for _, v := range visits {
		if u := v.wantsUpdate; u != nil {
			v.admit(*u, rollouts[u.ID])
		}
	}
	// Every replica writes to these rows. Each is locked once for the batch, last of all, and in one order.
	for _, id := range slices.Sorted(maps.Keys(findings)) {
		tx.BeforeCommit(func(ctx context.Context) error { return st.saveFindings(ctx, tx, findings[id]) })
	}
	return nil
}

// loadRollouts reads the roll-outs that may admit a flash, or doubt one. It locks nothing.
func loadRollouts(ctx context.Context, tx *store.Tx, visits []*visit) (map[string]rollout.Rollout, error) {
	var ids []string
	for _, v := range visits {
		if v.wantsUpdate != nil {
			ids = append(ids, v.wantsUpdate.ID)
		} else if v.State.Flash.stalledFor(v.Now) > 0 {
			ids = append(ids, v.State.Flash.ID)
		}
	}
	rollouts := map[string]rollout.Rollout{}
	if len(ids) == 0 {
		return rollouts, nil
	}
	slices.Sort(ids)
	rows, err := tx.RolloutsOf(ctx, slices.Compact(ids))
	for _, row := range rows {
		rollouts[row.ID] = store.RolloutOf(row)
	}
	return rollouts, err
}

// saveFindings adds one image's findings to its stored roll-out. If that stops it, its queue is woken to say so.
func (st *stage) saveFindings(ctx context.Context, tx *store.Tx, findings []*finding) error {
	image := findings[0].update
	row, err := tx.RolloutLock(ctx, image.ID, image.Description)
	if err != nil {
		return err
	}
	r := store.RolloutOf(row)
	for _, found := range findings {
		r = r.After(found.Result, st.env.Config.Firmware.FailureLimit)
	}
	if err := tx.SaveRollout(ctx, image.ID, r); err != nil || !r.Stopped {
		return err
	}
	waiters, err := tx.WaiterTakeAll(ctx, waveLimit(image.ID))
	for _, w := range waiters {
		tx.Wake(w.Phase, w.MAC, 0)
	}
	return err
}
