package parse

import (
	"strings"

	"github.com/muster/muster/internal/operator/expected"
	"github.com/muster/muster/internal/operator/expected/sheet"
	"github.com/muster/muster/internal/util/input"
	"github.com/muster/muster/pkg/inventory"
)

func (t *tableReader) readRow(r *sheet.Row) {
	t.At = t.where(r)
	if r.Fault != "" {
		t.faultAt(t.At, "", "%s", r.Fault)
		return
	}
	if t.isRemark(r) {
		t.skipped = append(t.skipped, t.At)
		return
	}
	if !t.fitsHeader(r) || t.passOver(r) {
		return
	}
	for i, c := range r.Cells {
		if !t.header.known[i] && !t.header.passedOver[i] && c.Filled() {
			t.header.passedOver[i] = true
		}
	}
	if r.Hidden {
		t.hidden = append(t.hidden, t.At)
	}
	v := &t.values
	*v = rowValues{Record: expected.Record{Where: t.At, Mentions: t.header.mentions, Ports: v.Ports[:0]}, dpus: v.dpus[:0]}
	for i := range t.header.columns {
		if col := &t.header.columns[i]; col.key != keyIgnore {
			t.readCell(v, col, r.At(col.index))
		}
		if v.listItems() > expected.MaxListItems {
			t.faultAt(t.At, "", "has more than %d ports, DPUs and labels", expected.MaxListItems)
			return
		}
	}
	t.settle(v, r)
}

// fitsHeader refuses a row of a text file that a separator within a value has shifted.
func (t *tableReader) fitsHeader(r *sheet.Row) bool {
	if t.usualWidth == 0 {
		return true
	}
	width := len(t.header.row.Cells)
	t.item.short = len(r.Cells) < width
	if len(r.Cells) <= width || len(r.Cells) <= t.usualWidth && !r.FilledFrom(width) {
		return true
	}
	t.faultAt(t.At, "", "has %d cells, but there are %d columns: put quotes around a value that holds the separator",
		len(r.Cells), width)
	return false
}

// rowValues is a row's record, and what must be settled before it is one.
type rowValues struct {
	expected.Record

	kindCell, parent, bootMAC expected.Cell
	// serialKind is the kind that the serial's column tells.
	serialKind inventory.Kind
	dpus       []dpuValues
	// hostOnly and switchOnly name a filled column that no other kind can use.
	hostOnly, switchOnly string
}

func (v *rowValues) listItems() int {
	n := len(v.Ports) + len(v.FallbackSerials) + len(v.NVOSMACs) + len(v.Labels)
	for _, d := range v.dpus {
		n += len(d.macs) + len(d.ips)
	}
	return n
}

func (t *tableReader) readCell(v *rowValues, col *column, g sheet.Cell) {
	c := t.value(col, g)
	filled := c.Refused || !expected.Absent(c.Text)
	if dst := v.single(col.key); dst != nil {
		t.setOnce(dst, c, col.key)
	} else if filled || col.key == keyDPUPassword && c.Text != "" {
		t.readList(v, col, c)
	} else if col.key == keyMetadata {
		v.Mentions.Fields |= expected.FieldName | expected.FieldDescription | expected.FieldLabels
	}
	switch key := col.key; {
	case !filled:
	case key == keySwitchSerial:
		v.serialKind = inventory.KindSwitch
	case key == keyShelfSerial:
		v.serialKind = inventory.KindPowerShelf
	case key == keyNVOSMACs || key == keyNVOSIP:
		v.switchOnly = col.field
	case key == keyDPUSerial || key == keyDPUMAC || key == keyHostNICs || key == keyBootMAC:
		v.hostOnly = col.field
	case key == keyPassword:
		t.item.padded = g.Form == sheet.AsBareText && strings.TrimSpace(c.Text) != c.Text
	}
}

// single returns the place of a value that a row has once, or nil.
func (v *rowValues) single(key columnKey) *expected.Cell {
	switch key {
	case keyKind:
		return &v.kindCell
	case keyParent:
		return &v.parent
	case keyBootMAC:
		return &v.bootMAC
	default:
		if find := singleCells[key]; find != nil {
			return find(&v.Record)
		}
		return nil
	}
}

