package model

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/muster/muster/internal/lab/sim/tree"
	"github.com/muster/muster/pkg/inventory"
)

const (
	dellSystem  = systems + "/System.Embedded.1"
	dellChassis = chassis + "/System.Embedded.1"
	dellManager = managers + "/iDRAC.Embedded.1"
	dellVendor  = "Dell Inc."
	dellProduct = "PowerEdge R750"
	// dellBMCProduct is the same for every generation.
	dellBMCProduct = "Integrated Dell Remote Access Controller"
	// dellLinkedPort is the one onboard port that has a cable.
	dellLinkedPort = 3
)

// The paths at which an iDRAC does something of its own. An iDRAC 8 has only the first four.
const (
	DellInstall      = updates + "/Actions/Oem/DellUpdateService.Install"
	DellImport       = dellManager + "/Actions/Oem/EID_674_Manager.ImportSystemConfiguration"
	DellClearPending = dellSystem + "/Bios/Settings/Actions/Oem/DellManager.ClearPending"
	DellBootSources  = dellSystem + "/BootSources"
	DellStartUpdate  = updates + "/Actions/UpdateService.StartUpdate"
	DellAttributes   = dellManager + "/Oem/Dell/DellAttributes/iDRAC.Embedded.1"
	DellDeleteJobs   = dellManager + "/Oem/Dell/DellJobService/Actions/DellJobService.DeleteJobQueue"
	DellManageTime   = dellManager + "/Oem/Dell/DellTimeService/Actions/DellTimeService.ManageTime"
)

// Dell's numbers for two components, which are part of their ids in the firmware inventory.
const (
	DellBMCComponent  = "25227"
	DellBIOSComponent = "159"
)

var dellZone = time.FixedZone("", -5*60*60)

// This is a Dell PowerEdge R750, whose BMC is an iDRAC 9.
func init() {
	register(&Model{
		Name: "r750", Kind: inventory.KindHost, Vendor: dellVendor, Product: dellProduct,
		VendorClass: "iDRAC", BootClass: bootClassX86, SerialPrefix: "CNSIM00", Username: "root",
		MaxPassword: 40, MaxSessions: 8, Zone: dellZone,
		MaxCards: len(dellSlots), OwnPort: tree.PortMAC.At(dellLinkedPort), ServiceTag: true,
		Habits: "dell", Capture: "dell-r750-bf2",
		Firmware: []Firmware{
			{
				Name: "bmc", Old: "6.00.30.00", Threshold: "6.10.80.00", Current: "7.10.50.00",
				ReportedAs: "^Installed-.*__iDRAC", Needs: SelfRestart,
			},
			// As text, the old version sorts after the other two.
			{
				Name: "uefi", Old: "1.8.2", Threshold: "1.10.2", Current: "1.14.1",
				ReportedAs: "^Installed-.*__BIOS", Needs: HostBoot,
			},
		},
		WantedBIOS: object{"SriovGlobalEnable": "Enabled", "SerialComm": "OnConRedir", "AcPwrRcvryUserDelay": int64(120)},
		build:      dellR750, parts: r750Parts,
	})
}

func dellR750(s Shape) docs {
	d := newDocs(1500, 1, object{
		"Vendor": "Dell", "Product": dellBMCProduct, "Oem": dellRootOem(), "JobService": link(Root + "/JobService"),
	})
	d.jobService()
	for id := 1; id <= 16; id++ {
		d.account(strconv.Itoa(id), map[int]string{2: "root"}[id])
	}
	dellUpdates(d, updates+"/MultipartUpload", "HTTP", "NFS", "CIFS", "TFTP", "HTTPS")
	devices := dellDevices(d, s.Cards)
	dellComputer(d, s, devices, dellPorts(d, s.Cards))
	dellEnclosures(d)
	dellIDRAC(d, s)
	dellFirmware(d, s)
	return d
}

func resetActions(uri, kind string, types ...string) object {
	return object{"#" + kind + ".Reset": object{
		"target": uri + "/Actions/" + kind + ".Reset", "ResetType@Redfish.AllowableValues": types,
	}}
}

func dellRootOem() object {
	return object{"Dell": object{"ServiceTag": tree.ServiceTag.Text(), "ManagerMACAddress": tree.BMCMAC.Text()}}
}

