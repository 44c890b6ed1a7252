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

// Cell is one value as the file has it. The zero value is one that the file leaves out.
type Cell struct {
	// Field is the file's own name for the value: a key, or a column's heading.
	Field string
	Text  string
	// Refused marks a value that the reader has already reported.
	Refused bool
}

// Given reports whether the file has the value, even if blank.
func (c Cell) Given() bool { return c.Field != "" }

// Record is an entry before any check, whatever format it came from.
type Record struct {
	Kind  inventory.Kind
	Where string

	MAC, Username, Password, Serial Cell
	IP, Retain, Paused, Rack, SKU   Cell
	HostName, Slot, IPAllocation    Cell
	SwitchPort                      Cell
	// BlankPassword marks a table's empty cell, which cannot tell "none" from "not known".
	BlankPassword bool
	// Mentions holds what the cells cannot show: whether the file tells the kind, and which lists it has.
	Mentions Mentions
	Metadata

	DPUMode, DPUPolicy, DPUCount Cell
	FallbackSerials              []Cell
	Ports                        []PortRecord
	NVOSMACs                     []Cell
	NVOSIP                       Cell
}

// Metadata is what entries and racks have in common.
type Metadata struct {
	Name, Description Cell
	Labels            []LabelRecord
	// WholeLists has FieldLabels if these are all the labels, even if there are none.
	WholeLists Fields
}

type LabelRecord struct{ Key, Value Cell }

type PortRecord struct {
	Field                  string
	MAC, IP, Primary, Kind Cell
	Username, Password     Cell

	Role, Allocation, SegmentType Cell
	// owner is what Role and Kind come to.
	owner portRole
}

type RackRecord struct {
	Where       string
	ID, Profile Cell
	Metadata
}

// SerialKeys name the serial in a message about an entry that has none.
var SerialKeys = map[inventory.Kind]string{
	inventory.KindHost:       "chassis_serial_number",
	inventory.KindSwitch:     "switch_serial_number",
	inventory.KindPowerShelf: "shelf_serial_number",
}

// Pending reports a record whose MAC is still to come.
func (r *Record) Pending() bool { return r.MAC.Given() && !r.MAC.Refused && Awaited(r.MAC.Text) }

// dropAwaited leaves out the essential values that a pending record does not have yet either.
func (r *Record) dropAwaited() {
	for _, c := range []*Cell{&r.Serial, &r.Username} {
		if !c.Refused && Awaited(c.Text) {
			*c = Cell{}
		}
	}
	if r.BlankPassword || r.Password.Text != "" && NotKnownYet(r.Password.Text) {
		r.Password, r.BlankPassword = Cell{}, false
	}
}
