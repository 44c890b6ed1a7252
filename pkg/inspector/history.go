package inspector

import (
	"fmt"
	"slices"

	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/pkg/inventory"
)

// place identifies a part within its machine, and its counterpart in a like machine.
type place struct {
	kind     inventory.PartKind
	location string
}

func placeOf(p inventory.Part) place { return place{p.Kind, p.Location} }

func byPlace(parts []inventory.Part) map[place]*inventory.Part {
	index := make(map[place]*inventory.Part, len(parts))
	for i, p := range parts {
		index[placeOf(p)] = &parts[i]
	}
	return index
}

// certainParts returns the parts as they were last seen for certain. A kind that never was is unread.
func (m *machine) certainParts() *inventory.Inspection {
	switch {
	case m.lastSeen != nil:
		return m.lastSeen
	case m.inspection != nil:
		return m.inspection
	}
	return &inventory.Inspection{Unread: inventory.PartKinds()}
}

// withHiddenParts fills in a reading's unread kinds from an earlier one. It returns nil if there are none.
func withHiddenParts(in, before *inventory.Inspection) *inventory.Inspection {
	if len(in.Unread) == 0 {
		return nil
	}
	merged := &inventory.Inspection{
		MachineHealth: in.MachineHealth,
		Unread:        slices.DeleteFunc(slices.Clone(in.Unread), before.Whole),
		NotShown:      slices.Concat(in.NotShown, slices.DeleteFunc(slices.Clone(before.NotShown), in.Whole)),
	}
	for _, p := range in.Components {
		if in.Whole(p.Kind) {
			merged.Components = append(merged.Components, p)
		}
	}
	for _, p := range before.Components {
		if !in.Whole(p.Kind) {
			merged.Components = append(merged.Components, p)
		}
	}
	return merged
}

// noteChanges enters in the history each part that has come, gone or changed its serial.
func (m *machine) noteChanges(before, now *inventory.Inspection) {
	followed := func(p inventory.Part) bool {
		// A board without a serial is listed only while it has a fault.
		return before.Whole(p.Kind) && now.Whole(p.Kind) && (p.Kind != inventory.PartBoard || p.Serial != "")
	}
	had, has := byPlace(before.Components), byPlace(now.Components)
	for _, p := range before.Components {
		if followed(p) && has[placeOf(p)] == nil {
			m.effects.Note(m.mac, phase, "part_removed", nameOf(p))
			m.keepFormerSerial(p)
		}
	}
	for _, p := range now.Components {
		switch old := had[placeOf(p)]; {
		case !followed(p):
		case old == nil:
			m.effects.Note(m.mac, phase, "part_added", nameOf(p))
		case isReplacement(*old, p):
			m.effects.Note(m.mac, phase, "part_replaced", fmt.Sprintf("%s had serial %s", nameOf(p), old.Serial))
			m.keepFormerSerial(*old)
		}
	}
}

func isReplacement(old, p inventory.Part) bool {
	return old.Serial != p.Serial && old.Serial != "" && p.Serial != ""
}

// mostFormerSerials is enough for every part of a large server to be replaced once.
const mostFormerSerials = 128

func (m *machine) keepFormerSerial(p inventory.Part) {
	serial := inventory.NormalizeSerial(p.Serial)
	if serial == "" {
		return
	}
	all := slices.DeleteFunc(slices.Clone(m.state.FormerSerials), func(s inventory.Serial) bool { return s == serial })
	all = append(all, serial)
	m.state.FormerSerials = all[max(len(all)-mostFormerSerials, 0):]
}

// knownParts returns the parts of the last reading, and those that it may hide.
func (m *machine) knownParts() []inventory.Part {
	parts := m.inspection.Components
	if m.lastSeen == nil {
		return parts
	}
	shown := byPlace(parts)
	isShown := func(p inventory.Part) bool { return shown[placeOf(p)] != nil }
	return slices.Concat(parts, slices.DeleteFunc(slices.Clone(m.lastSeen.Components), isShown))
}

// partSerials returns the serials by which the machine can be found.
func (m *machine) partSerials() (serials []string) {
	for _, p := range m.knownParts() {
		if serial := inventory.NormalizeSerial(p.Serial); serial != "" {
			serials = append(serials, string(serial))
		}
	}
	for _, serial := range m.state.FormerSerials {
		if !slices.Contains(serials, string(serial)) {
			serials = append(serials, record.FormerSerial(serial))
		}
	}
	return serials
}
