package store

import (
	"context"

	"github.com/muster/muster/pkg/inventory"
)

// AbandonClaim follows the deletion of a claim whose job has stored no result. Preingestion and init send a
// proven login with their claim as its only record, so that login now counts against the BMC's budget.
func (tx *Tx) AbandonClaim(ctx context.Context, mac inventory.MAC, phase inventory.Phase) error {
	if phase != inventory.PhasePreingestion && phase != inventory.PhaseInit {
		return nil
	}
	return tx.LoginLose(ctx, mac)
}
