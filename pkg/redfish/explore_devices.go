package redfish

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/muster/muster/internal/model/bluefield"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/inventory"
)

// card is a PCIeDevice or a NetworkAdapter.
type card struct {
	inventory.Device
	present bool
	// ports and functions are an adapter's collections.
	ports, functions link
	// pcieDevice is where an adapter sits on the bus.
	pcieDevice link
}

var (
	pcieShape = shape[card]{
		needs: []string{"Manufacturer", "PartNumber", "SerialNumber"},
		decode: func(id string, n node) card {
			d := decodeDevice(id, n)
			fitted := n.get("Manufacturer").text() != "" || bluefield.IsCard(d)
			return card{Device: d, present: fitted && equalsFold(n.get("Status", "State").text(), "", "Enabled")}
		},
	}
	// An adapter is on standby while its host is off, and still counts as present.
	adapterShape = shape[card]{
		needs: []string{"PartNumber", "SerialNumber"},
		decode: func(id string, n node) card {
			return card{
				Device:     decodeDevice(id, n),
				present:    !equalsFold(n.get("Status", "State").text(), "Absent", "Disabled"),
				ports:      cmp.Or(n.get("Ports").link(), n.get("NetworkPorts").link()),
				functions:  n.get("NetworkDeviceFunctions").link(),
				pcieDevice: pcieDeviceOf(n),
			}
		},
	}
)

func decodeDevice(id string, n node) inventory.Device {
	d := inventory.Device{ID: id, Serial: n.get("SerialNumber").serial(), PartNumber: n.get("PartNumber").label()}
	if !bluefield.Is(d.PartNumber) {
		d.Name = bluefield.Name(d.Serial, n.get("Model").text(), n.get("Name").text(), n.get("Description").text(), id)
	}
	return d
}

// deviceList is one of a report's two lists of cards.
type deviceList struct {
	devices []inventory.Device
	// hasGap is set when a read failed that could have shown a DPU.
	hasGap bool
}

func (l *deviceList) add(cards []card, chassisID string, hasGap bool) {
	l.hasGap = l.hasGap || hasGap
	for _, c := range cards {
		if c.present && (c.Serial != "" || bluefield.IsCard(c.Device)) {
			c.Chassis = chassisID
			l.devices = append(l.devices, c.Device)
		}
	}
}

func (p *probe) readDevices(ctx context.Context) {
	r := p.report
	if r.Kind != inventory.KindHost {
		return
	}
	pcie := p.readPCIeDevices(ctx)
	held := p.readChassisDevices(ctx)
	if len(pcie.devices)+len(held.devices) > maxMembers {
		p.require(failure(ClassTooLarge, "the BMC lists more than %d cards", maxMembers))
		return
	}
	r.PCIeDevices, r.ChassisDevices = pcie.devices, held.devices
	r.DPUs = blueFields(pcie.devices, held.devices)
	// A host that names BlueFields among its PCIe devices names all of them there.
	namesDPUs := slices.ContainsFunc(pcie.devices, func(d inventory.Device) bool {
		return bluefield.IsCard(d) && d.Serial != ""
	})
	r.DevicesIncomplete = pcie.hasGap || held.hasGap && !namesDPUs
	p.findUnnamedDPU(ctx)
}

// readPCIeDevices reads the chassis's lists, and the system's where those are empty.
func (p *probe) readPCIeDevices(ctx context.Context) (list deviceList) {
	found := 0
	for _, ch := range p.chassis {
		own := ch.link == p.main.link || p.system.belongsIn(ch)
		if ch.unread != nil && own {
			list.hasGap = true
		}
		// A tray has dozens of components, each with an empty list.
		part := isGPUBoard(ch.id) || equalsFold(ch.chassisType, "Component", "Module", "Zone", "StorageEnclosure")
		if !ch.hasPCIeList() || part && !own {
			continue
		}
		cards, hasGap := readAll(ctx, p, pcieShape, ch.pcieDevices)
		found += len(cards)
		list.add(cards, ch.id, hasGap)
	}
	if found == 0 {
		cards, hasGap := p.readSystemPCIeDevices(ctx)
		list.add(cards, p.main.id, hasGap)
	}
	return list
}

func (p *probe) readSystemPCIeDevices(ctx context.Context) (_ []card, hasGap bool) {
	if p.system.pcieCollection != "" {
		return readAll(ctx, p, pcieShape, p.system.pcieCollection)
	}
	if len(p.system.pcieDevices) > maxMembers {
		p.require(failure(ClassTooLarge, "the system has more than %d PCIe devices", maxMembers))
	}
	members := distinct(column.Of(p.system.pcieDevices, func(l link) member[card] { return member[card]{link: l} }))
	cards, err := pcieShape.loadAll(ctx, p.client, members, p.warn)
	p.require(err)
	return cards, len(cards) < len(members)
}

