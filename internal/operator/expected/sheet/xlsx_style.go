package sheet

import (
	"errors"
	"regexp"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/muster/muster/internal/operator/expected"
)

// style is how a cell looks.
type style struct {
	numberFormat
	struck bool
}

func (w *workbook) readStyles(part string) error {
	custom := map[int]numberFormat{}
	var fonts []xmlFont
	return w.walkSmall(part, func(e *element) error {
		id, _ := strconv.Atoi(e.attribute("numFmtId")) // none is the general format
		switch e.parent + "/" + e.Name.Local {
		case "fonts/font":
			fonts = append(fonts, xmlFont{})
			return e.decode(&fonts[len(fonts)-1])
		case "numFmts/numFmt":
			code := e.attribute("formatCode")
			custom[id] = customFormat(int32(id), code)
			w.formats.codes[int32(id)] = code
		case "cellXfs/xf":
			format, ok := custom[id]
			if !ok {
				format = builtinFormat(id)
			}
			font, _ := strconv.Atoi(e.attribute("fontId")) // none is the first font
			w.styles = append(w.styles, style{format, font >= 0 && font < len(fonts) && fonts[font].struck()})
		}
		return nil
	})
}

// numberFormat is how a cell shows a number. The zero value shows it as it is.
type numberFormat struct {
	// id is the format's number in the workbook, or 0 if it changes nothing.
	id int32
	// width is the number of digits to which it pads with zeros.
	width int
	date  bool
	// altered says that what is shown is more than the digits: 12%, 1,200 or 1.2E+03.
	altered bool
	// decorates says that it only puts fixed text around or between the digits, as "SN"000000 does.
	decorates bool
	// decoratesText says that it does so to text too, as "SN-"@ does.
	decoratesText bool
}

// builtinFormat knows the formats that have only an id (section 18.8.30).
func builtinFormat(id int) numberFormat {
	within := func(first, last int) bool { return id >= first && id <= last }
	if id == 0 || id == 49 { // general, and text
		return numberFormat{}
	}
	return numberFormat{
		id:      int32(id),
		date:    within(14, 22) || within(27, 36) || within(45, 47) || within(50, 58) || within(71, 81),
		altered: id != 1,
	}
}

// formatLiterals are the parts of a format code whose letters stand for themselves, or for a colour.
var formatLiterals = regexp.MustCompile(`"[^"]*"|\[[^\]]{3,}\]|[\\_*].|(?i:general)`)

// fixedText finds text that a format adds, other than the space with which it lines values up.
var fixedText = regexp.MustCompile(`"[^"]*[^" ][^"]*"|\\[^ ]`)

func customFormat(id int32, code string) numberFormat {
	switch {
	case strings.EqualFold(code, "general") || code == "@" || code == "#" || code == "":
		return numberFormat{}
	case strings.Trim(code, "0") == "" && len(code) <= expected.MaxText:
		return numberFormat{id: id, width: len(code)}
	}
	bare := formatLiterals.ReplaceAllString(code, "")
	forPositives, _, _ := strings.Cut(bare, ";")
	forText := code[strings.LastIndexByte(code, ';')+1:]
	return numberFormat{
		id:            id,
		date:          strings.ContainsAny(bare, "ymdhsYMDHS"),
		altered:       true,
		decorates:     strings.Trim(forPositives, "0#-: ") == "" && !strings.ContainsAny(code, "_*"),
		decoratesText: strings.Contains(forText, "@") && fixedText.MatchString(forText),
	}
}

func (f numberFormat) textCell(c Cell) Cell {
	if f.decoratesText && c.Filled() {
		c.format = f.id
	}
	return c
}

// numberCell judges whether a stored number still has the digits that were typed.
func (f numberFormat) numberCell(stored string) Cell {
	// A spreadsheet keeps 15 digits. From 12 on it shows six, and a trip through CSV zeroes the rest.
	const kept, shown, rounded = 15, 11, "000000"
	n, err := strconv.ParseFloat(strings.TrimSpace(stored), 64)
	if err != nil {
		return Cell{Text: stored, Form: AsError}
	}
	text := strconv.FormatFloat(n, 'f', -1, 64)
	switch {
	case f.date:
		return Cell{Text: text, Form: AsDate}
	case len(text) > kept && expected.AllDigits(text) || len(text) > shown && strings.HasSuffix(text, rounded):
		return Cell{Text: strconv.FormatFloat(n, 'E', -1, 64), Form: AsNumber}
	case f.decorates && expected.AllDigits(text):
		return Cell{Text: text, Form: AsDecorated, format: f.id}
	case f.altered || !expected.AllDigits(text):
		return Cell{Text: text, Form: AsNumber, format: f.id}
	case f.width > 1 && f.width >= len(text):
		return Cell{Text: strings.Repeat("0", f.width-len(text)) + text}
	}
	return Cell{Text: text, Form: AsDigits}
}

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
	text, readErr := f.scratch.GetCellValue(sheet, place)
	if err != nil || readErr != nil || len(text) > expected.MaxDescription {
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
	if c.format != 0 {
		if text, err := f.show(c); err == nil {
			return text
		}
	}
	return c.Text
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
