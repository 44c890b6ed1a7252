package expected

import "github.com/muster/muster/pkg/inventory"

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

// LabelRecord is a label before any check.
type LabelRecord struct{ Key, Value Cell }

// PortRecord is a port before any check.
type PortRecord struct {
	Field                  string
	MAC, IP, Primary, Kind Cell
	Username, Password     Cell

	Role, Allocation, SegmentType Cell
	// owner is what Role and Kind come to.
	owner portRole
}

// RackRecord is a rack before any check.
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
	if r.BlankPassword || r.Password.Text != "" && NotKnownYet.MatchString(r.Password.Text) {
		r.Password, r.BlankPassword = Cell{}, false
	}
}
