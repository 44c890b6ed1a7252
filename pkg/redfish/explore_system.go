package redfish

import (
	"context"
	"slices"
	"strings"

	"github.com/muster/muster/pkg/inventory"
)

// system is a ComputerSystem.
type system struct {
	link                                             link
	id, manufacturer, model, serial, sku, partNumber string
	uuid, systemType                                 string
	power                                            inventory.PowerState
	inPOST, pastPOST                                 bool
	bootOrder                                        []string

	bios, nics, bootOptions, nvidia link
	pcieDevices, chassis, managers  []link
	// pcieCollection is set where PCIeDevices is one link, against the schema.
	pcieCollection link
	// portOrder is nil unless the vendor orders the network ports outside bootOrder.
	portOrder bootOptionReader
	// unread marks a further system of which only the id is known, and which may be a host.
	unread bool
}

var systemShape = shape[system]{decode: func(id string, n node) system {
	s := system{
		id:             id,
		manufacturer:   n.get("Manufacturer").label(),
		model:          n.get("Model").label(),
		serial:         n.get("SerialNumber").serial(),
		sku:            n.get("SKU").serial(),
		partNumber:     n.get("PartNumber").label(),
		uuid:           strings.ToLower(n.get("UUID").serial()),
		systemType:     n.get("SystemType").text(),
		power:          n.get("PowerState").power(),
		bios:           n.get("Bios").link(),
		nics:           n.get("EthernetInterfaces").link(),
		bootOptions:    n.get("Boot", "BootOptions").link(),
		nvidia:         nvidiaOEM(n).link(),
		bootOrder:      n.get("Boot", "BootOrder").texts(),
		portOrder:      vendorPortOrder(n),
		pcieDevices:    n.get("PCIeDevices").links(),
		pcieCollection: n.get("PCIeDevices").link(),
		chassis:        n.get("Links", "Chassis").links(),
		managers:       n.get("Links", "ManagedBy").links(),
	}
	s.inPOST, s.pastPOST = postState(n)
	return s
}}

// postState reports whether a system says that it is still finding its hardware, or has found it all.
// A BootProgress of "None" means neither: many BMCs never say anything else.
func postState(system node) (inPOST, pastPOST bool) {
	progress := system.get("BootProgress", "LastState").text()
	inPOST = equalsFold(system.get("PowerState").text(), "PoweringOn") ||
		equalsFold(system.get("Status", "State").text(), "Starting") ||
		equalsFold(progress, "PrimaryProcessorInitializationStarted", "BusInitializationStarted",
			"MemoryInitializationStarted", "SecondaryProcessorInitializationStarted", "PCIResourceConfigStarted")
	pastPOST = equalsFold(progress,
		"SystemHardwareInitializationComplete", "SetupEntered", "OSBootStarted", "OSRunning")
	for _, v := range vendors {
		if v.postState != nil {
			in, past := v.postState(system)
			inPOST, pastPOST = inPOST || in, pastPOST || past
		}
	}
	return inPOST, pastPOST
}

// readSystem finds the host system, and names any other hosts behind the same BMC.
func (p *probe) readSystem(ctx context.Context) {
	if p.root.systems == "" {
		return
	}
	members, err := systemShape.listPlain(ctx, p.client, p.root.systems)
	if err != nil {
		p.require(err)
		return
	}
	members = slices.DeleteFunc(members, func(m member[system]) bool { return isGPUBoard(m.link.id()) })
	var systems []system
	for _, m := range members {
		s, err := systemShape.load(ctx, p.client, m)
		foundHost := slices.ContainsFunc(systems, func(s system) bool { return s.bios != "" })
		if foundHost && isLocal(err) {
			p.warn(err)
			s = system{id: m.link.id(), unread: true}
		} else {
			p.require(err)
		}
		s.link = m.link
		systems = append(systems, s)
	}
	p.system = best(systems, func(s system) int { return rank(s.bios != "", s.mayBeHost()) })
	for _, s := range systems {
		// Beside a system with a BIOS, one without is a board of the same machine.
		if s.link != p.system.link && s.mayBeHost() && (s.bios != "" || s.unread || p.system.bios == "") {
			p.report.OtherSystems = append(p.report.OtherSystems, s.id)
		}
	}
	if others := len(p.report.OtherSystems); others > 0 {
		p.warn(failure(ClassRedfish, "the BMC has %d systems; only %s is described", 1+others, p.system.id))
	}
}

// mayBeHost is false for a GPU baseboard, a DPU, and a system that is not hardware.
func (s system) mayBeHost() bool {
	return !isGPUSystem(s.id) && !isDPUSystem(s.id) &&
		!equalsFold(s.systemType, "DPU", "OS", "Virtual", "VirtuallyPartitioned")
}

// noSystem explains a machine that should have a system and lists none.
func (p *probe) noSystem() error {
	if p.root.isBlueField() {
		return failure(ClassNotReady, "the DPU lists no system yet; it is probably still booting")
	}
	return failure(ClassRedfish, "the BMC lists no host system, and is no power shelf")
}
