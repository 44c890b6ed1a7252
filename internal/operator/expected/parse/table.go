package parse

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/muster/muster/internal/operator/expected"
	"github.com/muster/muster/internal/operator/expected/sheet"
	"github.com/muster/muster/internal/util/input"
	"github.com/muster/muster/pkg/inventory"
)

// tableReader turns sheets into records. It reads them all before the checker gets any,
// as a DPU's row may be far from its host's.
type tableReader struct {
	reader

	mappings []mapping
	headings map[string]column
	// notUnicode says that the text had bytes which are not UTF-8.
	notUnicode bool
	formats    *sheet.Formatter

	items []*item
	// dpuRows counts the items that are a DPU's.
	dpuRows int
	// held counts the memory of the items' lists and faults.
	held expected.Budget
	// found says that some sheet had headings.
	found      bool
	skipped    []string
	hidden     []string
	otherTypes []passedOverRows

	// The current sheet. kind is what its name or its last title tells.
	sheetName string
	header    *header
	kind      inventory.Kind
	// caption is the kind that the row before mentions, if that had one cell.
	caption inventory.Kind
	// rack is what the sheet's name or its last title tells, and captionRack what the row before mentions.
	rack, captionRack string
	window            window
	// usualWidth is the number of cells in most rows of a text file, and 0 in a workbook.
	usualWidth int
	// item is the current row, and host the last row that was a host's.
	item, host *item
	// values are the current row's. Each row uses the memory of the one before.
	values rowValues
	// unpacked is the record of the item that was unpacked last.
	unpacked expected.Record
	// racked says that an entry under the same headings has had a rack.
	racked bool
}

// item is the record that a row gave, or its faults.
type item struct {
	record *expected.PackedRecord
	// parent names the host, if the row is a DPU's.
	parent expected.Cell
	// faults wait, so that all problems come in the order of the rows.
	faults []expected.Problem
	// short says that the row lacks cells, so any of them may be a password out of place.
	short bool
	// padded says that a password without quotes has space around it.
	hasPassword, padded bool
}

func newTableReader(r reader) *tableReader {
	mappings, _ := r.columnMappings() // Check has passed them
	return &tableReader{reader: r, mappings: mappings, headings: map[string]column{}, formats: sheet.NewFormatter()}
}

func nameOf(s sheet.Sheet) string {
	if s.Name == "" {
		return ""
	}
	return "sheet " + expected.Quote(s.Name)
}

func (t *tableReader) where(r *sheet.Row) string {
	where := "row " + strconv.Itoa(r.Number)
	if t.window.number > 0 {
		where += " of table " + strconv.Itoa(t.window.number)
	}
	if t.sheetName == "" {
		return where
	}
	return t.sheetName + ", " + where
}

// unpack returns an item's record, which is good until the next call.
func (t *tableReader) unpack(it *item) *expected.Record {
	it.record.Unpack(&t.unpacked)
	return &t.unpacked
}

// hold counts memory that stays in use until the records are built.
func (t *tableReader) hold(bytes int) { t.TooLarge = cmp.Or(t.TooLarge, t.held.Spend(bytes)) }

func (t *tableReader) faultAt(where, field, format string, args ...any) {
	problem := expected.Problem{Where: where, Field: field, Cause: fmt.Sprintf(format, args...)}
	t.item.faults = append(t.item.faults, problem)
}

func (t *tableReader) read(sheets []sheet.Sheet) {
	for i := range sheets {
		joinHeadings(&sheets[i])
	}
	t.placeColumns(sheets)
	var unread []string
	for _, s := range sheets {
		hasHeadings := false
		for _, w := range t.windowsOf(s) {
			hasHeadings = t.readSheet(s, w) || hasHeadings
		}
		if !hasHeadings && len(s.Rows) > 0 {
			unread = append(unread, expected.Quote(s.Name))
		}
	}
	if t.TooLarge != nil {
		return
	}
	if !t.found {
		t.noHeadings(sheets)
		return
	}
	for _, m := range t.mappings {
		if !m.used {
			t.Fail("", "", "has no column %s to map", expected.Quote(m.heading))
		}
	}
	t.header = nil // it would keep every row of its sheet in memory
	t.placeDPUs()
	t.build()
	t.reportOtherTypes()
	if len(t.Problems) == 0 && len(t.File.Entries) == 0 {
		t.Fail("", "", "has headings, but no entries")
	}
	t.warnOfList("these sheets are ignored, as they have no row of headings with the BMC's MAC: %s", unread)
	t.warnOfList("these rows are ignored, as they name no BMC: %s", t.skipped)
	t.warnOfList("these rows are hidden, and read all the same: %s", t.hidden)
}

func (t *tableReader) warnOfList(format string, names []string) {
	if len(names) > 0 {
		t.Warn("", "", format, expected.ListSome(names))
	}
}

