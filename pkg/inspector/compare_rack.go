package inspector

import (
	"cmp"
	"maps"
	"slices"

	"github.com/muster/muster/pkg/inventory"
)

// compareRack sets what is found of each configuration of a rack.
func compareRack(all []*configuration) {
	compareSlots(all)
	compareSwitches(all)
}

// numbering is one way in which a sheet's slots can follow from what trays report. A sheet may count
// rack units or trays, from the top or the bottom, while a tray counts from its backplane.
type numbering struct {
	// scheme is an index into the list in numberings, and offset the number that is the same for every tray.
	scheme, offset int
}

// asReported is the numbering in which the sheet has the trays' own numbers.
var asReported = numbering{}

// numberings returns the numberings under which a tray is where its entry says.
func (c *slotClaim) numberings() (all []numbering) {
	if c.Agrees {
		return []numbering{asReported}
	}
	offsets := []int{c.Unit - c.Slot, c.Unit + c.Slot}
	if c.TrayIndex != nil {
		offsets = append(offsets, c.Unit-*c.TrayIndex, c.Unit+*c.TrayIndex)
	}
	for scheme, offset := range offsets {
		all = append(all, numbering{scheme, offset})
	}
	return all
}

// compareSlots rejects the trays that are out of place under the numbering which fits most of the rack.
func compareSlots(all []*configuration) {
	votes, trays := map[numbering]int{asReported: 0}, 0
	for _, c := range all {
		if slot := c.profile.Slot; slot != nil {
			trays += c.members.total()
			for _, n := range slot.numberings() {
				votes[n] += c.members.total()
			}
		}
	}
	best := slices.MinFunc(slices.Collect(maps.Keys(votes)), func(a, b numbering) int {
		return cmp.Or(votes[b]-votes[a], a.scheme-b.scheme, a.offset-b.offset)
	})
	if votes[best] < several || 2*votes[best] <= trays {
		best = asReported
	}
	for _, c := range all {
		slot := c.profile.Slot
		if slot == nil || slot.Agrees {
			continue
		}
		f := slot.wrongSlot()
		if slices.Contains(slot.numberings(), best) {
			f.Severity, f.Cause = note, "other slot numbering"
			f.Detail += "; most of its rack differs in the same way, so the sheet only counts otherwise"
		}
		c.found = append(c.found, f)
	}
}

// compareSwitches notes a BMC on a switch that hardly any of its rack uses. A rack may well have two switches.
func compareSwitches(all []*configuration) {
	users := map[string]int{}
	for _, c := range all {
		if name := c.profile.Switch; name != "" {
			users[name] += c.members.total()
		}
	}
	if len(users) < 2 {
		return
	}
	usual := slices.MinFunc(slices.Collect(maps.Keys(users)), func(a, b string) int {
		return cmp.Or(users[b]-users[a], cmp.Compare(a, b))
	})
	for _, c := range all {
		if name := c.profile.Switch; name != "" && users[name] < several && users[usual] >= several {
			f := newFinding(inventory.CheckPlacement, note, "other switch").comparing(usual, name)
			c.found = append(c.found, f.says("its BMC is on switch %s, while its rack-mates are on %s", name, usual))
		}
	}
}
