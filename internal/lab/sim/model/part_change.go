package model

import (
	"slices"
	"strings"

	"github.com/muster/muster/pkg/inventory"
)

// The values of Status.Health for a part that has a fault.
const (
	HealthWarning  = "Warning"
	HealthCritical = "Critical"
)

// PartChange is how one machine's part differs from its model's. It is applied to each answer
// that shows the part, so that a machine with a defect still shares its model's [Site].
type PartChange struct {
	Part    *Part
	Missing bool
	// HalfSize is for memory, and HalfWidth for a PCIe link.
	HalfSize, HalfWidth            bool
	OtherFirmware, OtherPartNumber bool
	// Health and Serial replace the part's own, unless they are empty.
	Health, Serial string
}

// CapacityBytes returns the part's capacity after the change.
func (c PartChange) CapacityBytes() int64 {
	switch {
	case c.Missing:
		return 0
	case c.HalfSize:
		return c.Part.CapacityBytes >> 21 << 20 // in whole MiB
	}
	return c.Part.CapacityBytes
}

// Touches reports whether the change may show in the resource at a path.
func (c PartChange) Touches(path string) bool { return c.Part.shownAt[strings.ToLower(path)] }

// Apply edits a decoded body that the change touches. It reports false if the resource has gone with the part.
func (c PartChange) Apply(body object) (exists bool) {
	uri, gone := text(body, "@odata.id"), c.gone()
	if gone[uri] {
		return false
	}
	unlink(body, gone)
	unlink(child(body, "Links"), gone)
	for _, o := range withItems(body) {
		if isLink := len(o) == 1; !isLink && slices.Contains(c.Part.uris, text(o, "@odata.id")) {
			c.edit(o)
		}
	}
	c.summarize(body)
	return true
}

// gone returns the resources that the BMC no longer has.
func (c PartChange) gone() map[string]bool {
	gone := map[string]bool{}
	if c.Missing && !c.Part.keepsSlot {
		for _, uri := range slices.Concat(c.Part.uris, c.Part.attached) {
			gone[uri] = true
		}
	}
	return gone
}

// edit changes the part's own properties.
func (c PartChange) edit(part object) {
	if c.Missing {
		vacate(part)
		return
	}
	if c.HalfSize {
		replace(part, "CapacityMiB", c.CapacityBytes()>>20)
	}
	if c.HalfWidth {
		replace(pcieInterface(part), "LanesInUse", c.Part.Lanes/2)
	}
	if key := firmwareKey(part); c.OtherFirmware && key != "" {
		part[key] = text(part, key) + "B"
	}
	if old := text(part, "PartNumber"); (c.OtherPartNumber || c.HalfSize) && old != "" {
		part["PartNumber"] = old + "-B"
	}
	if c.Serial != "" && text(part, "SerialNumber") != "" {
		part["SerialNumber"] = c.Serial
	}
	if status := child(part, "Status"); c.Health != "" && status != nil {
		status["Health"] = c.Health
		if c.Part.Kind == inventory.PartLeakDetector {
			part["DetectorState"], status["State"] = c.Health, "Degraded"
		}
	}
}

// vacate turns a part's body into that of its empty slot.
func vacate(part object) {
	for _, key := range []string{"Manufacturer", "Model", "PartNumber", "SerialNumber", "FirmwareVersion"} {
		delete(part, key)
	}
	replace(part, "CapacityMiB", 0)
	part["Status"] = object{"State": "Absent"}
}

// summarize corrects the totals and the rolled-up health of a resource that has the part.
func (c PartChange) summarize(body object) {
	switch c.Part.Kind {
	case inventory.PartLeakDetector:
		return // As in the GB200's capture, a leak shows nowhere but on its detector.
	case inventory.PartMemory:
		const total = "TotalSystemMemoryGiB"
		summary := child(body, "MemorySummary")
		replace(summary, total, number(summary, total)-(c.Part.CapacityBytes-c.CapacityBytes())>>30)
	default:
	}
	if status := child(body, "Status"); c.Health != "" && !c.Missing && status["HealthRollup"] != HealthCritical {
		replace(status, "HealthRollup", c.Health)
	}
}
