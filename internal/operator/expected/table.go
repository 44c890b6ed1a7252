package expected

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/muster/muster/internal/util/input"
	"github.com/muster/muster/pkg/inventory"
)

// tableReader turns sheets into records. It reads them all before the builder gets any,
// as a DPU's row may be far from its host's.
type tableReader struct {
	*builder

	mappings []mapping
	headings map[string]column
	// notUnicode says that the text had bytes which are not UTF-8.
	notUnicode bool
	formats    *formatter

	items []*item
	// held counts the memory of the items' lists and faults.
	held Budget
	// found says that some sheet had headings.
	found      bool
	skipped    []string
	hidden     []string
	otherTypes []passedOverRows

	// The sheet in hand. kind is what its name or its last title tells.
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
	// item is the row in hand, and host the last one that was a host's.
	item, host *item
	// racked says that an entry under the same headings has had a rack.
	racked bool
}

// item is what came of one row.
type item struct {
	record *record
	// parent names the host, if the row is a DPU's.
	parent cell
	// faults wait, so that all problems come in the order of the rows.
	faults []Problem
	// short says that the row lacks cells, so any of them may be a password out of place.
	short bool
	// padded says that a password without quotes has space around it.
	padded bool
}

func newTableReader(b *builder) *tableReader {
	mappings, _ := b.columnMappings() // Check has passed them
	return &tableReader{builder: b, mappings: mappings, headings: map[string]column{}, formats: newFormatter()}
}

func nameOf(s sheet) string {
	if s.name == "" {
		return ""
	}
	return "sheet " + quote(s.name)
}

func (t *tableReader) where(r *row) string {
	where := "row " + strconv.Itoa(r.number)
	if t.window.number > 0 {
		where += " of table " + strconv.Itoa(t.window.number)
	}
	if t.sheetName == "" {
		return where
	}
	return t.sheetName + ", " + where
}

// hold counts memory that stays in use until the records are built.
func (t *tableReader) hold(bytes int) { t.tooLarge = cmp.Or(t.tooLarge, t.held.spend(bytes)) }

func (t *tableReader) faultAt(where, field, format string, args ...any) {
	t.item.faults = append(t.item.faults, Problem{where, field, fmt.Sprintf(format, args...)})
}

func (t *tableReader) read(sheets []sheet) {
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
		if !hasHeadings && len(s.rows) > 0 {
			unread = append(unread, quote(s.name))
		}
	}
	if t.tooLarge != nil {
		return
	}
	if !t.found {
		t.noHeadings(sheets)
		return
	}
	for _, m := range t.mappings {
		if !m.used {
			t.fail("", "", "has no column %s to map", quote(m.heading))
		}
	}
	t.header = nil // it would keep every row of its sheet in memory
	t.placeDPUs()
	t.build()
	t.reportOtherTypes()
	if len(t.problems) == 0 && len(t.file.Entries) == 0 {
		t.fail("", "", "has headings, but no entries")
	}
	t.warnOfList("these sheets are ignored, as they have no row of headings with the BMC's MAC: %s", unread)
	t.warnOfList("these rows are ignored, as they name no BMC: %s", t.skipped)
	t.warnOfList("these rows are hidden, and read all the same: %s", t.hidden)
}

func (t *tableReader) warnOfList(format string, names []string) {
	if len(names) > 0 {
		t.warn("", "", format, listed(names))
	}
}

func listed(names []string) string {
	const most = 20
	if len(names) > most {
		return fmt.Sprintf("%s; and %d more", strings.Join(names[:most], "; "), len(names)-most)
	}
	return strings.Join(names, "; ")
}

// readSheet reports whether the sheet has headings. It may have several tables, each with its own.
func (t *tableReader) readSheet(s sheet, w window) bool {
	t.sheetName, t.header, t.host, t.kind, t.usualWidth = nameOf(s), nil, nil, kindWithin(s.name), 0
	t.window, t.rack, t.captionRack = w, rackOfSheet(s.name), ""
	if s.name == "" {
		t.usualWidth = usualWidth(s.rows)
	}
	start := len(t.items)
	for i := range s.rows {
		if t.header == nil && i == headingRows || t.tooLarge != nil {
			break
		}
		r := w.view(&s.rows[i])
		if r == nil {
			continue
		}
		caption, captionRack := t.caption, t.captionRack
		t.item, t.caption, t.captionRack = &item{}, "", ""
		switch h := t.newHeader(r); {
		case h != nil && t.header == nil:
			t.refuseEntriesAbove(h, s.rows[:i])
			if t.adopt(h); h.absent {
				t.readRow(r)
			} else if h.byLetter {
				t.warn(t.where(r), "", "is taken for the headings, as it has no MAC in column %s", columnLetter(h.mac))
			}
		case h != nil:
			t.warnOfUnused()
			t.kind = cmp.Or(caption, t.kind) // "Rack 2 hosts" ends a table of switches
			t.rack = cmp.Or(captionRack, t.rack)
			t.adopt(h)
		case t.refuseCutHeadings(&s.rows[i], r):
		case t.readTitle(r):
		case t.header != nil:
			t.readRow(r)
		}
		if t.item.record != nil || len(t.item.faults) > 0 {
			t.items = append(t.items, t.item)
			t.hold(t.item.bytes())
		}
		if len(t.items) > maxRows { // tables side by side have several to a row
			t.tooLarge = errTooManyEntries
		}
	}
	if t.header == nil {
		return false
	}
	t.warnOfUnused()
	t.refusePadding(t.items[start:])
	return true
}

