package parse

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/muster/muster/internal/operator/expected"
	"github.com/muster/muster/internal/operator/expected/sheet"
	"github.com/muster/muster/internal/util/input"
	"github.com/muster/muster/pkg/inventory"
)

// headingRows is how far down a sheet its first row of headings may be.
const headingRows = 200

type column struct {
	meaning

	index     int
	certainty certainty
	// field names it in messages: "BMC MAC (column C)".
	field   string
	mapping *mapping
}

// header is a row read as headings.
type header struct {
	row     *sheet.Row
	columns []column
	// mac is the index of the BMC MAC's column, or -1.
	mac int
	// complete says that these are the headings of an inventory.
	complete bool
	// byLetter says that only its letter tells the MAC's column, so the row may be anything.
	// absent says that it is in fact the first entry.
	byLetter, absent bool

	// known has the indexes of columns, and passedOver those of the others that hold a value.
	known, passedOver map[int]bool
	// said has the faults that need saying only once for all of its rows.
	said map[string]bool
	// mentions is what each of its rows mentions, besides its single values.
	mentions expected.Mentions
}

// placeColumns takes a mapping such as "C=serial" for a column's letter, unless C is a heading.
func (t *tableReader) placeColumns(sheets []sheet.Sheet) {
	for i := range t.mappings {
		m := &t.mappings[i]
		m.column = sheet.ColumnNumber(m.heading)
		for _, s := range sheets {
			for _, r := range s.Rows[:min(len(s.Rows), headingRows)] {
				if m.column >= 0 && slices.ContainsFunc(r.Cells, func(c sheet.Cell) bool { return m.names(c.Text) }) {
					m.column = -1
				}
			}
		}
	}
}

// readHeader reads a row as headings, in a sheet whose name or title tells a kind or none.
func (t *tableReader) readHeader(r *sheet.Row, kind inventory.Kind) *header {
	h := &header{row: r, mac: -1}
	for i, c := range r.Cells {
		if col := t.readColumn(i, c.Text); col.key != "" {
			h.columns = append(h.columns, col)
		}
	}
	h.dropOutranked()
	if mac := h.find(keyMAC); mac != nil {
		h.mac, h.byLetter = mac.index, mac.mapping != nil && mac.mapping.column >= 0
		h.absent = h.byLetter && (looksLikeMAC(r.At(h.mac).Text) || expected.NotKnownYet(r.At(h.mac).Text))
		h.complete = len(h.columns) > 1 && r.At(h.mac).Filled()
	} else if kind == inventory.KindDPU {
		h.complete = len(h.columns) > 1 && h.find(keyDPUSerial, keyDPUMAC, keyParent) != nil
	}
	return h
}

func (t *tableReader) readColumn(index int, heading string) column {
	for i := range t.mappings {
		if m := &t.mappings[i]; m.column == index || m.column < 0 && m.names(heading) {
			return column{meaning: m.meaning, index: index, certainty: mapped, mapping: m}
		}
	}
	if len(heading) > expected.MaxText {
		return column{}
	}
	// A file in which most rows are wrong has each of them tried as headings.
	const mostRemembered = 10_000
	c, known := t.headings[heading]
	if !known {
		c.meaning, c.certainty = readHeading(heading)
		if len(t.headings) < mostRemembered {
			t.headings[heading] = c
		}
	}
	c.index = index
	return c
}

// dropOutranked keeps the most certain columns of each meaning.
func (h *header) dropOutranked() {
	best := map[meaning]certainty{}
	for _, c := range h.columns {
		best[c.meaning] = max(best[c.meaning], c.certainty)
	}
	for i := range h.columns {
		c := &h.columns[i]
		switch mac := (meaning{key: keyMAC}); {
		case c.key == keySerial && c.certainty == likely && best[c.meaning] > likely:
			c.key = keyParent // "Host serial" beside "Serial"
		case c.certainty < best[c.meaning]:
			c.key = ""
		// Muster would send the BMC's login to this address, which may well be the host's own.
		case c.key == keyIP && c.certainty < min(best[mac], certain), c.key == keyDPUIP && c.certainty == vague:
			c.key = ""
		}
	}
	h.columns = slices.DeleteFunc(h.columns, func(c column) bool { return c.key == "" })
}

