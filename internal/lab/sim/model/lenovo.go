package model

import (
	"fmt"
	"maps"
	"slices"

	"github.com/muster/muster/internal/lab/sim/tree"
	"github.com/muster/muster/pkg/inventory"
)

const (
	lenovoSystem  = systems + "/1"
	lenovoChassis = chassis + "/1"
	lenovoManager = managers + "/1"
	lenovoProduct = "ThinkSystem SR670 V2"
	lenovoSKU     = "7Z23CTO1WW"
)

// The paths at which an XCC does something of its own.
const (
	LenovoSystemReset  = lenovoSystem + "/Actions/Oem/LenovoComputerSystem.SystemReset"
	LenovoBootOrder    = lenovoSystem + "/Oem/Lenovo/BootSettings/BootOrder.BootOrder"
	LenovoNetworkOrder = lenovoSystem + "/Oem/Lenovo/BootSettings/BootOrder.NetworkBootOrder"
	LenovoDateTime     = lenovoManager + "/Oem/Lenovo/DateTimeService"
	LenovoSyncTime     = LenovoDateTime + "/Actions/LenovoDateTimeService.ImmediatelySync"
	LenovoBackupBank   = firmwares + "/BMC-Backup"
)

// Jobs is the collection of the standard's job service.
const Jobs = Root + "/JobService/Jobs"

// The indexes of [tree.Own] in an XCC's bodies.
const (
	LenovoSystemStatus = iota
	LenovoReboots
	LenovoPendingBIOS
)

// LenovoBootNames maps each boot option's reference to its name. One option stands for all network ports.
func LenovoBootNames() map[string]string {
	return map[string]string{
		"Boot0000": "Linux", "Boot0001": "CD/DVD Rom", "Boot0002": "Hard Disk", "Boot0003": "Network",
		"Boot0004": "USB Storage",
	}
}

// LenovoPort is a port as the network boot order names it.
type LenovoPort struct {
	Place, Adapter string
	MAC            tree.Slot
}

type lenovoSlot struct{ number, bus int }

var lenovoSlots = []lenovoSlot{{3, 0x31}, {5, 0xCA}}

// LenovoPorts returns the ports that can boot, in the factory's order.
func LenovoPorts(cards int) []LenovoPort {
	const ocp = "Intel(R) Ethernet Network Adapter"
	ports := []LenovoPort{{"SLOT27 (17/0/0)", ocp, tree.PortMAC.At(1)}, {"SLOT27 (17/0/1)", ocp, tree.PortMAC.At(2)}}
	for i, slot := range lenovoSlots[:cards] {
		place := fmt.Sprintf("SLOT%d (%X/0/0)", slot.number, slot.bus)
		ports = append(ports, LenovoPort{place, "Nvidia Network Adapter", tree.CardMAC.At(i)})
	}
	return ports
}

// This is a Lenovo ThinkSystem SR670 V2, whose BMC is an XClarity Controller (XCC).
func init() {
	register(&Model{
		Name: "sr670v2", Kind: inventory.KindHost, Vendor: "Lenovo", Product: lenovoProduct,
		BootClass: bootClassX86, SerialPrefix: "J", Username: "USERID", Password: "PASSW0RD",
		MinPassword: 10, MaxPassword: 32, MaxSessions: 16,
		MaxCards: len(lenovoSlots), OwnPort: tree.PortMAC.At(1),
		Habits: "lenovo", Capture: "lenovo-sr670v2",
		Firmware: []Firmware{
			// A version starts with the end of its build's name.
			{Name: "bmc", Old: "20E-1.40", Threshold: "42C-2.80", Current: "50K-4.10", ReportedAs: "^BMC-Primary$"},
			{Name: "uefi", Old: "12A-1.02", Threshold: "22E-1.50", Current: "28L-2.20", ReportedAs: "^UEFI$", Needs: HostBoot},
			// The capture does not list the board's FPGA. It stands for the chips that run on standby power.
			{Name: "cpldmb", Old: "1.20", Threshold: "1.40", Current: "2.10", ReportedAs: "^FPGA$", Needs: ACCycle},
		},
		WantedBIOS: object{
			"Processors_IntelVirtualizationTechnology": "Enabled", "BootModes_InfiniteBootRetry": "Enabled",
			"NetworkStackSettings_Mediadetectcount": int64(3),
		},
		build: lenovoSR670, parts: lenovoParts,
		bind: bindLenovo,
	})
}

