package inspector

import (
	"slices"
	"time"

	"github.com/muster/muster/pkg/inventory"
)

// This file compares a machine with its own past, which shows a loss that it shares with all like machines.

// lostPart is a part that the machine had for certain, until a reading found it gone or disabled. It is stored as JSON.
type lostPart struct {
	Kind     inventory.PartKind `json:"kind"`
	Location string             `json:"location"`
	Serial   string             `json:"serial,omitempty"`
	Until    time.Time          `json:"until"`
}

// mostLost bounds what is kept of a BMC that keeps giving its parts new places.
const mostLost = 256

var keptKinds = []inventory.PartKind{
	inventory.PartCPU, inventory.PartMemory, inventory.PartGPU, inventory.PartDrive, inventory.PartNIC,
	inventory.PartPSU,
}

// noteLosses brings the list of lost parts up to date with a reading that shows all parts.
func (m *machine) noteLosses(before, now *inventory.Inspection) {
	inUse := func(in *inventory.Inspection) []inventory.Part {
		return slices.DeleteFunc(slices.Clone(in.Components), func(p inventory.Part) bool {
			return p.Disabled || !slices.Contains(keptKinds, p.Kind) || !before.Whole(p.Kind) || !now.Whole(p.Kind)
		})
	}
	old, current := inUse(before), inUse(now)
	had, has := byPlace(old), byPlace(current)
	lost := slices.Clone(m.state.Lost)
	for _, p := range old {
		if has[placeOf(p)] == nil {
			lost = append(lost, lostPart{p.Kind, p.Location, p.Serial, m.now})
		}
	}
	// Each place that is newly filled makes up for one loss: its own, or else that of a part which has moved.
	var elsewhere []inventory.PartKind
	for _, p := range current {
		i := slices.IndexFunc(lost, func(l lostPart) bool { return l.Kind == p.Kind && l.Location == p.Location })
		if i >= 0 {
			lost = slices.Delete(lost, i, i+1)
		} else if had[placeOf(p)] == nil {
			elsewhere = append(elsewhere, p.Kind)
		}
	}
	for _, kind := range elsewhere {
		hasMoved := func(l lostPart) bool {
			isIt := func(p inventory.Part) bool { return p.Kind == kind && p.Serial == l.Serial }
			return l.Kind == kind && (l.Serial == "" || slices.ContainsFunc(current, isIt))
		}
		if i := slices.IndexFunc(lost, hasMoved); i >= 0 {
			lost = slices.Delete(lost, i, i+1)
		}
	}
	m.state.Lost = lost[max(len(lost)-mostLost, 0):]
}

// withLosses adds a rejection for each lost part that no other rejection names. It takes the place of a mere doubt.
func (m *machine) withLosses(findings []inventory.Finding) []inventory.Finding {
	isAwaited := func(f inventory.Finding) bool { return f.Check == inventory.CheckOutlier && f.Severity == pending }
	if len(m.state.Lost) == 0 || slices.ContainsFunc(findings, isAwaited) {
		return findings
	}
	for _, l := range m.state.Lost {
		isThere := func(f inventory.Finding) bool { return f.Part == l.Kind && f.Location == l.Location }
		if slices.ContainsFunc(findings, func(f inventory.Finding) bool { return isThere(f) && f.Severity == reject }) {
			continue
		}
		findings = slices.DeleteFunc(findings, func(f inventory.Finding) bool {
			return isThere(f) && f.Check == inventory.CheckOutlier && f.Severity == unverified
		})
		findings = append(findings, inventory.Finding(m.lossOf(l)))
	}
	checks := inventory.Checks()
	slices.SortStableFunc(findings, func(a, b inventory.Finding) int {
		return slices.Index(checks, a.Check) - slices.Index(checks, b.Check)
	})
	return findings
}

func (m *machine) lossOf(l lostPart) finding {
	f := newFinding(inventory.CheckOutlier, reject, "missing "+noun(l.Kind)).ofKind(l.Kind)
	f.Location = l.Location
	f = m.nameThePart(f.comparing(countOf(1, l.Kind), missing).says("is missing"))
	switch {
	case f.Found == disabled:
		f.Detail += "; it was in use"
	case l.Serial != "":
		f.Detail += "; that slot had serial " + l.Serial
	default:
		f.Detail += "; that slot had one"
	}
	f.Detail += " until " + timeOf(l.Until)
	return f
}
