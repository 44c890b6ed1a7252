package model

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/muster/muster/internal/lab/sim/tree"
	"github.com/muster/muster/pkg/inventory"
)

const (
	smcSystem  = systems + "/1"
	smcChassis = chassis + "/1"
	smcManager = managers + "/1"
	smcProduct = "SYS-821GE-TNHR"
	// smcOwnPort is the one port that has a cable, and smcFabricPort that of a GPU's network card.
	smcOwnPort, smcFabricPort = 1, 2
)

// The paths of a Supermicro that standard Redfish lacks, or uses otherwise.
const (
	SupermicroBootOrder   = smcSystem + "/Oem/Supermicro/FixedBootOrder"
	SupermicroACCycle     = smcSystem + "/Actions/Oem/OemSystemExtensions.Reset"
	SupermicroPendingBIOS = smcSystem + "/Bios/SD"
	SupermicroNTP         = smcManager + "/Oem/Supermicro/NTP"
	SupermicroLockdown    = smcManager + "/Oem/Supermicro/SysLockdown"
	SupermicroStartUpdate = updates + "/Actions/UpdateService.StartUpdate"
)

// SupermicroBootProgress is the index of [tree.Own] for the system's LastState.
const SupermicroBootProgress = 0

func init() {
	register(&Model{
		Name: "sys821ge", Kind: inventory.KindHost, Habits: "supermicro", Capture: "supermicro-sys821ge",
		Vendor: "Supermicro", Product: smcProduct, VendorClass: "udhcp 1.32.1", BootClass: bootClassX86,
		SerialPrefix: "S889914X", Username: "ADMIN", MinPassword: 8, MaxPassword: 20, MaxSessions: 16,
		KeepsFactoryPassword: true, MaxCards: 2, Card: "bluefield2", OwnPort: tree.PortMAC.At(smcOwnPort),
		Firmware: []Firmware{
			{
				Name: "bmc", Old: "11.01.01", Threshold: "11.02.00", Current: "11.03.27",
				ReportedAs: "^BMC$", Needs: SelfRestart,
			},
			{Name: "uefi", Old: "1.4", Threshold: "2.1", Current: "2.4", ReportedAs: "^BIOS$", Needs: HostBoot},
			// The CPLD runs on standby power.
			{
				Name: "cpldmb", Old: "F5.11.CB", Threshold: "F5.12.00", Current: "F5.12.D3",
				ReportedAs: "^CPLD_Motherboard$", Needs: ACCycle,
			},
		},
		WantedBIOS: object{"QuietBoot_002D": false, "Re_tryBoot_0032": "EFI Boot", "SR_IOVSupport_0047": "Enabled"},
		build:      supermicro, parts: supermicroParts, bind: bindSupermicro,
	})
}

func supermicro(s Shape) docs {
	// The root names no vendor but in Oem.
	d := newDocs(1300, 2, object{"Oem": object{"Supermicro": object{}}})
	d.account("2", "ADMIN")
	smcUpdateService(d, s)
	smcDevices(d, s.Cards)
	smcComputer(d, s)
	smcBMC(d, s)
	return d
}

// parameter is an entry of an ActionInfo that takes text.
func parameter(name string, required bool, values ...string) object {
	p := object{"Name": name, "Required": required, "DataType": "String"}
	if len(values) > 0 {
		p["AllowableValues"] = values
	}
	return p
}

// describedAction returns an action whose parameters are in a resource of their own, at info.
func (d docs) describedAction(uri, info string, parameters ...any) object {
	d.add(info, "ActionInfo.v1_1_2", 0, object{"Parameters": parameters})
	return object{"target": uri, "@Redfish.ActionInfo": info}
}

// describedReset returns the Actions of a resource that lists its reset types in an ActionInfo.
func (d docs) describedReset(uri, kind string, types ...string) object {
	return object{"#" + kind + ".Reset": d.describedAction(
		uri+"/Actions/"+kind+".Reset", uri+"/ResetActionInfo", parameter("ResetType", true, types...))}
}

// stagedBIOS adds a BIOS whose pending settings are at Bios/SD, where AMI's firmware has them.
func (d docs) stagedBIOS(system string, count int, attributes object) object {
	uri := system + "/Bios"
	d.bios(system, count, attributes)
	delete(d, uri+"/Settings")
	d[uri]["@Redfish.Settings"] = object{"SettingsObject": d.add(uri+"/SD", "Bios.v1_1_1", 0, object{})}
	return link(uri)
}

// SupermicroPullTargets returns the component for each target that SimpleUpdate allows.
func SupermicroPullTargets() map[string]string {
	return map[string]string{
		smcManager: "bmc", firmwares + "/BMC": "bmc", smcSystem: "uefi", firmwares + "/BIOS": "uefi",
		firmwares + "/CPLD_Motherboard": "cpldmb", firmwares + "/CPLD_Motherboard_2": "cpldmb2",
	}
}