// newHeader returns nil unless the row starts a table.
func (t *tableReader) newHeader(r *row) *header {
	old := t.header
	if r.fault != "" || old != nil && (old.byLetter || looksLikeMAC(r.at(old.mac).text)) {
		return nil
	}
	if h := t.readHeader(r, t.kind); h.complete && (old == nil || !h.byLetter) {
		return h
	}
	return nil
}

// readTitle notes a row that has only a title, such as "Switches" or "Rack A01".
func (t *tableReader) readTitle(r *row) bool {
	namesRack := t.noteRackTitle(r)
	namesKind := t.noteKindTitle(r)
	return namesRack || namesKind
}

func (t *tableReader) noteKindTitle(r *row) bool {
	i := slices.IndexFunc(r.cells, gridCell.filled)
	if i < 0 || r.fault != "" || slices.ContainsFunc(r.cells[i+1:], gridCell.filled) {
		return false
	}
	// In the column of kinds, it is an entry that no one has filled in.
	if h := t.header; h != nil && i > 0 && h.find(keyKind) != nil && h.find(keyKind).index == i {
		return false
	}
	kind := kindOfTitle(r.cells[i].text)
	t.kind, t.caption = cmp.Or(kind, t.kind), kindWithin(r.cells[i].text)
	return kind != ""
}

// refuseEntriesAbove catches a sheet that was sorted along with its headings.
func (t *tableReader) refuseEntriesAbove(h *header, above []row) {
	for i := range above {
		if isMAC(above[i].at(h.mac).text) {
			t.faultAt(t.where(&above[i]), h.name(h.mac), "holds a MAC, but the headings come only in row %d: move them to the top", h.row.number)
		}
	}
}

// refusePadding catches columns that were lined up with spaces. One such password may be meant; all cannot.
func (t *tableReader) refusePadding(items []*item) {
	padded, plain := 0, 0
	for _, it := range items {
		if it.padded {
			padded++
		} else if it.record != nil && it.record.password.text != "" {
			plain++
		}
	}
	if c := t.header.find(keyPassword); c != nil && padded > 1 && plain == 0 {
		t.fail(t.where(t.header.row), c.field, "every password has space at an end, which may be mere layout: remove it, or put quotes around the passwords")
	}
}

func usualWidth(rows []row) (usual int) {
	var counts [maxColumns + 1]int
	for _, r := range rows {
		if counts[len(r.cells)]++; counts[len(r.cells)] > counts[usual] {
			usual = len(r.cells)
		}
	}
	return max(usual, 1)
}

var quotedValue = regexp.MustCompile(`"(\\.|[^"\\])*"`)

func (t *tableReader) build() {
	t.file.Entries = make([]Entry, 0, len(t.items))
	for n, it := range t.items {
		if t.tooLarge != nil {
			return
		}
		first := len(t.problems)
		t.items[n] = nil // a record is several times the size of its entry
		for _, p := range it.faults {
			t.fail(p.Where, p.Field, "%s", p.Cause)
		}
		if it.record != nil && it.record.kind != inventory.KindDPU {
			t.add(it.record)
		}
		for i := first; it.short && i < len(t.problems); i++ {
			p := &t.problems[i]
			p.Cause = quotedValue.ReplaceAllString(p.Cause, "the value") + "; the row has fewer cells than the headings, so one may be missing"
		}
	}
}

func isMAC(text string) bool {
	_, err := inventory.ParseMAC(plainMAC(unguarded(text)))
	return err == nil
}

// looksLikeMAC also passes a mistyped one, and one that became a number.
func looksLikeMAC(text string) bool {
	hex, other := 0, 0
	for _, r := range input.Fold(text[:min(len(text), maxText)]) {
		if r >= '0' && r <= '9' || r >= 'a' && r <= 'f' {
			hex++
		} else {
			other++
		}
	}
	return hex >= 6 && other <= hex/3 && strings.ContainsAny(text, "0123456789:") || scientific.MatchString(text)
}
