// Package sheet splits a CSV file or an XLSX workbook into rows of cells, without knowing what they mean.
// Begin at [Dialect.Read] or [ReadWorkbook].
package sheet

import (
	"fmt"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/muster/muster/internal/operator/expected"
	"github.com/muster/muster/internal/util/input"
)

// A table's limits leave room for 45,000 hosts with a row for each of their two DPUs. A workbook is
// compressed, and can name one string or one range many times, so its own size bounds nothing.
const (
	MaxRows    = 160_000
	MaxColumns = 1024
	maxCells   = 4_000_000
)

// Sheet is a table as its file has it, without the blank rows.
type Sheet struct {
	// Name is empty for a text file.
	Name string
	Rows []Row
}

type Row struct {
	// Number counts from 1, as a spreadsheet shows it.
	Number int
	Cells  []Cell
	// Fault says why the row could not be split into cells.
	Fault  string
	Hidden bool
}

// Cell is a value, and what its file tells about it.
type Cell struct {
	Text string
	Form Form
	// Merged marks a copy of the cell above, with which this cell is merged.
	Merged bool
	// Struck says that some of its text is struck through.
	Struck bool
	// format is the id of the number format that changes how it is shown, or 0.
	format int32
}

// Form is how a file holds a value, which tells whether it is still what was typed.
type Form uint8

const (
	AsText Form = iota
	// AsBareText has no quotes, so space around it may be mere layout.
	AsBareText
	// AsDigits is a whole number that is shown plainly. Only leading zeros can be missing.
	AsDigits
	// AsDecorated is a whole number whose format only adds to its digits, as in SN004711.
	AsDecorated
	AsNumber
	AsDate
	AsBoolean
	AsError
	AsUncalculated
)

// At returns a blank cell for a column that the row lacks.
func (r *Row) At(column int) Cell {
	if column < 0 || column >= len(r.Cells) {
		return Cell{}
	}
	return r.Cells[column]
}

// FilledFrom reports whether the row has a value in the column or to its right.
func (r *Row) FilledFrom(column int) bool {
	return column < len(r.Cells) && slices.ContainsFunc(r.Cells[column:], Cell.Filled)
}

// Blank reports a cell that shows nothing. A formula without a stored result is not blank.
func (c Cell) Blank() bool { return c.Form != AsUncalculated && input.Tidy(c.Text) == "" }

func (c Cell) Filled() bool { return !c.Blank() }

// usage counts how much of a file is held in memory, and fails at the limits.
type usage struct{ rows, cells, bytes int }

var errTooWide = fmt.Errorf("a row has more than %d columns", MaxColumns)

func (a *usage) add(rows, cells, bytes int) error {
	a.rows += rows
	a.cells += cells
	a.bytes += bytes
	switch {
	case a.rows > MaxRows:
		return fmt.Errorf("has more than %d rows: %s", MaxRows, expected.HowToSplit)
	case a.cells > maxCells:
		return fmt.Errorf("has more than %d cells: %s", maxCells, expected.HowToSplit)
	case a.bytes > expected.MaxFileBytes:
		return expected.ErrFileTooLarge
	}
	return nil
}

// addRow adds a row to the sheet, unless it is blank.
func (a *usage) addRow(s *Sheet, r Row) error {
	if r.Fault == "" && !slices.ContainsFunc(r.Cells, Cell.Filled) {
		return a.add(0, len(r.Cells), 0)
	}
	r.Cells = slices.Clone(r.Cells) // the reader uses its own again
	s.Rows = append(s.Rows, r)
	return a.add(1, len(r.Cells), 0)
}

// ColumnLetter names a column, counted from 0, as a spreadsheet does.
func ColumnLetter(column int) string {
	letters, _ := excelize.ColumnNumberToName(column + 1) // no row here is too wide for it
	return letters
}

// ColumnNumber is the reverse of ColumnLetter. It returns -1 for any other text.
func ColumnNumber(letters string) int {
	number, err := excelize.ColumnNameToNumber(letters)
	if err != nil || letters != strings.ToUpper(letters) {
		return -1
	}
	return number - 1
}