func lenovoSR670(s Shape) docs {
	d := newDocs(1400, 2, object{"Vendor": "Lenovo", "RedfishVersion": "1.10.0", "JobService": link(Root + "/JobService")})
	d.account("1", "USERID")
	d[Root+"/AccountService"]["Oem"] = object{"Lenovo": object{
		"PasswordChangeOnFirstAccess": true, "MinimumPasswordReuseCycle": 1, "PasswordExpirationPeriodDays": 0,
	}}
	devices := lenovoDevices(d, s.Cards)
	lenovoComputer(d, s, devices)
	lenovoEnclosures(d, devices)
	lenovoXCC(d, s)
	lenovoUpdates(d, s)
	return d
}

func bindLenovo(_ *Site, d docs) {
	d[lenovoSystem+"/Bios/Pending"]["Attributes"] = tree.Own.At(LenovoPendingBIOS)
	d[lenovoSystem+"/Pending"]["Boot"] = object{"BootOrder": tree.PendingBootOrder.Slot()}
}

func lenovoComputer(d docs, s Shape, devices []string) {
	bios := d.bios(lenovoSystem, 373, object{
		"BootModes_SystemBootMode": "UEFIMode", "BootModes_InfiniteBootRetry": "Disabled",
		"Processors_IntelVirtualizationTechnology": "Disabled", "NetworkStackSettings_Mediadetectcount": int64(1),
		"NetworkStackSettings_IPv4PXESupport": "Enabled", "NetworkStackSettings_IPv4HTTPSupport": "Disabled",
		"NetworkStackSettings_IPv6PXESupport": "Enabled", "NetworkStackSettings_IPv6HTTPSupport": "Disabled",
	})
	delete(d, lenovoSystem+"/Bios/Settings")
	d[lenovoSystem+"/Bios"]["@Redfish.Settings"] = settings(lenovoSystem + "/Bios/Pending")
	d.add(lenovoSystem+"/Bios/Pending", "Bios.v1_1_0", 0, object{})
	d.add(lenovoSystem+"/Pending", "ComputerSystem.v1_11_0", 0, object{})

	actions := resetActions(lenovoSystem, "ComputerSystem",
		"On", "Nmi", "GracefulShutdown", "GracefulRestart", "ForceOn", "ForceOff", "ForceRestart")
	actions["Oem"] = object{"#LenovoComputerSystem.SystemReset": object{
		"target": LenovoSystemReset, "ResetType@Redfish.AllowableValues": []string{"ACPowerCycle"},
	}}
	// An XCC has neither BootProgress nor LastResetTime; its own properties say as much.
	d.add(lenovoSystem, "ComputerSystem.v1_11_0", 6400, object{
		"Name": "ComputerSystem", "SystemType": "Physical", "Manufacturer": "Lenovo", "Model": lenovoProduct,
		"PartNumber": nil, "SerialNumber": tree.Serial.Text(), "SKU": lenovoSKU, "UUID": tree.UUID.At(1).Text(),
		"BiosVersion": "U8E1" + s.UEFI(), "PowerState": "On", "Status": healthy(),
		"Boot": lenovoBoot(d), "Bios": bios, "SecureBoot": d.secureBoot(lenovoSystem),
		"@Redfish.Settings":  settings(lenovoSystem + "/Pending"),
		"EthernetInterfaces": lenovoInterfaces(d),
		"PCIeDevices":        links(devices...), "PCIeDevices@odata.count": len(devices),
		"MemorySummary":    object{"TotalSystemMemoryGiB": 512, "Status": healthy()},
		"ProcessorSummary": object{"Count": 2, "LogicalProcessorCount": 72, "Status": healthy()},
		"Links":            object{"Chassis": links(lenovoChassis), "ManagedBy": links(lenovoManager)},
		"Actions":          actions,
		"Oem": object{"Lenovo": object{
			"SystemStatus": tree.Own.At(LenovoSystemStatus), "NumberOfReboots": tree.Own.At(LenovoReboots),
			"BootSettings": link(lenovoSystem + "/Oem/Lenovo/BootSettings"),
		}},
	})
}

