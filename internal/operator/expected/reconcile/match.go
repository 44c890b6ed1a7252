package reconcile

import (
	"slices"

	"github.com/muster/muster/internal/operator/expected"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/inventory"
)

// Known is what the site has stored that a file's entries may stand for.
type Known struct {
	// Stored has those of the file's MACs that have an entry, each with that entry's serial.
	Stored map[inventory.MAC]inventory.Serial
	// Corrected maps a MAC that `expected set --mac` replaced to the entry's MAC today.
	Corrected map[inventory.MAC]inventory.MAC
	// Similar are the entries that share a serial, name or rack with a row that is not [Known.Settled].
	Similar []Device
	// Explored has those of Similar whose BMC has been read.
	Explored map[inventory.MAC]bool
	Pending  []Device
}

// Settled reports a row whose MAC has an entry, and that gives no other serial than the entry's.
func (k Known) Settled(e *expected.Entry) bool {
	storedSerial, isStored := k.Stored[e.BMCMAC]
	serial := inventory.NormalizeSerial(e.Serial)
	return isStored && (serial == "" || serial == storedSerial)
}

// Match says which stored entry a row of the file stands for. The zero value is a new entry.
type Match struct {
	// MAC differs from the row's where the row corrects it, or is left out.
	MAC inventory.MAC
	// LeftOut says that the stored entry is newer than the row, and stays as it is.
	LeftOut    bool
	PendingKey string
}

// matcher finds the stored entries of one file's rows.
type matcher struct {
	*Plan

	known   Known
	matches []Match
	// taken has the MACs whose entries some row stands for.
	taken map[inventory.MAC]bool
	// owners has, by row, the entry under another MAC that has the row's serial.
	owners map[int]*Device
}

// Match finds the stored entry of each row, so that no device gets a second entry under another MAC.
func (p *Plan) Match(known Known) []Match {
	m := &matcher{
		Plan: p, known: known, matches: make([]Match, len(p.file.Entries)),
		taken: map[inventory.MAC]bool{}, owners: ownersOfSerials(p.file.Entries, known),
	}
	withoutMAC, withNewMAC := m.matchByMAC()
	m.matchByCorrection(withNewMAC)
	// A row that still has no MAC has the first claim to its pending entry.
	m.matchPending(slices.DeleteFunc(slices.Concat(withoutMAC, withNewMAC), m.matched))
	m.matchBySerial(slices.DeleteFunc(withNewMAC, m.matched))
	m.matchFilledIn(slices.DeleteFunc(withoutMAC, m.matched))
	m.checkMovedSerials()
	return m.matches
}

func (m *matcher) matched(row int) bool { return m.matches[row] != Match{} }

func (m *matcher) set(row int, match Match) {
	m.matches[row] = match
	m.taken[match.MAC] = true
}

// ownersOfSerials leaves out a serial that several devices have, as the nodes of one chassis do: it tells nothing.
func ownersOfSerials(entries []expected.Entry, known Known) map[int]*Device {
	stored := map[inventory.Serial][]*Device{}
	for i := range known.Similar {
		d := &known.Similar[i]
		stored[d.Serial] = append(stored[d.Serial], d)
	}
	rows := map[inventory.Serial][]int{}
	for row := range entries {
		if serial := inventory.NormalizeSerial(entries[row].Serial); serial != "" && len(stored[serial]) == 1 {
			rows[serial] = append(rows[serial], row)
		}
	}
	owners := map[int]*Device{}
	for serial, found := range rows {
		if owner := stored[serial][0]; len(found) == 1 && owner.MAC != entries[found[0]].BMCMAC {
			owners[found[0]] = owner
		}
	}
	return owners
}

// matchByMAC returns the rows that are left.
func (m *matcher) matchByMAC() (withoutMAC, withNewMAC []int) {
	for row := range m.file.Entries {
		e := &m.file.Entries[row]
		_, isStored := m.known.Stored[e.BMCMAC]
		owner := m.owners[row]
		switch {
		case e.Pending():
			withoutMAC = append(withoutMAC, row)
		case !isStored:
			withNewMAC = append(withNewMAC, row)
		case owner != nil && owner.MAC == m.known.Corrected[e.BMCMAC]:
			// The row's device was given another MAC, and its former MAC went to a neighbour.
			m.keepCorrection(row, owner.MAC)
		default:
			m.set(row, Match{MAC: e.BMCMAC})
		}
	}
	return withoutMAC, withNewMAC
}

