package parse

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/muster/muster/internal/operator/expected"
	"github.com/muster/muster/internal/util/input"
)

// readList reads a cell that adds to a list. It may hold JSON, as when a program flattened a file.
func (t *tableReader) readList(v *rowValues, col *column, c expected.Cell) {
	switch col.key {
	case keyLabel:
		v.Labels = append(v.Labels, expected.LabelRecord{expected.Cell{Field: c.Field, Text: col.label}, c})
	case keyLabels:
		if !t.readJSONCell(c, func(j *jsonReader, value gjson.Result) {
			v.Labels = append(v.Labels, j.labelRecords(c.Field, value)...)
		}) {
			for _, pair := range expected.ListItems(c.Text) {
				key, value, _ := strings.Cut(pair, "=")
				v.Labels = append(v.Labels, expected.LabelRecord{expected.Cell{Field: c.Field, Text: key}, expected.Cell{Field: c.Field, Text: value}})
			}
		}
	case keyMetadata:
		if !t.readJSONCell(c, func(j *jsonReader, value gjson.Result) { j.metadata(&v.Metadata, "metadata", c.Field, value) }) && !c.Refused {
			t.faultAt(t.At, c.Field, "want a JSON object")
		}
	case keyHostNICs:
		if !t.readJSONCell(c, func(j *jsonReader, value gjson.Result) {
			v.Ports = append(v.Ports, j.hostNICs(c.Field, value)...)
			v.Mentions.DPUPorts = expected.AllPositions
		}) {
			for _, mac := range cellsOf(c) {
				v.Ports = append(v.Ports, expected.PortRecord{Field: c.Field, MAC: mac})
			}
		}
	case keyNVOSMACs:
		v.NVOSMACs = append(v.NVOSMACs, cellsOf(c)...)
	case keyDPUSerial:
		v.FallbackSerials = append(v.FallbackSerials, cellsOf(c)...)
	default:
		v.dpu(col.dpu).set(col.key, c)
	}
}

func (t *tableReader) readJSONCell(c expected.Cell, read func(*jsonReader, gjson.Result)) bool {
	text := input.Tidy(c.Text)
	if !startsJSON([]byte(text)) {
		return false
	}
	if gjson.Valid(text) {
		read(&jsonReader{reader: t.reader, guesses: map[guess]string{}}, gjson.Parse(text))
	} else {
		t.faultAt(t.At, c.Field, "is not valid JSON")
	}
	return true
}

// cellsOf splits a list of MACs, serials or addresses, however it is divided, bracketed or quoted.
func cellsOf(c expected.Cell) (cells []expected.Cell) {
	if c.Refused || expected.Scientific.MatchString(c.Text) {
		return []expected.Cell{c}
	}
	for _, item := range expected.ListItems(strings.Trim(input.Tidy(c.Text), "[]")) {
		words := []string{strings.Trim(item, `"'`)}
		if strings.ContainsAny(item, " /") && !expected.IsMAC(words[0]) {
			words = strings.FieldsFunc(words[0], func(r rune) bool { return r == ' ' || r == '/' })
		}
		for _, word := range words {
			cells = append(cells, expected.Cell{Field: c.Field, Text: word})
		}
	}
	return cells
}
