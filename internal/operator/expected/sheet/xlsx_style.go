package sheet

import (
	"regexp"
	"strconv"
	"strings"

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
