package parse

import (
	"slices"
	"strings"

	"github.com/muster/muster/internal/operator/expected/sheet"
)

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
