package expected

import "slices"

// Fields is a set of the values of an entry, or of a port.
type Fields uint32

// The values that a file can mention.
const (
	FieldKind Fields = 1 << iota
	FieldSerial
	FieldUsername
	FieldPassword
	FieldIP
	FieldRetain
	FieldPaused
	FieldName
	FieldDescription
	FieldLabels
	FieldRack
	FieldSlot
	FieldSKU
	FieldSwitchPort
	FieldDPUPolicy
	FieldDPUCount
	// FieldHostPorts is the list of a host's ports, without its DPUs' BMCs.
	FieldHostPorts
	FieldNVOSPorts
	FieldPrimary
	FieldRole
	FieldProfile

	// EssentialFields are those that no entry can be without, so that not even a replace clears them.
	EssentialFields = FieldKind | FieldSerial | FieldUsername | FieldPassword
)

func (f Fields) Has(field Fields) bool { return f&field != 0 }

// ifGiven returns the field if the file has any of the cells, filled or blank.
func ifGiven(field Fields, cells ...Cell) Fields {
	if slices.ContainsFunc(cells, Cell.Given) {
		return field
	}
	return 0
}

// Positions is a set of places in a list of DPUs. Bit 0 is the first DPU.
type Positions uint64

// AllPositions stands for the whole list, however long.
const AllPositions = ^Positions(0)

// Has reports whether the set holds the place, counted from 0.
func (p Positions) Has(index int) bool { return p == AllPositions || p&(1<<index) != 0 }

// Mentions says what a file tells of an entry. A value that is there but blank is mentioned.
type Mentions struct {
	Fields Fields
	// Shared are the parts of the login that the file leaves out, and that the shared login fills in.
	Shared Fields
	// Labels are those with a column of their own.
	Labels []string
	// DPUSerials and DPUPorts are partial where a table has, say, a column for DPU 2 only.
	DPUSerials, DPUPorts Positions
	// Ports has a set for each of the entry's ports.
	Ports []Fields
	// MissingColumns says what to tell the operator if the entry is new, and so needs the column.
	MissingColumns map[Fields]Problem
}

// allMentions adds the single values to the lists, which the reader has noted.
func (r *Record) allMentions() Mentions {
	m := r.Mentions
	m.Fields |= ifGiven(FieldSerial, r.Serial) |
		ifGiven(FieldUsername, r.Username) |
		ifGiven(FieldPassword, r.Password) |
		addressMention(r.IP, r.IPAllocation) |
		ifGiven(FieldRetain, r.Retain) |
		ifGiven(FieldPaused, r.Paused) |
		ifGiven(FieldName, r.Name, r.HostName) |
		ifGiven(FieldDescription, r.Description) |
		ifGiven(FieldRack, r.Rack) |
		ifGiven(FieldSlot, r.Slot) |
		ifGiven(FieldSKU, r.SKU) |
		ifGiven(FieldSwitchPort, r.SwitchPort) |
		ifGiven(FieldDPUPolicy, r.DPUMode, r.DPUPolicy) |
		ifGiven(FieldDPUCount, r.DPUCount) |
		r.WholeLists
	m.Fields &^= m.Shared
	for _, nic := range r.Ports {
		role := FieldRole
		if nic.owner == roleHost {
			role = ifGiven(FieldRole, nic.Role, nic.Kind)
		}
		m.Ports = append(m.Ports, addressMention(nic.IP, nic.Allocation)|
			ifGiven(FieldPrimary, nic.Primary)|
			ifGiven(FieldUsername, nic.Username)|
			ifGiven(FieldPassword, nic.Password)|
			role)
	}
	for range r.NVOSMACs {
		m.Ports = append(m.Ports, ifGiven(FieldIP, r.NVOSIP))
	}
	return m
}

func addressMention(ip, allocation Cell) Fields {
	if leasesItsAddress(allocation) {
		return FieldIP
	}
	return ifGiven(FieldIP, ip)
}
