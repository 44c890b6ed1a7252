// Package typo judges whether a MAC or serial in the operator's list is a mistyping of one that was found.
// Begin with OfEntry and Serial.
package typo

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/inventory"
)

const (
	// Neighbours is how many entries on each side of an entry, in order of MAC, show whether its batch is powered on.
	Neighbours = 4
	// batchSpan is how far apart two MACs of one delivery are taken to be, at most.
	batchSpan = 4096
	// portSpan is how far apart the ports of one board are, at most.
	portSpan = 8

	digits = 12
)

// Site is what is known around a MAC. Each question is bounded, whatever the site's size.
type Site interface {
	// Unseen returns the MACs that have an entry, and were never heard from.
	Unseen([]inventory.MAC) []inventory.MAC
	// Unlisted returns the MACs that are BMCs with no entry.
	Unlisted([]inventory.MAC) []inventory.MAC
	// Beside returns the entries on each side of a MAC, up to Neighbours of them.
	Beside(inventory.MAC) []inventory.MAC
}

// Match is an entry that was never seen, and the unlisted device that it probably means.
type Match struct{ Entry, Device inventory.MAC }

// OfEntry returns the match of an unseen entry. Neither side may have another candidate: acting on a
// wrong guess would send one machine's login to another.
func OfEntry(site Site, entry inventory.MAC) (Match, bool) {
	m, ok := soleUnlisted(site, entry)
	if ok {
		_, ok = soleEntry(site, m.Device)
	}
	return m, ok
}

// OfUnlisted is OfEntry from the other side.
func OfUnlisted(site Site, device inventory.MAC) (Match, bool) {
	m, ok := soleEntry(site, device)
	if ok {
		_, ok = soleUnlisted(site, m.Entry)
	}
	return m, ok
}

func soleUnlisted(site Site, entry inventory.MAC) (Match, bool) {
	return sole(site, site.Unlisted(near(entry)), func(device inventory.MAC) Match { return Match{entry, device} })
}

func soleEntry(site Site, device inventory.MAC) (Match, bool) {
	return sole(site, site.Unseen(near(device)), func(entry inventory.MAC) Match { return Match{entry, device} })
}

// sole returns the significant match among the candidates, if there is exactly one.
func sole(site Site, candidates []inventory.MAC, match func(inventory.MAC) Match) (found Match, ok bool) {
	for _, candidate := range candidates {
		if m := match(candidate); m.significant(site) {
			if ok {
				return Match{}, false
			}
			found, ok = m, true
		}
	}
	return found, ok
}

// significant reports whether the likeness is more than chance. Vendors number a delivery in sequence, so
// while a batch is off, any other MAC of that vendor resembles some of it. A neighbour that is
// wrong by just the same amount, as when a whole column lists the wrong port, speaks for the match.
func (m Match) significant(site Site) bool {
	entry, device := number(m.Entry), number(m.Device)
	batch := slices.DeleteFunc(site.Beside(m.Entry), func(other inventory.MAC) bool {
		return distance(number(other), entry) > batchSpan
	})
	between := func(other inventory.MAC) bool { return number(other) < entry != (number(other) < device) }
	if slip(entry, device) == "" && slices.ContainsFunc(batch, between) {
		return false // With another entry between them, they are not ports of one board.
	}
	shift := func(other inventory.MAC) inventory.MAC { return address(number(other) + device - entry) }
	shifted := column.Of(site.Unseen(batch), shift)
	// dark counts the neighbours that are unseen, and that the same mistake does not explain.
	dark := len(shifted) - len(site.Unlisted(shifted))
	return dark == 0 || 2*dark < len(batch)
}

// Likeness says how the two MACs differ, as in "they ...".
func (m Match) Likeness() string {
	a, b := number(m.Entry), number(m.Device)
	how := slip(a, b)
	ports := fmt.Sprintf("are %d apart, like two ports of one board", distance(a, b))
	switch {
	case distance(a, b) > portSpan:
		return how
	case how == "":
		return ports
	}
	return how + " and " + ports
}

// slip names the slip of the hand that turns one MAC into the other, if one does.
func slip(a, b uint64) string {
	low := bits.TrailingZeros64(a^b) / 4 * 4
	switch {
	case (a^b)>>low < 16:
		return "differ in one digit"
	case exchange(a, low, 4) == b:
		return "differ by two transposed digits"
	case exchange(a, low/8*8, 8) == b:
		return "differ by two transposed bytes"
	}
	return ""
}

// near lists each MAC that is one slip or a few ports away. The relation is symmetric.
func near(mac inventory.MAC) []inventory.MAC {
	n := number(mac)
	list := make([]inventory.MAC, 0, 256)
	add := func(other uint64) {
		if other != n && other != 0 && other < 1<<(4*digits) {
			list = append(list, address(other))
		}
	}
	for i := range digits {
		for change := range uint64(16) {
			add(n ^ change<<(4*i))
		}
	}
	for i := range digits - 1 {
		add(exchange(n, 4*i, 4))
	}
	for i := range digits/2 - 1 {
		add(exchange(n, 8*i, 8))
	}
	for other := n - min(n, portSpan); other <= n+portSpan; other++ {
		if slip(n, other) == "" {
			add(other)
		}
	}
	return list
}

// exchange swaps the field of width bits at shift with the one above it.
func exchange(n uint64, shift, width int) uint64 {
	differing := (n>>shift ^ n>>(shift+width)) & (1<<width - 1)
	return n ^ differing<<shift ^ differing<<(shift+width)
}

func distance(a, b uint64) uint64 { return max(a, b) - min(a, b) }

func number(mac inventory.MAC) uint64 {
	return uint64(binary.BigEndian.Uint16(mac[:]))<<32 | uint64(binary.BigEndian.Uint32(mac[2:]))
}

func address(n uint64) inventory.MAC {
	var b [8]byte
	binary.BigEndian.PutUint64(b[:], n)
	return inventory.MAC(b[2:])
}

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

// lookalikes folds what is misread from a label, and drops what is left out of one.
var lookalikes = strings.NewReplacer(
	"O", "0", "Q", "0", "I", "1", "L", "1", "Z", "2", "S", "5", "G", "6", "B", "8",
	" ", "", "-", "", "_", "", ".", "", "/", "",
)

// Serial says how a written serial differs from a reported one, as in "they ...".
// It returns "" if the difference is too great for a typo.
func Serial(written, reported string) string {
	written, reported = strings.ToUpper(written), strings.ToUpper(reported)
	a, b := lookalikes.Replace(written), lookalikes.Replace(reported)
	switch {
	case written == reported || a == "" || b == "":
		return ""
	case a == b:
		return "differ only in punctuation or in characters that look alike"
	case strings.TrimLeft(written, "0") == strings.TrimLeft(reported, "0"):
		return "differ in leading zeros, which a spreadsheet drops"
	}
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	switch {
	case len(a) <= 1 && len(b) <= 1:
		return "differ in one character"
	case len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]:
		return "differ by two transposed characters"
	}
	return ""
}
