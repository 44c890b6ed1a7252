package redfish

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/muster/muster/pkg/inventory"
)

// This file names each part's place. A name rests on the part's own resource wherever it can,
// so that it stays the same when a neighbour is missing.

// placeLabel returns the label that is printed beside a part, as far as its resource gives one.
func placeLabel(n node) string {
	serviceLabel := func(location node) string {
		return cmp.Or(location.get("PartLocation", "ServiceLabel").partText(), location.get("ServiceLabel").partText())
	}
	label := cmp.Or(
		serviceLabel(n.get("PhysicalLocation")), serviceLabel(n.get("Location")),
		serviceLabel(n.get("Slot", "Location")), n.get("DeviceLocator").partText(),
	)
	if label != "" {
		return label
	}
	for _, oem := range n.get("Oem").fields() {
		label = cmp.Or(label, serviceLabel(oem.get("Location"))) // Lenovo's PCIe devices
		if bay := oem.get("BayNumber").text(); bay != "" {       // HPE's power supplies
			label = cmp.Or(label, clean("Bay "+bay, maxTextBytes))
		}
	}
	return label
}

const decimalDigits = "0123456789"

func isNumber(s string) bool { return strings.Trim(s, decimalDigits) == "" }

// owner is the id of the system, chassis or storage subsystem that lists the resource.
func (s *sighting) owner() string { return link(parentPath(parentPath(s.path))).id() }

// place returns the best name for a part's place, and never one that holds its serial.
func (s *sighting) place() string {
	id, name := s.id, s.name
	if isNumber(id) {
		id = ""
	}
	if name == s.Model && s.views&viewPCIe == 0 || !strings.ContainsAny(name, decimalDigits) {
		name = ""
	}
	label := s.label
	switch {
	case s.within == "" || label == "":
	case id != "" && strings.TrimRight(id, decimalDigits) == strings.TrimRight(label, decimalDigits):
		label = id // GPU_2 says more briefly what "GPU_0 of the second module" does
	default:
		label = s.within + "/" + label
	}
	var choices []string
	switch {
	case s.Kind == inventory.PartBoard:
		choices = []string{id, "Chassis " + s.id} // a board's label is that of a connector, such as "J58"
	case s.path == "":
		choices = []string{label, name, s.id} // in an array, the id is often just the index
	case s.Kind == inventory.PartDrive && name != s.id && containsFold(name, "bay", "slot"):
		choices = []string{label, name}
	case s.Kind == inventory.PartDrive:
		choices = []string{label, s.owner() + "/" + s.id} // each controller or backplane counts from the start
	default:
		choices = []string{label, id, name, s.id}
	}
	for _, choice := range choices {
		if choice != "" && !s.holdsSerial(choice) {
			return choice
		}
	}
	return string(s.Kind)
}

func (s *sighting) holdsSerial(text string) bool {
	// A short serial can occur in a label by chance.
	const distinctive = 6
	return len(s.serial) >= distinctive && strings.Contains(strings.ToUpper(text), string(s.serial))
}

// components returns the parts in order, each with a location that no other of its kind has.
func (l *partList) components() []inventory.Part {
	parts := make([]inventory.Part, len(l.fitted))
	for i := range l.fitted {
		parts[i] = l.fitted[i].part()
		parts[i].Location = clean(l.fitted[i].place(), maxTextBytes)
	}
	qualify := func(detail func(s *sighting, nth int) string) {
		for _, group := range sharedLocations(parts) {
			details := make([]string, len(group))
			for nth, i := range group {
				if text := detail(&l.fitted[i], nth); !l.fitted[i].holdsSerial(text) {
					details[nth] = text
				}
			}
			if !slices.ContainsFunc(details, func(d string) bool { return d != details[0] }) {
				continue
			}
			for nth, i := range group {
				parts[i].Location = qualified(parts[i].Location, details[nth])
			}
		}
	}
	qualify(func(s *sighting, _ int) string { return s.owner() })
	qualify(func(s *sighting, _ int) string { return s.id })
	qualify(func(_ *sighting, nth int) string { return strconv.Itoa(nth + 1) })
	// Only a BMC whose labels imitate these additions gets this far.
	if len(sharedLocations(parts)) > 0 {
		for i := range parts {
			parts[i].Location = qualified(parts[i].Location, strconv.Itoa(i+1))
		}
	}

	kinds := inventory.PartKinds()
	slices.SortFunc(parts, func(a, b inventory.Part) int {
		if a.Kind != b.Kind {
			return slices.Index(kinds, a.Kind) - slices.Index(kinds, b.Kind)
		}
		return compareLocations(a.Location, b.Location)
	})
	return parts
}

func qualified(location, detail string) string {
	const half = maxTextBytes/2 - len(" ()")
	if detail == "" {
		return location
	}
	return clean(location, half) + " (" + clean(detail, half) + ")"
}

// sharedLocations returns the indexes of each group of parts that have the same kind and location.
func sharedLocations(parts []inventory.Part) (groups [][]int) {
	type place struct {
		kind     inventory.PartKind
		location string
	}
	first := make(map[place]int, len(parts))
	groupOf := map[int]int{}
	for i := range parts {
		key := place{parts[i].Kind, parts[i].Location}
		earliest, seen := first[key]
		if !seen {
			first[key] = i
			continue
		}
		if _, grouped := groupOf[earliest]; !grouped {
			groupOf[earliest] = len(groups)
			groups = append(groups, []int{earliest})
		}
		groups[groupOf[earliest]] = append(groups[groupOf[earliest]], i)
	}
	return groups
}

// compareLocations puts "DIMM 2" before "DIMM 10".
func compareLocations(a, b string) int {
	digits := func(s string) (n int) {
		for n < len(s) && s[n] >= '0' && s[n] <= '9' {
			n++
		}
		return n
	}
	for i := 0; i < len(a) && i < len(b); i++ {
		if inA, inB := digits(a[i:]), digits(b[i:]); inA > 0 && inB > 0 && inA != inB {
			return inA - inB
		}
		if a[i] != b[i] {
			return cmp.Compare(a[i], b[i])
		}
	}
	return len(a) - len(b)
}
