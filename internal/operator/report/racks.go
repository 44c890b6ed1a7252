package report

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"

	"github.com/muster/muster/internal/util/text"
)

// tallestRack is more units than any rack has. A higher number is some other way to name a slot.
const tallestRack = 60

// rack with the empty ID holds the machines that have none.
type rack struct {
	ID string
	tally
	// Units are the machines that take a slot: all but the DPUs that have a host.
	Units, Machines []*machine
}

// Name is the rack's heading.
func (r *rack) Name() string { return cmp.Or(r.ID, "No rack") }

var slotPattern = regexp.MustCompile(`(?i)^\s*(?:r?u\s*)?(\d{1,3})\s*u?(?:\s*[-–]\s*(?:r?u\s*)?(\d{1,3})\s*u?)?\s*$`)

// slotSpan reads the lowest and highest unit from a slot such as "12", "U12" or "12-13".
func slotSpan(slot string) (low, high int, ok bool) {
	match := slotPattern.FindStringSubmatch(slot)
	if match == nil {
		return 0, 0, false
	}
	a, _ := strconv.Atoi(match[1]) // The pattern allows only digits.
	b, _ := strconv.Atoi(cmp.Or(match[2], match[1]))
	return min(a, b), max(a, b), max(a, b) <= tallestRack
}

// slotKey sorts 9 before U10, and no slot last.
func slotKey(slot string) string {
	if low, _, ok := slotSpan(slot); ok {
		return strconv.Itoa(low)
	}
	return cmp.Or(slot, text.LastLabel)
}

// shelf is one line of an elevation. With no Unit, it is a slot in which nothing is expected.
type shelf struct {
	Slot   string
	Unit   *machine
	Height int
}

// Elevation lists the rack from its highest machine down to its lowest. Machines that share a slot follow one
// another, and those whose slots are no rack units come below the rest. What is in no rack is only listed.
func (r *rack) Elevation() []shelf {
	var placed, loose []shelf
	tops := map[*machine]int{}
	for _, m := range r.Units {
		low, high, ok := slotSpan(m.Slot)
		if !ok || r.ID == "" {
			loose = append(loose, shelf{m.Slot, m, 1})
			continue
		}
		tops[m] = high
		slot := strconv.Itoa(low)
		if high > low {
			slot += "–" + strconv.Itoa(high)
		}
		placed = append(placed, shelf{slot, m, high - low + 1})
	}
	slices.SortStableFunc(placed, func(a, b shelf) int { return tops[b.Unit] - tops[a.Unit] })
	var shelves []shelf
	lowestDrawn := tallestRack
	for i, s := range placed {
		for free := lowestDrawn - 1; i > 0 && free > tops[s.Unit]; free-- {
			shelves = append(shelves, shelf{Slot: strconv.Itoa(free), Height: 1})
		}
		shelves = append(shelves, s)
		lowestDrawn = min(lowestDrawn, tops[s.Unit]-s.Height+1)
	}
	return append(shelves, loose...)
}

// Sprawls reports whether the machines are too many, or too unrelated, to be drawn as one column.
func (r *rack) Sprawls() bool { return r.ID == "" || len(r.Units) > tallestRack }