func (h *header) find(keys ...columnKey) *column {
	if i := slices.IndexFunc(h.columns, func(c column) bool { return slices.Contains(keys, c.key) }); i >= 0 {
		return &h.columns[i]
	}
	return nil
}

// holds reports whether a column has the meaning.
func (h *header) holds(index int, key columnKey) bool {
	c := h.find(key)
	return c != nil && c.index == index
}

// name gives a column's heading and letter, or only the letter if the row may hold a password.
func (h *header) name(index int) string {
	heading := strings.Join(strings.Fields(input.Tidy(h.row.At(index).Text)), " ")
	if heading == "" || h.byLetter {
		return "column " + sheet.ColumnLetter(index)
	}
	quoted := expected.Quote(heading)
	return quoted[1:len(quoted)-1] + " (column " + sheet.ColumnLetter(index) + ")"
}

// listColumns has the list that each of these columns gives whole.
var listColumns = map[columnKey]expected.Fields{
	keyLabels: expected.FieldLabels, keyHostNICs: expected.FieldHostPorts,
	keyBootMAC: expected.FieldPrimary, keyNVOSMACs: expected.FieldNVOSPorts,
}

// adopt makes the headings those of the rows that follow.
func (t *tableReader) adopt(h *header) {
	h.known, h.passedOver, h.said = map[int]bool{}, map[int]bool{}, map[string]bool{}
	h.mentions = expected.Mentions{
		DPUSerials:     h.dpuPositions(keyDPUSerial),
		DPUPorts:       h.dpuPositions(keyDPUMAC),
		MissingColumns: map[expected.Fields]expected.Problem{},
	}
	for i := range h.columns {
		c := &h.columns[i]
		h.known[c.index] = true
		c.field = h.name(c.index)
		if c.mapping != nil {
			c.mapping.used = true
		}
		h.mentions.Fields |= listColumns[c.key]
		if c.key == keyLabel {
			h.mentions.Labels = append(h.mentions.Labels, c.label)
		}
	}
	t.header, t.found, t.racked = h, true, false
}

// lacks reports a value that a new entry needs and no column holds. Where the entry may be stored already,
// the problem waits until that is known.
func (t *tableReader) lacks(field expected.Fields, key columnKey, what, remedy string) expected.Cell {
	h := t.header
	deferred := t.Partial && key != keyMAC
	if !h.said["lacks "+string(key)] {
		h.said["lacks "+string(key)] = true
		cause := fmt.Sprintf("no column holds the %s: name one with --column 'HEADING=%s'%s", what, key, remedy)
		problem := expected.Problem{Where: t.where(h.row), Cause: cause + h.misspellingOf(key)}
		if deferred {
			h.mentions.MissingColumns[field] = problem
		} else {
			t.item.faults = append(t.item.faults, problem)
		}
	}
	if deferred {
		return expected.Cell{}
	}
	return expected.Cell{Field: string(key), Refused: true}
}

// misspellingOf asks about an unknown heading that is close to one of the key's.
func (h *header) misspellingOf(key columnKey) string {
	for i, c := range h.row.Cells {
		if h.known[i] || h.byLetter || len(c.Text) > expected.MaxText {
			continue
		}
		meant, _ := suggestHeading(c.Text)
		if m, _ := readHeading(meant); m.key == key {
			return "; is " + h.name(i) + " misspelt?"
		}
	}
	return ""
}

