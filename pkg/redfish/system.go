package redfish

import (
	"context"
	"slices"

	"github.com/muster/muster/pkg/inventory"
)

// system is a ComputerSystem.
type system struct {
	link                                             link
	id, manufacturer, model, serial, sku, partNumber string
	power                                            inventory.PowerState

	bios, nics, bootOptions, nvidia link
	pcieDevices, chassis, managers  []link
	// pcieCollection is set where PCIeDevices is one link, against the schema.
	pcieCollection link
}

var systemShape = shape[system]{decode: func(id string, n node) system {
	return system{
		id:             id,
		manufacturer:   n.get("Manufacturer").label(),
		model:          n.get("Model").label(),
		serial:         n.get("SerialNumber").serial(),
		sku:            n.get("SKU").serial(),
		partNumber:     n.get("PartNumber").label(),
		power:          n.get("PowerState").power(),
		bios:           n.get("Bios").link(),
		nics:           n.get("EthernetInterfaces").link(),
		bootOptions:    n.get("Boot", "BootOptions").link(),
		nvidia:         n.get("Oem", "Nvidia").link(),
		pcieDevices:    n.get("PCIeDevices").links(),
		pcieCollection: n.get("PCIeDevices").link(),
		chassis:        n.get("Links", "Chassis").links(),
		managers:       n.get("Links", "ManagedBy").links(),
	}
}}

// readSystem finds the host system: the first with a BIOS, else the first.
func (p *probe) readSystem(ctx context.Context) error {
	if p.root.systems == "" {
		return nil
	}
	members, err := systemShape.listPlain(ctx, p.client, p.root.systems)
	if err != nil {
		return err
	}
	members = slices.DeleteFunc(members, func(m member[system]) bool { return isGPUBoard(m.link.id()) })
	for i, m := range members {
		s, err := systemShape.load(ctx, p.client, m)
		if err != nil {
			return err
		}
		if s.link = m.link; i == 0 || s.bios != "" {
			p.system = s
		}
		if s.bios != "" {
			break
		}
	}
	if len(members) > 1 {
		p.warn(failure(ClassRedfish, "the BMC has %d systems; only %s is described", len(members), p.system.id))
	}
	return nil
}

// noSystem explains a machine that should have a system and lists none.
func (p *probe) noSystem() error {
	if p.root.isBlueField() {
		return failure(ClassNotReady, "the DPU lists no system yet; it is probably still booting")
	}
	return failure(ClassRedfish, "the BMC lists no host system, and is no power shelf")
}
