package expected

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/muster/muster/internal/util/input"
	"github.com/muster/muster/pkg/inventory"
)

func (t *tableReader) readRow(r *row) {
	t.at = t.where(r)
	if r.fault != "" {
		t.faultAt(t.at, "", "%s", r.fault)
		return
	}
	if t.isRemark(r) {
		t.skipped = append(t.skipped, t.at)
		return
	}
	if !t.fitsHeader(r) || t.passOver(r) {
		return
	}
	for i, c := range r.cells {
		if !t.header.known[i] && !t.header.passedOver[i] && c.filled() {
			t.header.passedOver[i] = true
		}
	}
	if r.hidden {
		t.hidden = append(t.hidden, t.at)
	}
	v := rowValues{record: record{where: t.at, mentions: t.header.mentions}}
	for i := range t.header.columns {
		if col := &t.header.columns[i]; col.key != keyIgnore {
			t.readCell(&v, col, r.at(col.index))
		}
		if v.listItems() > maxListItems {
			t.faultAt(t.at, "", "has more than %d ports, DPUs and labels", maxListItems)
			return
		}
	}
	t.settle(&v, r)
}

var remark = regexp.MustCompile(`(?i)^((grand|sub)[ -]?)?totals?\b|^#\s|^//`)

// isRemark tells a total, a comment, a section's title or an empty slot from an entry that has gaps.
func (t *tableReader) isRemark(r *row) bool {
	h := t.header
	mac := r.at(h.mac).text
	first := slices.IndexFunc(r.cells, gridCell.filled)
	text := input.Tidy(r.cells[first].text)
	switch {
	case first == h.mac && (strings.HasPrefix(text, "# ") || strings.HasPrefix(text, "#") && isMAC(text[1:])):
		return true
	case looksLikeMAC(mac) && !strings.Contains(input.Tidy(mac), " ") || isMAC(mac):
		return false
	case remark.MatchString(text) && (first == h.mac || absent(mac) || allDigits(mac)):
		return true
	case first == 0 && !slices.ContainsFunc(r.cells[1:], gridCell.filled) && (first == h.mac && !looksLikeMAC(mac) || strings.Contains(text, " ")):
		return true
	}
	lone := !slices.ContainsFunc(r.cells[first+1:], gridCell.filled)
	if lone && !strings.ContainsAny(text, "0123456789") && r.cells[first].form != asUncalculated && !t.namesDevice(r) {
		return true // a section's title, in whatever column
	}
	onlyAName := lone && h.holds(first, keyName)
	if t.namesDevice(r) && !onlyAName {
		return false
	}
	return !slices.ContainsFunc(h.columns, func(c column) bool {
		return slices.Contains(identifying, c.key) && (!absent(r.at(c.index).text) || r.at(c.index).form == asUncalculated) && !r.at(c.index).merged
	})
}

// namesDevice reports a row whose type or name shows that a device is meant, if nothing else is known of it yet.
func (t *tableReader) namesDevice(r *row) bool {
	return slices.ContainsFunc(t.header.columns, func(col column) bool {
		c := r.at(col.index)
		switch {
		case c.merged || absent(c.text):
			return false
		case col.key == keyKind:
			kind := kindWithin(c.text)
			return kind != "" && kind != inventory.KindDPU || isOtherGear(c.text)
		case col.key == keyName || col.key == keyHostName:
			return !strings.Contains(input.Tidy(c.text), " ") && !isOtherGear(c.text)
		}
		return false
	})
}

var identifying = []columnKey{keyMAC, keySerial, keySwitchSerial, keyShelfSerial, keyIP, keyDPUSerial, keyDPUMAC}

// absent reports a blank, or what people write for one.
func absent(text string) bool {
	text = strings.Trim(input.Tidy(text), "-–—:")
	return text == "" || len(text) <= len("none") && slices.Contains([]string{"n/a", "na", "none", "null", "nan"}, strings.ToLower(text))
}

// fitsHeader refuses a row of a text file that a separator within a value has shifted.
func (t *tableReader) fitsHeader(r *row) bool {
	if t.usualWidth == 0 {
		return true
	}
	width := len(t.header.row.cells)
	t.item.short = len(r.cells) < width
	if len(r.cells) <= width || len(r.cells) <= t.usualWidth && !slices.ContainsFunc(r.cells[width:], gridCell.filled) {
		return true
	}
	t.faultAt(t.at, "", "has %d cells, but there are %d columns: put quotes around a value that holds the separator", len(r.cells), width)
	return false
}

// rowValues is a row's record, and what must be settled before it is one.
type rowValues struct {
	record

	kindCell, parent, bootMAC cell
	// serialKind is the kind that the serial's column tells.
	serialKind inventory.Kind
	dpus       []dpuValues
	// hostOnly and switchOnly name a filled column that no other kind can use.
	hostOnly, switchOnly string
}

