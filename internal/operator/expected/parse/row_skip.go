package parse

import (
	"regexp"
	"slices"
	"strings"

	"github.com/muster/muster/internal/operator/expected"
	"github.com/muster/muster/internal/operator/expected/sheet"
	"github.com/muster/muster/internal/util/input"
	"github.com/muster/muster/pkg/inventory"
)

var (
	// gearWords name what else a rack holds.
	gearWords = strings.Fields("pdu rpdu cdu ups kvm tor panel blank blanking filler cable manifold busbar " +
		"console router firewall empty reserved spare")
	// networkWords make a switch a network switch, which unlike an NVLink switch has no Redfish BMC.
	networkWords = strings.Fields("tor top leaf spine ethernet infiniband ib management mgmt oob network kvm")
)

// isOtherGear reports a type such as "PDU" or "ToR switch", which Muster does not manage.
func isOtherGear(text string) bool {
	if len(text) > expected.MaxText || expected.KindNamed(text) != "" {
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

// passedOverRows names the rows of one type that were passed over.
type passedOverRows struct {
	typeName, cause string
	rows            []string
}

// passOver reports whether a row is of a type that Muster does not manage, or does not know, and notes it.
func (t *tableReader) passOver(r *sheet.Row) bool {
	column := t.header.find(keyKind)
	if column == nil {
		return false
	}
	typeCell := r.At(column.index)
	text, mac := input.Tidy(typeCell.Text), r.At(t.header.mac).Text
	if expected.Absent(text) || typeCell.Form == sheet.AsError || typeCell.Form == sheet.AsUncalculated {
		return false
	}
	gear := isOtherGear(text)
	if !gear && (kindWithin(text) != "" || t.Kind != "" || expected.MisspeltKind(text)) {
		return false
	}
	// In a row that lacks cells, this cell may be a password.
	if len(r.Cells) < len(t.header.row.Cells) && t.usualWidth > 0 && !gear {
		if expected.Absent(mac) {
			t.skipped = append(t.skipped, t.At)
		}
		return expected.Absent(mac)
	}
	if parsed, err := expected.ReadMAC(expected.Unguarded(mac)); err == nil {
		t.File.PassedOver = append(t.File.PassedOver, parsed)
	}
	i := slices.IndexFunc(t.otherTypes, func(p passedOverRows) bool { return p.typeName == text })
	switch {
	case i >= 0:
		t.otherTypes[i].rows = append(t.otherTypes[i].rows, t.At)
	case len(t.otherTypes) < expected.MaxNamed:
		cause := " is nothing that Muster manages"
		if !gear { // it may yet be a host, a switch or a shelf
			cause = " is not a kind that Muster knows: write host, switch or power shelf, " +
				"or give --kind, or --column 'HEADING=ignore' if the column means something else"
		}
		t.otherTypes = append(t.otherTypes, passedOverRows{text, expected.Quote(text) + cause, []string{t.At}})
	default:
		t.skipped = append(t.skipped, t.At)
	}
	return true
}

// reportOtherTypes names what was passed over. If that is all there was, it is why the file is refused.
func (t *tableReader) reportOtherTypes() {
	refuse := len(t.Problems) == 0 && len(t.File.Entries) == 0
	for _, p := range t.otherTypes {
		if refuse {
			t.Fail(expected.ListSome(p.rows), "", "%s", p.cause)
		} else {
			t.Warn(expected.ListSome(p.rows), "passed over, since "+p.cause, "")
		}
	}
}

var remark = regexp.MustCompile(`(?i)^((grand|sub)[ -]?)?totals?\b|^#\s|^//`)

// isRemark tells a total, a comment, a section's title or an empty slot from an entry that has gaps.
func (t *tableReader) isRemark(r *sheet.Row) bool {
	h := t.header
	mac := r.At(h.mac).Text
	first := slices.IndexFunc(r.Cells, sheet.Cell.Filled)
	text := input.Tidy(r.Cells[first].Text)
	lone := !r.FilledFrom(first + 1)
	switch {
	case first == h.mac && (strings.HasPrefix(text, "# ") || strings.HasPrefix(text, "#") && expected.IsMAC(text[1:])):
		return true
	case looksLikeMAC(mac) && !strings.Contains(input.Tidy(mac), " ") || expected.IsMAC(mac):
		return false
	case remark.MatchString(text) && (first == h.mac || expected.Absent(mac) || expected.AllDigits(mac)):
		return true
	case first == 0 && lone && (first == h.mac && !looksLikeMAC(mac) || strings.Contains(text, " ")):
		return true
	}
	if lone && !strings.ContainsAny(text, "0123456789") && r.Cells[first].Form != sheet.AsUncalculated &&
		!t.namesDevice(r) {
		return true // a section's title, in whatever column
	}
	onlyAName := lone && h.holds(first, keyName)
	if t.namesDevice(r) && !onlyAName {
		return false
	}
	return !slices.ContainsFunc(h.columns, func(col column) bool {
		c := r.At(col.index)
		hasValue := !expected.Absent(c.Text) || c.Form == sheet.AsUncalculated
		return col.key.isOneOf(identifying...) && hasValue && !c.Merged
	})
}

// namesDevice reports a row whose type or name shows that a device is meant, if nothing else is known of it yet.
func (t *tableReader) namesDevice(r *sheet.Row) bool {
	return slices.ContainsFunc(t.header.columns, func(col column) bool {
		c := r.At(col.index)
		switch {
		case c.Merged || expected.Absent(c.Text):
			return false
		case col.key == keyKind:
			kind := kindWithin(c.Text)
			return kind != "" && kind != inventory.KindDPU || isOtherGear(c.Text)
		case col.key == keyName || col.key == keyHostName:
			return !strings.Contains(input.Tidy(c.Text), " ") && !isOtherGear(c.Text)
		}
		return false
	})
}

var identifying = []columnKey{keyMAC, keySerial, keySwitchSerial, keyShelfSerial, keyIP, keyDPUSerial, keyDPUMAC}