func lenovoBoot(d docs) object {
	d.collection(lenovoSystem+"/Oem/Lenovo/BootSettings", "LenovoBootManager")
	for _, uri := range []string{LenovoBootOrder, LenovoNetworkOrder} {
		d.add(uri, "LenovoBootManager.v1_0_0", 0, object{})
	}
	options, names := d.collection(lenovoSystem+"/BootOptions", "BootOption"), LenovoBootNames()
	for i, ref := range slices.Sorted(maps.Keys(names)) {
		d.add(lenovoSystem+"/BootOptions/"+ref, "BootOption.v1_0_3", 410, object{
			"BootOptionReference": ref, "Name": names[ref], "DisplayName": names[ref],
			"UefiDevicePath": fmt.Sprintf("VenHw_5C5C5C5C_0000_4000_8000_5C5C5C5C5C5C_%02d000000", i),
		})
	}
	return object{
		"BootOptions": options, "BootOrder": []string{"Boot0000", "Boot0001", "Boot0002", "Boot0004", "Boot0003"},
		"BootSourceOverrideMode": "UEFI", "BootSourceOverrideEnabled": "Disabled", "BootSourceOverrideTarget": "None",

		"BootSourceOverrideEnabled@Redfish.AllowableValues": []string{"Once", "Disabled"},
		"BootSourceOverrideTarget@Redfish.AllowableValues": []string{
			"None", "Pxe", "Cd", "Usb", "Hdd", "BiosSetup", "Diags", "UefiTarget",
		},
	}
}

// lenovoInterfaces lists the OCP card and the USB link to the XCC. As in the capture, NVIDIA's cards are left out.
func lenovoInterfaces(d docs) object {
	collection := d.collection(lenovoSystem+"/EthernetInterfaces", "EthernetInterface")
	add := func(id string, mac tree.Slot, enabled bool, linkStatus string) {
		d.add(lenovoSystem+"/EthernetInterfaces/"+id, "EthernetInterface.v1_6_0", 660, object{
			"MACAddress": mac.Text(), "PermanentMACAddress": mac.Text(), "EthernetInterfaceType": "Physical",
			"InterfaceEnabled": enabled, "LinkStatus": linkStatus, "IPv4Addresses": []any{},
		})
	}
	add("NIC1", tree.PortMAC.At(1), true, "LinkUp")
	add("NIC2", tree.PortMAC.At(2), true, "LinkDown")
	add("ToManager", tree.LocalMAC.At(5), false, "LinkDown")
	return collection
}

// lenovoDevices adds the cards, and returns their paths as PCIe devices.
func lenovoDevices(d docs, cards int) []string {
	d.collection(lenovoChassis+"/PCIeDevices", "PCIeDevice")
	d.collection(lenovoChassis+"/NetworkAdapters", "NetworkAdapter")
	var uris []string
	add := func(slot int, isAdapter bool, maker, name, part, serial string) {
		identity := object{
			"Name": name, "Manufacturer": maker, "Model": name, "PartNumber": part, "SerialNumber": serial,
			"Status": healthy(),
		}
		uri := fmt.Sprintf("%s/PCIeDevices/slot_%d", lenovoChassis, slot)
		d.add(uri, "PCIeDevice.v1_4_0", 1350, identity)
		uris = append(uris, uri)
		if isAdapter {
			d.add(fmt.Sprintf("%s/NetworkAdapters/slot-%d", lenovoChassis, slot), "NetworkAdapter.v1_3_1", 1370, identity)
		}
	}
	add(4, false, "NVIDIA", "NVIDIA RTX A6000", "", tree.PartSerial.At(0).Text())
	add(6, false, "NVIDIA", "NVIDIA RTX A6000", "", tree.PartSerial.At(1).Text())
	add(27, true, "Intel", "25GbE OCP Ethernet Adapter", "SN3SIM25", tree.PartSerial.At(2).Text())
	for i, slot := range lenovoSlots[:cards] {
		add(slot.number, true, "Mellanox Technologies",
			tree.CardName.At(i).Text(), tree.CardPart.At(i).Text(), tree.CardSerial.At(i).Text())
	}
	return uris
}

