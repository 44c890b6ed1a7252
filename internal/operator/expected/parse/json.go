package parse

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/muster/muster/internal/operator/expected"
	"github.com/muster/muster/internal/util/input"
	"github.com/muster/muster/pkg/inventory"
)

// jsonReader walks a file with gjson, which unlike encoding/json shows repeated keys and offsets.
type jsonReader struct {
	reader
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

func (r reader) readJSON(text []byte, notText *input.EncodingError) error {
	j := &jsonReader{reader: r, lines: input.NewLines(text), guesses: map[guess]string{}}
	switch {
	case notText != nil:
		r.Fail(lineName(notText.Line), "", "%v, or name its code page with --encoding", notText)
	case len(r.Columns) > 0:
		return errors.New("is JSON, so it has no columns to map")
	case len(bytes.TrimSpace(text)) == 0:
		return errors.New("is empty")
	case !json.Valid(text): // gjson assumes valid JSON
		j.reportSyntax(text)
	default:
		j.root(gjson.ParseBytes(text))
	}
	return nil
}

func (j *jsonReader) root(root gjson.Result) {
	if !root.IsArray() {
		j.document(root)
		return
	}
	count := j.entries("entry", root, j.bareEntry)
	if count == 0 {
		j.Holds(j.defaultKind())
	}
}

// bareEntry reads an entry that is in no list of a kind.
func (j *jsonReader) bareEntry(v gjson.Result) {
	switch kind := kindOf(v); {
	case kind != "":
		j.entry(kind, expected.FieldKind, v)
	case j.Kind != "":
		j.entry(j.defaultKind(), expected.FieldKind, v)
	default:
		j.entry(inventory.KindHost, 0, v)
	}
}

// kindOf tells an entry's kind by the name of its serial or, if it has none, by a switch's ports.
// It returns "" if neither tells.
func kindOf(entry gjson.Result) (kind inventory.Kind) {
	hasSerial, hasSwitchPorts := false, false
	for key, value := range entry.ForEach {
		switch name := entryKeys.resolve(key.Str); {
		case value.Type == gjson.Null:
		case name == expected.SerialKeys[inventory.KindSwitch]:
			kind = inventory.KindSwitch
		case name == expected.SerialKeys[inventory.KindPowerShelf]:
			kind = inventory.KindPowerShelf
		case name == expected.SerialKeys[inventory.KindHost]:
			hasSerial = true
		case name == string(keyNVOSMACs):
			hasSwitchPorts = value.Get("0").Exists() || value.Str != ""
		}
	}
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
		for _, warning := range j.WarningTexts() {
			cause += "; " + strings.TrimPrefix(warning, j.FileName+": ")
		}
		j.Fail("", "", "%s", cause)
	}
}

func (j *jsonReader) list(l list, v gjson.Result) int {
	if !v.IsArray() {
		j.Fail(j.lineOf(v), l.key, "want an array of entries, not %s", describe(v))
		return 0
	}
	if l.kind == "" {
		j.File.Racks = []inventory.ExpectedRack{}
		return j.entries(l.key+" entry", v, j.rack)
	}
	j.Holds(l.kind)
	return j.entries(l.key+" entry", v, func(v gjson.Result) { j.entry(l.kind, expected.FieldKind, v) })
}

func (j *jsonReader) entries(label string, array gjson.Result, read func(gjson.Result)) (n int) {
	array.ForEach(func(_, v gjson.Result) bool {
		n++
		j.At = fmt.Sprintf("%s %d (%s)", label, n, j.lineOf(v))
		if v.IsObject() {
			read(v)
		} else {
			j.Fail(j.At, "", "want an object, not %s", describe(v))
		}
		return j.TooLarge == nil
	})
	return n
}

func (j *jsonReader) checkCount(l list, v gjson.Result, have int) {
	say := j.Warn
	if l.strictCount {
		say = j.Fail
	}
	if want, ok := expected.WholeNumber(input.Tidy(v.String())); !ok {
		say(j.lineOf(v), l.key+"_count", "is not a whole number")
	} else if want != have {
		say(j.lineOf(v), l.key+"_count", "says %d, but the list has %d", want, have)
	}
}

func (j *jsonReader) lineOf(v gjson.Result) string { return lineName(j.lines.At(v.Index)) }

func lineName(line int) string { return "line " + strconv.Itoa(line) }
