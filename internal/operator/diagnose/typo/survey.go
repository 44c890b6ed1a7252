package typo

import (
	"slices"

	"github.com/muster/muster/pkg/inventory"
)

// Survey returns every match in a site. Entries must be sorted, and include the unseen.
func Survey(entries, unseen, strangers []inventory.MAC) (matches []Match) {
	site := whole{entries, setOf(unseen), setOf(strangers)}
	starts, find := strangers, OfStranger
	if len(unseen) < len(strangers) {
		starts, find = unseen, OfEntry
	}
	for _, mac := range starts {
		if m, ok := find(site, mac); ok {
			matches = append(matches, m)
		}
	}
	return matches
}

// whole is a Site in memory.
type whole struct {
	entries           []inventory.MAC
	unseen, strangers set
}

func (w whole) Unseen(macs []inventory.MAC) []inventory.MAC    { return w.unseen.among(macs) }
func (w whole) Strangers(macs []inventory.MAC) []inventory.MAC { return w.strangers.among(macs) }

func (w whole) Beside(mac inventory.MAC) []inventory.MAC {
	before, listed := slices.BinarySearchFunc(w.entries, mac, inventory.MAC.Compare)
	after := before
	if listed {
		after++
	}
	return slices.Concat(w.entries[max(before-Neighbours, 0):before], w.entries[after:min(after+Neighbours, len(w.entries))])
}

type set map[uint64]bool

func setOf(macs []inventory.MAC) set {
	s := make(set, len(macs))
	for _, mac := range macs {
		s[number(mac)] = true
	}
	return s
}

func (s set) among(macs []inventory.MAC) (found []inventory.MAC) {
	for _, mac := range macs {
		if s[number(mac)] {
			found = append(found, mac)
		}
	}
	return found
}
