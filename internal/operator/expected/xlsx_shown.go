package expected

import (
	"errors"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
)

// formatter shows a cell as its sheet does. excelize formats only cells of its own workbooks,
// so each value is written to a scratch workbook and read back.
type formatter struct {
	// codes has the workbook's own number formats. Any other id is a built-in one.
	codes   map[int32]string
	scratch *excelize.File
	styles  map[int32]int
	shown   map[gridCell]string
}

// Excel allows about 250 formats in a workbook, of up to 255 characters.
const maxFormats, maxFormatCode = 250, 255

var errFormat = errors.New("has a number format that cannot be read")

func newFormatter() *formatter {
	return &formatter{codes: map[int32]string{}, styles: map[int32]int{}, shown: map[gridCell]string{}}
}

func (f *formatter) show(c gridCell) (string, error) {
	const sheet, place, mostRemembered = "Sheet1", "A1", 10_000
	if text, ok := f.shown[c]; ok {
		return text, nil
	}
	style, err := f.style(c.format)
	if err != nil {
		return "", errFormat
	}
	var value any = c.text
	if c.form != asText {
		value, _ = strconv.ParseFloat(c.text, 64) // the reader wrote it from a number
	}
	err = errors.Join(f.scratch.SetCellValue(sheet, place, value), f.scratch.SetCellStyle(sheet, place, place, style))
	if err != nil {
		return "", errFormat
	}
	text, err := f.scratch.GetCellValue(sheet, place)
	if err != nil || len(text) > maxDescription {
		return "", errFormat
	}
	if len(f.shown) < mostRemembered {
		f.shown[c] = text
	}
	return text, nil
}

func (f *formatter) style(id int32) (int, error) {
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

// shownOrStored is for titles, in which a format that cannot be read does no harm.
func (t *tableReader) shownOrStored(c gridCell) string {
	if c.format == 0 {
		return c.text
	}
	text, err := t.formats.show(c)
	if err != nil {
		return c.text
	}
	return text
}

// asShown turns a formatted cell into the text that the sheet shows. Where every character counts, it
// does so only if the format adds to the digits and hides none; otherwise the cell stays a number.
func (t *tableReader) asShown(c gridCell, exact bool) (gridCell, error) {
	if c.format == 0 || exact && c.form == asNumber {
		return c, nil
	}
	text, err := t.formats.show(c)
	switch {
	case err != nil:
		return c, err
	case exact && !holdsInOrder(text, c.text):
		return c, errors.New("has a format that hides some of its value")
	case strings.TrimSpace(text) == "":
		return c, errors.New("has a format that hides its value")
	}
	return gridCell{text: text, merged: c.merged, struck: c.struck}, nil
}

// holdsInOrder reports whether every character of the value appears in the text, in the same order.
func holdsInOrder(text, value string) bool {
	for _, r := range value {
		var found bool
		if _, text, found = strings.Cut(text, string(r)); !found {
			return false
		}
	}
	return true
}
