package expected

import (
	"cmp"

	"github.com/muster/muster/pkg/inventory"
)

// Options supply what a file does not say. The zero value reads the file as it stands.
type Options struct {
	// Kind is that of the entries which do not tell theirs. Unset, they are hosts.
	Kind inventory.Kind
	// Username and Password go to the entries that have none.
	Username string
	Password *inventory.Password
	// Columns each say what a table's column holds, as "HEADING=KEY".
	Columns []string
	// Sheets are those of a workbook to read. Unset, all that are visible are read.
	Sheets []string
	// Encoding names the code page of a text file that is not Unicode.
	Encoding string
}

func (o Options) defaultKind() inventory.Kind {
	return cmp.Or(kindNamed(string(o.Kind)), inventory.KindHost)
}

// Check says what is wrong with the options, whatever the file.
func (o Options) Check() error {
	if o.Kind == "" {
		return nil
	}
	_, err := ParseKind(string(o.Kind))
	return err
}
