package parse

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/muster/muster/internal/operator/expected"
	"github.com/muster/muster/internal/util/input"
)

// readList reads a cell that adds to a list.
func (t *tableReader) readList(v *rowValues, col *column, c expected.Cell) {
	if col.key.isOneOf(keyLabels, keyMetadata, keyHostNICs) && startsJSON([]byte(input.Tidy(c.Text))) {
		t.readJSONCell(v, col.key, c)
		return
	}
	switch col.key {
	case keyLabel:
		v.addLabel(col.label, c)
	case keyLabels:
		for _, pair := range expected.ListItems(c.Text) {
			key, value, _ := strings.Cut(pair, "=")
			v.addLabel(key, expected.Cell{Field: c.Field, Text: value})
		}
	case keyMetadata:
		if !c.Refused {
			t.faultAt(t.At, c.Field, "want a JSON object")
		}
	case keyHostNICs:
		for _, mac := range cellsOf(c) {
			v.Ports = append(v.Ports, expected.PortRecord{Field: c.Field, MAC: mac})
		}
	case keyNVOSMACs:
		v.NVOSMACs = append(v.NVOSMACs, cellsOf(c)...)
	case keyDPUSerial:
		v.FallbackSerials = append(v.FallbackSerials, cellsOf(c)...)
	case keyDPUMAC:
		dpu := v.dpu(col.dpu)
		dpu.macs = append(dpu.macs, cellsOf(c)...)
	case keyDPUIP:
		dpu := v.dpu(col.dpu)
		dpu.ips = append(dpu.ips, cellsOf(c)...)
	case keyDPUUsername:
		v.dpu(col.dpu).username = c
	default:
		v.dpu(col.dpu).password = c
	}
}

func (v *rowValues) addLabel(key string, value expected.Cell) {
	v.Labels = append(v.Labels, expected.LabelRecord{Key: expected.Cell{Field: value.Field, Text: key}, Value: value})
}

// readJSONCell reads a cell that holds JSON, as when a program flattened a JSON file into a table.
func (t *tableReader) readJSONCell(v *rowValues, key columnKey, c expected.Cell) {
	text := input.Tidy(c.Text)
	j := &jsonReader{reader: t.reader, guesses: map[guess]string{}}
	switch {
	case !gjson.Valid(text):
		t.faultAt(t.At, c.Field, "is not valid JSON")
	case key == keyLabels:
		v.Labels = append(v.Labels, j.labelRecords(c.Field, gjson.Parse(text))...)
	case key == keyMetadata:
		j.metadata(&v.Metadata, "metadata", c.Field, gjson.Parse(text))
	default:
		v.Ports = j.appendPorts(v.Ports, c.Field, gjson.Parse(text))
		v.Mentions.DPUPorts = expected.AllPositions
	}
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