// dellUpdates takes an empty multipart for an iDRAC 8, which has no apply times either.
func dellUpdates(d docs, multipart string, protocols ...string) {
	simple := object{
		"target": updates + "/Actions/UpdateService.SimpleUpdate", "TransferProtocol@Redfish.AllowableValues": protocols,
	}
	install := object{
		"target": DellInstall, "InstallUpon@Redfish.AllowableValues": []string{"Now", "NowAndReboot", "NextReboot"},
	}
	body := object{
		"ServiceEnabled": true, "Status": healthy(), "FirmwareInventory": link(firmwares), "HttpPushUri": firmwares,
	}
	schema, actions := "DellUpdateService.v1_0_0", object{"#UpdateService.SimpleUpdate": simple}
	if multipart != "" {
		schema, body["MultipartHttpPushUri"] = "DellUpdateService.v1_1_0", multipart
		simple["@Redfish.OperationApplyTimeSupport"] = object{
			"SupportedValues": []string{"Immediate", "OnReset", "OnStartUpdateRequest"},
		}
		actions["#UpdateService.StartUpdate"] = object{"target": DellStartUpdate}
	}
	actions["Oem"] = object{schema + "#DellUpdateService.Install": install}
	body["Actions"] = actions
	d.add(updates, "UpdateService.v1_9_0", 1400, body)
}

func dellImportAction() object {
	return object{
		"target": DellImport, "ShutdownType@Redfish.AllowableValues": []string{"Graceful", "Forced", "NoReboot"},
	}
}

// dellBoot returns the system's Boot property, with the disk before the ports, and Dell's names for the same order.
func dellBoot(d docs, ports []string) (boot object, devices string) {
	options := []bootOption{diskOption("PCIe SSD in Slot 0 in Bay 1: Linux")}
	devices = "Disk.Bay.0:Enclosure.Internal.0-1"
	for i, port := range ports {
		// A network entry names its port in words; its device path holds no MAC.
		name := fmt.Sprintf("PXE Device %d: %s", i+1, port)
		options = append(options, bootOption{name, "VenHw(" + tree.UUID.At(4+i).Text() + ")"})
		devices += fmt.Sprintf(",NIC.PxeDevice.%d-1", i+1)
	}
	boot = d.boot(dellSystem, options)
	boot["BootSourceOverrideTarget@Redfish.AllowableValues"] = []string{
		"None", "Pxe", "Floppy", "Cd", "Hdd", "BiosSetup", "Utilities", "UefiTarget", "SDCard", "UefiHttp",
	}
	return boot, devices
}

// dellBIOS adds the attributes that both generations have to those given.
func dellBIOS(d docs, count int, jobs string, attributes object) object {
	maps.Copy(attributes, object{
		"BootMode": "Uefi", "SriovGlobalEnable": "Disabled", "SerialComm": "Off", "TpmSecurity": "Off",
		"AcPwrRcvryDelay": "User", "AcPwrRcvryUserDelay": int64(60), "UefiVariableAccess": "Standard",
	})
	bios := d.bios(dellSystem, count, attributes)
	pending := d[dellSystem+"/Bios/Settings"]
	pending["Oem"] = object{"Dell": object{"Jobs": link(jobs)}}
	pending["Actions"] = object{"Oem": object{
		"DellManager.v1_0_0#DellManager.ClearPending": object{"target": DellClearPending},
	}}
	return bios
}

func dellComputer(d docs, s Shape, devices, ports []string) {
	boot, bootDevices := dellBoot(d, ports)
	d.add(dellSystem, "ComputerSystem.v1_16_0", 10400, object{
		"Name": "System", "SystemType": "Physical", "Manufacturer": dellVendor, "Model": dellProduct,
		"PartNumber": "0SIM75A01", "SerialNumber": tree.Serial.Text(), "SKU": tree.ServiceTag.Text(),
		"UUID": tree.UUID.At(1).Text(), "BiosVersion": s.UEFI(), "PowerState": "On", "Status": healthy(), "LastResetTime": "",
		"Boot": boot, "BootProgress": object{"LastState": "OSRunning"},
		"Bios": dellBIOS(d, 455, dellManager+"/Oem/Dell/Jobs", object{
			"SetBootOrderEn": bootDevices, "PowerCycleRequest": "None",
		}),
		"SecureBoot":         d.secureBoot(dellSystem),
		"EthernetInterfaces": link(dellSystem + "/EthernetInterfaces"),
		"PCIeDevices":        links(devices...), "PCIeDevices@odata.count": len(devices),
		"MemorySummary":    object{"TotalSystemMemoryGiB": 512, "Status": healthy()},
		"ProcessorSummary": object{"Count": 2, "LogicalProcessorCount": 64, "Status": healthy()},
		"Links":            object{"Chassis": links(dellChassis), "ManagedBy": links(dellManager)},
		"Actions": resetActions(dellSystem, "ComputerSystem",
			"On", "ForceOff", "ForceRestart", "GracefulRestart", "GracefulShutdown", "PushPowerButton", "Nmi", "PowerCycle"),
	})
}

