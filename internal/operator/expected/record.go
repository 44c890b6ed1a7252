package expected

import "github.com/muster/muster/pkg/inventory"

// cell is one value as the file has it. The zero value is one that the file leaves out.
type cell struct {
	// field is the file's own name for the value: a key, or a column's heading.
	field string
	text  string
	// refused marks a value that the reader has already reported.
	refused bool
}

func (c cell) given() bool { return c.field != "" }

// record is an entry before any check, whatever format it came from.
type record struct {
	kind  inventory.Kind
	where string

	mac, username, password, serial cell
	ip, retain, paused, rack, sku   cell
	hostName, slot, ipAllocation    cell
	// blankPassword marks a table's empty cell, which cannot tell "none" from "not known".
	blankPassword bool
	// mentions holds what the cells cannot show: whether the file tells the kind, and which lists it has.
	mentions mentions
	metadata

	dpuMode, dpuPolicy, dpuCount cell
	fallbackSerials              []cell
	nics                         []nicRecord
	nvosMACs                     []cell
	nvosIP                       cell
}

type metadata struct {
	name, description cell
	labels            []labelRecord
	// allLabels says that these are all the labels, even if there are none.
	allLabels bool
}

type labelRecord struct{ key, value cell }

type nicRecord struct {
	field                  string
	mac, ip, primary, kind cell
	username, password     cell

	role, allocation, segmentType cell
	// owner is what role and kind come to.
	owner portRole
}

type rackRecord struct {
	where       string
	id, profile cell
	metadata
}

// serialKeys name the serial in a message about an entry that has none.
var serialKeys = map[inventory.Kind]string{
	inventory.KindHost:       "chassis_serial_number",
	inventory.KindSwitch:     "switch_serial_number",
	inventory.KindPowerShelf: "shelf_serial_number",
}