func lenovoEnclosures(d docs, devices []string) {
	d.add(lenovoChassis, "Chassis.v1_12_0", 3500, object{
		"ChassisType": "RackMount", "Manufacturer": "Lenovo", "Model": lenovoSKU, "PartNumber": "SB2SIM670",
		"SerialNumber": tree.Serial.Text(), "PowerState": "On", "Status": healthy(),
		"NetworkAdapters": link(lenovoChassis + "/NetworkAdapters"), "PCIeDevices": link(lenovoChassis + "/PCIeDevices"),
		"Links": object{
			"ComputerSystems": links(lenovoSystem), "ManagedBy": links(lenovoManager), "PCIeDevices": links(devices...),
		},
	})
	d.add(chassis+"/3", "Chassis.v1_12_0", 570, object{
		"Name": "Drive backplane", "ChassisType": "Enclosure", "Manufacturer": "LNVO", "Model": nil,
		"SerialNumber": tree.PartSerial.At(3).Text(), "Status": healthy(),
	})
}

func lenovoXCC(d docs, s Shape) {
	dateTime := d.add(LenovoDateTime, "LenovoDateTimeService.v1_0_0", 0, object{
		"DateTime": tree.Now.Text(), "UTCOffset": "+0:00", "HostTimeFormat": "UTC",
		"Actions": object{"#LenovoDateTimeService.ImmediatelySync": object{"target": LenovoSyncTime}},
	})
	d.add(lenovoManager, "Manager.v1_8_0", 3690, object{
		"ManagerType": "BMC", "Model": "Lenovo XClarity Controller", "FirmwareVersion": "TGBT" + s.BMC(),
		"PowerState": "On", "Status": healthy(), "DateTime": "", "DateTimeLocalOffset": "+00:00",
		"EthernetInterfaces": d.collection(lenovoManager+"/EthernetInterfaces", "EthernetInterface"),
		"NetworkProtocol":    d.networkProtocol(lenovoManager),
		"Actions":            resetActions(lenovoManager, "Manager", "GracefulRestart", "ForceRestart"),
		"Links":              object{"ManagerForServers": links(lenovoSystem), "ManagerForChassis": links(lenovoChassis)},
		"Oem":                object{"Lenovo": object{"DateTimeService": dateTime}},
	})
	d.managerPort(lenovoManager, "NIC", tree.BMCMAC.Text(), tree.Address.Text(), 2740)
	d.managerPort(lenovoManager, "ToHost", tree.LocalMAC.At(6).Text(), "", 1200)
}

func lenovoUpdates(d docs, s Shape) {
	d.updateService("/fwupdate", "/mfwupdate")
	maps.Copy(child(d[updates], "Actions", "#UpdateService.SimpleUpdate"), object{
		"TransferProtocol@Redfish.AllowableValues": []string{"TFTP", "SFTP"},
		"Targets@Redfish.AllowableValues":          []string{LenovoBackupBank},
	})
	d[updates]["HttpPushUriOptions"] = object{"HttpPushUriApplyTime": object{"ApplyTime": "Immediate"}}

	// The two banks have one name, and an update of the first leaves the second as it was.
	d.firmware("BMC-Primary", "Firmware:BMC", s.BMC(), 600)
	d.firmware("BMC-Backup", "Firmware:BMC", "20E-1.40", 600)
	d[LenovoBackupBank]["Status"] = object{"Health": "OK", "State": "StandbySpare"}
	d.firmware("UEFI", "Firmware:UEFI", s.UEFI(), 580)
	d.firmware("FPGA", "Firmware:FPGA", s.Versions.Of("cpldmb"), 560)
	d.firmware("LXPM", "Firmware:LXPM", "10H-3.12", 560)
	for n := 1; n <= 4; n++ {
		d.firmware(fmt.Sprintf("PSU%d", n), fmt.Sprintf("POWER-PSU%d", n), "7.50", 540)
	}

	// The three power schedules are jobs that never end.
	d.jobService()
	for _, id := range []string{"PowerOff", "PowerOn", "Restart"} {
		d.add(Jobs+"/"+id, "Job.v1_0_3", 0, object{"JobState": "Suspended", "JobStatus": "OK", "Messages": []any{}})
	}
}

func (d docs) jobService() {
	d.add(Root+"/JobService", "JobService.v1_0_2", 0, object{
		"ServiceEnabled": true, "Status": healthy(), "Jobs": d.collection(Jobs, "Job"),
	})
}
