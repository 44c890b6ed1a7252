package changescmd

import (
	"maps"
	"slices"

	"github.com/muster/muster/internal/model/rollout"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// total counts the changes of one kind, and the BMCs that get them.
type total struct {
	What    string `json:"what"`
	Changes int    `json:"changes"`
	BMCs    int    `json:"bmcs"`
}

func totalsOf(items []client.Planned) []total {
	macs := map[string][]inventory.MAC{}
	for _, item := range items {
		macs[item.What] = append(macs[item.What], item.MAC)
	}
	totals := []total{}
	for _, what := range slices.Sorted(maps.Keys(macs)) {
		changes := len(macs[what])
		slices.SortFunc(macs[what], inventory.MAC.Compare)
		totals = append(totals, total{what, changes, len(slices.Compact(macs[what]))})
	}
	return totals
}

// assumedSeconds stands for a flash and its restart, until one has been timed.
const assumedSeconds = 15 * 60

// estimate is the least time that a plan's flashes take. Untimed counts the images whose time is assumed.
type estimate struct {
	Seconds float64 `json:"seconds"`
	Untimed int     `json:"untimed_images"`
}

// estimateOf returns nil for a plan with no flash. The time is the longest of these: an image's waves, after the
// images that precede it; a rack's switches or shelves, one after another; and all flashes under the site's limit.
func estimateOf(page *client.PlanPage, rollouts []client.Rollout) *estimate {
	type group struct {
		kind inventory.Kind
		rack string
	}
	var (
		images  = map[string]*plannedImage{}
		perBMC  = map[inventory.MAC]float64{}
		perRack = map[group]float64{}
		all     float64
		e       estimate
	)
	for _, item := range page.Items {
		if item.Rollout == "" {
			continue
		}
		image := images[item.Rollout]
		if image == nil {
			image = newPlannedImage(item.Rollout, page.Canaries, rollouts)
			image.begins = perBMC[item.MAC]
			images[item.Rollout] = image
		}
		image.bmcs++
		image.begins = min(image.begins, perBMC[item.MAC])
		perBMC[item.MAC] += image.seconds
		all += image.seconds
		if item.Kind == inventory.KindSwitch || item.Kind == inventory.KindPowerShelf {
			perRack[group{item.Kind, item.Rack}] += image.seconds
		}
		e.Seconds = max(e.Seconds, perBMC[item.MAC], perRack[group{item.Kind, item.Rack}])
	}
	if len(images) == 0 {
		return nil
	}
	for _, image := range images {
		waves := rollout.Rollout{}.Waves(image.bmcs, image.allowance, page.ConcurrencyLimit)
		e.Seconds = max(e.Seconds, image.begins+float64(waves)*image.seconds)
		if !image.timed {
			e.Untimed++
		}
	}
	if page.ConcurrencyLimit > 0 {
		e.Seconds = max(e.Seconds, all/float64(page.ConcurrencyLimit))
	}
	return &e
}

type plannedImage struct {
	bmcs, allowance int
	// seconds is the time of one flash, and begins the earliest that one can start.
	seconds, begins float64
	timed           bool
}

func newPlannedImage(id string, canaries int, rollouts []client.Rollout) *plannedImage {
	image := &plannedImage{allowance: canaries, seconds: assumedSeconds}
	for _, r := range rollouts {
		if r.ID == id && r.TypicalSeconds > 0 {
			image.allowance, image.seconds, image.timed = max(r.Allowance, canaries), r.TypicalSeconds, true
		}
	}
	return image
}
