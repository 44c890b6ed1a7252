// Package expected checks the operator's list of the hosts, switches, shelves and racks that a site should have.
//
// An import goes through four packages, none of which does any I/O:
//
//   - expected/sheet splits a CSV file or a workbook into rows of cells.
//   - expected/parse finds out what the columns or JSON keys mean, and makes a [Record] of each device.
//   - This package checks the records, whatever their format, and makes a [File] of entries.
//   - expected/reconcile works out what the file does to the entries that are stored.
//
// Begin at [Checker.Add] in check.go.
package expected

import "github.com/muster/muster/pkg/inventory"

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

	// RackMentions has what the file tells of each of Racks.
	RackMentions []Fields
}

// Entry is a host, switch or shelf, and its place in the file. Its MAC is zero if that is still to come.
type Entry struct {
	inventory.Expected
	// Where is, for example, "expected_machines entry 3 (line 41)" or "row 7".
	Where string
	// KeepPassword says that the password's cell is blank, so one that is stored stays.
	KeepPassword bool

	// Mentions decides which values a stored entry takes from this entry.
	Mentions Mentions
}

// Pending reports an entry whose MAC is not known yet.
func (e *Entry) Pending() bool { return e.BMCMAC.IsZero() }
