package kit

import (
	"context"
	"slices"
	"time"

	"github.com/muster/muster/internal/util/pace"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// A machine is pending for a moment after a waiver, a new SKU or an edited entry. The next command of
// a script should see their effect, so it gives such a machine a little time.
const rejudgingTime, rejudgingPause = 3 * time.Second, 100 * time.Millisecond

func beingJudgedAgain(a client.Assessment) bool {
	return a.Verdict == inventory.VerdictPending && !a.InspectedAt.IsZero()
}

// Acceptance reads the verdicts, once those that are being judged again are in.
func Acceptance(ctx context.Context, c *client.Client, filter client.AcceptanceFilter) (*client.Acceptance, error) {
	brief := client.AcceptanceFilter{Racks: filter.Racks, OmitAccepted: filter.OmitAccepted || filter.Parts}
	for start := time.Now(); ; {
		site, err := c.Acceptance(ctx, brief)
		switch {
		case err != nil:
			return nil, err
		case slices.ContainsFunc(site.Items, beingJudgedAgain) && time.Since(start) < rejudgingTime:
			pace.Sleep(ctx, rejudgingPause) // After an interruption, the next request fails.
		case filter.Parts:
			return c.Acceptance(ctx, filter)
		default:
			return site, nil
		}
	}
}

// AwaitVerdict does the same for one machine. It leaves any error to the request that follows it.
func AwaitVerdict(ctx context.Context, c *client.Client, key string) {
	for start := time.Now(); time.Since(start) < rejudgingTime; {
		x, err := c.Explain(ctx, key)
		if err != nil || x.Acceptance == nil || !beingJudgedAgain(*x.Acceptance) {
			return
		}
		pace.Sleep(ctx, rejudgingPause)
	}
}
