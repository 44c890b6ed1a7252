package expected

import (
	"regexp"
	"slices"
	"strings"
)

// dialect is how a text file divides its cells.
//
// encoding/csv does not serve here. Strict, it refuses a quote inside a bare password; lazy, it
// lets an open quote swallow the rows after it. Nor does it tell which cells had quotes.
type dialect struct {
	separator byte
	// spaced says that a space follows each separator.
	spaced bool
}

// detectDialect picks the separator under which the start of a text has the most known headings.
func (t *tableReader) detectDialect(text string) (best dialect, found bool) {
	const enough = 256 << 10
	text = text[:min(len(text), enough)]
	best, most := dialect{separator: ','}, 0
	for _, separator := range []byte(",;\t|") {
		d := dialect{separator: separator}
		s, _ := d.read(text, headingRows) // the rows before a fault will do
		t.placeColumns([]sheet{s})
		for i := range s.rows {
			h := t.readHeader(&s.rows[i], "")
			score := len(h.columns)
			if h.complete {
				score += maxColumns
			}
			if score > most {
				d.spaced = !h.absent && allSpaced(s.rows[i].cells)
				best, most, found = d, score, h.complete
			}
			if h.complete {
				break
			}
		}
	}
	return best, found
}

func allSpaced(cells []gridCell) bool {
	spaced := func(c gridCell) bool { return c.form == asBareText && strings.HasPrefix(c.text, " ") }
	tight := func(c gridCell) bool { return c.form == asBareText && c.text != "" && !spaced(c) }
	return len(cells) > 1 && slices.ContainsFunc(cells[1:], spaced) && !slices.ContainsFunc(cells[1:], tight)
}

// read splits a text with LF line ends, and stops once it has more than limit rows.
func (d dialect) read(text string, limit int) (s sheet, err error) {
	var (
		cost allowance
		r    row
	)
	for number := 1; text != "" && len(s.rows) <= limit; number++ {
		rest, fits := d.split(text, &r)
		if !fits {
			rest, _ = dialect{separator: d.separator}.split(text, &r)
		}
		if len(r.cells) > maxColumns {
			return s, errTooWide
		}
		text, r.number = rest, number
		if err := cost.keep(&s, r); err != nil {
			return s, err
		}
	}
	return s, nil
}

// swallowedRow finds a MAC on a later line of a cell.
var swallowedRow = regexp.MustCompile(`(?i)\n.*\b([0-9a-f]{2}[-:.]?){5}[0-9a-f]{2}\b`)

// split reads one row. fits is false if the dialect is spaced and the row is not.
func (d dialect) split(text string, r *row) (rest string, fits bool) {
	const badQuote = `a quote is not closed at the end of the cell: a value that starts with a quote needs quotes around it, and its own doubled, as in """ab"`
	r.cells, r.fault, fits = r.cells[:0], "", true
	for len(r.cells) <= maxColumns {
		c, after, ok := d.cell(text)
		if !ok || c.form == asText && d.holdsRows(c.text) {
			r.fault = "column " + columnLetter(len(r.cells)) + ": " + badQuote
			_, rest, _ = strings.Cut(text, "\n")
			return rest, fits
		}
		r.cells = append(r.cells, c)
		if after == "" || after[0] == '\n' {
			return strings.TrimPrefix(after, "\n"), fits
		}
		if text = after[1:]; d.spaced && text != "" && text[0] != '\n' && text[0] != d.separator {
			fits = fits && (text[0] == ' ' || text[0] == '"')
			text = strings.TrimPrefix(text, " ")
		}
	}
	return "", true
}

// holdsRows reports a cell whose opening quote was a stray one, which another has closed by chance.
func (d dialect) holdsRows(text string) bool {
	return strings.Contains(text, "\n") && strings.Count(text, string(d.separator)) >= 3 &&
		swallowedRow.MatchString(text) && slices.ContainsFunc(listItems(text), func(item string) bool { return !isMAC(item) })
}

// cell reads up to the next separator or line end, by RFC 4180 section 2.
func (d dialect) cell(text string) (_ gridCell, rest string, ok bool) {
	if !strings.HasPrefix(text, `"`) {
		end := 0
		for end < len(text) && text[end] != d.separator && text[end] != '\n' {
			end++
		}
		return gridCell{text: text[:end], form: asBareText}, text[end:], true
	}
	end := 1
	for {
		i := strings.IndexByte(text[end:], '"')
		if i < 0 {
			return gridCell{}, "", false
		}
		if end += i; !strings.HasPrefix(text[end:], `""`) {
			break
		}
		end += 2
	}
	rest = strings.TrimLeft(text[end+1:], " ")
	return gridCell{text: strings.ReplaceAll(text[1:end], `""`, `"`)}, rest, rest == "" || rest[0] == '\n' || rest[0] == d.separator
}
