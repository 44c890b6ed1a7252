package expected

import (
	"slices"

	"github.com/muster/muster/pkg/inventory"
)

// Known is what the site has stored that a file's entries may stand for.
type Known struct {
	// Stored has those of the file's MACs that have an entry.
	Stored map[inventory.MAC]bool
	// Corrected maps a MAC that `expected set --mac` replaced to the entry's MAC today.
	Corrected map[inventory.MAC]inventory.MAC
	// Similar are the entries that share a serial, name or rack with a row whose MAC has no entry.
	Similar []Device
	// Explored has those of Similar whose BMC has been read.
	Explored map[inventory.MAC]bool
	Pending  []Device
}

// Match says which stored entry a row of the file stands for. The zero value is a new entry.
type Match struct {
	// MAC differs from the row's where the row corrects it, or is left out.
	MAC inventory.MAC
	// LeftOut says that the stored entry is newer than the row, and stays as it is.
	LeftOut    bool
	PendingKey string
}

// Match finds the stored entry of each row, so that no device gets a second entry under another MAC.
func (p *Plan) Match(known Known) []Match {
	entries := p.file.Entries
	matches := make([]Match, len(entries))
	// spoken has the MACs whose entries some row stands for.
	spoken := map[inventory.MAC]bool{}
	for _, e := range entries {
		spoken[e.BMCMAC] = true
	}
	var withoutMAC, withNewMAC []int
	for i := range entries {
		e := &entries[i]
		corrected, wasCorrected := known.Corrected[e.BMCMAC]
		switch {
		case e.Pending():
			withoutMAC = append(withoutMAC, i)
		case known.Stored[e.BMCMAC]:
			matches[i].MAC = e.BMCMAC
		case wasCorrected && !spoken[corrected]:
			matches[i] = Match{MAC: corrected, LeftOut: true}
			spoken[corrected] = true
			p.warn(e.Where, "", "is left out, since `muster expected set` corrected its MAC from %s to %s: "+
				"correct the file too", e.BMCMAC, corrected)
		default:
			withNewMAC = append(withNewMAC, i)
		}
	}
	// A row that still has no MAC has the first claim to its pending entry.
	for row, d := range p.pair(slices.Concat(withoutMAC, withNewMAC), known.Pending) {
		matches[row].PendingKey = d.Key
	}
	matched := func(row int) bool { return matches[row] != Match{} }
	p.matchBySerial(slices.DeleteFunc(withNewMAC, matched), known, spoken, matches)

	unspoken := slices.DeleteFunc(slices.Clone(known.Similar), func(d Device) bool { return spoken[d.MAC] })
	withoutMAC = slices.DeleteFunc(withoutMAC, matched)
	found := p.pair(withoutMAC, unspoken)
	for _, row := range withoutMAC {
		if d := found[row]; d != nil {
			matches[row] = Match{MAC: d.MAC, LeftOut: true}
			p.warn(entries[row].Where, "", "is left out, since it has no MAC and %s has one: fill it in", d)
		}
	}
	return matches
}

// pair returns the stored device of each of the rows that has one.
func (p *Plan) pair(rows []int, stored []Device) map[int]*Device {
	if len(stored) == 0 {
		return nil
	}
	devices := make([]Device, len(rows))
	for i, row := range rows {
		devices[i] = p.file.Entries[row].Device()
	}
	found := map[int]*Device{}
	for i, j := range Pair(devices, stored) {
		if j >= 0 {
			found[rows[i]] = &stored[j]
		}
	}
	return found
}

// matchBySerial takes a new MAC beside a stored serial for a correction. A serial that several
// devices have, as the nodes of one chassis do, tells nothing.
func (p *Plan) matchBySerial(rows []int, known Known, spoken map[inventory.MAC]bool, matches []Match) {
	stored := map[inventory.Serial][]*Device{}
	for i := range known.Similar {
		d := &known.Similar[i]
		stored[d.Serial] = append(stored[d.Serial], d)
	}
	inFile := map[inventory.Serial]int{}
	for _, e := range p.file.Entries {
		if serial := inventory.NormalizeSerial(e.Serial); stored[serial] != nil {
			inFile[serial]++
		}
	}
	for _, row := range rows {
		d := p.file.Entries[row].Device()
		if d.Serial == "" || len(stored[d.Serial]) != 1 || inFile[d.Serial] != 1 || spoken[stored[d.Serial][0].MAC] {
			continue
		}
		old := stored[d.Serial][0]
		switch doubt := doubtOfCorrection(&d, old, known.Explored[old.MAC]); {
		case doubt == "":
			matches[row].MAC = old.MAC
			spoken[old.MAC] = true
			p.warn(d.Where, "", "corrects the MAC of %s from %s to %s", d.Serial, old.MAC, d.MAC)
		case !p.replace: // a replace removes the old entry, and asks first
			p.fail(d.Where, "", "%s has the same serial, and %s. If it is this device, run "+
				"`muster expected set %s --mac %s` or correct the file; if not, list both in the file",
				old, doubt, old.MAC, d.MAC)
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
