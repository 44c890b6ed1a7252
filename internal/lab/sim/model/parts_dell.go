package model

import (
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/muster/muster/internal/lab/sim/tree"
	"github.com/muster/muster/pkg/inventory"
)

// powerEdge is what both generations have. An iDRAC lists no empty slot.
func powerEdge(cpuModel string, drives int) server {
	return server{
		system: dellSystem, enclosure: dellChassis, cpuModel: cpuModel,
		cpus: places("CPU.Socket.%d", "CPU.Socket.%d", 1, 2), dimmMiB: 32 << 10,
		dimms: slices.Concat(places("DIMM.Socket.A%d", "DIMM A%d", 1, 8), places("DIMM.Socket.B%d", "DIMM B%d", 1, 8)),

		drives:   places("Disk.Bay.%d:Enclosure.Internal.0-1", "PCIe SSD in Slot %d in Bay 1", 0, drives-1),
		supplies: places("PSU.Slot.%d", "PS%d Status", 1, 2), fans: places("Fan.Embedded.%dA", "System Board Fan%dA", 1, 6),
		cpuBytes: 3350, dimmBytes: 2240, driveBytes: 4590, powerBytes: 34300, thermalBytes: 8660,
	}
}

func r630Parts(f *fitter) {
	s := powerEdge("Intel Xeon E5-2650 v4", 2)
	s.cpuBytes, s.dimmBytes, s.driveBytes = 820, 1140, 1420
	s.fit(f)
}

func r750Parts(f *fitter) {
	s := powerEdge("Intel Xeon Gold 6354", 3)
	s.fit(f)
	r750Subsystems(f)
	for _, uri := range f.members(dellChassis + "/PCIeDevices") {
		f.pciFunction(uri, path.Base(uri)+"-0", r750Class(path.Base(uri)))
	}

	// The GPU and the drives are PCIe devices too, and a drive has another serial there.
	attach := func(kind inventory.PartKind, label, id string) {
		f.adopt(mark{kind: kind, location: label, attached: true}, r750Device(id)...)
	}
	for i, at := range s.drives {
		id := fmt.Sprintf("%d-0", 228+i)
		attach(inventory.PartDrive, at.label, id)
		for _, uri := range r750Device(id) {
			f.extend(uri, object{"Name": serverDrive})
		}
	}
	const gpu = "Video.Slot.1-1"
	attach(inventory.PartGPU, gpu, "23-0")
	f.processor(inventory.PartGPU, dellSystem, place{gpu, gpu}, 1480, object{
		"Manufacturer": "NVIDIA Corporation", "Model": "NVIDIA H100 PCIe", "PartNumber": "699-00007-0000-000",
		"SerialNumber": f.serial(), "Links": object{"PCIeDevice": link(dellSystem + "/PCIeDevices/23-0")},
	})

	// The capture shows no link's width. Later iDRAC firmware does, for a PCIe device.
	const adapter = dellChassis + "/NetworkAdapters/NIC.Integrated.1"
	for _, device := range r750Device("49-0") {
		f.card(path.Base(adapter), 8, device, adapter)
	}
	ports := f.list(adapter, "NetworkPorts", "NetworkPort")
	for i, link := range []string{"Up", "Down"} {
		f.add(fmt.Sprintf("%s/NIC.Integrated.1-%d", ports, i+1), "NetworkPort.v1_4_1", 1400, object{
			"AssociatedNetworkAddresses": []string{tree.PortMAC.At(dellLinkedPort + i).In(tree.Upper).Text()},
			"ActiveLinkTechnology":       "Ethernet", "LinkStatus": link, "CurrentLinkSpeedMbps": 25000 * (1 - i),
		})
	}
}

// r750Device returns both paths of a PCIe device.
func r750Device(id string) []string {
	return []string{dellChassis + "/PCIeDevices/" + id, dellSystem + "/PCIeDevices/" + id}
}

func r750Class(id string) string {
	switch id {
	case "0-17", "0-23", "228-0", "229-0", "230-0":
		return "MassStorageController"
	case "0-28", "0-31":
		return "Bridge"
	case "3-0", "23-0":
		return "DisplayController"
	}
	return "NetworkController"
}

// r750Subsystems shows the supplies and fans a second time, in the resources that replace Power and Thermal.
func r750Subsystems(f *fitter) {
	for _, l := range []struct {
		old, key, schema string
		size             int
	}{{"Power", "PowerSupplies", "PowerSupply", 1440}, {"Thermal", "Fans", "Fan", 480}} {
		collection := f.list(f.subsystem(dellChassis, l.old+"Subsystem"), l.key, l.schema)
		for _, item := range withItems(f.docs[dellChassis+"/"+l.old])[1:] {
			body := maps.Clone(item)
			for _, key := range []string{"@odata.id", "MemberId", "Reading", "ReadingUnits", partKey} {
				delete(body, key)
			}
			// A fan repeats its old name as its label. A supply has none, and is known by its id.
			m := item[partKey].(mark)
			if m.kind == inventory.PartFan {
				body["Location"] = labelled(m.location)
			} else {
				m.location = text(item, "MemberId")
			}
			item[partKey] = m
			f.part(m, collection+"/"+text(item, "MemberId"), l.schema+".v1_3_0", l.size, body)
		}
	}
}
