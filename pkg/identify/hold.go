package identify

import (
	"slices"

	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/pkg/inventory"
)

// role is how an endpoint holds a serial: as its own, under its kind, or as a claim.
type role string

const (
	roleClaim role = record.RoleClaim
	roleDPU        = role(inventory.KindDPU)
	roleHost       = role(inventory.KindHost)
)

// hold is an entry of the serial index, less the MAC.
type hold struct {
	serial inventory.Serial
	role   role
}

// claim returns the hold of the hosts that list the serial.
func (h hold) claim() hold { return hold{h.serial, roleClaim} }

// owner returns the hold of the hardware that has the serial. What a host lists is a DPU's.
func (h hold) owner() hold {
	if h.role == roleClaim {
		h.role = roleDPU
	}
	return h
}

func (f *facts) own() hold { return hold{f.Serial, role(f.Kind)} }

// holds returns the endpoint's entries in the serial index. A host with no entry has none:
// a BMC that was replaced, and taken off the list, must not contest its successor.
func (f *facts) holds() (list []hold) {
	if f == nil || f.Kind != inventory.KindDPU && f.Listed != f.Kind {
		return nil
	}
	add := func(h hold) {
		if h.serial != "" && !slices.Contains(list, h) {
			list = append(list, h)
		}
	}
	add(f.own())
	if f.Host != nil {
		for _, c := range slices.Concat(f.Host.PCIe, f.Host.Chassis) {
			add(hold{c.Serial, roleClaim})
		}
		for _, serial := range f.Host.Fallback {
			add(hold{serial, roleClaim})
		}
	}
	return list
}
