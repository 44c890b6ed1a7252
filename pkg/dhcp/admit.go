package dhcp

import (
	"hash/maphash"
	"slices"
	"time"

	"github.com/insomniacslk/dhcp/dhcpv4"

	"github.com/muster/muster/pkg/inventory"
)

// familiarity is how well this replica knows a MAC from its packets alone. A flood can copy
// all that a real client says, but a real client asks again, and a random MAC never does.
type familiarity uint8

const (
	unheard familiarity = iota
	// justHeard proves nothing yet: one broadcast may have come through two relays.
	justHeard
	// persistent was first heard at least persistTicks ago.
	persistent
)

const (
	tick         = 250 * time.Millisecond
	persistTicks = 4
	// heardSets of four MACs each take 8 MiB, and remember 20 s of a flood of 50,000 a second.
	heardSets = 1 << 18
)

// heard is a set-associative cache of the latest MACs. It is for one goroutine.
type heard struct {
	seed  maphash.Seed
	start time.Time
	sets  [][4]hearing // the latest first
}

type hearing struct {
	mac inventory.MAC
	// first is when the MAC was first heard, in ticks. A wrap-around costs the client one retransmission.
	first uint16
}

func newHeard(sets int, now time.Time) *heard {
	return &heard{seed: maphash.MakeSeed(), start: now, sets: make([][4]hearing, sets)}
}

// note records a packet, and returns how familiar its MAC was.
func (h *heard) note(mac inventory.MAC, now time.Time) familiarity {
	set := h.sets[maphash.Comparable(h.seed, mac)%uint64(len(h.sets))][:]
	ticks := uint16(now.Sub(h.start) / tick)
	entry, f := hearing{mac, ticks}, unheard
	i := slices.IndexFunc(set, func(e hearing) bool { return e.mac == mac })
	switch {
	case i < 0:
		i = len(set) - 1
	case ticks-set[i].first < persistTicks:
		entry, f = set[i], justHeard
	default:
		entry, f = set[i], persistent
	}
	copy(set[1:], set[:i])
	set[0] = entry
	return f
}

// queueLength bounds each shard.
const queueLength = 2048

// room is how full a queue may be and still take the packet. Exchanges under way come
// first, then clients that ask again, so that random MACs crowd out only each other.
func room(kind dhcpv4.MessageType, f familiarity) int {
	discover := kind == dhcpv4.MessageTypeDiscover
	switch {
	case !discover && f != unheard:
		return queueLength
	case f == persistent:
		return queueLength * 14 / 16
	case !discover:
		return queueLength * 13 / 16
	}
	return queueLength * 12 / 16
}
