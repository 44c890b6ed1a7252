package sheet

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/muster/muster/internal/operator/expected"
	"github.com/muster/muster/internal/util/column"
)

// workbook reads an XLSX file (ECMA-376 part 1, section 18) one row at a time. It leaves cell references
// and number formats to excelize, but not the reading of the XML.
//
// excelize's stream of rows gives only strings, so it cannot tell whether a password was turned into a
// number. Its other calls load a whole sheet, and an import must fit in 1 GiB. With v2.11.1 and GOGC=20,
// the first such call peaked at 1,116 MiB for 135,000 rows of 12 cells, at 2,550 MiB for 149,900 rows of
// 26, and at 1,274 MiB for a 6 KB file with 400 cells in the last column. A 163 KB file of empty styles,
// which it loads on opening, took 1,712 MiB. An UnzipSizeLimit of 256 MiB stops none of these.
type workbook struct {
	*archive

	used    usage
	strings []Cell
	styles  []style
	formats *Formatter
}

// sheetRef is a sheet as the workbook lists it.
type sheetRef struct {
	name, part string
	hidden     bool
}

func (ref sheetRef) isNamed(name string) bool {
	return strings.EqualFold(strings.TrimSpace(ref.name), strings.TrimSpace(name))
}

const maxSheets = 2000

var errNotXLSX = errors.New("is an archive, but no XLSX workbook: save it as .xlsx or .csv")

// ReadWorkbook returns the wanted sheets. If none is named, it returns the visible sheets and the quoted
// names of the hidden ones. It teaches formats the workbook's number formats.
func ReadWorkbook(data []byte, wanted []string, formats *Formatter) (sheets []Sheet, hidden []string, _ error) {
	a, err := openArchive(data)
	if err != nil {
		return nil, nil, err
	}
	w := &workbook{archive: a, formats: formats}
	refs, err := w.open()
	if err != nil {
		return nil, nil, err
	}
	names := column.Of(refs, func(ref sheetRef) string { return expected.Quote(ref.name) })
	for _, name := range wanted {
		if !slices.ContainsFunc(refs, func(ref sheetRef) bool { return ref.isNamed(name) }) {
			return nil, nil, fmt.Errorf("has no sheet %s, only %s", expected.Quote(name), expected.ListSome(names))
		}
	}
	for i, ref := range refs {
		switch {
		case len(wanted) == 0 && ref.hidden:
			hidden = append(hidden, names[i])
		case len(wanted) == 0 || slices.ContainsFunc(wanted, ref.isNamed):
			s, err := w.readSheet(ref)
			if err != nil {
				return nil, nil, err
			}
			sheets = append(sheets, s)
		}
	}
	return sheets, hidden, nil
}

// open lists the sheets, and reads the styles and strings that they share.
func (w *workbook) open() (refs []sheetRef, _ error) {
	main, err := w.mainPart()
	if err != nil {
		return nil, err
	}
	related, err := w.relationships(main)
	if err != nil {
		return nil, err
	}
	err = w.walkSmall(main, func(e *element) error {
		if r := related[e.attribute("id")]; e.Name.Local == "sheet" && r.role == "worksheet" {
			hidden := cmp.Or(e.attribute("state"), "visible") != "visible"
			refs = append(refs, sheetRef{cmp.Or(e.attribute("name"), "?"), r.target, hidden})
		}
		return nil
	})
	switch {
	case err != nil:
		return nil, err
	case len(refs) == 0:
		return nil, errNotXLSX
	case len(refs) > maxSheets:
		return nil, fmt.Errorf("has more than %d sheets: %s", maxSheets, expected.HowToSplit)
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

// mainPart finds the list of sheets, or says what else the archive is.
func (w *workbook) mainPart() (string, error) {
	if w.parts["/content.xml"] != nil && w.parts["/meta-inf/manifest.xml"] != nil || w.parts["/mimetype"] != nil {
		return "", errors.New("is an OpenDocument file (.ods), which Muster does not read: save it as .xlsx or .csv")
	}
	if w.parts["/_rels/.rels"] == nil {
		return "", errNotXLSX
	}
	top, err := w.relationships("/")
	main := targetOf(top, "officeDocument")
	switch {
	case err != nil:
		return "", err
	case strings.HasSuffix(main, ".bin"):
		return "", errors.New("is a binary workbook (.xlsb), which Muster does not read: save it as .xlsx or .csv")
	case !strings.HasSuffix(main, ".xml") || strings.HasPrefix(main, "/word/"):
		return "", errNotXLSX
	}
	return main, nil
}

func (w *workbook) readStrings(part string) error {
	var used usage
	add := func(item xmlText) error {
		c := item.cell()
		w.strings = append(w.strings, c)
		return used.add(0, 1, len(c.Text))
	}
	addPlain := func(text string) (bool, error) {
		item, plain := plainString(text)
		if !plain {
			return false, nil
		}
		return true, add(item)
	}
	return w.walk(part, func(e *element) error {
		if count, err := strconv.Atoi(e.attribute("uniqueCount")); err == nil && w.strings == nil {
			w.strings = make([]Cell, 0, min(max(count, 0), maxCells))
		}
		if e.Name.Local != "si" {
			return nil
		}
		var item xmlText
		if err := e.decode(&item); err != nil {
			return err
		}
		if err := add(item); err != nil {
			return err
		}
		return e.readPlain("</si>", addPlain)
	})
}
