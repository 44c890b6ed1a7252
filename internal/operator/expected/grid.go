package expected

import (
	"fmt"
	"slices"
	"strings"

	"github.com/muster/muster/internal/util/input"
)

// sheet is a table as its file has it, without the blank rows.
type sheet struct {
	// name is empty for a text file.
	name string
	rows []row
}

type row struct {
	// number counts from 1, as a spreadsheet shows it.
	number int
	cells  []gridCell
	// fault says why the row could not be split into cells.
	fault  string
	hidden bool
}

type gridCell struct {
	text string
	form form
	// merged marks a copy of the cell above, with which it is one.
	merged bool
	// struck says that some of its text is struck through.
	struck bool
	// format is the id of the number format that changes how it is shown, or 0.
	format int32
}

// form is how a file holds a value, which tells whether it is still what was typed.
type form uint8

const (
	asText form = iota
	// asBareText has no quotes, so space around it may be mere layout.
	asBareText
	// asDigits is a whole number that is shown plainly. Only leading zeros can be missing.
	asDigits
	// asDecorated is a whole number whose format only adds to its digits, as in SN004711.
	asDecorated
	asNumber
	asDate
	asBoolean
	asError
	asUncalculated
)

func (r *row) at(column int) gridCell {
	if column < 0 || column >= len(r.cells) {
		return gridCell{}
	}
	return r.cells[column]
}

func (c gridCell) blank() bool { return c.form != asUncalculated && input.Tidy(c.text) == "" }

func (c gridCell) filled() bool { return !c.blank() }

// allowance counts what a file has cost to hold.
type allowance struct{ rows, cells, bytes int }

var errTooWide = fmt.Errorf("a row has more than %d columns", maxColumns)

func (a *allowance) spend(rows, cells, bytes int) error {
	switch a.rows, a.cells, a.bytes = a.rows+rows, a.cells+cells, a.bytes+bytes; {
	case a.rows > maxRows:
		return fmt.Errorf("has more than %d rows: %s", maxRows, HowToSplit)
	case a.cells > maxCells:
		return fmt.Errorf("has more than %d cells: %s", maxCells, HowToSplit)
	case a.bytes > MaxFileBytes:
		return errFileTooLarge
	}
	return nil
}

// keep adds a row to the sheet, unless it is blank.
func (a *allowance) keep(s *sheet, r row) error {
	if r.fault == "" && !slices.ContainsFunc(r.cells, gridCell.filled) {
		return a.spend(0, len(r.cells), 0)
	}
	r.cells = slices.Clone(r.cells) // the reader uses its own again
	s.rows = append(s.rows, r)
	return a.spend(1, len(r.cells), 0)
}

// columnLetter names a column, counted from 0, as a spreadsheet does.
func columnLetter(column int) string {
	letter := string(rune('A' + column%26))
	if column < 26 {
		return letter
	}
	return columnLetter(column/26-1) + letter
}

// columnNumber is the reverse of columnLetter. It returns -1 for any other text.
func columnNumber(letters string) int {
	if len(letters) > 3 || strings.ContainsFunc(letters, func(r rune) bool { return r < 'A' || r > 'Z' }) {
		return -1
	}
	n := 0
	for _, letter := range letters {
		n = n*26 + int(letter-'A') + 1
	}
	return n - 1
}