func smcUpdateService(d docs, s Shape) {
	targets := parameter("Targets", false, slices.Sorted(maps.Keys(SupermicroPullTargets()))...)
	targets["DataType"] = "StringArray"
	d.add(updates, "UpdateService.v1_8_4", 1100, object{
		"ServiceEnabled": true, "Status": healthy(), "FirmwareInventory": link(firmwares),
		"MultipartHttpPushUri": updates + "/upload",
		"Actions": object{
			"#UpdateService.StartUpdate": object{"target": SupermicroStartUpdate},
			"#UpdateService.SimpleUpdate": d.describedAction(
				updates+"/Actions/UpdateService.SimpleUpdate", updates+"/SimpleUpdateActionInfo",
				parameter("ImageURI", true), parameter("TransferProtocol", false, "HTTP", "HTTPS", "FTP"), targets,
				parameter("Username", false), parameter("Password", false)),
		},
	})
	const dated = "BIOS Date: 08/04/2023 Ver "
	for _, f := range [][3]string{
		{"BMC", "BMC", s.BMC()}, {"Backup_BMC", "BMC Backup", "Not Present"}, {"Golden_BMC", "BMC Golden", "01.00.26"},
		{"BIOS", "BIOS", dated + s.UEFI()}, {"Golden_BIOS", "BIOS Golden", dated + "1.3"},
		{"BIOS_ME", "BIOS ME", "6.0.5.46"}, {"CPLD_Motherboard", "CPLD Motherboard", s.Versions.Of("cpldmb")},
		{"CPLD_Motherboard_2", "CPLD Motherboard 2", "07"}, {"CPLD_Backplane_1", "CPLD1 Backplane 1", "03"},
	} {
		d.firmware(f[0], f[1], f[2], 400)
	}
}

// smcDevices calls every card a Supermicro, so that only its part number shows a DPU.
func smcDevices(d docs, cards int) {
	d.add(smcChassis, "Chassis.v1_14_0", 1900, object{
		"ChassisType": "RackMount", "Manufacturer": "Supermicro", "Model": "X13DEG-OAD", "PowerState": "On",
		"SerialNumber": tree.PartSerial.At(0).Text(), "Status": healthy(),
		"PCIeDevices":     d.collection(smcChassis+"/PCIeDevices", "PCIeDevice"),
		"NetworkAdapters": d.collection(smcChassis+"/NetworkAdapters", "NetworkAdapter"),
		"Links":           object{"ComputerSystems": links(smcSystem), "ManagedBy": links(smcManager)},
	})
	add := func(n int, part, serial string) {
		card := object{"Manufacturer": "Supermicro", "Model": part, "PartNumber": part, "SerialNumber": serial}
		d.add(fmt.Sprintf("%s/PCIeDevices/NIC%d", smcChassis, n), "PCIeDevice.v1_5_0", 800, card)
		d.add(fmt.Sprintf("%s/NetworkAdapters/%d", smcChassis, n), "NetworkAdapter.v1_7_0", 1200, card)
	}
	add(1, "MCX75310AAS-NEAT", tree.PartSerial.At(1).Text())
	add(2, "AOC-STGS-i2T", tree.PartSerial.At(2).Text())
	for i := range cards {
		add(3+i, tree.CardPart.At(i).Text(), tree.CardSerial.At(i).Text())
	}
}

// smcPorts adds the system's interfaces, and returns the boot options. Only its name says what an option is.
func smcPorts(d docs, cards int) []bootOption {
	collection := smcSystem + "/EthernetInterfaces"
	d.collection(collection, "EthernetInterface")
	options := []bootOption{{name: "UEFI OS"}}
	add := func(name, linkStatus string, mac tree.Slot) {
		id := len(options)
		d.add(collection+"/"+strconv.Itoa(id), "EthernetInterface.v1_6_3", 600, object{
			"Name": "AOC_NIC1", "MACAddress": mac.Text(), "LinkStatus": linkStatus, "Status": healthy(),
		})
		name = fmt.Sprintf("(B%d/D0/F0) UEFI PXE IPv4 %s - %s", 26*id, name, mac.In(tree.Bare).Text())
		options = append(options, bootOption{name: name})
	}
	fabric := tree.PortMAC.At(smcFabricPort)
	add("Nvidia Network Adapter - "+fabric.In(tree.Upper).Text(), "LinkDown", fabric)
	add("Intel(R) Ethernet Controller X550", "LinkUp", tree.PortMAC.At(smcOwnPort))
	for i := range cards {
		mac := tree.CardMAC.At(i)
		add("Mellanox Network Adapter - "+mac.In(tree.Upper).Text(), "LinkDown", mac)
	}
	return append(options, bootOption{name: "UEFI: Built-in EFI Shell"})
}

