package model

import (
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/muster/muster/pkg/inventory"
)

const (
	nvidiaHost = systems + "/System_0"
	gpuBoard   = systems + "/HGX_Baseboard_0"
	// graceMemoryMiB is what is soldered beside each CPU.
	graceMemoryMiB = 480 << 10
)

// trayParts shows the CPUs and their memory under both systems, and the drives under a system and a chassis.
func trayParts(f *fitter) {
	f.emptySubsystems()
	for i := range 2 {
		cpu := fmt.Sprintf("%s/HGX_CPU_%d", chassis, i)
		serial := text(f.docs[cpu], "SerialNumber")
		f.graceCPU(i, serial, nvidiaHost, fmt.Sprintf("CPU_%d", i))
		uri := f.graceCPU(i, serial, gpuBoard, fmt.Sprintf("CPU_%d", i))
		f.extend(uri, object{"Links": object{"Chassis": link(cpu)}})
		f.extend(cpu, object{"Location": f.docs[uri]["Location"]})
		child(f.docs[cpu], "Links")["Processors"] = links(uri)
		f.adopt(f.docs[uri][partKey].(mark), cpu)

		serial = f.serial()
		f.graceMemory(i, serial, nvidiaHost, fmt.Sprintf("Memory_%d", i))
		f.graceMemory(i, serial, gpuBoard, fmt.Sprintf("ProcessorModule_%d_Memory_0", i))
	}
	f.extend(gpuBoard, object{
		"MemorySummary": object{"TotalSystemMemoryGiB": 2 * graceMemoryMiB >> 10}, "ProcessorSummary": object{"Count": 2},
	})
	// The capture's GPUs say nothing of themselves. These say as much as a GH200's do, whose link has one lane.
	for i, at := range places("GPU_%d", "GPU_%d", 0, 3) {
		f.boardGPU(at, "NVIDIA GB200", f.serial(), 1, 186<<10, fmt.Sprintf("%s/HGX_GPU_%d", chassis, i))
	}
	trayDrives(f)
	trayAdapters(f)
	var detectors []string
	for i := range 2 {
		prefix := "Chassis_0_LeakDetector_" + strconv.Itoa(i)
		detectors = append(detectors, prefix+"_ColdPlate", prefix+"_Manifold")
	}
	f.leakDetectors(chassis+"/Chassis_0", detectors...)
}

func trayDrives(f *fitter) {
	var all []string
	add := func(board string, id int, label string, bytes int64) {
		own := fmt.Sprintf("%s/Storage/1/Drives/%d", nvidiaHost, id)
		second := fmt.Sprintf("%s/%d", f.list(chassis+"/"+board, "Drives", "Drive"), id)
		f.drive(label, "Samsung", "NVMe SSD", bytes, 0, own, second)
		for _, uri := range []string{own, second} {
			// A tray's drive states no health until it fails.
			body := f.docs[uri]
			body["Name"], body["Status"], body["StatusIndicator"] = path.Base(uri), object{"State": "Enabled"}, "OK"
			body["FirmwareVersion"], body["Links"] = body["Revision"], object{"Chassis": link(chassis + "/" + board)}
			delete(body, "Revision")
			pad(body, 970)
		}
		all = append(all, own)
	}
	for i := range 8 {
		add(fmt.Sprintf("StorageBackplane_%d", i/4), 200+i, fmt.Sprintf("NVMe E1.S Slot %d", i), 3840755982336)
	}
	add("NVME_M2_0", 210, "NVMe M.2 Slot 0", 1920383410176)
	f.storage(nvidiaHost, "1", all)
}

// trayAdapters gives each ConnectX-7 a link, where the standard has it: the capture's list of controllers is empty.
func trayAdapters(f *fitter) {
	for _, board := range numbered("IO_Board", 2) {
		for _, uri := range f.members(chassis + "/" + board + "/NetworkAdapters") {
			f.extend(uri, object{
				"Status":      object{"HealthRollup": "OK", "State": "Enabled"},
				"Controllers": []any{object{"PCIeInterface": pcieLink(16, 5)}},
			})
			f.add(f.list(uri, "Ports", "Port")+"/"+path.Base(uri)+"_Port_0_State", "Port.v1_4_0", 595, object{
				"LinkNetworkTechnology": "InfiniBand", "LinkStatus": "LinkUp", "CurrentSpeedGbps": 400, "Status": healthy(),
			})
			f.adopt(mark{kind: inventory.PartNIC, location: path.Base(uri)}, uri)
		}
	}
}

func (f *fitter) graceCPU(n int, serial, system, id string) string {
	socket := fmt.Sprintf("G1:%d.0", n)
	return f.processor(inventory.PartCPU, system, place{id, socket}, 990, object{
		"Manufacturer": nvidia, "Model": "Grace", "PartNumber": "699-00004-0000-000", "SerialNumber": serial,
		"TotalCores": 72, "Location": labelled(socket),
	})
}

