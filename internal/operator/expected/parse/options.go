package parse

import (
	"cmp"
	"fmt"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"

	"github.com/muster/muster/internal/operator/expected"
	"github.com/muster/muster/internal/operator/expected/sheet"
	"github.com/muster/muster/internal/util/input"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// Options supply what a file does not say. The zero value reads the file as it stands.
type Options struct {
	expected.Defaults

	// Kind is that of the entries which do not tell theirs. Unset, they are hosts.
	Kind inventory.Kind
	// Columns each say what a table's column holds, as "HEADING=KEY".
	Columns []string
	// Sheets are those of a workbook to read. Unset, all that are visible are read.
	Sheets []string
	// Encoding names the code page of a text file that is not Unicode.
	Encoding string
}

func (o Options) defaultKind() inventory.Kind {
	return cmp.Or(expected.KindNamed(string(o.Kind)), inventory.KindHost)
}

// Check says what is wrong with the options, whatever the file.
func (o Options) Check() error {
	if _, err := expected.ParseKind(string(o.Kind)); o.Kind != "" && err != nil {
		return err
	}
	if _, err := o.codePage(); err != nil {
		return err
	}
	_, err := o.columnMappings()
	return err
}

// codePage leaves the bytes as they are unless an encoding is named.
func (o Options) codePage() (encoding.Encoding, error) {
	if o.Encoding == "" {
		return encoding.Nop, nil
	}
	// The web's names have the usual short forms, and IANA's the DOS pages.
	if enc, err := htmlindex.Get(o.Encoding); err == nil {
		return enc, nil
	}
	if enc, _ := ianaindex.IANA.Encoding(o.Encoding); enc != nil {
		return enc, nil
	}
	return nil, fmt.Errorf("%s is not a known encoding: want one like windows-1252, macintosh or shift_jis",
		expected.Quote(o.Encoding))
}

// mapping is the operator's --column option, which says what a column holds.
type mapping struct {
	meaning

	heading string
	// column is where it applies if heading is a column's letter, and else -1.
	column int
	used   bool
}

func (o Options) columnMappings() (list []mapping, _ error) {
	if len(o.Columns) > sheet.MaxColumns {
		return nil, fmt.Errorf("more than %d columns are mapped", sheet.MaxColumns)
	}
	for _, spec := range o.Columns {
		i := strings.LastIndexByte(spec, '=')
		if i < 0 || input.Tidy(spec[:i]) == "" {
			return nil, fmt.Errorf("%s maps no column: want HEADING=KEY, as in 'Asset=serial_number'", expected.Quote(spec))
		}
		m := mapping{heading: input.Tidy(spec[:i]), column: -1}
		key := input.Tidy(spec[i+1:])
		m.meaning, _ = readHeading(key)
		if strings.EqualFold(key, string(keyIgnore)) {
			m.key = keyIgnore
		}
		if m.key == "" {
			hint := "want HEADING=KEY, with a KEY such as bmc_mac_address, serial_number, rack_id, slot, label:NAME or ignore"
			if meant, ok := suggestHeading(key); ok {
				hint = "did you mean " + meant + "?"
			}
			return nil, fmt.Errorf("%s is nothing that a column can hold: %s", expected.Quote(key), hint)
		}
		list = append(list, m)
	}
	return list, nil
}

// names reports whether a heading is the mapping's, in any letter case and spacing.
func (m *mapping) names(heading string) bool {
	if len(heading) > expected.MaxText {
		return false
	}
	folded := input.Fold(m.heading)
	return folded != "" && folded == input.Fold(heading) || m.heading == input.Tidy(heading)
}

// OptionsOf returns the part of an import request that says how to read its file.
func OptionsOf(r *client.ImportRequest) Options {
	return Options{
		Kind: inventory.Kind(r.Kind), Columns: r.Columns, Sheets: r.Sheets, Encoding: r.Encoding,
		Defaults: expected.Defaults{Username: r.Username, Password: (*inventory.Password)(r.Password)},
	}
}
