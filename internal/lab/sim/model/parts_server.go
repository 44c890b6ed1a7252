package model

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/muster/muster/pkg/inventory"
)

// server is what an x86 server has, in its vendor's names.
type server struct {
	system, enclosure string
	cpuModel          string
	cpus              []place
	dimmMiB           int
	// dimms are fitted. A BMC that lists its emptySlots lists that of a missing DIMM too.
	dimms, emptySlots []place
	// drives are under drivesAt, or else under the system's one controller.
	drives         []place
	drivesAt       string
	supplies, fans []place
	// bytes is the size of a body of each kind.
	cpuBytes, dimmBytes, driveBytes, powerBytes, thermalBytes int
}

const serverDrive = "Enterprise NVMe SSD 1.92TB"

// fit adds the server's parts. As in most captures, neither CPUs nor fans have serials.
func (s server) fit(f *fitter) {
	for _, at := range s.cpus {
		f.processor(inventory.PartCPU, s.system, at, s.cpuBytes, object{"Model": s.cpuModel, "TotalCores": 32})
	}
	for _, at := range slices.Concat(s.dimms, s.emptySlots) {
		m := mark{kind: inventory.PartMemory, location: at.label, keepsSlot: len(s.emptySlots) > 0}
		uri := f.memory(m, s.system, at.id, s.dimmBytes, object{
			"Name": at.label, "DeviceLocator": at.label, "Manufacturer": "Micron", "PartNumber": "SIM36ASF-3G2",
			"SerialNumber": f.serial(), "CapacityMiB": s.dimmMiB, "MemoryType": "DRAM", "MemoryDeviceType": "DDR4",
		})
		if slices.Contains(s.emptySlots, at) {
			vacate(f.docs[uri])
			delete(f.docs[uri], partKey)
		}
	}
	var drives []string
	for _, at := range s.drives {
		uri := cmp.Or(s.drivesAt, s.system+"/Storage/1/Drives") + "/" + at.id
		f.drive(at.label, "KIOXIA", serverDrive, 1920383410176, s.driveBytes, uri)
		drives = append(drives, uri)
	}
	f.storage(s.system, "1", drives)

	f.embed(s.enclosure, "Power", "PowerSupplies", inventory.PartPSU, s.supplies, s.powerBytes, func() object {
		return object{
			"Model": "2400 W supply", "PartNumber": "SIM2400", "SerialNumber": f.serial(), "FirmwareVersion": "00.1B.53",
			"PowerCapacityWatts": 2400,
		}
	})
	f.embed(s.enclosure, "Thermal", "Fans", inventory.PartFan, s.fans, s.thermalBytes, func() object {
		return object{"Reading": 9000, "ReadingUnits": "RPM"}
	})
}

// embed adds a chassis's Power or Thermal, which hold their parts in a list and not as resources.
func (f *fitter) embed(
	enclosure, name, key string, kind inventory.PartKind, row []place, size int, body func() object,
) {
	uri := enclosure + "/" + name
	items := []any{}
	for i, at := range row {
		item := body()
		item["@odata.id"], item["MemberId"], item["Name"] = fmt.Sprintf("%s#/%s/%d", uri, key, i), at.id, at.label
		item["Status"] = object{"Health": "OK", "State": "Enabled"}
		item[partKey] = mark{kind: kind, location: at.label, keepsSlot: true}
		items = append(items, item)
	}
	f.extend(enclosure, object{name: f.add(uri, name+".v1_7_0", size, object{key: items})})
}

// card makes a part of a network card that the model has already, and gives its PCIe device a link.
func (f *fitter) card(location string, lanes int, device string, adapters ...string) {
	f.extend(device, object{"PCIeInterface": pcieLink(lanes, 4)})
	f.adopt(mark{kind: inventory.PartNIC, location: location}, append(adapters, device)...)
}

func proLiantParts(f *fitter) {
	s := server{
		system: iloSystem, enclosure: iloChassis, cpuModel: "AMD EPYC 7543", cpus: places("%d", "Proc %d", 1, 2),
		dimmMiB: 64 << 10, drives: places("%d", "Box 1 Bay %d", 1, 4),
		supplies: places("%d", "Power Supply %d", 1, 2), fans: places("%d", "Fan %d", 1, 6),
		cpuBytes: 2500, dimmBytes: 1270, driveBytes: 1370, powerBytes: 3200, thermalBytes: 26000,
	}
	for _, cpu := range []string{"1", "2"} {
		for i, at := range places("proc"+cpu+"dimm%d", "PROC "+cpu+" DIMM %d", 1, 16) {
			if i%2 == 0 {
				s.dimms = append(s.dimms, at)
			} else {
				s.emptySlots = append(s.emptySlots, at)
			}
		}
	}
	s.fit(f)
}

