package expected

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
)

// workbook reads an XLSX file (ECMA-376 part 1, section 18) as a stream.
//
// excelize does not serve here: its stream of rows does not tell a number from text, which decides
// whether a password can be trusted, and its other calls unpack a whole sheet into memory.
type workbook struct {
	*archive

	cost    allowance
	strings []gridCell
	// formats has the number format of each style.
	formats   []numberFormat
	formatter *formatter
	// struck says of each style whether its font is struck through.
	struck []bool
}

type sheetRef struct {
	name, part string
	hidden     bool
}

var (
	errNotXLSX = errors.New("is an archive, but no XLSX workbook: save it as .xlsx or .csv")
	errODS     = errors.New("is an OpenDocument file (.ods), which Muster does not read: save it as .xlsx or .csv")
	errXLSB    = errors.New("is a binary workbook (.xlsb), which Muster does not read: save it as .xlsx or .csv")
)

// readWorkbook returns the sheets that are wanted, or else the visible ones and the names of the hidden.
func readWorkbook(data []byte, wanted []string, f *formatter) (sheets []sheet, hidden []string, _ error) {
	a, err := openArchive(data)
	if err != nil {
		return nil, nil, err
	}
	w := &workbook{archive: a, formatter: f}
	refs, err := w.open()
	if err != nil {
		return nil, nil, err
	}
	var names []string
	for _, ref := range refs {
		names = append(names, quote(ref.name))
	}
	same := func(a, b string) bool { return strings.EqualFold(strings.TrimSpace(a), strings.TrimSpace(b)) }
	for _, name := range wanted {
		if !slices.ContainsFunc(refs, func(ref sheetRef) bool { return same(ref.name, name) }) {
			return nil, nil, fmt.Errorf("has no sheet %s, only %s", quote(name), listed(names))
		}
	}
	for i, ref := range refs {
		switch {
		case len(wanted) == 0 && ref.hidden:
			hidden = append(hidden, names[i])
		case len(wanted) == 0 || slices.ContainsFunc(wanted, func(name string) bool { return same(ref.name, name) }):
			s, err := w.readSheet(ref)
			if err != nil {
				return nil, nil, err
			}
			sheets = append(sheets, s)
		}
	}
	return sheets, hidden, nil
}

// open reads what the sheets share, and lists them.
func (w *workbook) open() (refs []sheetRef, _ error) {
	if w.parts["/content.xml"] != nil && w.parts["/meta-inf/manifest.xml"] != nil || w.parts["/mimetype"] != nil {
		return nil, errODS
	}
	if w.parts["/_rels/.rels"] == nil {
		return nil, errNotXLSX
	}
	top, err := w.relationships("/")
	if err != nil {
		return nil, err
	}
	main := targetOf(top, "officeDocument")
	if strings.HasSuffix(main, ".bin") {
		return nil, errXLSB
	}
	if !strings.HasSuffix(main, ".xml") || strings.HasPrefix(main, "/word/") {
		return nil, errNotXLSX
	}
	related, err := w.relationships(main)
	if err != nil {
		return nil, err
	}
	err = w.elements(main, func(e xml.StartElement) {
		if r := related[attribute(e, "id")]; e.Name.Local == "sheet" && r.role == "worksheet" {
			state := attribute(e, "state")
			refs = append(refs, sheetRef{cmp.Or(attribute(e, "name"), "?"), r.target, state != "" && state != "visible"})
		}
	})
	const maxSheets = 2000
	switch {
	case err != nil:
		return nil, err
	case len(refs) == 0:
		return nil, errNotXLSX
	case len(refs) > maxSheets:
		return nil, fmt.Errorf("has more than %d sheets: %s", maxSheets, HowToSplit)
	}
	if part := targetOf(related, "styles"); w.parts[part] != nil {
		if err := w.readStyles(part); err != nil {
			return nil, err
		}
	}
	if part := targetOf(related, "sharedStrings"); w.parts[part] != nil {
		return refs, w.readStrings(part)
	}
	return refs, nil
}

// richText gathers the text of a string, which may come in runs, and with a phonetic guide.
type richText struct {
	text                     []byte
	inside, phonetic, struck bool
}

func (r *richText) take(token xml.Token) {
	switch t := token.(type) {
	case xml.StartElement:
		r.phonetic, r.struck = r.phonetic || t.Name.Local == "rPh", r.struck || strikes(t)
		r.inside = (t.Name.Local == "t" || t.Name.Local == "v") && !r.phonetic
	case xml.EndElement:
		r.inside, r.phonetic = false, r.phonetic && t.Name.Local != "rPh"
	case xml.CharData:
		if r.inside {
			r.text = append(r.text, t...)
		}
	}
}

// strikes reads a font's property, which LibreOffice also writes when it is off.
func strikes(e xml.StartElement) bool {
	return e.Name.Local == "strike" && attribute(e, "val") != "0" && attribute(e, "val") != "false"
}

var escapedUnits = regexp.MustCompile(`(_x[0-9A-Fa-f]{4}_)+`)

// flush returns the text, with the characters that XML cannot hold restored (ST_Xstring, section 22.9.2.19).
func (r *richText) flush() string {
	text := string(r.text)
	if r.text = r.text[:0]; !strings.Contains(text, "_x") {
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

func (w *workbook) readStrings(part string) error {
	var (
		text richText
		cost allowance
	)
	return w.walk(part, func(token xml.Token) error {
		text.take(token)
		if end, ok := token.(xml.EndElement); ok && end.Name.Local == "si" {
			w.strings, text.struck = append(w.strings, gridCell{struck: text.struck, text: text.flush()}), false
			return cost.spend(0, 1, len(w.strings[len(w.strings)-1].text))
		}
		if len(text.text) > maxToken {
			return errDamaged
		}
		return nil
	})
}
