package changescmd

import (
	"slices"
	"testing"

	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// flashes plans the images, in order, for n BMCs of one rack.
func flashes(n int, kind inventory.Kind, images ...string) (items []client.Planned) {
	for i := range n {
		for _, id := range images {
			mac := inventory.MAC{2, kind[0], 0, 0, byte(i >> 8), byte(i)}
			items = append(items, client.Planned{MAC: mac, Kind: kind, Rack: "a1", What: "firmware", Rollout: id})
		}
	}
	return items
}

func TestTheEstimateIsTheLongestLineOfFlashes(t *testing.T) {
	rollouts := []client.Rollout{
		{ID: "bmc", Allowance: 3, TypicalSeconds: 100}, {ID: "uefi", Allowance: 3, TypicalSeconds: 200},
		{ID: "proven", Allowance: 500, TypicalSeconds: 100},
	}
	for name, c := range map[string]struct {
		items []client.Planned
		limit int
		want  estimate
	}{
		"one host":            {flashes(1, inventory.KindHost, "bmc", "uefi"), 0, estimate{300, 0}},
		"four waves":          {flashes(400, inventory.KindHost, "bmc"), 0, estimate{400, 0}},
		"two images overlap":  {flashes(400, inventory.KindHost, "bmc", "uefi"), 0, estimate{100 + 4*200, 0}},
		"a proven image":      {flashes(400, inventory.KindHost, "proven"), 0, estimate{100, 0}},
		"the site's limit":    {flashes(400, inventory.KindHost, "bmc", "uefi"), 10, estimate{400 * 300 / 10, 0}},
		"a rack's switches":   {flashes(9, inventory.KindSwitch, "proven"), 0, estimate{900, 0}},
		"an image is untimed": {flashes(4, inventory.KindHost, "new"), 0, estimate{2 * assumedSeconds, 1}},
	} {
		page := &client.PlanPage{Canaries: 3, ConcurrencyLimit: c.limit}
		page.Items = c.items
		if got := estimateOf(page, rollouts); *got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, *got, c.want)
		}
	}
}

func TestTotalsCountEachBMCOnce(t *testing.T) {
	items := append(flashes(3, inventory.KindHost, "bmc", "uefi"), client.Planned{What: "clock"})
	if got, want := totalsOf(items), []total{{"clock", 1, 1}, {"firmware", 6, 3}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
