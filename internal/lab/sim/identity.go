package sim

import (
	"fmt"
	"net"
	"strings"

	"github.com/muster/muster/internal/lab/sim/tree"
	"github.com/muster/muster/pkg/inventory"
)

// identityBits leaves three of a MAC's low 24 bits for the port.
const identityBits = 21

// identity is all that a unit stores of its serials, MACs and UUIDs, which derive from it.
type identity struct {
	// number is unique in the fleet.
	number uint32
	// batch follows from the seed, and keeps two fleets apart.
	batch uint8
}

// newIdentity permutes a counter, so that no order of serials or MACs hints at the pairing.
func (f *Fleet) newIdentity() identity {
	const mask = 1<<identityBits - 1
	key := (f.opts.Seed + 1) * 0x9e3779b97f4a7c15
	n := (f.built*0x1b873593 + uint32(key>>32)) & mask
	n = (n ^ n>>11) * 0x2c1b3c6d & mask
	f.built++
	return identity{number: n ^ n>>10, batch: uint8(key >> 56)}
}

// appendCode appends the seven characters that end each of the unit's serials.
func (id identity) appendCode(buf []byte) []byte {
	const digits = "0123456789ABCDEFGHJKLMNPQRSTUVWX"
	buf = append(buf, 'Z', digits[id.batch>>3])
	for shift := 20; shift >= 0; shift -= 5 {
		buf = append(buf, digits[id.number>>shift&31])
	}
	return buf
}

// mac returns the address of a PortMAC or LocalMAC slot.
func (id identity) mac(s tree.Slot) inventory.MAC {
	low := id.number<<3 | uint32(s.Index&7)
	mac := inventory.MAC{0x5c, id.batch, byte(s.Index >> 3), byte(low >> 16), byte(low >> 8), byte(low)}
	if s.Field == tree.LocalMAC {
		mac[0] |= 2
	}
	return mac
}

func (id identity) appendUUID(buf []byte, index uint16) []byte {
	return fmt.Appendf(buf, "%02x%06x-%04x-4000-8000-5c5c5c5c5c5c", id.batch, id.number, index)
}

func appendMAC(buf []byte, mac inventory.MAC, style tree.Style) []byte {
	switch style {
	case tree.Bare:
		return fmt.Appendf(buf, "%X", mac[:])
	case tree.GUID:
		return fmt.Appendf(buf, "%x:%02x03:00%02x:%x", mac[:2], mac[2], mac[3], mac[4:])
	case tree.Upper:
		return append(buf, strings.ToUpper(net.HardwareAddr(mac[:]).String())...)
	default:
		return append(buf, net.HardwareAddr(mac[:]).String()...)
	}
}
