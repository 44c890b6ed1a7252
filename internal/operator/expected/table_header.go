package expected

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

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
	row     *row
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
	mentions mentions
}

// placeColumns takes a mapping such as "C=serial" for a column's letter, unless C is a heading.
func (t *tableReader) placeColumns(sheets []sheet) {
	for i := range t.mappings {
		m := &t.mappings[i]
		m.column = columnNumber(m.heading)
		for _, s := range sheets {
			for _, r := range s.rows[:min(len(s.rows), headingRows)] {
				if m.column >= 0 && slices.ContainsFunc(r.cells, func(c gridCell) bool { return m.names(c.text) }) {
					m.column = -1
				}
			}
		}
	}
}

// readHeader reads a row as headings, in a sheet whose name or title tells a kind or none.
func (t *tableReader) readHeader(r *row, kind inventory.Kind) *header {
	h := &header{row: r, mac: -1}
	for i, c := range r.cells {
		if col := t.readColumn(i, c.text); col.key != "" {
			h.columns = append(h.columns, col)
		}
	}
	h.dropOutranked()
	if mac := h.find(keyMAC); mac != nil {
		h.mac, h.byLetter = mac.index, mac.mapping != nil && mac.mapping.column >= 0
		h.absent = h.byLetter && (looksLikeMAC(r.at(h.mac).text) || notKnownYet.MatchString(r.at(h.mac).text))
		h.complete = len(h.columns) > 1 && r.at(h.mac).filled()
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
	if len(heading) > maxText {
		return column{}
	}
	// A file in which most rows are wrong has each of them tried as headings.
	const mostRemembered = 10_000
	c, known := t.headings[heading]
	if !known {
		if c.meaning, c.certainty = readHeading(heading); len(t.headings) < mostRemembered {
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
		case c.key == keyIP && c.certainty < min(best[mac], certain):
			c.key = ""
		case c.key == keyDPUIP && c.certainty == vague:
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

// name gives a column's heading and letter, or only the letter if the row may hold a password.
func (h *header) name(index int) string {
	heading := strings.Join(strings.Fields(input.Tidy(h.row.at(index).text)), " ")
	if heading == "" || h.byLetter {
		return "column " + columnLetter(index)
	}
	quoted := quote(heading)
	return quoted[1:len(quoted)-1] + " (column " + columnLetter(index) + ")"
}

// adopt makes the headings those of the rows that follow.
func (t *tableReader) adopt(h *header) {
	h.known, h.passedOver, h.said = map[int]bool{}, map[int]bool{}, map[string]bool{}
	for i := range h.columns {
		c := &h.columns[i]
		h.known[c.index] = true
		if c.field = h.name(c.index); c.mapping != nil {
			c.mapping.used = true
		}
	}
	h.mentions = h.listMentions()
	t.header, t.found, t.racked = h, true, false
}

// first reports whether a fault is new under these headings.
func (h *header) first(fault string) bool {
	_, said := claim(h.said, fault, true)
	return !said
}

// lacks reports a value that a new entry needs and no column holds. Where the entry may be a stored one,
// the problem waits until that is known.
func (t *tableReader) lacks(field fields, key columnKey, what, remedy string) cell {
	h := t.header
	deferred := t.Partial && key != keyMAC
	if h.first("lacks " + string(key)) {
		cause := fmt.Sprintf("no column holds the %s: name one with --column 'HEADING=%s'%s", what, key, remedy)
		problem := Problem{Where: t.where(h.row), Cause: cause + h.misspellingOf(key)}
		if deferred {
			h.mentions.missingColumns[field] = problem
		} else {
			t.item.faults = append(t.item.faults, problem)
		}
	}
	if deferred {
		return cell{}
	}
	return cell{field: string(key), refused: true}
}

// misspellingOf asks about an unknown heading that is close to one of the key's.
func (h *header) misspellingOf(key columnKey) string {
	for i, c := range h.row.cells {
		if h.known[i] || h.byLetter || len(c.text) > maxText {
			continue
		}
		meant, _ := suggestHeading(c.text)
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
		if m, _ := readHeading(t.header.row.at(i).text); m.key == "" && !t.header.byLetter {
			if meant, ok := suggestHeading(t.header.row.at(i).text); ok {
				name += ", perhaps for " + meant
			}
		}
		names = append(names, name)
	}
	if len(names) > 0 {
		// The same columns on many sheets give one warning.
		t.warn(t.sheetName, strings.Join(names, "; "), "ignored; --column 'HEADING=KEY' maps a column, and 'HEADING=ignore' ends this warning")
	}
}

// noHeadings says what the likeliest row lacks.
func (t *tableReader) noHeadings(sheets []sheet) {
	for _, s := range sheets {
		t.sheetName = nameOf(s)
		for i := range s.rows[:min(len(s.rows), headingRows)] {
			// Two known headings show that the row is safe to quote. A login may be "user" and "password".
			h := t.readHeader(&s.rows[i], "")
			if len(h.columns) < 2 || h.mac >= 0 || h.find(keySerial, keySwitchSerial, keyShelfSerial, keyRack) == nil || h.columns[0].certainty == mapped {
				continue
			}
			var others []string
			for j, c := range h.row.cells {
				if c.filled() && !slices.ContainsFunc(h.columns, func(c column) bool { return c.index == j }) {
					others = append(others, h.name(j))
				}
			}
			t.fail(t.where(h.row), "", "no column holds the BMC's MAC: name one with --column 'HEADING=%s'; not known are: %s", keyMAC, cmp.Or(listed(others), "none"))
			return
		}
	}
	t.fail("", "", "has no row of headings: want a table with a column such as BMC MAC and one such as Serial Number, "+
		"divided by commas, semicolons, tabs or bars. Name other headings, or columns that have none, as in --column A=%s", keyMAC)
}
