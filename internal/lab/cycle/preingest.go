package cycle

import (
	"context"

	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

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
