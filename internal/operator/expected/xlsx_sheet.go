package expected

import (
	"encoding/xml"
	"slices"
	"strconv"
	"strings"
)

// sheetReader follows the tokens of one worksheet.
type sheetReader struct {
	*workbook

	sheet sheet
	row   row
	// The cell in hand.
	column          int
	cellType, style string
	formula, stored bool
	text            richText
}

func (w *workbook) readSheet(ref sheetRef) (sheet, error) {
	r := &sheetReader{workbook: w, sheet: sheet{name: ref.name}}
	err := w.walk(ref.part, func(token xml.Token) error {
		r.text.take(token)
		if len(r.text.text) > maxToken {
			return errDamaged
		}
		switch t := token.(type) {
		case xml.StartElement:
			return r.start(t)
		case xml.EndElement:
			return r.end(t.Name.Local)
		}
		return nil
	})
	return r.sheet, err
}

// start counts on where a row or cell leaves out its place, as it may.
func (r *sheetReader) start(e xml.StartElement) error {
	switch e.Name.Local {
	case "row":
		number, err := strconv.Atoi(attribute(e, "r"))
		if err != nil {
			number = r.row.number + 1
		}
		hidden := attribute(e, "hidden")
		r.row, r.column = row{number: number, cells: r.row.cells[:0], hidden: hidden == "1" || hidden == "true"}, -1
	case "c":
		if column, _ := splitReference(attribute(e, "r")); column >= 0 {
			r.column = column
		} else {
			r.column++
		}
		r.cellType, r.style = attribute(e, "t"), attribute(e, "s")
		r.formula, r.stored, r.text = false, false, richText{text: r.text.text[:0]}
	case "v":
		r.stored = true
	case "f":
		r.formula = true
	case "mergeCell":
		return r.merge(attribute(e, "ref"))
	}
	return nil
}

func (r *sheetReader) end(name string) error {
	switch name {
	case "c":
		c, err := r.value()
		if err != nil || c == (gridCell{}) {
			return err
		}
		style, _ := strconv.Atoi(r.style) // no style is style 0
		c.struck = c.struck || r.text.struck || style >= 0 && style < len(r.struck) && r.struck[style]
		return r.put(&r.row, r.column, c)
	case "row":
		err := r.cost.keep(&r.sheet, r.row)
		r.row.cells = r.row.cells[:0]
		return err
	}
	return nil
}

func (r *sheetReader) put(into *row, column int, c gridCell) error {
	if column < 0 {
		return errDamaged
	}
	if column >= maxColumns {
		return errTooWide
	}
	for len(into.cells) <= column {
		into.cells = append(into.cells, gridCell{})
	}
	into.cells[column] = c
	return r.cost.spend(0, 0, len(c.text))
}

// value reads a cell by its type (ST_CellType, section 18.18.11).
func (r *sheetReader) value() (gridCell, error) {
	switch text := r.text.flush(); {
	case text == "" && r.formula && (!r.stored || r.cellType != "str"):
		return gridCell{form: asUncalculated}, nil
	case text == "":
		return gridCell{}, nil
	case r.cellType == "s":
		i, err := strconv.Atoi(strings.TrimSpace(text))
		if err != nil || i < 0 || i >= len(r.strings) {
			return gridCell{}, errDamaged
		}
		return r.numberFormat().textCell(r.strings[i]), nil
	case r.cellType == "str" || r.cellType == "inlineStr":
		return r.numberFormat().textCell(gridCell{text: text}), nil
	case r.cellType == "b":
		return gridCell{text: strconv.FormatBool(text == "1" || text == "true"), form: asBoolean}, nil
	case r.cellType == "e":
		return gridCell{text: text, form: asError}, nil
	case r.cellType == "d":
		return gridCell{text: text, form: asDate}, nil
	default:
		format := r.numberFormat()
		if r.formula { // "+1-2" is a formula to a spreadsheet
			format.altered, format.decorates = true, false
		}
		return format.cell(text), nil
	}
}

func (r *sheetReader) numberFormat() numberFormat {
	if i, _ := strconv.Atoi(r.style); i >= 0 && i < len(r.formats) { // no style is style 0
		return r.formats[i]
	}
	return numberFormat{}
}

// merge copies a merged cell down into the rows that it spans, as a rack's name often is.
func (r *sheetReader) merge(ref string) error {
	from, to, _ := strings.Cut(ref, ":")
	column, top := splitReference(from)
	_, bottom := splitReference(to)
	rows := r.sheet.rows
	i, found := slices.BinarySearchFunc(rows, top, func(r row, number int) int { return r.number - number })
	if !found || rows[i].at(column).blank() {
		return nil
	}
	c := rows[i].at(column)
	c.merged = true
	for i++; i < len(rows) && rows[i].number <= bottom; i++ {
		if err := r.cost.spend(0, max(1, column+1-len(rows[i].cells)), 0); err != nil {
			return err
		}
		if err := r.put(&rows[i], column, c); err != nil {
			return err
		}
	}
	return nil
}

// splitReference reads "C12". The column counts from 0, and is -1 if there is none.
func splitReference(ref string) (column, number int) {
	letters := strings.TrimRight(ref, "0123456789")
	number, _ = strconv.Atoi(ref[len(letters):]) // no row is row 0
	return columnNumber(letters), number
}
