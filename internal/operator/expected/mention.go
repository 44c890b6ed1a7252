package expected

import (
	"slices"

	"github.com/muster/muster/pkg/inventory"
)

// fields is a set of the values of an entry, or of a port.
type fields uint32

const (
	fieldKind fields = 1 << iota
	fieldSerial
	fieldUsername
	fieldPassword
	fieldIP
	fieldRetain
	fieldPaused
	fieldName
	fieldDescription
	fieldLabels
	fieldRack
	fieldSlot
	fieldSKU
	fieldDPUPolicy
	fieldDPUCount
	// fieldHostPorts is the list of a host's ports, but for its DPUs' BMCs.
	fieldHostPorts
	fieldNVOSPorts
	fieldPrimary
	fieldRole
	fieldProfile

	// essentialFields are those that no entry can be without, so that not even a replace clears them.
	essentialFields = fieldKind | fieldSerial | fieldUsername | fieldPassword
)

func (f fields) has(field fields) bool { return f&field != 0 }

// ifGiven returns the field if the file has any of the cells, filled or blank.
func ifGiven(field fields, cells ...cell) fields {
	if slices.ContainsFunc(cells, cell.given) {
		return field
	}
	return 0
}

// positions is a set of places in a list of DPUs. Bit 0 is the first DPU.
type positions uint64

const allPositions = ^positions(0)

func (p positions) has(index int) bool { return p == allPositions || p&(1<<index) != 0 }

// mentions says what a file tells of an entry. A value that is there but blank is mentioned.
type mentions struct {
	fields fields
	// shared are the parts of the login that the file leaves out, and that the shared login fills in.
	shared fields
	// labels are those with a column of their own.
	labels []string
	// dpuSerials and dpuPorts are partial where a table has, say, a column for DPU 2 only.
	dpuSerials, dpuPorts positions
	// ports has a set for each of the entry's ports.
	ports []fields
	// missingColumns says what to tell the operator if the entry is new, and so needs the column.
	missingColumns map[fields]Problem
}

// allMentions adds the single values to the lists, which the reader has noted.
func (r *record) allMentions() mentions {
	m := r.mentions
	m.fields |= ifGiven(fieldSerial, r.serial) |
		ifGiven(fieldUsername, r.username) |
		ifGiven(fieldPassword, r.password) |
		addressMention(r.ip, r.ipAllocation) |
		ifGiven(fieldRetain, r.retain) |
		ifGiven(fieldPaused, r.paused) |
		ifGiven(fieldName, r.name, r.hostName) |
		ifGiven(fieldDescription, r.description) |
		ifGiven(fieldRack, r.rack) |
		ifGiven(fieldSlot, r.slot) |
		ifGiven(fieldSKU, r.sku) |
		ifGiven(fieldDPUPolicy, r.dpuMode, r.dpuPolicy) |
		ifGiven(fieldDPUCount, r.dpuCount)
	m.fields &^= m.shared
	if r.allLabels {
		m.fields |= fieldLabels
	}
	for _, nic := range r.nics {
		m.ports = append(m.ports, addressMention(nic.ip, nic.allocation)|
			ifGiven(fieldPrimary, nic.primary)|
			ifGiven(fieldUsername, nic.username)|
			ifGiven(fieldPassword, nic.password)|
			nic.roleMention())
	}
	for range r.nvosMACs {
		m.ports = append(m.ports, ifGiven(fieldIP, r.nvosIP))
	}
	return m
}

func addressMention(ip, allocation cell) fields {
	if leasesItsAddress(allocation) {
		return fieldIP
	}
	return ifGiven(fieldIP, ip)
}

func (n nicRecord) roleMention() fields {
	if n.owner != roleHost {
		return fieldRole
	}
	return ifGiven(fieldRole, n.role, n.kind)
}

// listMentions returns the lists of which a table's headings speak.
func (h *header) listMentions() mentions {
	m := mentions{
		dpuSerials:     h.dpuPositions(keyDPUSerial),
		dpuPorts:       h.dpuPositions(keyDPUMAC),
		missingColumns: map[fields]Problem{},
	}
	for _, c := range h.columns {
		switch c.key {
		case keyLabel:
			m.labels = append(m.labels, c.label)
		case keyLabels:
			m.fields |= fieldLabels
		case keyHostNICs:
			m.fields |= fieldHostPorts
		case keyBootMAC:
			m.fields |= fieldPrimary
		case keyNVOSMACs:
			m.fields |= fieldNVOSPorts
		default:
		}
	}
	return m
}

// dpuPositions reads the numbers in headings such as "DPU 2 Serial". A column without a number holds
// the whole list, and so do numbers with gaps, which are those of slots.
func (h *header) dpuPositions(key columnKey) positions {
	var numbers []int
	first := 2 // meaning.dpu is one more than the number in the heading
	for _, c := range h.columns {
		if c.key == key {
			numbers = append(numbers, c.dpu)
		}
		if c.dpu == 1 {
			first = 1
		}
	}
	slices.Sort(numbers)
	numbers = slices.Compact(numbers)
	var set positions
	for i, number := range numbers {
		if number == 0 || number != numbers[0]+i {
			return allPositions
		}
		set |= 1 << min(number-first, maxDPUs-1)
	}
	return set
}

// lacks returns what keeps an entry from being a new one, after a merge with what was known of it.
func (e *Entry) lacks(merged *inventory.Expected) (problems []Problem) {
	need := func(field fields, key string, known bool) {
		if known || (e.mentions.fields | e.mentions.shared).has(field) {
			return
		}
		problem, ok := e.mentions.missingColumns[field]
		if !ok {
			problem = Problem{Where: e.Where, Field: key, Cause: "is required of a new entry"}
		}
		problems = append(problems, problem)
	}
	need(fieldSerial, serialKeys[merged.Kind], merged.Serial != "")
	need(fieldUsername, "bmc_username", merged.Login.Username != "")
	need(fieldPassword, "bmc_password", merged.Login.Password != "")
	return problems
}