func smcComputer(d docs, s Shape) {
	boot := d.boot(smcSystem, smcPorts(d, s.Cards))
	boot["BootSourceOverrideTarget@Redfish.AllowableValues"] = []string{
		"None", "Pxe", "Floppy", "Cd", "Usb", "Hdd", "BiosSetup", "UsbCd", "UefiBootNext", "UefiHttp",
	}
	actions := d.describedReset(smcSystem, "ComputerSystem",
		"On", "ForceOff", "GracefulShutdown", "GracefulRestart", "ForceRestart", "Nmi", "ForceOn", "PowerCycle")
	// The capture does not advertise the AC cycle, and libredfish asks for it all the same.
	actions["Oem"] = object{}
	d.add(smcSystem, "ComputerSystem.v1_14_0", 3300, object{
		"Name": "System", "SystemType": "Physical", "Manufacturer": "Supermicro", "Model": smcProduct,
		"SerialNumber": tree.Serial.Text(), "UUID": tree.UUID.At(1).Text(), "BiosVersion": s.UEFI(),
		"PowerState": "On", "Status": healthy(), "Boot": boot, "BootProgress": object{"LastState": ""},
		"Bios": d.stagedBIOS(smcSystem, 379, object{
			"QuietBoot_002D": true, "Re_tryBoot_0032": "Disabled", "SR_IOVSupport_0047": "Disabled",
			"IPv4PXESupport_00F4": "Enabled", "IPv4HTTPSupport_00F5": "Disabled",
		}),
		"SecureBoot": d.secureBoot(smcSystem), "EthernetInterfaces": link(smcSystem + "/EthernetInterfaces"),
		"MemorySummary": object{"TotalSystemMemoryGiB": 2048}, "ProcessorSummary": object{"Count": 2},
		"Links": object{"Chassis": links(smcChassis), "ManagedBy": links(smcManager)}, "Actions": actions,
		"Oem": object{"Supermicro": object{
			"FixedBootOrder": d.add(SupermicroBootOrder, "SmcFixedBootOrder.v1_0_0", 0, object{
				"BootModeSelected": "UEFI", "UEFIAP": []string{"UEFI: Built-in EFI Shell"},
				"FixedBootOrderDisabledItem": []string{"Disabled"}, "UEFINetworkDisabledItem": []string{"Disabled"},
			}),
		}},
	})
}

func smcBMC(d docs, s Shape) {
	d.add(smcManager, "Manager.v1_11_0", 7000, object{
		"ManagerType": "BMC", "Model": "ASPEED", "FirmwareVersion": s.BMC(), "Status": healthy(),
		"DateTime": "", "DateTimeLocalOffset": "+00:00", "LastResetTime": "", "UUID": tree.UUID.At(3).Text(),
		"EthernetInterfaces": d.collection(smcManager+"/EthernetInterfaces", "EthernetInterface"),
		"NetworkProtocol":    d.networkProtocol(smcManager),
		"Actions": object{"#Manager.Reset": object{
			"target": smcManager + "/Actions/Manager.Reset", "ResetType@Redfish.AllowableValues": []string{"GracefulRestart"},
		}},
		"Links": object{
			"ManagerForServers": links(smcSystem), "ManagerForChassis": links(smcChassis),
			"ManagerInChassis": link(smcChassis + "/"),
		},
		"Oem": object{"Supermicro": object{
			"NTP":         d.add(SupermicroNTP, "NTP.v1_0_3", 0, object{}),
			"SysLockdown": d.add(SupermicroLockdown, "SysLockdown.v1_0_0", 0, object{}),
		}},
	})
	d.managerPort(smcManager, "1", tree.BMCMAC.Text(), tree.Address.Text(), 1500)
	d.managerPort(smcManager, "ToHost", tree.LocalMAC.At(0).Text(), "", 600)
}

func bindSupermicro(s *Site, d docs) {
	child(d[smcSystem], "BootProgress")["LastState"] = tree.Own.At(SupermicroBootProgress)
	for _, uri := range d.members(smcSystem + "/BootOptions") {
		delete(d[uri], "UefiDevicePath")
		name := text(d[uri], "DisplayName")
		if _, port, _, found := tree.Cut(name); found && strings.Contains(name, "IPv4") {
			s.BootPorts[text(d[uri], "BootOptionReference")] = port
		}
	}
	// libredfish's supermicro.rs patches the BIOS itself, as well as its settings resource.
	s.Routes[smcSystem+"/Bios"] = Route{Write: PatchBIOS}
	s.Routes[SupermicroACCycle] = Route{Write: ResetSystem, ResetTypes: []string{"ACCycle"}}
	s.Routes[SupermicroStartUpdate] = Route{Write: PullImage}
	s.Routes[SupermicroBootOrder] = Route{Write: PatchSystem}
	s.Routes[SupermicroNTP], s.Routes[SupermicroLockdown] = Route{Write: PatchManager}, Route{Write: PatchManager}
}
