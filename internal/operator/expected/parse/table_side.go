package parse

import (
	"slices"

	"github.com/muster/muster/internal/operator/expected"
	"github.com/muster/muster/internal/operator/expected/sheet"
)

// maxSideBySide bounds the tables across one sheet, each of which costs a pass over all its rows.
const maxSideBySide = 64

// window is the part of a sheet that holds one of several tables which stand side by side.
// The zero value is the whole sheet.
type window struct {
	// number counts the tables from 1.
	number   int
	from, to int
	// shared are columns on the left, such as the rack unit, that serve this table too.
	shared []int
}

var wholeSheet = []window{{}}

// view returns a row as the table sees it, with each cell in its own column. It returns nil for a blank row.
func (w window) view(r *sheet.Row) *sheet.Row {
	if w.number == 0 {
		return r
	}
	from, to := min(w.from, len(r.Cells)), min(w.to, len(r.Cells))
	if !slices.ContainsFunc(r.Cells[from:to], sheet.Cell.Filled) && (r.Fault == "" || w.number > 1) {
		return nil
	}
	seen := *r
	seen.Cells = make([]sheet.Cell, len(r.Cells))
	copy(seen.Cells[from:to], r.Cells[from:to])
	for _, column := range w.shared {
		if column < len(r.Cells) {
			seen.Cells[column] = r.Cells[column]
		}
	}
	return &seen
}

// windowsOf divides a sheet by its first row of headings.
func (t *tableReader) windowsOf(s sheet.Sheet) []window {
	for i := range s.Rows[:min(len(s.Rows), headingRows)] {
		if h := t.readHeader(&s.Rows[i], ""); h.complete {
			return t.sideBySide(h)
		}
	}
	return wholeSheet
}

// sideBySide returns the whole sheet unless the headings come more than once, each time with a MAC and a serial.
// Two MACs beside one serial are two ports of one device.
func (t *tableReader) sideBySide(h *header) []window {
	windows := []window{{number: 1, to: sheet.MaxColumns}}
	seen := map[meaning]int{}
	mac, repeatedFrom := -1, 0
	for _, c := range h.columns {
		if first, repeats := seen[c.meaning]; repeats && mac >= 0 && c.key != keyIgnore {
			from := startOfTable(h.row, mac, c.index)
			windows[len(windows)-1].to = from
			windows = append(windows, window{number: len(windows) + 1, from: from, to: sheet.MaxColumns})
			if len(windows) == 2 {
				repeatedFrom = first
			}
			clear(seen)
			mac = -1
		}
		expected.Claim(seen, c.meaning, c.index)
		if c.key == keyMAC {
			mac = c.index
		}
	}
	if len(windows) == 1 || len(windows) > maxSideBySide {
		return wholeSheet
	}
	for i := range windows {
		w := &windows[i]
		own := t.readHeader(w.view(h.row), "")
		if !own.complete || own.find(keySerial, keySwitchSerial, keyShelfSerial) == nil {
			return wholeSheet
		}
		// Without a gap between them, the tables are the halves of one, and share what stands before both.
		for _, c := range h.columns {
			if i > 0 && c.index < repeatedFrom && own.find(c.key) == nil && h.row.At(w.from-1).Filled() &&
				(c.key == keySlot || c.key == keyRack) {
				w.shared = append(w.shared, c.index)
			}
		}
	}
	return windows
}

// startOfTable returns the column after the last gap that precedes a repeated heading, or else the heading's own.
func startOfTable(headings *sheet.Row, after, repeated int) int {
	for column := repeated - 1; column > after; column-- {
		if headings.At(column).Blank() {
			return column + 1
		}
	}
	return repeated
}

// cutsHeadings reports a table further down that does not keep to the columns of those above.
func (t *tableReader) cutsHeadings(whole, seen *sheet.Row) bool {
	if whole == seen || t.header == nil || looksLikeMAC(seen.At(t.header.mac).Text) {
		return false
	}
	own := t.readHeader(seen, "")
	return !own.complete && len(own.columns) > 0 && t.readHeader(whole, "").complete
}