func lenovoParts(f *fitter) {
	server{
		system: lenovoSystem, enclosure: lenovoChassis, cpuModel: "Intel Xeon Gold 6354", cpus: places("%d", "CPU %d", 1, 2),
		dimmMiB: 32 << 10, dimms: places("%d", "DIMM %d", 1, 16), emptySlots: places("%d", "DIMM %d", 17, 32),
		drives:   places("Drive.Bay_%d", "Drive %d", 0, 1),
		supplies: places("%d", "PSU%d", 1, 4), fans: places("%d", "Fan %d Tach", 1, 10),
		cpuBytes: 1830, dimmBytes: 1970, driveBytes: 1160, powerBytes: 9500, thermalBytes: 21000,
	}.fit(f)
	// A GPU is a processor and a PCIe device, and only the device has the link.
	for i, slot := range []int{4, 6} {
		device := fmt.Sprintf("%s/PCIeDevices/slot_%d", lenovoChassis, slot)
		at := place{"GPU" + strconv.Itoa(i+1), "PCIe " + strconv.Itoa(slot)}
		f.extend(device, object{"PCIeInterface": pcieLink(16, 4)})
		f.adopt(mark{kind: inventory.PartGPU, location: at.label}, device)
		f.processor(inventory.PartGPU, lenovoSystem, at, 690, object{
			"Manufacturer": nvidia, "Model": f.docs[device]["Model"], "SerialNumber": f.docs[device]["SerialNumber"],
			"Location": labelled(at.label), "Links": object{"PCIeDevice": link(device)},
		})
	}
	f.card("slot-27", 8, lenovoChassis+"/PCIeDevices/slot_27", lenovoChassis+"/NetworkAdapters/slot-27")
}

// supermicroParts shows the GPUs as PCIe devices alone, and the drives under a backplane.
func supermicroParts(f *fitter) {
	const backplane = chassis + "/NVMeSSD.0.Group.0.StorageBackplane"
	f.add(backplane, "Chassis.v1_14_0", 700, object{
		"ChassisType": "Enclosure", "Manufacturer": "", "Model": "Backplane", "PartNumber": "", "SerialNumber": "",
	})
	server{
		system: smcSystem, enclosure: smcChassis, cpuModel: "Intel Xeon Platinum 8480C", cpus: places("%d", "CPU%d", 1, 2),
		dimmMiB: 64 << 10, dimms: slices.Concat(places("1%02d", "P1-DIMM%d", 1, 16), places("2%02d", "P2-DIMM%d", 1, 16)),
		drives: places("Disk.Bay.%d", "Disk.Bay.%d", 0, 7), drivesAt: f.list(backplane, "Drives", "Drive"),
		supplies: places("%d", "Power Supply Bay %d", 1, 8), fans: places("%d", "FAN%d", 1, 6),
		cpuBytes: 1000, dimmBytes: 850, driveBytes: 1000, powerBytes: 13800, thermalBytes: 23000,
	}.fit(f)
	for _, at := range places("GPU%d", "GPU%d", 1, 8) {
		m := mark{kind: inventory.PartGPU, location: at.label}
		device := f.part(m, smcChassis+"/PCIeDevices/"+at.id, "PCIeDevice.v1_5_0", 940, object{
			"Manufacturer": nil, "Model": "H100 80GB HBM3", "PartNumber": "2330-000-A1",
			"SerialNumber": f.serial(), "FirmwareVersion": "96.00.74.00.01", "PCIeInterface": pcieLink(16, 5),
		})
		f.pciFunction(device, "1", "DisplayController")
	}
}

func dgxParts(f *fitter) {
	server{
		system: dgxSystem, enclosure: dgxChassis, cpuModel: "Intel Xeon Platinum 8480C",
		cpus: places("DevType1_CPU%d", "CPU%d", 0, 1), dimmMiB: 64 << 10, dimms: places("DevType2_DIMM%d", "DIMM%d", 0, 31),
		drives:   places("NVMe_Device%d", "NVMe%d", 0, 9),
		supplies: places("%d", "PSU%d", 0, 5), fans: places("%d", "FAN%d", 0, 11),
		cpuBytes: 1500, dimmBytes: 1200, driveBytes: 900, powerBytes: 12000, thermalBytes: 20000,
	}.fit(f)
	for _, at := range places("GPU_SXM_%d", "GPU_SXM_%d", 1, 8) {
		f.boardGPU(at, "H100 80GB HBM3", f.serial(), 16, 80<<10, "")
	}
}

func gigabyteParts(f *fitter) {
	server{
		system: gigabyteSystem, enclosure: gigabyteChassis, cpuModel: "AMD EPYC 7542", cpus: places("%d", "P%d", 1, 2),
		dimmMiB: 15625, dimms: places("%d", "DIMM_%d", 1, 16), drives: places("%d", "Drive %d", 1, 1),
		supplies: places("%d", "PSU%d", 1, 2),
		cpuBytes: 1000, dimmBytes: 1060, driveBytes: 700, powerBytes: 16500, thermalBytes: 6800,
	}.fit(f)
}
