package redfish

import (
	"cmp"
	"context"
	"slices"

	"github.com/muster/muster/pkg/inventory"
)

// kindOf goes by ids, because one vendor and product name can cover hosts and switches.
func kindOf(systemID string, all []chassis) inventory.Kind {
	switch {
	case slices.ContainsFunc(all, chassis.isPowerShelf):
		return inventory.KindPowerShelf
	case slices.ContainsFunc(all, chassis.isSwitch):
		return inventory.KindSwitch
	case isDPUSystem(systemID):
		return inventory.KindDPU
	}
	return inventory.KindHost
}

// mainChassis picks the chassis that represents the whole machine.
func mainChassis(kind inventory.Kind, s system, all []chassis) chassis {
	return best(all, func(ch chassis) int {
		switch kind {
		case inventory.KindPowerShelf:
			return rank(ch.isPowerShelf())
		case inventory.KindSwitch:
			return rank(ch.id == s.id && ch.serial != "", ch.isSwitch())
		case inventory.KindDPU:
			return rank(ch.serial != "" || ch.unread != nil) // they are in order of preference
		default:
			// A mainboard often carries the system's serial, and is still only a part of the machine.
			hasSystemSerial := s.serial != "" && ch.serial == s.serial
			return rank(
				!ch.isBlueField(),
				ch.id == trayChassisID,
				hasSystemSerial && !ch.isPart(),
				s.belongsIn(ch) && !ch.isBMCBoard(),
				hasSystemSerial,
				equalsFold(ch.chassisType, "RackMount", "StandAlone", "Sled", "Blade", "Shelf"),
				s.belongsIn(ch),
			)
		}
	})
}

func (s system) belongsIn(ch chassis) bool {
	return ch.id == s.id || slices.ContainsFunc(s.chassis, func(l link) bool { return l.path() == ch.link.path() })
}

// isPart is true for a chassis whose type says that it is one piece of a machine.
func (ch chassis) isPart() bool {
	return equalsFold(ch.chassisType, "Component", "Module", "Card", "Zone", "StorageEnclosure")
}

func (ch chassis) isBMCBoard() bool { return containsFold(ch.id, "bmc") }

// identify fills in the chassis and its serial. It fails rather than let an unread
// resource give the machine another kind or identity.
func (p *probe) identify(ctx context.Context) {
	r := p.report
	p.main = mainChassis(r.Kind, p.system, p.chassis)
	// A host's main chassis is settled by its name or link; failing that, by comparing all.
	settled := r.Kind != inventory.KindHost || p.main.id == trayChassisID ||
		p.system.belongsIn(p.main) && !p.main.isBMCBoard()
	for _, ch := range p.chassis {
		isMain := ch.link == p.main.link
		namesMachine := p.system.serial == "" && (isMain || !settled) || p.system.model == "" && isMain
		if ch.unread != nil && (namesMachine || ch.id == plainChassisID) {
			p.require(ch.unread)
		}
	}

	r.ChassisID, r.ChassisSerial = p.main.id, p.main.serial
	if r.Kind == inventory.KindHost {
		serial, err := p.lastingSerial(ctx)
		if p.system.serial != "" {
			p.tolerate(err)
		} else {
			p.require(err)
		}
		r.ChassisSerial = cmp.Or(serial, r.ChassisSerial)
		r.EnclosureSerial = p.hasEnclosureSerial()
	}
	for _, ch := range p.chassis {
		if ch.serial != "" && ch.serial != r.ChassisSerial {
			r.OtherSerials = append(r.OtherSerials, ch.serial)
		}
	}
	slices.Sort(r.OtherSerials)
	r.OtherSerials = slices.Compact(r.OtherSerials)
}

// hasEnclosureSerial reports whether the host goes by the serial of a housing: that of a chassis
// for several machines, or, for want of its own, that of a chassis which is no single tray or board.
func (p *probe) hasEnclosureSerial() bool {
	if p.system.serial == "" {
		return p.main.serial != "" && p.main.id != trayChassisID && !p.main.isBMCBoard() && !p.main.isPart()
	}
	return slices.ContainsFunc(p.chassis, func(ch chassis) bool {
		return ch.serial == p.system.serial && equalsFold(ch.chassisType, "Enclosure")
	})
}

// lastingSerial returns a better serial where the main chassis carries that of a
// replaceable board, or else "".
func (p *probe) lastingSerial(ctx context.Context) (string, error) {
	if p.main.id == trayChassisID && p.main.assembly != "" {
		return traySerialShape.fetch(ctx, p.client, p.main.assembly)
	}
	if p.main.isBMCBoard() {
		for _, ch := range p.chassis {
			if ch.serial != "" && !ch.isBMCBoard() && equalsFold(ch.chassisType, "Zone", "Enclosure") {
				return ch.serial, nil
			}
		}
	}
	return "", nil
}
