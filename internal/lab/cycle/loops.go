package cycle

import (
	"context"
	"slices"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

// This file has the two loops that run beside the cycle: preingestion, and the state controller.

// preingestionPass gives every eligible endpoint one step, with no cap on their number.
func (e *engine) preingestionPass(ctx context.Context) error {
	macs, err := survey(ctx, e.Store, (*db.Queries).SurveyCyclePreingesting)
	if err != nil {
		return err
	}
	return each(ctx, macs, e.Knobs.PreingestionConcurrency, func(ctx context.Context, mac inventory.MAC) error {
		return e.step(ctx, e.preingest, mac)
	})
}

// controllerIteration handles every managed host, ready or not. With no interval it leaves out
// the ready hosts, because reading them without pause would take the CPU from creation.
func (e *engine) controllerIteration(ctx context.Context) error {
	ids, err := survey(ctx, e.Store, func(q *db.Queries, ctx context.Context) ([]uuid.UUID, error) {
		return q.SurveyCycleManagedHosts(ctx, e.Knobs.IterationTime > 0)
	})
	if err != nil {
		return err
	}
	if err := each(ctx, ids, e.Knobs.MaxConcurrency, e.handle); err != nil {
		return err
	}
	status, err := e.Status(ctx)
	if err == nil && status.Phases[inventory.PhaseInit].Done == int64(len(e.fleet.BMCs())) {
		return errAllReady
	}
	return err
}

// handle moves a host and its DPUs on until they must wait. A ready host costs one query.
func (e *engine) handle(ctx context.Context, id uuid.UUID) error {
	for {
		machines, err := e.Store.SurveyCycleManagedHost(ctx, id)
		var macs []inventory.MAC
		for _, m := range machines {
			if m.ReadyAt == nil {
				macs = append(macs, m.BMCMAC)
			}
		}
		if err != nil || len(macs) == 0 {
			return err
		}
		if err := e.step(ctx, e.initializer, macs...); err != nil {
			return err
		}
		atOnce, err := e.Store.SurveyCycleTakeInit(ctx, macs)
		if err != nil || !slices.Contains(atOnce, true) {
			return err
		}
	}
}
