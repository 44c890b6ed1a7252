package sheet

import (
	"errors"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/muster/muster/internal/operator/expected"
)

// Formatter shows a cell as its sheet does. excelize formats only cells of its own workbooks,
// so each value is written to a scratch workbook and read back.
type Formatter struct {
	// codes has the workbook's own number formats. Any other id is a built-in one.
	codes   map[int32]string
	scratch *excelize.File
	styles  map[int32]int
}

// Excel allows about 250 formats in a workbook, of up to 255 characters.
const maxFormats, maxFormatCode = 250, 255

var errFormat = errors.New("has a number format that cannot be read")

// NewFormatter returns a formatter that knows only the built-in formats.
func NewFormatter() *Formatter {
	return &Formatter{codes: map[int32]string{}, styles: map[int32]int{}}
}

func (f *Formatter) show(c Cell) (string, error) {
	const sheet, place = "Sheet1", "A1"
	style, err := f.style(c.format)
	if err != nil {
		return "", errFormat
	}
	var value any = c.Text
	if c.Form != AsText {
		value, _ = strconv.ParseFloat(c.Text, 64) // the reader wrote it from a number
	}
	err = errors.Join(f.scratch.SetCellValue(sheet, place, value), f.scratch.SetCellStyle(sheet, place, place, style))
	if err != nil {
		return "", errFormat
	}
	text, err := f.scratch.GetCellValue(sheet, place)
	if err != nil || len(text) > expected.MaxDescription {
		return "", errFormat
	}
	return text, nil
}

func (f *Formatter) style(id int32) (int, error) {
	if style, ok := f.styles[id]; ok {
		return style, nil
	}
	code, custom := f.codes[id]
	if len(f.styles) == maxFormats || len(code) > maxFormatCode {
		return 0, errFormat
	}
	if f.scratch == nil {
		f.scratch = excelize.NewFile() // it has no file on disk to close
	}
	wanted := &excelize.Style{NumFmt: int(id)}
	if custom {
		wanted = &excelize.Style{CustomNumFmt: &code}
	}
	style, err := f.scratch.NewStyle(wanted)
	if err == nil {
		f.styles[id] = style
	}
	return style, err
}

// ShownOrStored returns the shown text, or else the stored text.
// It is for titles, in which a format that cannot be read does no harm.
func (f *Formatter) ShownOrStored(c Cell) string {
	if c.format == 0 {
		return c.Text
	}
	text, err := f.show(c)
	if err != nil {
		return c.Text
	}
	return text
}

// AsShown turns a formatted cell into the text that the sheet shows. Where every character counts, it
// does so only if the format adds to the digits and hides none; otherwise the cell stays a number.
func (f *Formatter) AsShown(c Cell, exact bool) (Cell, error) {
	if c.format == 0 || exact && c.Form == AsNumber {
		return c, nil
	}
	text, err := f.show(c)
	switch {
	case err != nil:
		return c, err
	case exact && !holdsInOrder(text, c.Text):
		return c, errors.New("has a format that hides some of its value")
	case strings.TrimSpace(text) == "":
		return c, errors.New("has a format that hides its value")
	}
	return Cell{Text: text, Merged: c.Merged, Struck: c.Struck}, nil
}

// holdsInOrder reports whether every character of the value appears in the text, in the same order.
func holdsInOrder(text, value string) bool {
	for _, r := range value {
		_, rest, found := strings.Cut(text, string(r))
		if !found {
			return false
		}
		text = rest
	}
	return true
}
