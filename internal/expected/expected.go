// Package expected reads the operator's inventory of hosts, switches, shelves and racks.
//
// A reader for one format turns a file into records of plain text. The builder, which knows no
// format, checks them and makes the entries.
package expected

import (
	"github.com/muster/muster/internal/config/input"
	"github.com/muster/muster/pkg/inventory"
)

// File is a checked inventory file.
type File struct {
	Entries []Entry
	// Racks is nil unless the file holds a list of racks, even an empty one.
	Racks []inventory.ExpectedRack
	// Kinds are the lists that the file holds, even if empty: a replace touches only those kinds.
	Kinds []inventory.Kind
	// Warnings start with the file's name. Those of one sort are folded into the first.
	Warnings []string
}

// Entry is a host, switch or shelf, and its place in the file.
type Entry struct {
	inventory.Expected
	// Where is, for example, "expected_machines entry 3 (line 41)".
	Where string
	// KeepPassword says that the file gives no password, so one that is stored stays.
	KeepPassword bool
}

// Parse reads an inventory in any format. The error is [Problems].
func Parse(name string, data []byte) (*File, error) { return Options{}.Parse(name, data) }

// Parse reads an inventory, whose content tells its format. The error is [Problems].
func (o Options) Parse(name string, data []byte) (*File, error) {
	b := newBuilder(name, o)
	if text, notText := input.Text(data); notText != nil {
		b.fail(lineName(notText.Line), "", "%v", notText)
	} else {
		readJSON(b, text)
	}
	return b.finish()
}