func dellEnclosures(d docs) {
	const backplane = chassis + "/Enclosure.Internal.0-1"
	d.add(dellChassis, "Chassis.v1_16_0", 5500, object{
		"ChassisType": "RackMount", "Manufacturer": dellVendor, "Model": dellProduct, "PartNumber": "0SIM75A01",
		"SerialNumber": tree.Serial.Text(), "SKU": tree.ServiceTag.Text(), "PowerState": "On", "Status": healthy(),
		"NetworkAdapters": link(dellChassis + "/NetworkAdapters"), "PCIeDevices": link(dellChassis + "/PCIeDevices"),
		"Actions": resetActions(dellChassis, "Chassis", "On", "ForceOff"),
		"Links": object{
			"ComputerSystems": links(dellSystem), "ManagedBy": links(dellManager), "Contains": links(backplane),
		},
	})
	d.add(backplane, "Chassis.v1_16_0", 3450, object{
		"ChassisType": "Enclosure", "Manufacturer": nil, "Model": "Drive backplane", "SerialNumber": nil, "Status": healthy(),
		"PCIeDevices": d.collection(backplane+"/PCIeDevices", "PCIeDevice"),
		"Links":       object{"ContainedBy": link(dellChassis), "ManagedBy": links(dellManager)},
	})
}

func dellIDRAC(d docs, s Shape) {
	service := func(name, action, uri string) object {
		return d.add(dellManager+"/Oem/Dell/"+name, name+".v1_0_0", 0, object{
			"Actions": object{"#" + name + "." + action: object{"target": uri}},
		})
	}
	own := object{
		"Jobs":            link(dellManager + "/Oem/Dell/Jobs"),
		"DellAttributes":  []any{d.add(DellAttributes, "DellAttributes.v1_0_0", 0, object{"Id": "iDRACAttributes"})},
		"DellJobService":  service("DellJobService", "DeleteJobQueue", DellDeleteJobs),
		"DellTimeService": service("DellTimeService", "ManageTime", DellManageTime),
	}
	actions := resetActions(dellManager, "Manager", "GracefulRestart")
	actions["Oem"] = object{"#OemManager.v1_4_0.OemManager#OemManager.ImportSystemConfiguration": dellImportAction()}
	d.add(dellManager, "Manager.v1_12_0", 8550, object{
		"ManagerType": "BMC", "Model": "15G Monolithic", "FirmwareVersion": s.BMC(), "PowerState": "On", "Status": healthy(),
		"DateTime": "", "DateTimeLocalOffset": "-05:00", "LastResetTime": "", "UUID": tree.UUID.At(3).Text(),
		"EthernetInterfaces": d.collection(dellManager+"/EthernetInterfaces", "EthernetInterface"),
		"NetworkProtocol":    d.networkProtocol(dellManager),
		"Actions":            actions,
		"Links": object{
			"ManagerForServers": links(dellSystem), "ManagerForChassis": links(dellChassis),
			"ManagerInChassis": link(dellChassis), "Oem": object{"Dell": own},
		},
	})
	d.managerPort(dellManager, "NIC.1", tree.BMCMAC.Text(), tree.Address.Text(), 2470)
}

// dellFirmware lists running, installed and previous images side by side, with the version in each id.
func dellFirmware(d docs, s Shape) {
	type image struct{ component, version, device string }
	add := func(state string, images ...image) {
		for _, i := range images {
			d.firmware(state+"-"+i.component+"-"+i.version+"__"+i.device, "Firmware of "+i.device, i.version, 1810)
		}
	}
	running := []image{
		{"1101", "3.72", "RAID.Backplane.Firmware.1"},
		{"1102", "22.31.13.70", "NIC.Integrated.1-1-1"}, {"1102", "22.31.13.70", "NIC.Integrated.1-2-1"},
		{"1103", "22.31.6", "NIC.Embedded.1-1-1"}, {"1103", "22.31.6", "NIC.Embedded.2-1-1"},
		{DellBIOSComponent, s.UEFI(), "BIOS.Setup.1-1"},
	}
	add("Current", running...)
	for bay := range 3 {
		add("Installed", image{"0", "2.3.0", fmt.Sprintf("Disk.Bay.%d:Enclosure.Internal.0-1", bay)})
	}
	for _, slot := range dellSlots[:s.Cards] {
		add("Installed", image{"0", "32.43.10.14", slot.adapter() + "-1"})
	}
	add("Installed", running...)
	add("Installed",
		image{"0", "20.39.10.02", "InfiniBand.Slot.7-1"}, image{"0", "20.39.10.02", "InfiniBand.Slot.7-2"},
		image{"1104", "5.1.0", "ServiceModule.Embedded.1"}, image{"1105", "7.2.3.1", "TPM.Integrated.1-1"},
		image{"1106", "00.1B.53", "PSU.Slot.1"}, image{"1106", "00.1B.53", "PSU.Slot.2"},
		image{"1107", "23.03.04", "DriverPack.Embedded.1:LC.Embedded.1"},
		image{DellBMCComponent, s.BMC(), "iDRAC.Embedded.1-1"},
		image{"1108", "4301A74", "Diagnostics.Embedded.1:LC.Embedded.1"}, image{"1109", "1.1.1", "CPLD.Embedded.1"},
		image{"1110", s.BMC(), "USC.Embedded.1:LC.Embedded.1"})
	add("Previous",
		image{DellBIOSComponent, "1.6.5", "BIOS.Setup.1-1"}, image{DellBMCComponent, "5.10.50.00", "iDRAC.Embedded.1-1"})
}

