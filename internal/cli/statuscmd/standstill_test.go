package statuscmd

import (
	"slices"
	"testing"
	"time"

	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

func TestAStandstillIsCertainOnlyOnceAllIsLookedAt(t *testing.T) {
	a, b := inventory.MAC{1}, inventory.MAC{2}
	held := func(total int64, age float64, inHand ...inventory.MAC) *client.Outstanding {
		return &client.Outstanding{Total: total, Standstill: &client.Standstill{InHand: inHand, ReportAgeSeconds: age}}
	}
	idle, moving := held(2, 0), &client.Outstanding{Total: 2}
	for name, c := range map[string]struct {
		surveys []*client.Outstanding
		// certainAt is the index of the first survey that ends the wait, or -1.
		certainAt int
	}{
		"an idle site":         {[]*client.Outstanding{idle, idle}, 1},
		"a moving site":        {[]*client.Outstanding{moving, moving, moving}, -1},
		"progress in between":  {[]*client.Outstanding{idle, held(1, 0), held(1, 0)}, 2},
		"a restart in between": {[]*client.Outstanding{idle, nil, idle, idle}, 3},
		"a slow probe":         {[]*client.Outstanding{held(2, 0, a), held(2, 0, a), held(2, 0, a), idle}, 3},
		"retries take turns":   {[]*client.Outstanding{held(2, 0, a, b), held(2, 0, b), held(2, 0, a)}, 2},
		"an old report":        {[]*client.Outstanding{held(2, 60), held(2, 63), held(2, 1)}, 2},
	} {
		now := time.Unix(0, 0)
		s := standstill{start: now}
		got := slices.IndexFunc(c.surveys, func(left *client.Outstanding) bool {
			s.observe(left, now)
			now = now.Add(steadyAfter)
			return s.certain
		})
		if got != c.certainAt {
			t.Errorf("%s: certain at survey %d, want %d", name, got, c.certainAt)
		}
	}
}