func (v *rowValues) listItems() int {
	n := len(v.nics) + len(v.fallbackSerials) + len(v.nvosMACs) + len(v.labels)
	for _, d := range v.dpus {
		n += len(d.macs) + len(d.ips)
	}
	return n
}

func (t *tableReader) readCell(v *rowValues, col *column, g gridCell) {
	c := t.value(col, g)
	filled := c.refused || !absent(c.text)
	if dst := v.single(col.key); dst != nil {
		t.setOnce(dst, c, col.key)
	} else if filled || col.key == keyDPUPassword && c.text != "" {
		t.readList(v, col, c)
	} else if col.key == keyMetadata {
		v.mentions.fields |= fieldName | fieldDescription | fieldLabels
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
		t.item.padded = g.form == asBareText && strings.TrimSpace(c.text) != c.text
	}
}

// single returns the place of a value that an entry has once, or nil.
func (v *rowValues) single(key columnKey) *cell {
	switch key {
	case keyMAC:
		return &v.mac
	case keyUsername:
		return &v.username
	case keyPassword:
		return &v.password
	case keyIP:
		return &v.ip
	case keySerial, keySwitchSerial, keyShelfSerial:
		return &v.serial
	case keyKind:
		return &v.kindCell
	case keyRack:
		return &v.rack
	case keySlot:
		return &v.slot
	case keySKU:
		return &v.sku
	case keyName:
		return &v.name
	case keyHostName:
		return &v.hostName
	case keyDescription:
		return &v.description
	case keyRetain:
		return &v.retain
	case keyPaused:
		return &v.paused
	case keyDPUMode:
		return &v.dpuMode
	case keyDPUPolicy:
		return &v.dpuPolicy
	case keyDPUCount:
		return &v.dpuCount
	case keyParent:
		return &v.parent
	case keyBootMAC:
		return &v.bootMAC
	case keyNVOSIP:
		return &v.nvosIP
	default:
		return nil
	}
}

// setOnce fills a value that several columns may hold, which must then agree.
func (t *tableReader) setOnce(dst *cell, c cell, key columnKey) {
	switch {
	case !dst.given():
		*dst = c
	case dst.refused || !c.refused && absent(c.text):
	case c.refused || absent(dst.text):
		*dst = c
	case c.text != dst.text && (key == keyPassword || input.Fold(c.text) != input.Fold(dst.text)) && t.header.first("differs "+c.field):
		t.faultAt(t.at, c.field, "differs from %s, which means the same: pass over one with --column 'HEADING=ignore'", dst.field)
	}
}

// readList reads a cell that adds to a list. It may hold JSON, as when a program flattened a file.
func (t *tableReader) readList(v *rowValues, col *column, c cell) {
	switch col.key {
	case keyLabel:
		v.labels = append(v.labels, labelRecord{cell{field: c.field, text: col.label}, c})
	case keyLabels:
		if !t.readJSONCell(c, func(j *jsonReader, value gjson.Result) {
			v.labels = append(v.labels, j.labelRecords(c.field, value)...)
		}) {
			for _, pair := range listItems(c.text) {
				key, value, _ := strings.Cut(pair, "=")
				v.labels = append(v.labels, labelRecord{cell{field: c.field, text: key}, cell{field: c.field, text: value}})
			}
		}
	case keyMetadata:
		if !t.readJSONCell(c, func(j *jsonReader, value gjson.Result) { j.metadata(&v.metadata, "metadata", c.field, value) }) && !c.refused {
			t.faultAt(t.at, c.field, "want a JSON object")
		}
	case keyHostNICs:
		if !t.readJSONCell(c, func(j *jsonReader, value gjson.Result) {
			v.nics = append(v.nics, j.hostNICs(c.field, value)...)
			v.mentions.dpuPorts = allPositions
		}) {
			for _, mac := range cellsOf(c) {
				v.nics = append(v.nics, nicRecord{field: c.field, mac: mac})
			}
		}
	case keyNVOSMACs:
		v.nvosMACs = append(v.nvosMACs, cellsOf(c)...)
	case keyDPUSerial:
		v.fallbackSerials = append(v.fallbackSerials, cellsOf(c)...)
	default:
		v.dpu(col.dpu).set(col.key, c)
	}
}

func (t *tableReader) readJSONCell(c cell, read func(*jsonReader, gjson.Result)) bool {
	text := input.Tidy(c.text)
	if !startsJSON([]byte(text)) {
		return false
	}
	if gjson.Valid(text) {
		read(&jsonReader{builder: t.builder, guesses: map[guess]string{}}, gjson.Parse(text))
	} else {
		t.faultAt(t.at, c.field, "is not valid JSON")
	}
	return true
}

func listItems(text string) (items []string) {
	for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(",;|\n\r\t", r) }) {
		if item = input.Tidy(item); !absent(item) {
			items = append(items, item)
		}
	}
	return items
}