// setOnce fills a value that several columns may hold, which must then agree.
func (t *tableReader) setOnce(dst *expected.Cell, c expected.Cell, key columnKey) {
	switch {
	case !dst.Given():
		*dst = c
	case dst.Refused || !c.Refused && expected.Absent(c.Text):
	case c.Refused || expected.Absent(dst.Text):
		*dst = c
	case c.Text == dst.Text, key != keyPassword && input.Fold(c.Text) == input.Fold(dst.Text):
	case !t.header.said["differs "+c.Field]:
		t.header.said["differs "+c.Field] = true
		t.faultAt(t.At, c.Field, "differs from %s, which means the same: pass over one with --column 'HEADING=ignore'",
			dst.Field)
	}
}

// settle decides what the row is: an entry, a DPU, or more of the host above.
func (t *tableReader) settle(v *rowValues, r *sheet.Row) {
	if t.rack != "" && v.Rack.Text == "" && !v.Rack.Refused {
		v.Rack = expected.Cell{Field: "the rack in the title", Text: t.rack}
	}
	continues := t.continuesHost(v, r)
	kind, told := t.kindOf(v)
	if kind == "" {
		return
	}
	v.Kind = kind
	if told {
		v.Mentions.Fields |= expected.FieldKind
	}
	t.addPorts(v)
	switch {
	case continues && t.host.record.PortsAndDPUs() > expected.MaxListItems:
		t.faultAt(t.At, "", "its host has more than %d ports and DPUs", expected.MaxListItems)
		return
	case continues:
		t.adoptDPUs(t.host, &v.Record)
		t.hold(v.ListBytes())
		return
	case v.Kind == inventory.KindDPU:
		t.settleDPU(v)
		t.dpuRows++
	default:
		t.settleEntry(v)
	}
	t.hold(v.ListBytes())
	t.item.record, t.item.hasPassword, t.host = v.Pack(), v.Password.Text != "", nil
	if v.Kind == inventory.KindHost {
		t.host = t.item
	}
}

// requireColumns notes the columns that the table lacks for a new entry.
func (t *tableReader) requireColumns(v *rowValues) {
	if !v.MAC.Given() {
		v.MAC = t.lacks(0, keyMAC, "BMC's MAC", "")
	}
	if !v.Serial.Given() {
		v.Serial = t.lacks(expected.FieldSerial, keySerial, "serial", "")
	}
	if !v.Username.Given() && t.Username == "" {
		v.Username = t.lacks(expected.FieldUsername, keyUsername, "BMC's username", ", or give --username")
	}
	if !v.Password.Given() && t.Password == nil {
		const remedy = ", or give --password-file, --password-stdin or --password"
		v.Password = t.lacks(expected.FieldPassword, keyPassword, "BMC's password", remedy)
	}
}

func (t *tableReader) settleEntry(v *rowValues) {
	if !v.Pending() {
		t.requireColumns(v)
	}
	if t.racked && v.Rack.Given() && v.Rack.Text == "" {
		t.Warn(t.At, v.Rack.Field, "is blank, so the entry is in no rack: if the one above is meant, fill it in, "+
			"since CSV keeps a merged cell only in its first row")
	}
	t.racked = t.racked || v.Rack.Text != ""
	v.BlankPassword = v.Password.Given() && v.Password.Text == "" && !v.Password.Refused
	if v.Kind != inventory.KindHost {
		if v.hostOnly != "" {
			t.Warn(t.At, v.hostOnly, "is ignored: it is for a host, and this is a %s", v.Kind)
		}
		v.DPUMode, v.DPUPolicy, v.DPUCount = expected.Cell{}, expected.Cell{}, expected.Cell{}
		v.FallbackSerials, v.Ports = nil, nil
	}
	if v.Kind != inventory.KindSwitch && v.switchOnly != "" {
		t.Warn(t.At, v.switchOnly, "is ignored: it is for a switch, and this is a %s", v.Kind)
		v.NVOSMACs, v.NVOSIP = nil, expected.Cell{}
	}
}
