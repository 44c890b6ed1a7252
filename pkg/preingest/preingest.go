// Package preingest is the stage between exploration and identification. It passes everything.
package preingest

import (
	"context"

	"github.com/muster/muster/internal/reason"
	"github.com/muster/muster/internal/worker"
	"github.com/muster/muster/pkg/inventory"
)

// Run works until ctx ends. It is the service's entry point; the Env cannot be built
// outside this module.
func Run(ctx context.Context, env *worker.Env) error {
	worker.Run(ctx, env, worker.Stage[struct{}]{Phase: inventory.PhasePreingestion, Plan: plan})
	return nil
}

func plan(ctx context.Context, batch *worker.Batch[struct{}]) error {
	rows, err := batch.ProgressIn(ctx, batch.Keys, inventory.PhasePreingestion)
	for _, row := range rows {
		if row.State != reason.StateDone {
			batch.Progress(row.MAC, inventory.PhasePreingestion, reason.Done())
			batch.Enter(row.MAC, inventory.PhaseIdentification)
			batch.Emit(inventory.EndpointPreingested, row.MAC)
		}
	}
	return err
}
