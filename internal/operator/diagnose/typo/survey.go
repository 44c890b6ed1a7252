package typo

import (
	"slices"

	"github.com/muster/muster/pkg/inventory"
)

// Survey returns every match in a site. Entries must be sorted, and include the unseen.
func Survey(entries, unseen, unlisted []inventory.MAC) (matches []Match) {
	site := inMemory{entries, setOf(unseen), setOf(unlisted)}
	starts, find := unlisted, OfUnlisted
	if len(unseen) < len(unlisted) {
		starts, find = unseen, OfEntry
	}
	for _, mac := range starts {
		if m, ok := find(site, mac); ok {
			matches = append(matches, m)
		}
	}
	return matches
}

type inMemory struct {
	entries          []inventory.MAC
	unseen, unlisted set
}

func (m inMemory) Unseen(macs []inventory.MAC) []inventory.MAC   { return m.unseen.among(macs) }
func (m inMemory) Unlisted(macs []inventory.MAC) []inventory.MAC { return m.unlisted.among(macs) }

func (m inMemory) Beside(mac inventory.MAC) []inventory.MAC {
	before, listed := slices.BinarySearchFunc(m.entries, mac, inventory.MAC.Compare)
	after := before
	if listed {
		after++
	}
	first, end := max(before-Neighbours, 0), min(after+Neighbours, len(m.entries))
	return slices.Concat(m.entries[first:before], m.entries[after:end])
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
