package parse

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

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
	// record is the current entry. Each uses the memory of the one before.
	record expected.Record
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

func (r reader) readJSON(text []byte, notText *input.EncodingError, valid bool) error {
	j := &jsonReader{reader: r, lines: input.NewLines(text), guesses: map[guess]string{}}
	switch {
	case notText != nil:
		r.Fail(lineName(notText.Line), "", "%v, or name its code page with --encoding", notText)
	case len(r.Columns) > 0:
		return errors.New("is JSON, so it has no columns to map")
	case len(bytes.TrimSpace(text)) == 0:
		return errors.New("is empty")
	case !valid: // gjson assumes valid JSON
		j.reportSyntax(text)
	default:
		j.root(gjson.Parse(shared(text)))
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
	if kind := kindOf(v); kind != "" || j.Kind != "" {
		j.entry(cmp.Or(kind, j.defaultKind()), expected.FieldKind, v)
	} else {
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
	j.Expect(int(array.Get("#").Int()))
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

// quotedCharacter is the part of encoding/json's message that could come from a password.
var quotedCharacter = regexp.MustCompile(`^invalid character '(\\.[0-9a-f]*|.)'`)

// reportSyntax reports the first fault of text that is not valid JSON.
func (j *jsonReader) reportSyntax(text []byte) {
	err := json.Unmarshal(text, new(json.RawMessage))
	offset := 0
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		offset = min(max(int(syntax.Offset)-1, 0), len(text)-1)
	}
	column := utf8.RuneCount(text[bytes.LastIndexByte(text[:offset], '\n')+1:offset]) + 1
	where := fmt.Sprintf("%s, column %d", lineName(j.lines.At(offset)), column)
	j.Fail(where, "", "not valid JSON: %s", syntaxCause(err.Error(), bytes.TrimSpace(text[:offset]), text[offset:]))
}

func syntaxCause(message string, before, rest []byte) string {
	first, _ := utf8.DecodeRune(rest)
	switch {
	case !quotedCharacter.MatchString(message):
		return "the file is cut short, or a bracket or quote is not closed"
	case strings.Contains(message, "escape"):
		return `a backslash in text must be written \\`
	case strings.Contains(message, "in string literal"):
		return "a quote is not closed, or the text holds a raw tab or control character"
	case bytes.HasSuffix(before, []byte(",")) && (first == '}' || first == ']'):
		return "remove the comma before this closing bracket"
	case first == '/' || first == '#':
		return "remove the comment"
	case first == '\'' || first == '“' || first == '”' || first == '‘':
		return `text needs straight double quotes (")`
	case first == '\u00a0':
		return "replace the no-break space (U+00A0) with a plain one"
	case first == '`':
		return "remove the Markdown code fence"
	case bytes.HasSuffix(before, []byte(":")) && unicode.IsLetter(first):
		return "a value is text in quotes, a number, true, false or null; not NaN, None or a bare word"
	case len(before) == 0:
		return "an inventory starts with { or ["
	}
	return quotedCharacter.ReplaceAllString(message, "unexpected character")
}