// warnOfUnused names the columns that have values and were passed over.
func (t *tableReader) warnOfUnused() {
	var names []string
	for _, i := range slices.Sorted(maps.Keys(t.header.passedOver)) {
		name := t.header.name(i)
		if m, _ := readHeading(t.header.row.At(i).Text); m.key == "" && !t.header.byLetter {
			if meant, ok := suggestHeading(t.header.row.At(i).Text); ok {
				name += ", perhaps for " + meant
			}
		}
		names = append(names, name)
	}
	if len(names) > 0 {
		// The same columns on many sheets give one warning.
		t.Warn(t.sheetName, strings.Join(names, "; "),
			"ignored; --column 'HEADING=KEY' maps a column, and 'HEADING=ignore' ends this warning")
	}
}

// noHeadings says what the likeliest row lacks.
func (t *tableReader) noHeadings(sheets []sheet.Sheet) {
	for _, s := range sheets {
		t.sheetName = nameOf(s)
		for i := range s.Rows[:min(len(s.Rows), headingRows)] {
			// Two known headings show that the row is safe to quote. A login may be "user" and "password".
			h := t.readHeader(&s.Rows[i], "")
			telling := h.find(keySerial, keySwitchSerial, keyShelfSerial, keyRack)
			if len(h.columns) < 2 || h.mac >= 0 || telling == nil || h.columns[0].certainty == mapped {
				continue
			}
			var others []string
			for j, c := range h.row.Cells {
				if c.Filled() && !slices.ContainsFunc(h.columns, func(c column) bool { return c.index == j }) {
					others = append(others, h.name(j))
				}
			}
			t.Fail(t.where(h.row), "", "no column holds the BMC's MAC: name one with --column 'HEADING=%s'; "+
				"not known are: %s", keyMAC, cmp.Or(expected.ListSome(others), "none"))
			return
		}
	}
	t.Fail("", "", "has no row of headings: want a table with a column such as BMC MAC and one such as Serial Number, "+
		"divided by commas, semicolons, tabs or bars. Name other headings, or columns that have none, as in --column A=%s",
		keyMAC)
}

// dpuPositions reads the numbers in headings such as "DPU 2 Serial". A column without a number holds
// the whole list, and so do numbers with gaps, which are those of slots.
func (h *header) dpuPositions(key columnKey) expected.Positions {
	var numbers []int
	first := 2 // meaning.dpu is one more than the number in the heading
	for _, c := range h.columns {
		if c.key == key {
			numbers = append(numbers, c.dpu)
		}
		if c.dpu == 1 {
			first = 1
		}
	}
	slices.Sort(numbers)
	numbers = slices.Compact(numbers)
	var set expected.Positions
	for i, number := range numbers {
		if number == 0 || number != numbers[0]+i {
			return expected.AllPositions
		}
		set |= 1 << min(number-first, expected.MaxDPUs-1)
	}
	return set
}

// detectDialect picks the separator under which the start of a text has the most known headings.
func (t *tableReader) detectDialect(text string) (best sheet.Dialect, found bool) {
	const enough = 256 << 10
	text = text[:min(len(text), enough)]
	best, most := sheet.Dialect{Separator: ','}, 0
	for _, separator := range []byte(",;\t|") {
		d := sheet.Dialect{Separator: separator}
		s, _ := d.Read(text, headingRows) // the rows before a fault will do
		t.placeColumns([]sheet.Sheet{s})
		for i := range s.Rows {
			h := t.readHeader(&s.Rows[i], "")
			score := len(h.columns)
			if h.complete {
				score += sheet.MaxColumns
			}
			if score > most {
				d.Spaced = !h.absent && allSpaced(s.Rows[i].Cells)
				best, most, found = d, score, h.complete
			}
			if h.complete {
				break
			}
		}
	}
	return best, found
}

func allSpaced(cells []sheet.Cell) bool {
	spaced := func(c sheet.Cell) bool { return c.Form == sheet.AsBareText && strings.HasPrefix(c.Text, " ") }
	tight := func(c sheet.Cell) bool { return c.Form == sheet.AsBareText && c.Text != "" && !spaced(c) }
	return len(cells) > 1 && slices.ContainsFunc(cells[1:], spaced) && !slices.ContainsFunc(cells[1:], tight)
}
