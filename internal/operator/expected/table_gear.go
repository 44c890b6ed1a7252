package expected

import (
	"maps"
	"slices"
	"strings"

	"github.com/muster/muster/internal/util/input"
	"github.com/muster/muster/pkg/inventory"
)

var (
	// gearWords name what else a rack holds.
	gearWords = strings.Fields("pdu rpdu cdu ups kvm tor panel blank blanking filler cable manifold busbar " +
		"console router firewall empty reserved spare")
	// networkWords make a switch one of the network's, which has no Redfish BMC, and not an NVLink switch.
	networkWords = strings.Fields("tor top leaf spine ethernet infiniband ib management mgmt oob network kvm")

	kindSpellings = slices.Sorted(maps.Keys(kindWords))
)

// isOtherGear reports a type such as "PDU" or "ToR switch", which Muster does not manage.
func isOtherGear(text string) bool {
	if len(text) > maxText || kindNamed(text) != "" {
		return false
	}
	all := words(strings.ToLower(text))
	anyOf := func(list ...string) bool {
		return slices.ContainsFunc(all, func(word string) bool {
			return slices.Contains(list, strings.TrimSuffix(strings.TrimRight(word, "0123456789"), "s")) ||
				slices.Contains(list, word)
		})
	}
	switch kindWithin(text) {
	case inventory.KindSwitch:
		return anyOf(networkWords...) && !anyOf("nvlink", "nvswitch")
	case inventory.KindHost:
		return anyOf("console", "terminal")
	case "":
		return anyOf(gearWords...)
	default:
		return false
	}
}

// misspeltKind reports a type that is a slip of the pen away from a kind.
func misspeltKind(text string) bool {
	const shortest = len("host") // "PDU" and "CPU" are no slips for "DPU"
	if len(text) > maxText || len(input.Fold(text)) < shortest {
		return false
	}
	_, ok := input.Closest(text, kindSpellings)
	return ok
}

// passedOverRows names the rows of one type that were passed over.
type passedOverRows struct {
	typeName string
	// unknown says that the type may yet be a host, a switch or a shelf.
	unknown bool
	rows    []string
}

// passOver reports whether a row is of a type that Muster does not manage, or does not know, and notes it.
func (t *tableReader) passOver(r *row) bool {
	column := t.header.find(keyKind)
	if column == nil {
		return false
	}
	typeCell := r.at(column.index)
	text, mac := input.Tidy(typeCell.text), r.at(t.header.mac).text
	if absent(text) || typeCell.form == asError || typeCell.form == asUncalculated {
		return false
	}
	gear := isOtherGear(text)
	if !gear && (kindWithin(text) != "" || t.Kind != "" || misspeltKind(text)) {
		return false
	}
	// In a row that lacks cells, this one may be a password.
	if len(r.cells) < len(t.header.row.cells) && t.usualWidth > 0 && !gear {
		if absent(mac) {
			t.skipped = append(t.skipped, t.at)
		}
		return absent(mac)
	}
	if parsed, err := inventory.ParseMAC(plainMAC(unguarded(mac))); err == nil {
		t.file.PassedOver = append(t.file.PassedOver, parsed)
	}
	i := slices.IndexFunc(t.otherTypes, func(p passedOverRows) bool { return p.typeName == text })
	switch {
	case i >= 0:
		t.otherTypes[i].rows = append(t.otherTypes[i].rows, t.at)
	case len(t.otherTypes) < maxNamed:
		t.otherTypes = append(t.otherTypes, passedOverRows{typeName: text, unknown: !gear, rows: []string{t.at}})
	default:
		t.skipped = append(t.skipped, t.at)
	}
	return true
}

func (p passedOverRows) cause() string {
	if p.unknown {
		return quote(p.typeName) + " is not a kind that Muster knows: write host, switch or power shelf, " +
			"or give --kind, or --column 'HEADING=ignore' if the column means something else"
	}
	return quote(p.typeName) + " is nothing that Muster manages"
}

// reportOtherTypes names what was passed over. If that is all there was, it is why the file is refused.
func (t *tableReader) reportOtherTypes() {
	refuse := len(t.problems) == 0 && len(t.file.Entries) == 0
	for _, p := range t.otherTypes {
		if refuse {
			t.fail(listed(p.rows), "", "%s", p.cause())
		} else {
			t.warn(listed(p.rows), "passed over, since "+p.cause(), "")
		}
	}
}