// cellsOf splits a list of MACs, serials or addresses, however it is divided, bracketed or quoted.
func cellsOf(c cell) (cells []cell) {
	if c.refused || scientific.MatchString(c.text) {
		return []cell{c}
	}
	for _, item := range listItems(strings.Trim(input.Tidy(c.text), "[]")) {
		words := []string{strings.Trim(item, `"'`)}
		if strings.ContainsAny(item, " /") && !isMAC(words[0]) {
			words = strings.FieldsFunc(words[0], func(r rune) bool { return r == ' ' || r == '/' })
		}
		for _, word := range words {
			cells = append(cells, cell{field: c.field, text: word})
		}
	}
	return cells
}

// settle decides what the row is: an entry, a DPU, or more of the host above.
func (t *tableReader) settle(v *rowValues, r *row) {
	t.takeTitleRack(v)
	continues := t.continuesHost(v, r)
	kind, told := t.kindOf(v)
	if kind == "" {
		return
	}
	v.kind = kind
	if told {
		v.mentions.fields |= fieldKind
	}
	t.addPorts(v)
	switch {
	case continues:
		t.host.record.adoptDPUs(&v.record)
		t.hold(v.listBytes())
		return
	case v.kind == inventory.KindDPU:
		t.settleDPU(v)
	default:
		t.settleEntry(v)
	}
	t.item.record, t.host = new(v.record), nil // a copy, so that the rest of the row can be collected
	if v.kind == inventory.KindHost {
		t.host = t.item
	}
}

// kindOf returns "" for a row that it has refused. told is false if the kind is merely the default.
func (t *tableReader) kindOf(v *rowValues) (_ inventory.Kind, told bool) {
	text := v.kindCell.text
	switch kind := kindWithin(text); {
	case v.kindCell.refused:
	case absent(text), kind == "" && t.Kind != "" && !misspeltKind(text):
		kind = t.impliedKind(v)
		// A sheet named "Servers" often holds a rack's switches too, so its name alone turns none into a host.
		onlyTitled := kind == inventory.KindHost && t.Kind == "" && v.hostOnly == ""
		return cmp.Or(kind, inventory.KindHost), kind != "" && !onlyTitled
	case kind == "":
		t.faultAt(t.at, v.kindCell.field, "%s is not a kind: want host, switch, power shelf or DPU; "+
			"if the column means something else, give --column 'HEADING=ignore'", quote(text))
	case v.serialKind != "" && v.serialKind != kind:
		t.faultAt(t.at, v.kindCell.field, "says %s, but the serial is in the column of a %s", kind, v.serialKind)
	default:
		return kind, true
	}
	return "", false
}

// impliedKind is the kind of a row that has none in a cell of its own. It is "" if nothing tells.
func (t *tableReader) impliedKind(v *rowValues) inventory.Kind {
	switch {
	case t.kind == inventory.KindDPU && v.hostOnly != "" && v.mac.text != "" && v.password.given():
		return inventory.KindHost // a whole entry with its DPUs, on a sheet named "BF3"
	case t.Kind != "" && t.kind != inventory.KindDPU:
		return cmp.Or(v.serialKind, t.defaultKind())
	case v.switchOnly != "" && v.hostOnly == "":
		return cmp.Or(v.serialKind, t.kind, inventory.KindSwitch)
	}
	return cmp.Or(v.serialKind, t.kind)
}

// requireColumns notes the columns that the table lacks for a new entry.
func (t *tableReader) requireColumns(v *rowValues) {
	if !v.mac.given() {
		v.mac = t.lacks(0, keyMAC, "BMC's MAC", "")
	}
	if !v.serial.given() {
		v.serial = t.lacks(fieldSerial, keySerial, "serial", "")
	}
	if !v.username.given() && t.Username == "" {
		v.username = t.lacks(fieldUsername, keyUsername, "BMC's username", ", or give --username")
	}
	if !v.password.given() && t.Password == nil {
		const remedy = ", or give --password-file, --password-stdin or --password"
		v.password = t.lacks(fieldPassword, keyPassword, "BMC's password", remedy)
	}
}

func (t *tableReader) settleEntry(v *rowValues) {
	if !v.pending() {
		t.requireColumns(v)
	}
	if t.racked && v.rack.given() && v.rack.text == "" {
		t.warn(t.at, v.rack.field, "is blank, so the entry is in no rack: if the one above is meant, fill it in, since CSV keeps a merged cell only in its first row")
	}
	t.racked = t.racked || v.rack.text != ""
	v.blankPassword = v.password.given() && v.password.text == "" && !v.password.refused
	if v.kind != inventory.KindHost {
		if v.hostOnly != "" {
			t.warn(t.at, v.hostOnly, "is ignored: it is for a host, and this is a %s", v.kind)
		}
		v.dpuMode, v.dpuPolicy, v.dpuCount, v.fallbackSerials, v.nics = cell{}, cell{}, cell{}, nil, nil
	}
	if v.kind != inventory.KindSwitch && v.switchOnly != "" {
		t.warn(t.at, v.switchOnly, "is ignored: it is for a switch, and this is a %s", v.kind)
		v.nvosMACs, v.nvosIP = nil, cell{}
	}
}
