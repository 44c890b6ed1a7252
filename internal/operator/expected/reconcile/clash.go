package reconcile

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/muster/muster/internal/model/entries"
	"github.com/muster/muster/internal/operator/expected"
	"github.com/muster/muster/pkg/inventory"
)

// Device is what tells one entry from another, whether it is stored or in a file.
type Device struct {
	// MAC is zero while the entry is pending, and Key then identifies it.
	MAC              inventory.MAC
	Key              string
	Kind             inventory.Kind
	Serial           inventory.Serial
	Name, Rack, Slot string
	// Where is empty unless the device is in the file at hand.
	Where string
}

func DeviceOf(e *expected.Entry) Device {
	return Device{
		MAC: e.BMCMAC, Kind: e.Kind, Serial: inventory.NormalizeSerial(e.Serial),
		Name: e.Name, Rack: e.Rack, Slot: e.Slot, Where: e.Where,
	}
}

func (d *Device) String() string {
	name := cmp.Or(d.Where, "the stored entry "+cmp.Or(d.MAC.String(), d.Key))
	if d.Serial == "" {
		return name
	}
	return name + " (" + string(d.Serial) + ")"
}

// Clashes names the devices of a file that share a slot or a name with any other device, or a serial
// with a stored one. They only warrant warnings, since nodes in one chassis do share a slot and a serial.
func Clashes(devices []Device) []string {
	var warnings []string
	total := 0
	report := func(first, second *Device, format string, args ...any) {
		total++
		if len(warnings) < expected.MaxNamed {
			warnings = append(warnings, fmt.Sprintf("%s and %s %s", first, second, fmt.Sprintf(format, args...)))
		}
	}
	inFile := func(a, b *Device) bool { return a.Where != "" || b.Where != "" }
	racks := map[string][]occupant{}
	slots, names, serials := map[string]*Device{}, map[string]*Device{}, map[inventory.Serial]*Device{}
	for i := range devices {
		d := &devices[i]
		if other := firstInSlot(racks, slots, d); other != nil && inFile(other, d) {
			report(other, d, "are both in slot %s of rack %s", expected.Quote(d.Slot), expected.Quote(d.Rack))
		}
		other, taken := expected.Claim(names, strings.ToLower(d.Name), d)
		if taken && d.Name != "" && inFile(other, d) {
			report(other, d, "both have the name %s", expected.Quote(d.Name))
		}
		// The checker has named a serial that the file holds twice.
		other, taken = expected.Claim(serials, d.Serial, d)
		if taken && d.Serial != "" && (other.Where == "") != (d.Where == "") {
			report(other, d, "have one serial")
		}
	}
	return capped(warnings, total)
}

// occupant is a device that fills a range of rack units.
type occupant struct {
	device    *Device
	low, high int
}

// firstInSlot notes a device's slot, and returns the device that was there before, if any.
func firstInSlot(racks map[string][]occupant, slots map[string]*Device, d *Device) *Device {
	// No real rack has more, and the search stays quick in one that does.
	const mostOccupants = 200
	if d.Rack == "" || d.Slot == "" {
		return nil
	}
	other, taken := expected.Claim(slots, d.place(), d)
	low, high, inUnits := entries.RackUnits(d.Slot)
	if taken || !inUnits {
		return other
	}
	rack := strings.ToLower(d.Rack)
	before := racks[rack]
	if len(before) < mostOccupants {
		racks[rack] = append(before, occupant{d, low, high})
	}
	for _, o := range before {
		if o.low <= high && low <= o.high {
			return o.device
		}
	}
	return nil
}

// place is the same for "U07" and "7" of one rack. It is empty unless both rack and slot are known.
func (d *Device) place() string {
	if d.Rack == "" || d.Slot == "" {
		return ""
	}
	slot := strings.ToLower(d.Slot)
	if low, high, ok := entries.RackUnits(slot); ok {
		slot = strconv.Itoa(low) + "-" + strconv.Itoa(high)
	}
	return strings.ToLower(d.Rack) + "\n" + slot
}

// capped counts, in the last warning, those that were left out.
func capped(warnings []string, total int) []string {
	if total <= len(warnings) {
		return warnings
	}
	last := len(warnings) - 1
	return append(warnings[:last:last], fmt.Sprintf("%s (and %d more like it)", warnings[last], total-len(warnings)))
}
