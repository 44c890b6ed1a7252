package expected

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/muster/muster/internal/util/input"
	"github.com/muster/muster/pkg/inventory"
)

// jsonReader walks a file with gjson, which unlike encoding/json shows repeated keys and offsets.
type jsonReader struct {
	*builder
	lines input.Lines
	// guesses remembers what each unknown key was taken for, as most recur in every entry.
	guesses map[guess]string
}

// list is a top-level key. The list of racks has no kind.
type list struct {
	key  string
	kind inventory.Kind
	// strictCount makes a wrong count a problem, not a warning, as it is in NICo.
	strictCount bool
}

var lists = []list{
	{"expected_machines", inventory.KindHost, false},
	{"expected_switches", inventory.KindSwitch, true},
	{"expected_power_shelves", inventory.KindPowerShelf, true},
	{"expected_racks", "", false},
}

func readJSON(b *builder, text []byte) {
	j := &jsonReader{builder: b, lines: input.NewLines(text), guesses: map[guess]string{}}
	if !j.checkSyntax(text) {
		return
	}
	root := gjson.ParseBytes(text)
	if !root.IsArray() {
		j.document(root)
		return
	}
	if j.entries("entry", root, j.bareEntry) == 0 {
		j.holds(j.defaultKind())
	}
}

// bareEntry reads an entry that is in no list of a kind.
func (j *jsonReader) bareEntry(v gjson.Result) {
	switch kind := kindOf(v); {
	case kind != "":
		j.entry(kind, fieldKind, v)
	case j.Kind != "":
		j.entry(j.defaultKind(), fieldKind, v)
	default:
		j.entry(inventory.KindHost, 0, v)
	}
}

// kindOf tells an entry's kind by the name of its serial or, if it has none, by a switch's ports.
// It returns "" if neither tells.
func kindOf(entry gjson.Result) (kind inventory.Kind) {
	hasSerial, hasSwitchPorts := false, false
	entry.ForEach(func(key, value gjson.Result) bool {
		switch name, _ := entryKeys.resolve(key.Str); {
		case value.Type == gjson.Null:
		case name == serialKeys[inventory.KindSwitch]:
			kind = inventory.KindSwitch
		case name == serialKeys[inventory.KindPowerShelf]:
			kind = inventory.KindPowerShelf
		case name == serialKeys[inventory.KindHost]:
			hasSerial = true
		case name == string(keyNVOSMACs):
			hasSwitchPorts = value.Get("0").Exists() || value.Str != ""
		}
		return true
	})
	if kind == "" && hasSwitchPorts && !hasSerial {
		return inventory.KindSwitch
	}
	return kind
}

func (j *jsonReader) document(root gjson.Result) {
	values := map[string]gjson.Result{}
	if root.IsObject() {
		j.object(root, "", documentKeys, func(name, _ string, v gjson.Result) { values[name] = v })
	}
	found := false
	for _, l := range lists {
		n := 0
		if v, ok := values[l.key]; ok {
			found, n = true, j.list(l, v)
		}
		if v, ok := values[l.key+"_count"]; ok {
			j.checkCount(l, v, n)
		}
	}
	if !found {
		cause := "holds no list: want an array of entries, or an object with expected_machines, " +
			"expected_switches, expected_power_shelves or expected_racks"
		for _, w := range j.warnings {
			cause += "; " + strings.TrimPrefix(w.first, j.name+": ")
		}
		j.fail("", "", "%s", cause)
	}
}

func (j *jsonReader) list(l list, v gjson.Result) int {
	if !v.IsArray() {
		j.fail(j.lineOf(v), l.key, "want an array of entries, not %s", describe(v))
		return 0
	}
	if l.kind == "" {
		j.file.Racks = []inventory.ExpectedRack{}
		return j.entries(l.key+" entry", v, j.rack)
	}
	j.holds(l.kind)
	return j.entries(l.key+" entry", v, func(v gjson.Result) { j.entry(l.kind, fieldKind, v) })
}

func (j *jsonReader) entries(label string, array gjson.Result, read func(gjson.Result)) (n int) {
	array.ForEach(func(_, v gjson.Result) bool {
		n++
		j.at = fmt.Sprintf("%s %d (%s)", label, n, j.lineOf(v))
		if v.IsObject() {
			read(v)
		} else {
			j.fail(j.at, "", "want an object, not %s", describe(v))
		}
		return j.tooLarge == nil
	})
	return n
}

func (j *jsonReader) checkCount(l list, v gjson.Result, have int) {
	say := j.warn
	if l.strictCount {
		say = j.fail
	}
	if want, ok := wholeNumber(input.Tidy(v.String())); !ok {
		say(j.lineOf(v), l.key+"_count", "is not a whole number")
	} else if want != have {
		say(j.lineOf(v), l.key+"_count", "says %d, but the list has %d", want, have)
	}
}

func (j *jsonReader) lineOf(v gjson.Result) string { return lineName(j.lines.At(v.Index)) }