func (f *fitter) graceMemory(n int, serial, system, id string) {
	label := "LP5x_" + strconv.Itoa(n)
	f.memory(mark{kind: inventory.PartMemory, location: label}, system, id, 980, object{
		"Name": "DIMM Slot", "Manufacturer": nvidia, "PartNumber": "699-00004-0000-000", "SerialNumber": serial,
		"CapacityMiB": graceMemoryMiB, "MemoryType": "DRAM", "MemoryDeviceType": "LPDDR5_SDRAM",
		"Location": labelled(label), "Status": healthy(),
	})
}

// boardGPU adds a GPU to the GPU board's system, which lists the GPU's memory as if it were a DIMM.
func (f *fitter) boardGPU(at place, model, serial string, lanes, memoryMiB int, enclosure string) string {
	own := f.memory(mark{kind: inventory.PartGPU, location: at.label, attached: true}, gpuBoard, at.id+"_DRAM_0", 650,
		object{"Name": "DIMM Slot", "CapacityMiB": memoryMiB, "MemoryType": "DRAM", "MemoryDeviceType": "HBM"})
	related := object{"Memory": links(own)}
	if enclosure != "" {
		related["Chassis"] = link(enclosure)
	}
	return f.processor(inventory.PartGPU, gpuBoard, at, 1860, object{
		"Manufacturer": nvidia, "Model": model, "PartNumber": "2342-000-A1", "SerialNumber": serial,
		"FirmwareVersion": "97.00.82.00.10", "Location": labelled(at.label), "Links": related, "Status": healthy(),
		"SystemInterface": object{"InterfaceType": "PCIe", "PCIe": pcieLink(lanes, 5)},
	})
}

// emptySubsystems gives every board the lists of supplies, fans and leak detectors that NVIDIA's OpenBMC
// has whether or not anything is in them. They are most of the cost of reading such a machine.
func (f *fitter) emptySubsystems() {
	for _, uri := range f.members(chassis) {
		id := path.Base(uri)
		if strings.Contains(id, "RoT") {
			continue
		}
		f.list(f.subsystem(uri, "PowerSubsystem"), "PowerSupplies", "PowerSupply")
		thermal := f.subsystem(uri, "ThermalSubsystem")
		if !strings.HasPrefix(id, "HGX_") {
			f.list(thermal, "Fans", "Fan")
			f.leakDetectors(uri)
		}
	}
}

func gh200Parts(f *fitter) {
	f.emptySubsystems()
	for i, at := range places("GPU_%d", "GPU_%d", 0, 1) {
		f.graceCPU(i, f.serial(), nvidiaHost, fmt.Sprintf("CPU_%d", i))
		f.graceCPU(i, "", gpuBoard, fmt.Sprintf("HGX_CPU_%d", i))
		f.graceMemory(i, f.serial(), nvidiaHost, fmt.Sprintf("ProcessorModule_%d_Memory_0", i))
		module := fmt.Sprintf("%s/HGX_GPU_%d", chassis, i)
		gpu := f.boardGPU(at, "NVIDIA GH200 96GB HBM3", text(f.docs[module], "SerialNumber"), 1, 97871, module)
		f.adopt(f.docs[gpu][partKey].(mark), module)
	}
}

func switchParts(f *fitter) {
	f.emptySubsystems()
	f.emptyLists(nvidiaHost)
	f.list(nvidiaHost, "Storage", "Storage")
	var detectors []string
	for n := 1; n <= 6; n++ {
		detectors = append(detectors, "leakage"+strconv.Itoa(n))
	}
	f.leakDetectors(chassis+"/MGX_BMC_0", append(detectors, "leakage_aggr")...)
}

// blueFieldParts follows the capture, in which the card's BMC knows nothing of its Arm cores, memory or storage.
func blueFieldParts(f *fitter) {
	const system = systems + "/Bluefield"
	f.emptyLists(system)
	f.storage(system, "1", nil)
	for _, board := range []string{chassis + "/Bluefield_BMC", chassis + "/Card1"} {
		f.list(f.subsystem(board, "PowerSubsystem"), "PowerSupplies", "PowerSupply")
		f.subsystem(board, "ThermalSubsystem")
		ports := f.list(board+"/NetworkAdapters/NvidiaNetworkAdapter", "Ports", "Port")
		for _, id := range []string{"eth0", "eth1"} {
			f.add(ports+"/"+id, "Port.v1_6_0", 0, object{
				"LinkNetworkTechnology": "Ethernet", "LinkStatus": "LinkUp", "CurrentSpeedGbps": 200,
			})
		}
	}
}

// emptyLists gives a system lists of processors and memory with nothing in them.
func (f *fitter) emptyLists(system string) {
	f.list(system, "Processors", "Processor")
	f.list(system, "Memory", "Memory")
}

func shelfParts(f *fitter) {
	f.emptyLists(systems + "/system")
	for _, uri := range f.members(chassis + "/powershelf/PowerSubsystem/PowerSupplies") {
		label := "PSU " + path.Base(uri)
		// The label is not under PartLocation, where the standard has it.
		f.extend(uri, object{
			"Name": "Power Supply " + path.Base(uri), "FirmwareVersion": "0x6 / 0x8", "CapacityWatts": 5500,
			"Location": object{"LocationType": "Bay", "ServiceLabel": label},
		})
		f.adopt(mark{kind: inventory.PartPSU, location: label}, uri)
	}
}