// readSheet reports whether the sheet has headings. It may have several tables, each with its own.
func (t *tableReader) readSheet(s sheet.Sheet, w window) bool {
	t.sheetName, t.header, t.host, t.kind, t.usualWidth = nameOf(s), nil, nil, kindWithin(s.Name), 0
	t.window, t.rack, t.captionRack = w, rackOfSheet(s.Name), ""
	if s.Name == "" {
		t.usualWidth = usualWidth(s.Rows)
	}
	start := len(t.items)
	for i := range s.Rows {
		if t.header == nil && i == headingRows || t.TooLarge != nil {
			break
		}
		r := w.view(&s.Rows[i])
		if r == nil {
			continue
		}
		caption, captionRack := t.caption, t.captionRack
		t.item, t.caption, t.captionRack = &item{}, "", ""
		switch h := t.newHeader(r); {
		case h != nil && t.header == nil:
			t.refuseEntriesAbove(h, s.Rows[:i])
			t.adopt(h)
			if h.absent {
				t.readRow(r)
			} else if h.byLetter {
				t.Warn(t.where(r), "", "is taken for the headings, as it has no MAC in column %s",
					sheet.ColumnLetter(h.mac))
			}
		case h != nil:
			t.warnOfUnused()
			t.kind = cmp.Or(caption, t.kind) // "Rack 2 hosts" ends a table of switches
			t.rack = cmp.Or(captionRack, t.rack)
			t.adopt(h)
		case t.cutsHeadings(&s.Rows[i], r):
			t.faultAt(t.where(r), "", "these headings do not line up with the tables that stand side by side above: "+
				"move their table to a sheet of its own")
		default:
			namesRack := t.noteRackTitle(r)
			namesKind := t.noteKindTitle(r)
			if !namesRack && !namesKind && t.header != nil {
				t.readRow(r)
			}
		}
		t.keepItem()
		if w.number == 0 && t.header != nil && t.header.row != r {
			r.Cells = nil // nothing reads them again, and the records need their memory
		}
	}
	if t.header == nil {
		return false
	}
	t.warnOfUnused()
	t.refusePadding(t.items[start:])
	return true
}

// keepItem keeps the current row if it gave a record or a fault, and counts its faults as held.
func (t *tableReader) keepItem() {
	const bytesPerFault = 400
	if t.item.record == nil && len(t.item.faults) == 0 {
		return
	}
	t.hold(bytesPerFault * len(t.item.faults))
	t.items = append(t.items, t.item)
	if len(t.items) > sheet.MaxRows { // tables side by side have several to a row
		t.TooLarge = expected.ErrTooManyEntries
	}
}

// newHeader returns nil unless the row starts a table.
func (t *tableReader) newHeader(r *sheet.Row) *header {
	old := t.header
	if r.Fault != "" || old != nil && (old.byLetter || looksLikeMAC(r.At(old.mac).Text)) {
		return nil
	}
	if h := t.readHeader(r, t.kind); h.complete && (old == nil || !h.byLetter) {
		return h
	}
	return nil
}

// refuseEntriesAbove catches a sheet that was sorted along with its headings.
func (t *tableReader) refuseEntriesAbove(h *header, above []sheet.Row) {
	for i := range above {
		if expected.IsMAC(above[i].At(h.mac).Text) {
			t.faultAt(t.where(&above[i]), h.name(h.mac),
				"holds a MAC, but the headings come only in row %d: move them to the top", h.row.Number)
		}
	}
}

// refusePadding catches columns that were lined up with spaces. One such password may be meant; all cannot.
func (t *tableReader) refusePadding(items []*item) {
	padded, plain := 0, 0
	for _, it := range items {
		if it.padded {
			padded++
		} else if it.hasPassword {
			plain++
		}
	}
	if c := t.header.find(keyPassword); c != nil && padded > 1 && plain == 0 {
		t.Fail(t.where(t.header.row), c.field,
			"every password has space at an end, which may be mere layout: remove it, or put quotes around the passwords")
	}
}

func usualWidth(rows []sheet.Row) (usual int) {
	var counts [sheet.MaxColumns + 1]int
	for _, r := range rows {
		counts[len(r.Cells)]++
		if counts[len(r.Cells)] > counts[usual] {
			usual = len(r.Cells)
		}
	}
	return max(usual, 1)
}

var quotedValue = regexp.MustCompile(`"(\\.|[^"\\])*"`)

func (t *tableReader) build() {
	t.Expect(len(t.items) - t.dpuRows)
	for n, it := range t.items {
		if t.TooLarge != nil {
			return
		}
		first := len(t.Problems)
		t.items[n] = nil // so that its record can be collected
		for _, p := range it.faults {
			t.Fail(p.Where, p.Field, "%s", p.Cause)
		}
		if it.record != nil && it.record.Kind != inventory.KindDPU {
			t.Add(t.unpack(it))
		}
		for i := first; it.short && i < len(t.Problems); i++ {
			p := &t.Problems[i]
			p.Cause = quotedValue.ReplaceAllString(p.Cause, "the value") +
				"; the row has fewer cells than the headings, so one may be missing"
		}
	}
}

// looksLikeMAC also passes a mistyped MAC, and a MAC that became a number.
func looksLikeMAC(text string) bool {
	hex, other := 0, 0
	for _, r := range input.Fold(text[:min(len(text), expected.MaxText)]) {
		if r >= '0' && r <= '9' || r >= 'a' && r <= 'f' {
			hex++
		} else {
			other++
		}
	}
	return hex >= 6 && other <= hex/3 && strings.ContainsAny(text, "0123456789:") ||
		expected.Scientific.MatchString(text)
}
