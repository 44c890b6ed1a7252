// Package entries reads what an operator wrote in an entry, for comparing it with what a BMC reports.
package entries

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/muster/muster/pkg/inventory"
)

// SerialDiffers reports whether the entry has a serial that is none of those which the BMC reports.
func SerialDiffers(entry *inventory.Expected, r *inventory.Report) bool {
	reported := append([]string{r.Serial, r.SKU, r.ChassisSerial}, r.OtherSerials...)
	matches := func(serial string) bool { return strings.EqualFold(serial, entry.Serial) }
	return inventory.NormalizeSerial(entry.Serial) != "" && !slices.ContainsFunc(reported, matches)
}

// ReportedSerial gives a machine's serial as an operator would look for it on its label.
func ReportedSerial(r *inventory.Report) string {
	found := cmp.Or(r.Serial, r.ChassisSerial, "none")
	if r.SKU != "" {
		found += " (SKU " + r.SKU + ")"
	}
	return found
}

var unitRange = regexp.MustCompile(`(?i)^(?:r?u|slot)? ?(\d{1,6})u?(?: ?[-–] ?(?:r?u)?(\d{1,6})u?)?$`)

// RackUnits reads "12", "U12" or "12-13".
func RackUnits(slot string) (low, high int, ok bool) {
	m := unitRange.FindStringSubmatch(slot)
	if m == nil {
		return 0, 0, false
	}
	// The pattern admits only digits.
	from, _ := strconv.Atoi(m[1])
	to, _ := strconv.Atoi(cmp.Or(m[2], m[1]))
	return min(from, to), max(from, to), true
}
