package redfish

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	"github.com/muster/muster/pkg/inventory"
)

// CheckHealth returns the present digest of what an inspection asked to have watched. If that differs from
// the inspection's own, the machine should be inspected again. It is "" if a watched resource cannot be read.
func (c *Client) CheckHealth(ctx context.Context, watch inventory.HealthWatch) (string, error) {
	in := c.inspect(ctx, nil, func(in *inspection, ctx context.Context) {
		for _, path := range watch.Rollups {
			signs, err := rollupShape.fetch(ctx, c, link(path))
			in.failed(err, inventory.PartKinds())
			in.watchRollup(link(path), signs)
		}
		for _, path := range watch.LeakCollections {
			in.readDetectorCollection(ctx, link(path))
		}
		for _, path := range watch.LeakSensors {
			in.loadDetectors(ctx, []member[sighting]{{link: link(path)}})
		}
	})
	if in.err != nil {
		return "", in.err
	}
	return in.digest(), nil
}

var rollupShape = shape[string]{refusesBlank: true, decode: func(_ string, n node) string { return rollupSigns(n) }}

// rollupSigns gathers what changes in a system or a chassis when one of its parts does.
func rollupSigns(n node) string {
	inPOST, pastPOST := postState(n)
	processors, memory := n.get("ProcessorSummary"), n.get("MemorySummary")
	return strings.Join([]string{
		string(n.get("Status", "Health").health()), string(n.get("Status", "HealthRollup").health()),
		string(n.get("PowerState").power()), strconv.FormatBool(inPOST), strconv.FormatBool(pastPOST),
		string(processors.get("Status").rolledUpHealth()), processors.get("Count").text(),
		string(memory.get("Status").rolledUpHealth()), memory.get("TotalSystemMemoryGiB").text(),
	}, " ")
}

func (in *inspection) watchRollup(l link, signs string) {
	path := in.client.pathOf(l)
	in.watch.Rollups = append(in.watch.Rollups, path)
	in.signs = append(in.signs, path+" "+signs)
}

// digest is "" if a system, a chassis or a leak detector was not read. Each of those makes the detectors unread.
func (in *inspection) digest() string {
	const length = 12
	if len(in.signs) == 0 || in.unread[inventory.PartLeakDetector] != nil {
		return ""
	}
	slices.Sort(in.signs)
	sum := sha256.Sum256([]byte(strings.Join(in.signs, "\n")))
	return hex.EncodeToString(sum[:length])
}
