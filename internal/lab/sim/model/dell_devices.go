package model

import (
	"fmt"
	"maps"
	"slices"

	"github.com/muster/muster/internal/lab/sim/tree"
)

type dellSlot struct{ number, bus, root int }

// dellSlots are in boot order, which only the root complex's number gives away: slot
// numbers, and device paths compared as text, order them otherwise.
func dellSlots() []dellSlot { return []dellSlot{{5, 177, 0x8}, {2, 152, 0x10}, {3, 101, 0x11}} }

func (s dellSlot) adapter() string { return fmt.Sprintf("NIC.Slot.%d", s.number) }

type dellDevice struct {
	id, maker, name, part, serial string
	functions                     int
	// adapter is the id under which a network card is listed a second time.
	adapter string
}

// dellDevices adds the cards, and returns the system's links to them: one per function.
func dellDevices(d docs, cards int) []string {
	const intel, broadcom, mellanox = "Intel Corporation", "Broadcom Inc. and subsidiaries", "Mellanox Technologies"
	devices := []dellDevice{
		{"0-17", intel, "SATA controller", "", "", 1, ""},
		{"0-23", intel, "Second SATA controller", "", "", 1, ""},
		{"0-28", intel, "PCI Express root port", "", "", 2, ""},
		{"0-31", intel, "LPC controller", "", "", 2, ""},
		{"3-0", "Matrox Electronics Systems Ltd.", "Video controller", "", "", 1, ""},
		{"23-0", "NVIDIA Corporation", "GPU", "", "", 1, ""},
		{"4-0", broadcom, "Gigabit Ethernet", "", "", 2, "NIC.Embedded.1"},
		{"49-0", broadcom, "25G OCP Ethernet", "0SIM25", tree.PartSerial.At(0).Text(), 2, "NIC.Integrated.1"},
		{"202-0", mellanox, "ConnectX-6", "", "", 2, "InfiniBand.Slot.7"},
	}
	for i := range 3 {
		devices = append(devices, dellDevice{fmt.Sprintf("%d-0", 228+i), "KIOXIA Corporation", "NVMe drive", "0SIMNV", tree.PartSerial.At(1 + i).Text(), 1, ""})
	}
	for i, slot := range slices.Backward(dellSlots()[:cards]) {
		padded := tree.CardSerial.At(i).Text() + "                 "
		devices = append(devices, dellDevice{fmt.Sprintf("%d-0", slot.bus), mellanox, "BlueField-3 SmartNIC Main Card", blueFieldPart, padded, 1, slot.adapter()})
	}

	d.collection(dellChassis+"/PCIeDevices", "PCIeDevice")
	d.collection(dellChassis+"/NetworkAdapters", "NetworkAdapter")
	var uris []string
	for _, dev := range devices {
		identity := object{
			"Name": dev.name, "Manufacturer": dev.maker, "Model": nil,
			"PartNumber": orNull(dev.part), "SerialNumber": orNull(dev.serial), "Status": healthy(),
		}
		device := object{"Description": dev.name, "DeviceType": "SingleFunction", "Links": object{"Chassis": links(dellChassis)}}
		maps.Copy(device, identity)
		if dev.functions > 1 {
			device["DeviceType"] = "MultiFunction"
		}
		d.add(dellChassis+"/PCIeDevices/"+dev.id, "PCIeDevice.v1_7_0", 1190, device)
		d.add(dellSystem+"/PCIeDevices/"+dev.id, "PCIeDevice.v1_7_0", 910, device)
		uris = append(uris, slices.Repeat([]string{dellSystem + "/PCIeDevices/" + dev.id}, dev.functions)...)
		if dev.adapter != "" {
			if dev.part != "" {
				identity["Model"] = dev.name
			}
			d.add(dellChassis+"/NetworkAdapters/"+dev.adapter, "NetworkAdapter.v1_7_0", 1980, identity)
		}
	}
	return uris
}

// dellPorts adds the system's interfaces, and returns the descriptions of those that can boot.
func dellPorts(d docs, cards int) []string {
	d.collection(dellSystem+"/EthernetInterfaces", "EthernetInterface")
	add := func(id, description, devicePath string, mac tree.Slot, enabled bool, linkStatus string) {
		d.add(dellSystem+"/EthernetInterfaces/"+id, "EthernetInterface.v1_6_4", 1100, object{
			"Description": description, "UefiDevicePath": devicePath, "EthernetInterfaceType": "Physical",
			"MACAddress": mac.In(tree.Upper).Text(), "PermanentMACAddress": mac.In(tree.Upper).Text(),
			"InterfaceEnabled": enabled, "LinkStatus": orNull(linkStatus), "IPv4Addresses": []any{},
			"Links": object{"Chassis": link(dellChassis)},
		})
	}
	const linked = "Integrated NIC 1 Port 1 Partition 1"
	add("NIC.Embedded.1-1-1", "Embedded NIC 1 Port 1 Partition 1", "PciRoot(0x0)/Pci(0x1C,0x5)/Pci(0x0,0x0)", tree.PortMAC.At(1), true, "LinkDown")
	add("NIC.Embedded.2-1-1", "Embedded NIC 1 Port 2 Partition 1", "PciRoot(0x0)/Pci(0x1C,0x5)/Pci(0x0,0x1)", tree.PortMAC.At(2), true, "LinkDown")
	add("NIC.Integrated.1-1-1", linked, "PciRoot(0x2)/Pci(0x4,0x0)/Pci(0x0,0x0)", tree.PortMAC.At(dellLinkedPort), true, "LinkUp")
	add("NIC.Integrated.1-2-1", "Integrated NIC 1 Port 2 Partition 1", "PciRoot(0x2)/Pci(0x4,0x0)/Pci(0x0,0x1)", tree.PortMAC.At(4), true, "LinkDown")

	bootable := []string{linked}
	for i, slot := range slices.Backward(dellSlots()[:cards]) {
		mac, description := tree.CardMAC.At(i), fmt.Sprintf("NIC in Slot %d Port 1", slot.number)
		devicePath := fmt.Sprintf("PciRoot(0x%X)/Pci(0x2,0x0)/Pci(0x0,0x0)/MAC(%s,0x1)", slot.root, mac.In(tree.Bare).Text())
		// The iDRAC cannot see a DPU's port, and calls it disabled.
		add(slot.adapter()+"-1", description, devicePath, mac, false, "")
		bootable = append(bootable, description)
	}
	return bootable
}
