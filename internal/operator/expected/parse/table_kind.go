package parse

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/muster/muster/internal/operator/expected"
	"github.com/muster/muster/internal/operator/expected/sheet"
	"github.com/muster/muster/pkg/inventory"
)

// kindWithin also reads "GB200 compute tray" or "Rack 7 switches", if the words agree.
func kindWithin(text string) inventory.Kind {
	kind := expected.KindNamed(text)
	if kind != "" {
		return kind
	}
	for _, word := range words(text) {
		named := expected.KindNamed(word)
		if named != "" && kind != "" && named != kind {
			return ""
		}
		kind = cmp.Or(kind, named)
	}
	return kind
}

// kindOfTitle also reads "Rack 2 hosts" or "GB200 compute trays (18)", but no remark such as "2 switches missing".
func kindOfTitle(text string) inventory.Kind {
	if kind := expected.KindNamed(text); kind != "" || len(text) > expected.MaxText {
		return kind
	}
	all := words(strings.ToLower(text))
	if len(all) == 0 || expected.AllDigits(all[0]) {
		return ""
	}
	rest := strings.Join(slices.DeleteFunc(all, func(word string) bool {
		return len(word) == 1 || word == "rack" || word == "cabinet" || word == "row" ||
			strings.ContainsAny(word, "0123456789")
	}), "")
	if !strings.HasSuffix(rest, "s") { // "Switch 3" is one device
		return ""
	}
	return expected.KindNamed(rest)
}

func words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// noteKindTitle follows the kinds that titles such as "Switches" name. It reports whether the row is such a title.
func (t *tableReader) noteKindTitle(r *sheet.Row) bool {
	i := slices.IndexFunc(r.Cells, sheet.Cell.Filled)
	if i < 0 || r.Fault != "" || r.FilledFrom(i+1) {
		return false
	}
	// In the column of kinds, it is an entry that no one has filled in.
	if t.header != nil && i > 0 && t.header.holds(i, keyKind) {
		return false
	}
	kind := kindOfTitle(r.Cells[i].Text)
	t.kind, t.caption = cmp.Or(kind, t.kind), kindWithin(r.Cells[i].Text)
	return kind != ""
}

// kindOf returns "" for a row that it has refused. told is false if the kind is merely the default.
func (t *tableReader) kindOf(v *rowValues) (_ inventory.Kind, told bool) {
	text := v.kindCell.Text
	switch kind := kindWithin(text); {
	case v.kindCell.Refused:
	case expected.Absent(text), kind == "" && t.Kind != "" && !expected.MisspeltKind(text):
		kind = t.impliedKind(v)
		// A sheet named "Servers" often holds a rack's switches too, so its name alone turns none into a host.
		onlyTitled := kind == inventory.KindHost && t.Kind == "" && v.hostOnly == ""
		return cmp.Or(kind, inventory.KindHost), kind != "" && !onlyTitled
	case kind == "":
		t.faultAt(t.At, v.kindCell.Field, "%s is not a kind: want host, switch, power shelf or DPU; "+
			"if the column means something else, give --column 'HEADING=ignore'", expected.Quote(text))
	case v.serialKind != "" && v.serialKind != kind:
		t.faultAt(t.At, v.kindCell.Field, "says %s, but the serial is in the column of a %s", kind, v.serialKind)
	default:
		return kind, true
	}
	return "", false
}

// impliedKind is the kind of a row that has none in a cell of its own. It is "" if nothing tells.
func (t *tableReader) impliedKind(v *rowValues) inventory.Kind {
	switch {
	case t.kind == inventory.KindDPU && v.hostOnly != "" && v.MAC.Text != "" && v.Password.Given():
		return inventory.KindHost // a whole entry with its DPUs, on a sheet named "BF3"
	case t.Kind != "" && t.kind != inventory.KindDPU:
		return cmp.Or(v.serialKind, t.defaultKind())
	case v.switchOnly != "" && v.hostOnly == "":
		return cmp.Or(v.serialKind, t.kind, inventory.KindSwitch)
	}
	return cmp.Or(v.serialKind, t.kind)
}
