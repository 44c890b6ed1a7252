package inspector

import (
	"slices"

	"github.com/muster/muster/pkg/inventory"
)

// waiver is a waiver that is in force, and the finding that it was given for.
type waiver struct {
	inventory.Waiver

	id      int64
	finding inventory.Finding
}

// applyWaivers marks the findings that are waived. It returns the waivers whose faults have gone,
// which is known only when the machine is running and nothing is left unchecked.
func (m *machine) applyWaivers(findings []inventory.Finding) (ended []int64) {
	for _, w := range m.waivers {
		for i, f := range findings {
			if f.Waivable() && w.finding.Covers(f) {
				findings[i].Waiver = &w.Waiver
			}
		}
		if !slices.ContainsFunc(findings, w.finding.Covers) && !m.isStillAsFound(w.finding) {
			ended = append(ended, w.id)
		}
	}
	inDoubt := func(f inventory.Finding) bool {
		return f.Severity == pending || f.Severity == unverified && f.Waiver == nil && f.Check != inventory.CheckOutlier
	}
	if !m.showsAllParts() || slices.ContainsFunc(findings, inDoubt) {
		return nil
	}
	return ended
}

// isStillAsFound reports whether the machine's own parts are as the comparison once found them.
func (m *machine) isStillAsFound(f inventory.Finding) bool {
	if f.Check != inventory.CheckOutlier {
		return false
	}
	if f.Location == "" {
		return m.layoutOf(f.Part).describe(f.Part) == f.Found
	}
	p := byPlace(m.certainParts().Components)[place{f.Part, f.Location}]
	switch {
	case p == nil:
		return f.Found == missing
	case p.Serial != f.Serial:
		return false
	case f.Found == disabled:
		return p.Disabled
	case f.Found == noWidth:
		return p.PCIe.Lanes == 0
	}
	return f.Found == lanesOf(p.PCIe.Lanes) || f.Found == sizeOf(p.Kind, p.CapacityBytes)
}
