package site

import (
	"context"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/inventory"
)

// Rollouts lists the images on which some BMC has given a verdict.
func (s Site) Rollouts(ctx context.Context) (Page[Rollout], error) {
	rows, err := s.Store.RolloutAll(ctx)
	items := make([]Rollout, len(rows))
	for i, r := range rows {
		items[i] = Rollout(r)
	}
	return Page[Rollout]{Items: items}, err
}

// ResumeRollout lets a stopped image go to more BMCs.
func (s Site) ResumeRollout(ctx context.Context, id string) (*Result, error) {
	return &Result{[]inventory.MAC{}, "the roll-out goes on"}, s.Store.Do(ctx, nil, func(ctx context.Context, tx *store.Tx) error {
		n, err := tx.RolloutResume(ctx, text.Clean(id, maxKey))
		if err != nil {
			return err
		}
		if n == 0 {
			return NotFound.errorf("no roll-out has the id %q: `muster rollouts list` shows them", id)
		}
		return wakeBlocked(ctx, tx, reason.RolloutStopped, inventory.PhasePreingestion)
	})
}