// matchByCorrection finds the rows whose MAC was corrected since. A file that lists both MACs means two devices.
func (m *matcher) matchByCorrection(rows []int) {
	for _, row := range rows {
		corrected, wasCorrected := m.known.Corrected[m.file.Entries[row].BMCMAC]
		if wasCorrected && !m.taken[corrected] {
			m.keepCorrection(row, corrected)
		}
	}
}

func (m *matcher) matchPending(rows []int) {
	for i, d := range m.pair(rows, m.known.Pending) {
		if d != nil {
			m.matches[rows[i]].PendingKey = d.Key
		}
	}
}

func (m *matcher) keepCorrection(row int, corrected inventory.MAC) {
	e := &m.file.Entries[row]
	m.set(row, Match{MAC: corrected, LeftOut: true})
	m.Warn(e.Where, "", "is left out, since `muster expected set` corrected its MAC from %s to %s: "+
		"correct the file too", e.BMCMAC, corrected)
}

// matchBySerial takes a new MAC beside a stored serial for a correction.
func (m *matcher) matchBySerial(rows []int) {
	for _, row := range rows {
		owner := m.owners[row]
		if owner == nil || m.taken[owner.MAC] {
			continue
		}
		d := DeviceOf(&m.file.Entries[row])
		doubt := doubtOfCorrection(&d, owner, m.known.Explored[owner.MAC])
		if doubt == "" {
			m.set(row, Match{MAC: owner.MAC})
			m.Warn(d.Where, "", "corrects the MAC of %s from %s to %s", d.Serial, owner.MAC, d.MAC)
		} else if !m.replace { // a replace removes the old entry, and asks first
			m.Fail(d.Where, "", "%s has the same serial, and %s. If it is this device, run "+
				"`muster expected set %s --mac %s` or correct the file; if not, list both in the file",
				owner, doubt, owner.MAC, d.MAC)
		}
	}
}

// doubtOfCorrection says why a row may not simply be the stored device with its right MAC, or returns "".
func doubtOfCorrection(row, stored *Device, explored bool) string {
	switch {
	case explored:
		return "its BMC has answered under that MAC"
	case row.place() != "" && stored.place() != "" && row.place() != stored.place():
		return "is in another slot"
	}
	return ""
}

// matchFilledIn leaves out the rows without a MAC whose devices have got one since.
func (m *matcher) matchFilledIn(rows []int) {
	free := slices.DeleteFunc(slices.Clone(m.known.Similar), func(d Device) bool { return m.taken[d.MAC] })
	for i, d := range m.pair(rows, free) {
		if row := rows[i]; d != nil {
			m.set(row, Match{MAC: d.MAC, LeftOut: true})
			m.Warn(m.file.Entries[row].Where, "", "is left out, since it has no MAC and %s has one: fill it in", d)
		}
	}
}

// checkMovedSerials looks at the rows that give one stored entry the serial of another, as when a column of MACs
// has slipped by a row. Unless the file changes the other entry too, the device would be listed twice.
func (m *matcher) checkMovedSerials() {
	for row := range m.file.Entries {
		e, owner := &m.file.Entries[row], m.owners[row]
		if owner == nil || e.Pending() || m.matches[row].MAC != e.BMCMAC {
			continue
		}
		if m.taken[owner.MAC] || m.replace {
			m.Warn(e.Where, "", "takes the serial of %s: what the file does not mention, such as the login, "+
				"stays with the MAC", owner)
			continue
		}
		m.Fail(e.Where, "", "%s has the same serial, and %s has an entry of its own. If the MACs have moved, "+
			"correct them with `muster expected set --mac`, or import the whole list with --replace; "+
			"if these are two devices, list both in the file", owner, e.BMCMAC)
	}
}

// pair is [Pair] for some of the file's rows.
func (m *matcher) pair(rows []int, stored []Device) []*Device {
	if len(stored) == 0 {
		return nil
	}
	return Pair(column.Of(rows, func(row int) Device { return DeviceOf(&m.file.Entries[row]) }), stored)
}
