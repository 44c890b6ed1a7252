package expected

import (
	"encoding/xml"
	"regexp"
	"strconv"
	"strings"
)

// numberFormat is how a cell shows a number. The zero value shows it as it is.
type numberFormat struct {
	// width is the number of digits to which it pads with zeros.
	width int
	date  bool
	// altered says that what is shown is more than the digits: 12%, 1,200 or 1.2E+03.
	altered bool
}

// builtinFormat knows the formats that have only an id (section 18.8.30).
func builtinFormat(id int) numberFormat {
	within := func(first, last int) bool { return id >= first && id <= last }
	return numberFormat{
		date:    within(14, 22) || within(27, 36) || within(45, 47) || within(50, 58) || within(71, 81),
		altered: id != 0 && id != 1 && id != 49,
	}
}

// formatLiterals are the parts of a format code whose letters stand for themselves, or for a colour.
var formatLiterals = regexp.MustCompile(`"[^"]*"|\[[^\]]{3,}\]|[\\_*].|(?i:general)`)

func customFormat(code string) numberFormat {
	switch {
	case strings.EqualFold(code, "general") || code == "@" || code == "#":
		return numberFormat{}
	case strings.Trim(code, "0") == "" && len(code) <= maxText:
		return numberFormat{width: len(code)}
	}
	return numberFormat{date: strings.ContainsAny(formatLiterals.ReplaceAllString(code, ""), "ymdhsYMDHS"), altered: true}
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
			custom[id] = customFormat(attribute(e, "formatCode"))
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
	case f.altered || !allDigits(text):
		return gridCell{text: text, form: asNumber}
	case f.width > 1 && f.width >= len(text):
		return gridCell{text: strings.Repeat("0", f.width-len(text)) + text}
	}
	return gridCell{text: text, form: asDigits}
}
