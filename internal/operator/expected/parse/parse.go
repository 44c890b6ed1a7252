// Package parse reads an inventory in JSON, CSV or XLSX, and hands each device to an [expected.Checker].
//
// Begin at [Options.Parse]. The json files read JSON. For a table, heading.go knows what a heading means,
// the table files find the tables, titles and headings in a sheet, and the row files read a row under them.
package parse

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strings"
	"unsafe"

	"github.com/muster/muster/internal/operator/expected"
	"github.com/muster/muster/internal/operator/expected/sheet"
	"github.com/muster/muster/internal/util/input"
)

// maxLines bounds the index of a JSON file's lines.
const maxLines = 4_000_000

// reader is what the readers of JSON and of tables share. They pass their records to the checker.
type reader struct {
	*expected.Checker
	Options
}

// Parse reads an inventory, whose content tells its format. The error is [expected.Problems].
// The file's values share the memory of data, which must not change while they are in use.
func (o Options) Parse(name string, data []byte) (*expected.File, error) {
	r := reader{expected.NewChecker(name, o.Defaults), o}
	if err := r.readFile(data); err != nil {
		r.Fail("", "", "%v", err)
	}
	return r.Finish()
}

// readFile returns a fault of the file as a whole. Faults that have a place go to the checker.
func (r reader) readFile(data []byte) error {
	switch err := r.Check(); {
	case err != nil:
		return err
	case len(data) > expected.MaxFileBytes:
		return fmt.Errorf("is larger than %d MiB: %s", expected.MaxFileBytes>>20, expected.HowToSplit)
	case bytes.HasPrefix(data, []byte("PK\x03\x04")):
		return r.readXLSX(data)
	case bytes.HasPrefix(data, []byte("\xd0\xcf\x11\xe0")):
		return errors.New("is an old .xls workbook, or one with a password: save it as .xlsx without one, or as .csv")
	case len(r.Sheets) > 0:
		return errors.New("is no workbook, so it has no sheets to choose from")
	}
	return r.readText(data)
}

func (r reader) readXLSX(data []byte) error {
	t := newTableReader(r)
	sheets, hidden, err := sheet.ReadWorkbook(data, r.Sheets, t.formats)
	if err != nil {
		return err
	}
	t.warnOfList("these sheets are hidden, and ignored unless --sheet names them: %s", hidden)
	t.read(sheets)
	return nil
}

func (r reader) readText(data []byte) error {
	page, _ := r.codePage() // Check has passed it
	text, notText := input.Decode(data, page)
	switch {
	case notText != nil && notText.Wide:
		return notText
	case len(text) > expected.MaxFileBytes: // decoded text may be three times the size of its file
		return expected.ErrFileTooLarge
	case bytes.Count(text, []byte("\n")) > maxLines:
		return fmt.Errorf("has more than %d lines: %s", maxLines, expected.HowToSplit)
	case startsJSON(text) && json.Valid(text):
		return r.readJSON(text, notText, true)
	}
	t, table := newTableReader(r), shared(text)
	dialect, found := t.detectDialect(table)
	if !found && meantAsJSON(r.FileName, text) {
		return r.readJSON(text, notText, json.Valid(text))
	}
	s, err := dialect.Read(table, sheet.MaxRows)
	if err != nil {
		return err
	}
	t.notUnicode = notText != nil // such bytes matter only in the cells that are read
	t.read([]sheet.Sheet{s})
	return nil
}

// shared returns the text as a string without a copy, which would be the largest thing that an import holds.
func shared(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }

func startsJSON(text []byte) bool {
	text = bytes.TrimSpace(text)
	return len(text) > 0 && (text[0] == '{' || text[0] == '[')
}

// meantAsJSON picks which reader says what is wrong with a file that neither can read.
func meantAsJSON(name string, text []byte) bool {
	return startsJSON(text) || len(bytes.TrimSpace(text)) == 0 ||
		strings.EqualFold(path.Ext(name), ".json") || bytes.Contains(text, []byte(`_address":`))
}
