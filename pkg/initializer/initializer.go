// Package initializer is the stage between creation and ready. It passes everything.
package initializer

import (
	"context"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/reason"
	"github.com/muster/muster/internal/worker"
	"github.com/muster/muster/pkg/inventory"
)

// Run works until ctx ends. It is the service's entry point; the Env cannot be built
// outside this module.
func Run(ctx context.Context, env *worker.Env) error {
	worker.Run(ctx, env, worker.Stage[struct{}]{Phase: inventory.PhaseInit, Plan: plan})
	return nil
}

func plan(ctx context.Context, batch *worker.Batch[struct{}]) error {
	machines, err := batch.MachinesByBMC(ctx, batch.Keys)
	if err != nil {
		return err
	}
	var ids []uuid.UUID
	for _, m := range machines {
		ids = append(ids, m.ID)
		batch.Progress(m.BMCMAC, inventory.PhaseInit, reason.Done())
	}
	ready, err := batch.MachineReady(ctx, batch.Now, ids)
	for _, m := range ready {
		batch.EmitMachine(inventory.MachineReady, m.BMCMAC, m.ID)
	}
	return err
}
