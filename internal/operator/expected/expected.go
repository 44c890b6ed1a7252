// Package expected reads the operator's inventory of hosts, switches, shelves and racks.
//
// A reader for one format turns a file into records of plain text. The builder, which knows no
// format, checks them and makes the entries.
package expected

import (
	"bytes"
	"encoding/json"
	"path"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/muster/muster/internal/util/input"
	"github.com/muster/muster/pkg/inventory"
)

// File is a checked inventory file.
type File struct {
	Entries []Entry
	// Racks is nil unless the file holds a list of racks, even an empty one.
	Racks []inventory.ExpectedRack
	// Kinds are the lists that the file holds, even if empty: a replace touches only those kinds.
	// With Options.Partial, it leaves out the entries that do not tell theirs.
	Kinds []inventory.Kind
	// PassedOver has the MACs in rows of another type, such as a PDU. A replace leaves their entries alone.
	PassedOver []inventory.MAC
	// Warnings start with the file's name. Those of one sort are folded into the first.
	Warnings []string

	// rackMentions has what the file tells of each of Racks.
	rackMentions []fields
}

// Entry is a host, switch or shelf, and its place in the file. Its MAC is zero if that is still to come.
type Entry struct {
	inventory.Expected
	// Where is, for example, "expected_machines entry 3 (line 41)" or "row 7".
	Where string
	// KeepPassword says that the password's cell is blank, so one that is stored stays.
	KeepPassword bool

	mentions mentions
}

// Parse reads an inventory in any format. The error is [Problems].
func Parse(name string, data []byte) (*File, error) { return Options{}.Parse(name, data) }

// Parse reads an inventory, whose content tells its format. The error is [Problems].
func (o Options) Parse(name string, data []byte) (*File, error) {
	b := newBuilder(name, o)
	switch err := o.Check(); {
	case err != nil:
		b.fail("", "", "%v", err)
	case len(data) > MaxFileBytes:
		b.fail("", "", "is larger than %d MiB: %s", MaxFileBytes>>20, HowToSplit)
	case bytes.HasPrefix(data, []byte("PK\x03\x04")):
		readXLSX(b, data)
	case bytes.HasPrefix(data, []byte("\xd0\xcf\x11\xe0")):
		b.fail("", "", "is an old .xls workbook, or one with a password: save it as .xlsx without one, or as .csv")
	case len(o.Sheets) > 0:
		b.fail("", "", "is no workbook, so it has no sheets to choose from")
	default:
		readText(b, data)
	}
	return b.finish()
}

func readXLSX(b *builder, data []byte) {
	t := newTableReader(b)
	sheets, hidden, err := readWorkbook(data, b.Sheets, t.formats)
	if err != nil {
		b.fail("", "", "%v", err)
		return
	}
	t.warnOfList("these sheets are hidden, and ignored unless --sheet names them: %s", hidden)
	t.read(sheets)
}

func readText(b *builder, data []byte) {
	// A byte-order mark knows better than the operator.
	if page, _ := b.codePage(); page != nil { // Check has passed it
		if decoded, _, err := transform.Bytes(unicode.BOMOverride(page.NewDecoder()), data); err == nil {
			data = decoded
		}
	}
	text, notText := input.Text(data)
	if notText != nil {
		// A table is refused only for the cells that are read, as no guess is needed for the others.
		text, _ = input.Text(bytes.ToValidUTF8(data, []byte("\ufffd")))
	}
	if err := checkSize(text); err != nil {
		b.fail("", "", "%v", err)
		return
	}
	t := newTableReader(b)
	if !startsJSON(text) || !json.Valid(text) {
		table := string(text)
		if d, found := t.detectDialect(table); found || !meantAsJSON(b.name, text) {
			if s, err := d.read(table, maxRows); err != nil {
				b.fail("", "", "%v", err)
			} else {
				t.notUnicode = notText != nil
				t.read([]sheet{s})
			}
			return
		}
	}
	switch {
	case notText != nil:
		b.fail(lineName(notText.Line), "", "%v, or name its code page with --encoding", notText)
	case len(b.Columns) > 0:
		b.fail("", "", "is JSON, so it has no columns to map")
	default:
		readJSON(b, text)
	}
}

// checkSize bounds decoded text, which may be three times the size of its file.
func checkSize(text []byte) error {
	switch {
	case len(text) > MaxFileBytes:
		return errFileTooLarge
	case bytes.Count(text, []byte("\n")) > maxLines:
		return errTooManyLines
	}
	return nil
}

func startsJSON(text []byte) bool {
	text = bytes.TrimSpace(text)
	return len(text) > 0 && (text[0] == '{' || text[0] == '[')
}

// meantAsJSON picks which reader says what is wrong with a file that neither can read.
func meantAsJSON(name string, text []byte) bool {
	return startsJSON(text) || len(bytes.TrimSpace(text)) == 0 || strings.EqualFold(path.Ext(name), ".json") || bytes.Contains(text, []byte(`_address":`))
}
