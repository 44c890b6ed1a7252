package redfish

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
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
			r, err := rollupShape.fetch(ctx, c, link(path))
			in.failed(err, inventory.PartKinds())
			in.watchRollup(link(path), r)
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

var rollupShape = shape[rollup]{refusesBlank: true, decode: func(_ string, n node) rollup { return rollupOf(n) }}

// rollup is what changes in a system or a chassis when one of its parts does.
type rollup struct {
	signs string
	// coversParts says that it rolls up its parts' health, and finds them all well.
	coversParts bool
}

func rollupOf(n node) rollup {
	inPOST, pastPOST := postState(n)
	processors, memory := n.get("ProcessorSummary"), n.get("MemorySummary")
	signs := strings.Join([]string{
		string(n.get("Status", "Health").health()), string(n.get("Status", "HealthRollup").health()),
		string(n.get("PowerState").power()), strconv.FormatBool(inPOST), strconv.FormatBool(pastPOST),
		string(processors.get("Status").rolledUpHealth()), processors.get("Count").text(),
		string(memory.get("Status").rolledUpHealth()), memory.get("TotalSystemMemoryGiB").text(),
	}, " ")
	return rollup{signs: signs, coversParts: n.get("Status", "HealthRollup").health() == inventory.HealthOK}
}

func (in *inspection) watchRollup(l link, r rollup) {
	path := in.client.pathOf(l)
	in.watch.Rollups = append(in.watch.Rollups, path)
	in.watch.Blind = in.watch.Blind || !r.coversParts
	in.signs = append(in.signs, path+" "+r.signs)
}

// digest is "" if a system, a chassis or a leak detector was not read. Each of those makes the detectors unread.
func (in *inspection) digest() string {
	if len(in.signs) == 0 || in.unread[inventory.PartLeakDetector] != nil {
		return ""
	}
	slices.Sort(in.signs)
	return hashLines(in.signs)
}

// partsDigest gives [inventory.HealthWatch.Parts].
func partsDigest(in *inventory.Inspection) string {
	lines := []string{fmt.Sprintln(in.MachineHealth, in.Unread, in.NotShown, in.Power, in.InPOST, in.PastPOST)}
	for _, p := range in.Components {
		for _, port := range p.Ports {
			lines = append(lines, fmt.Sprintln(port.ID, port.MAC))
		}
		p.PCIe.Generation, p.Ports = 0, nil
		lines = append(lines, fmt.Sprintf("%#v", p))
	}
	return hashLines(lines)
}

func hashLines(lines []string) string {
	const length = 12
	sum := sha256.Sum256([]byte(strings.Join(lines, "\n")))
	return hex.EncodeToString(sum[:length])
}