// readChassisDevices lists each chassis that is a BlueField, and the adapters of the others.
func (p *probe) readChassisDevices(ctx context.Context) (list deviceList) {
	for _, ch := range p.chassis {
		if ch.unread != nil && ch.mayHoldDPU() {
			list.hasGap = true
		}
		before := len(list.devices)
		if !ch.isBlueField() || ch.serial == "" {
			cards, hasGap := readAll(ctx, p, adapterShape, ch.adapters)
			list.add(cards, ch.id, hasGap && ch.mayHoldDPU())
			p.adapters = append(p.adapters, cards...)
		}
		if !ch.isBlueField() {
			continue
		}
		itself := inventory.Device{
			ID: ch.id, Serial: ch.serial, PartNumber: ch.partNumber, Name: ch.blueFieldName, Chassis: ch.id,
		}
		inside := list.devices[before:]
		if len(inside) == 0 {
			list.devices = append(list.devices, itself)
		} else if !slices.ContainsFunc(inside, bluefield.IsCard) {
			inside[0].Name = cmp.Or(itself.Name, itself.PartNumber) // the adapter has the serial that its chassis lacks
		}
	}
	return list
}

// mayHoldDPU is false for parts of a GPU board, and for a card that says it is something else.
func (ch chassis) mayHoldDPU() bool {
	if ch.isBlueField() || containsFold(ch.id+" "+ch.model, "bluefield") {
		return true
	}
	otherCard := ch.chassisType == "Card" && ch.model+ch.partNumber != "" && !containsFold(ch.id+" "+ch.model, "riser")
	return !otherCard && !isGPUBoard(ch.id)
}

// blueFields merges lists that may show the same cards. Cards without a serial cannot
// be matched up, so a later list adds them only if it shows more cards than the earlier lists.
func blueFields(lists ...[]inventory.Device) []inventory.Device {
	dpus := []inventory.Device{}
	seen := map[inventory.Serial]bool{}
	for _, d := range slices.Concat(lists...) {
		if serial := inventory.NormalizeSerial(d.Serial); bluefield.IsCard(d) && serial != "" && !seen[serial] {
			seen[serial] = true
			dpus = append(dpus, d)
		}
	}
	for _, list := range lists {
		named := map[inventory.Serial]bool{}
		var nameless []inventory.Device
		for _, d := range list {
			if serial := inventory.NormalizeSerial(d.Serial); seen[serial] {
				named[serial] = true
			} else if bluefield.IsCard(d) {
				nameless = append(nameless, d)
			}
		}
		if extra := len(named) + len(nameless) - len(dpus); extra > 0 {
			dpus = append(dpus, nameless[len(nameless)-extra:]...)
		}
	}
	return dpus
}

// Some BMCs, such as a DGX H100's, give their adapters no name, part number or serial.
// A BlueField then shows only in the PCI ids of its functions.

// isBlueFieldShape reads a PCIeFunction.
var isBlueFieldShape = shape[bool]{
	needs: []string{"VendorId", "DeviceId"},
	decode: func(_ string, n node) bool {
		return bluefield.HasPCIID(n.get("VendorId").text(), n.get("DeviceId").text())
	},
}

// pcieDeviceOf returns the PCIe device of an adapter's first controller.
func pcieDeviceOf(adapter node) link {
	for controller := range adapter.get("Controllers").items() {
		if devices := controller.get("Links", "PCIeDevices").links(); len(devices) > 0 {
			return devices[0]
		}
	}
	return ""
}

// findUnnamedDPU reads the PCI ids of unnamed adapters, and stops at the first BlueField. Each adapter costs
// a request, so it skips those that give the system no interface, and begins with those that may have link.
func (p *probe) findUnnamedDPU(ctx context.Context) {
	if len(p.report.DPUs) > 0 {
		return
	}
	var likely, others []card
	for _, adapter := range p.adapters {
		if adapter.Serial != "" || adapter.PartNumber != "" || adapter.pcieDevice == "" || adapter.functions == "" {
			continue
		}
		isOnAdapter := func(n nic) bool { return strings.HasPrefix(n.function.path(), adapter.functions.path()+"/") }
		switch {
		case slices.ContainsFunc(p.nics, func(n nic) bool { return isOnAdapter(n) && !n.LinkDown }):
			likely = append(likely, adapter)
		case slices.ContainsFunc(p.nics, isOnAdapter):
			others = append(others, adapter)
		}
	}
	for _, adapter := range slices.Concat(likely, others) {
		found, _ := readAll(ctx, p, isBlueFieldShape, adapter.pcieDevice.child("PCIeFunctions"))
		if slices.Contains(found, true) {
			p.report.UnnamedDPU = adapter.ID
			return
		}
	}
}
