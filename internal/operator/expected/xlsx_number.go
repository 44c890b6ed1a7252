package expected

import (
	"encoding/xml"
	"regexp"
	"strconv"
	"strings"
)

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
	case strings.Trim(code, "0") == "" && len(code) <= maxText:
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

func (w *workbook) readStyles(part string) error {
	custom, section := map[int]numberFormat{}, ""
	var fonts []bool
	return w.elements(part, func(e xml.StartElement) {
		id, _ := strconv.Atoi(attribute(e, "numFmtId")) // none is the general format
		switch name := e.Name.Local; {
		case name == "numFmts" || name == "fonts" || name == "cellXfs" || name == "cellStyleXfs" || name == "dxfs":
			section = name
		case name == "font" && section == "fonts":
			fonts = append(fonts, false)
		case strikes(e) && section == "fonts" && len(fonts) > 0:
			fonts[len(fonts)-1] = true
		case name == "numFmt" && section == "numFmts":
			code := attribute(e, "formatCode")
			custom[id] = customFormat(int32(id), code)
			w.formatter.codes[int32(id)] = code
		case name == "xf" && section == "cellXfs":
			format, ok := custom[id]
			if !ok {
				format = builtinFormat(id)
			}
			font, _ := strconv.Atoi(attribute(e, "fontId")) // none is the first
			w.formats, w.struck = append(w.formats, format), append(w.struck, font >= 0 && font < len(fonts) && fonts[font])
		}
	})
}

func (f numberFormat) textCell(c gridCell) gridCell {
	if f.decoratesText && c.filled() {
		c.format = f.id
	}
	return c
}

// cell judges whether a stored number still has the digits that were typed.
func (f numberFormat) cell(stored string) gridCell {
	// A spreadsheet keeps 15 digits. From 12 on it shows six, and a trip through CSV zeroes the rest.
	const kept, shown, rounded = 15, 11, "000000"
	n, err := strconv.ParseFloat(strings.TrimSpace(stored), 64)
	if err != nil {
		return gridCell{text: stored, form: asError}
	}
	text := strconv.FormatFloat(n, 'f', -1, 64)
	switch {
	case f.date:
		return gridCell{text: text, form: asDate}
	case len(text) > kept && allDigits(text) || len(text) > shown && strings.HasSuffix(text, rounded):
		return gridCell{text: strconv.FormatFloat(n, 'E', -1, 64), form: asNumber}
	case f.decorates && allDigits(text):
		return gridCell{text: text, form: asDecorated, format: f.id}
	case f.altered || !allDigits(text):
		return gridCell{text: text, form: asNumber, format: f.id}
	case f.width > 1 && f.width >= len(text):
		return gridCell{text: strings.Repeat("0", f.width-len(text)) + text}
	}
	return gridCell{text: text, form: asDigits}
}