type dellSlot struct{ number, bus, root int }

// dellSlots are in boot order, which only the root complex's number gives away: slot
// numbers, and device paths compared as text, order them otherwise.
var dellSlots = []dellSlot{{5, 177, 0x8}, {2, 152, 0x10}, {3, 101, 0x11}}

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
		{"228-0", "KIOXIA Corporation", "NVMe drive", "0SIMNV", tree.PartSerial.At(1).Text(), 1, ""},
		{"229-0", "KIOXIA Corporation", "NVMe drive", "0SIMNV", tree.PartSerial.At(2).Text(), 1, ""},
		{"230-0", "KIOXIA Corporation", "NVMe drive", "0SIMNV", tree.PartSerial.At(3).Text(), 1, ""},
	}
	for i, slot := range slices.Backward(dellSlots[:cards]) {
		padded := tree.CardSerial.At(i).Text() + "                 "
		devices = append(devices, dellDevice{
			fmt.Sprintf("%d-0", slot.bus), mellanox, tree.CardName.At(i).Text(), tree.CardPart.At(i).Text(),
			padded, 1, slot.adapter(),
		})
	}

	d.collection(dellChassis+"/PCIeDevices", "PCIeDevice")
	d.collection(dellChassis+"/NetworkAdapters", "NetworkAdapter")
	var uris []string
	for _, dev := range devices {
		identity := object{
			"Name": dev.name, "Manufacturer": dev.maker, "Model": nil,
			"PartNumber": orNull(dev.part), "SerialNumber": orNull(dev.serial), "Status": healthy(),
		}
		device := maps.Clone(identity)
		device["Description"], device["Links"] = dev.name, object{"Chassis": links(dellChassis)}
		device["DeviceType"] = "SingleFunction"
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
	add("NIC.Embedded.1-1-1", "Embedded NIC 1 Port 1 Partition 1", "PciRoot(0x0)/Pci(0x1C,0x5)/Pci(0x0,0x0)",
		tree.PortMAC.At(1), true, "LinkDown")
	add("NIC.Embedded.2-1-1", "Embedded NIC 1 Port 2 Partition 1", "PciRoot(0x0)/Pci(0x1C,0x5)/Pci(0x0,0x1)",
		tree.PortMAC.At(2), true, "LinkDown")
	add("NIC.Integrated.1-1-1", linked, "PciRoot(0x2)/Pci(0x4,0x0)/Pci(0x0,0x0)",
		tree.PortMAC.At(dellLinkedPort), true, "LinkUp")
	add("NIC.Integrated.1-2-1", "Integrated NIC 1 Port 2 Partition 1", "PciRoot(0x2)/Pci(0x4,0x0)/Pci(0x0,0x1)",
		tree.PortMAC.At(4), true, "LinkDown")

	bootable := []string{linked}
	for i, slot := range slices.Backward(dellSlots[:cards]) {
		mac, description := tree.CardMAC.At(i), fmt.Sprintf("NIC in Slot %d Port 1", slot.number)
		devicePath := fmt.Sprintf("PciRoot(0x%X)/Pci(0x2,0x0)/Pci(0x0,0x0)/MAC(%s,0x1)", slot.root, mac.In(tree.Bare).Text())
		// The iDRAC cannot see a DPU's port, and calls it disabled.
		add(slot.adapter()+"-1", description, devicePath, mac, false, "")
		bootable = append(bootable, description)
	}
	return bootable
}
