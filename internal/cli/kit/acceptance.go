package kit

import (
	"context"
	"slices"
	"time"

	"github.com/muster/muster/internal/util/pace"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// Acceptance reads the verdicts. A machine is pending for a moment after a waiver, a new SKU or an edited
// entry, so it first gives those a little time: the next command of a script should see their effect.
func Acceptance(ctx context.Context, c *client.Client, filter client.AcceptanceFilter) (*client.Acceptance, error) {
	const patience, pause = 3 * time.Second, 100 * time.Millisecond
	beingJudgedAgain := func(a client.Assessment) bool {
		return a.Verdict == inventory.VerdictPending && !a.InspectedAt.IsZero()
	}
	brief := client.AcceptanceFilter{Racks: filter.Racks, OmitAccepted: filter.OmitAccepted || filter.Parts}
	for start := time.Now(); ; {
		site, err := c.Acceptance(ctx, brief)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(site.Items, beingJudgedAgain) && time.Since(start) < patience && pace.Sleep(ctx, pause) {
			continue
		}
		if !filter.Parts {
			return site, ctx.Err()
		}
		return c.Acceptance(ctx, filter)
	}
}
