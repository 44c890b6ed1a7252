package sheet

import (
	"regexp"
	"slices"
	"strings"

	"github.com/muster/muster/internal/operator/expected"
)

// Dialect is how a text file divides its cells.
//
// encoding/csv does not serve here. Strict, it refuses a quote inside a bare password; lazy, it
// lets an open quote swallow the rows after it. Nor does it tell which cells had quotes.
type Dialect struct {
	Separator byte
	// Spaced says that a space follows each separator.
	Spaced bool
}

// Read splits a text with LF line ends, and stops once it has more than limit rows.
func (d Dialect) Read(text string, limit int) (s Sheet, err error) {
	var used usage
	var r Row
	for number := 1; text != "" && len(s.Rows) <= limit; number++ {
		rest, fits := d.split(text, &r)
		if !fits {
			rest, _ = Dialect{Separator: d.Separator}.split(text, &r)
		}
		if len(r.Cells) > MaxColumns {
			return s, errTooWide
		}
		text, r.Number = rest, number
		if err := used.addRow(&s, r); err != nil {
			return s, err
		}
	}
	return s, nil
}

// swallowedRow finds a MAC on a later line of a cell.
var swallowedRow = regexp.MustCompile(`(?i)\n.*\b([0-9a-f]{2}[-:.]?){5}[0-9a-f]{2}\b`)

// split reads one row. fits is false if the dialect is spaced and the row is not.
func (d Dialect) split(text string, r *Row) (rest string, fits bool) {
	const badQuote = `a quote is not closed at the end of the cell: ` +
		`a value that starts with a quote needs quotes around it, and its own doubled, as in """ab"`
	r.Cells, r.Fault, fits = r.Cells[:0], "", true
	for len(r.Cells) <= MaxColumns {
		c, after, ok := d.cell(text)
		if !ok || c.Form == AsText && d.holdsRows(c.Text) {
			r.Fault = "column " + ColumnLetter(len(r.Cells)) + ": " + badQuote
			_, rest, _ = strings.Cut(text, "\n")
			return rest, fits
		}
		r.Cells = append(r.Cells, c)
		if after == "" || after[0] == '\n' {
			return strings.TrimPrefix(after, "\n"), fits
		}
		text = after[1:]
		if d.Spaced && text != "" && text[0] != '\n' && text[0] != d.Separator {
			fits = fits && (text[0] == ' ' || text[0] == '"')
			text = strings.TrimPrefix(text, " ")
		}
	}
	return "", true
}

// holdsRows reports a cell whose opening quote was a stray one, which another has closed by chance.
func (d Dialect) holdsRows(text string) bool {
	return strings.Contains(text, "\n") && strings.Count(text, string(d.Separator)) >= 3 &&
		swallowedRow.MatchString(text) &&
		slices.ContainsFunc(expected.ListItems(text), func(item string) bool { return !expected.IsMAC(item) })
}

// cell reads up to the next separator or line end, by RFC 4180 section 2.
func (d Dialect) cell(text string) (_ Cell, rest string, ok bool) {
	if !strings.HasPrefix(text, `"`) {
		end := 0
		for end < len(text) && text[end] != d.Separator && text[end] != '\n' {
			end++
		}
		return Cell{Text: text[:end], Form: AsBareText}, text[end:], true
	}
	end := 1
	for {
		i := strings.IndexByte(text[end:], '"')
		if i < 0 {
			return Cell{}, "", false
		}
		end += i
		if !strings.HasPrefix(text[end:], `""`) {
			break
		}
		end += 2
	}
	rest = strings.TrimLeft(text[end+1:], " ")
	endsHere := rest == "" || rest[0] == '\n' || rest[0] == d.Separator
	return Cell{Text: strings.ReplaceAll(text[1:end], `""`, `"`)}, rest, endsHere
}
