package sheet

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/xuri/excelize/v2"
)

type xmlRow struct {
	Number int       `xml:"r,attr"`
	Hidden bool      `xml:"hidden,attr"`
	Cells  []xmlCell `xml:"c"`
}

type xmlCell struct {
	Reference string  `xml:"r,attr"`
	Type      string  `xml:"t,attr"`
	Style     uint    `xml:"s,attr"`
	Formula   *string `xml:"f"`
	Value     *string `xml:"v"`
	Inline    xmlText `xml:"is"`
}

// xmlText is a string, which may come in runs of different fonts.
type xmlText struct {
	Text string `xml:"t"`
	Runs []struct {
		Text string  `xml:"t"`
		Font xmlFont `xml:"rPr"`
	} `xml:"r"`
}

type xmlFont struct {
	Strike *struct {
		Value string `xml:"val,attr"`
	} `xml:"strike"`
}

// struck looks at the value, because LibreOffice also writes the property when it is off.
func (f xmlFont) struck() bool {
	return f.Strike != nil && f.Strike.Value != "0" && f.Strike.Value != "false"
}

func (t xmlText) cell() Cell {
	texts, struck := []string{t.Text}, false
	for _, run := range t.Runs {
		texts = append(texts, run.Text)
		struck = struck || run.Font.struck()
	}
	return Cell{Text: unescape(strings.Join(texts, "")), Struck: struck}
}

var escapedUnits = regexp.MustCompile(`(_x[0-9A-Fa-f]{4}_)+`)

// unescape restores the characters that XML cannot hold (ST_Xstring, section 22.9.2.19).
func unescape(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	return escapedUnits.ReplaceAllStringFunc(text, func(run string) string {
		var units []uint16
		for ; run != ""; run = run[len("_x0000_"):] {
			unit, _ := strconv.ParseUint(run[2:6], 16, 16) // the pattern admits only hex digits
			units = append(units, uint16(unit))
		}
		return string(utf16.Decode(units))
	})
}

func (w *workbook) readSheet(ref sheetRef) (Sheet, error) {
	s, number := Sheet{Name: ref.name}, 0
	var stored xmlRow
	var cells []Cell
	add := func() error {
		number = cmp.Or(stored.Number, number+1) // a row may leave out its number
		r := Row{Number: number, Hidden: stored.Hidden, Cells: cells[:0]}
		if err := w.fill(&r, stored.Cells); err != nil {
			return err
		}
		cells = r.Cells
		return w.used.addRow(&s, r)
	}
	addPlain := func(text string) (bool, error) {
		if !plainRow(text, &stored) {
			return false, nil
		}
		return true, add()
	}
	err := w.walk(ref.part, func(e *element) error {
		switch e.Name.Local {
		case "row":
			stored = xmlRow{}
			if err := e.decode(&stored); err != nil {
				return err
			}
			if err := add(); err != nil {
				return err
			}
			return e.readPlain("</row>", addPlain)
		case "mergeCell":
			return w.copyDown(s.Rows, e.attribute("ref"))
		}
		return nil
	})
	return s, err
}

func (w *workbook) fill(r *Row, cells []xmlCell) error {
	column := -1
	for _, stored := range cells {
		column++ // a cell may leave out its reference
		if given := ColumnNumber(strings.TrimRight(stored.Reference, "0123456789")); given >= 0 {
			column = given
		}
		c, err := w.cell(stored)
		if err == nil && (c.Text != "" || c.Form == AsUncalculated) {
			err = w.put(r, column, c)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *workbook) put(into *Row, column int, c Cell) error {
	if column >= MaxColumns {
		return errTooWide
	}
	for len(into.Cells) <= column {
		into.Cells = append(into.Cells, Cell{})
	}
	into.Cells[column] = c
	return w.used.add(0, 0, len(c.Text))
}

// cell reads a cell by its type (ST_CellType, section 18.18.11).
func (w *workbook) cell(stored xmlCell) (Cell, error) {
	var look style
	if stored.Style < uint(len(w.styles)) {
		look = w.styles[stored.Style]
	}
	c := stored.Inline.cell()
	if stored.Value != nil && c.Text == "" {
		c.Text = unescape(*stored.Value)
	}
	switch {
	case c.Text == "" && stored.Formula != nil && (stored.Value == nil || stored.Type != "str"):
		c.Form = AsUncalculated
	case c.Text == "":
	case stored.Type == "s":
		i, err := strconv.Atoi(strings.TrimSpace(c.Text))
		if err != nil || i < 0 || i >= len(w.strings) {
			return Cell{}, errDamaged
		}
		c = look.textCell(w.strings[i])
	case stored.Type == "str" || stored.Type == "inlineStr":
		c = look.textCell(c)
	case stored.Type == "b":
		c = Cell{Text: strconv.FormatBool(c.Text == "1" || c.Text == "true"), Form: AsBoolean}
	case stored.Type == "e":
		c.Form = AsError
	case stored.Type == "d":
		c.Form = AsDate
	default:
		if stored.Formula != nil { // "+1-2" is a formula to a spreadsheet
			look.altered, look.decorates = true, false
		}
		c = look.numberCell(c.Text)
	}
	c.Struck = c.Struck || look.struck
	return c, nil
}

// copyDown repeats a merged cell, such as a rack's name, in the rows that it spans.
func (w *workbook) copyDown(rows []Row, span string) error {
	from, to, _ := strings.Cut(span, ":")
	letters, top, _ := excelize.SplitCellName(from) // a faulty reference gives row 0, which spans nothing
	_, bottom, _ := excelize.SplitCellName(to)
	column := ColumnNumber(letters)
	first, found := slices.BinarySearchFunc(rows, top, func(r Row, number int) int { return r.Number - number })
	if !found || rows[first].At(column).Blank() {
		return nil
	}
	c := rows[first].At(column)
	c.Merged = true
	for i := first + 1; i < len(rows) && rows[i].Number <= bottom; i++ {
		if err := w.used.add(0, max(1, column+1-len(rows[i].Cells)), 0); err != nil {
			return err
		}
		if err := w.put(&rows[i], column, c); err != nil {
			return err
		}
	}
	return nil
}
