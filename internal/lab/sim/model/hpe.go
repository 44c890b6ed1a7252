package model

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/muster/muster/internal/lab/sim/tree"
	"github.com/muster/muster/pkg/inventory"
)

const (
	iloSystem  = systems + "/1"
	iloChassis = chassis + "/1"
	iloManager = managers + "/1"
	// iloOwnPort is the first port of the OCP card.
	iloOwnPort = 1
)

// The paths of an iLO that standard Redfish lacks.
const (
	ILODateTime    = iloManager + "/DateTime"
	ILOPort        = iloManager + "/EthernetInterfaces/1"
	ILOSystemReset = iloSystem + "/Actions/Oem/Hpe/HpeComputerSystemExt.SystemReset"
)

// The indexes of [tree.Own] in an iLO's bodies.
const (
	ILOPostState = iota
	// ILOPostStateWithoutOS never reaches FinishedPost, as in HPE's emulator.
	ILOPostStateWithoutOS
	ILOUpdateState
	ILONextBIOS
	ILOConfiguration
	ILONTPFromDHCPv4
	ILONTPFromDHCPv6
	ILOStaticNTP
	ILOActiveNTP
)

// proLiant is what differs between generations.
type proLiant struct {
	product, ilo string
	// rom is the family of the system ROM, which starts its version.
	rom string
	// firmware names the members of the inventory. An iLO numbers them as it finds them.
	firmware []string
	// postState is the index of the system's PostState.
	postState int
}

const (
	iloROM  = "System ROM"
	iloCPLD = "System Programmable Logic Device"
)

func init() {
	gen10 := proLiant{product: "ProLiant DL385 Gen10 Plus v2", ilo: "iLO 5", rom: "A42", firmware: []string{
		"iLO 5", iloROM, "Intelligent Platform Abstraction Data", iloCPLD, "Power Management Controller Firmware",
		"Power Supply Firmware", "Power Supply Firmware", "Redundant System ROM", "Intelligent Provisioning",
	}}
	m := gen10.model("dl385",
		Firmware{Old: "2.44", Threshold: "2.60", Current: "2.72"},
		Firmware{Old: "2.40", Threshold: "2.50", Current: "2.60"})
	m.Capture, m.Card = "hpe-dl385-gen10plus", "bluefield2"
	register(m)

	// There is no capture of an iLO 6. Its update service and network protocol follow the DL380a in HPE's emulator.
	gen11 := proLiant{product: "ProLiant DL380a Gen11", ilo: "iLO 6", rom: "U58", firmware: []string{
		"iLO 6", iloROM, "Intelligent Platform Abstraction Data", "Redundant System ROM", "Power Supply Firmware",
		"Power Supply Firmware", iloCPLD, "Power Management Controller Firmware", "Intelligent Provisioning",
	}}
	gen11.postState = ILOPostStateWithoutOS
	register(gen11.model("dl380a",
		Firmware{Old: "1.40", Threshold: "1.55", Current: "1.68"},
		Firmware{Old: "1.48", Threshold: "2.10", Current: "2.44"}))
}

func (p proLiant) model(name string, bmc, uefi Firmware) *Model {
	bmc.Name, bmc.ReportedAs, bmc.Needs = "bmc", "^"+p.ilo+"$", SelfRestart
	uefi.Name, uefi.ReportedAs, uefi.Needs = "uefi", "^"+iloROM+"$", HostBoot
	// The CPLD runs on standby power.
	cpld := Firmware{
		Name: "cpldmb", Old: "0x11", Threshold: "0x20", Current: "0x30", ReportedAs: "^" + iloCPLD + "$", Needs: ACCycle,
	}
	return &Model{
		Name: name, Kind: inventory.KindHost, Habits: "hpe", Vendor: "HPE", Product: p.product,
		VendorClass: "CPQRIB3", BootClass: bootClassX86, SerialPrefix: "MXQ", Username: "Administrator",
		MinPassword: 8, MaxPassword: 39, MaxSessions: 10, KeepsFactoryPassword: true,
		MaxCards: 2, OwnPort: tree.PortMAC.At(iloOwnPort),
		Firmware:   []Firmware{bmc, uefi, cpld},
		WantedBIOS: object{"Sriov": "Enabled", "SerialConsolePort": "Virtual", "EmsConsole": "Virtual"},
		build:      p.build, parts: proLiantParts, bind: bindILO,
	}
}

func (p proLiant) build(s Shape) docs {
	d := newDocs(2800, 1, object{
		"Vendor": "HPE", "Product": p.product,
		"Oem": object{"Hpe": object{"Manager": []any{object{"ManagerType": p.ilo, "ManagerFirmwareVersion": s.BMC()}}}},
	})
	expand := child(d[Root], "ProtocolFeaturesSupported", "ExpandQuery")
	expand["ExpandAll"], expand["Links"] = false, false
	d.account("1", "Administrator")
	d.add(updates, "UpdateService.v1_2_1", 2300, object{
		"ServiceEnabled": true, "FirmwareInventory": link(firmwares), "HttpPushUri": "/cgi-bin/uploadFile",
		"Actions": object{"#UpdateService.SimpleUpdate": object{
			"target": updates + "/Actions/UpdateService.SimpleUpdate",

			"TransferProtocol@Redfish.AllowableValues": []string{"HTTP", "HTTPS"},
		}},
		"Oem": object{"Hpe": object{"State": tree.Own.At(ILOUpdateState), "DowngradePolicy": "AllowDowngrade"}},
	})
	p.addChassis(d, s.Cards)
	p.addSystem(d, s)
	p.addManager(d, s)
	p.addFirmware(d, s)
	return d
}

func (p proLiant) romVersion(version string) string { return p.rom + " v" + version + " (08/11/2022)" }

func iloReset(uri string, types ...string) object {
	return object{"target": uri, "ResetType@Redfish.AllowableValues": types}
}

func (p proLiant) addSystem(d docs, s Shape) {
	boot := d.boot(iloSystem, iloPorts(d, s.Cards))
	boot["BootSourceOverrideTarget@Redfish.AllowableValues"] = []string{
		"None", "Cd", "Hdd", "Usb", "SDCard", "Utilities", "Diags", "BiosSetup", "Pxe", "UefiShell", "UefiHttp",
		"UefiTarget",
	}
	d.add(iloSystem, "ComputerSystem.v1_13_0", 9000, object{
		"Name": "Computer System", "SystemType": "Physical", "Manufacturer": "HPE", "Model": p.product,
		"SerialNumber": tree.Serial.Text(), "SKU": "P00000-B21", "UUID": tree.UUID.At(1).Text(),
		"BiosVersion": p.romVersion(s.UEFI()), "PowerState": "On", "Status": healthy(), "Boot": boot,
		"Bios": d.bios(iloSystem, 277, object{
			"BootMode": "Uefi", "Sriov": "Disabled", "SerialConsolePort": "Auto", "EmsConsole": "Disabled",
			"Dhcpv4": "Enabled", "HttpSupport": "Auto",
		}),
		"SecureBoot": d.secureBoot(iloSystem), "EthernetInterfaces": link(iloSystem + "/EthernetInterfaces"),
		"MemorySummary": object{"TotalSystemMemoryGiB": 1024}, "ProcessorSummary": object{"Count": 2},
		"Links": object{"Chassis": links(iloChassis), "ManagedBy": links(iloManager)},
		"Actions": object{"#ComputerSystem.Reset": iloReset(iloSystem+"/Actions/ComputerSystem.Reset",
			"On", "ForceOff", "GracefulShutdown", "ForceRestart", "Nmi", "PushPowerButton", "GracefulRestart")},
		"Oem": object{"Hpe": object{
			"PostState": tree.Own.At(p.postState),
			"Actions":   object{"#HpeComputerSystemExt.SystemReset": iloReset(ILOSystemReset, "ColdBoot", "AuxCycle")},
		}},
	})
}

// iloPorts adds the system's interfaces, and returns the boot options. As in the capture, the order starts
// with the right port, but over IPv6, and no interface says whether it has a link.
func iloPorts(d docs, cards int) []bootOption {
	collection := iloSystem + "/EthernetInterfaces"
	d.collection(collection, "EthernetInterface")
	var options []bootOption
	add := func(id int, name, device string, mac tree.Slot) {
		d.add(collection+"/"+strconv.Itoa(id), "EthernetInterface.v1_4_1", 700, object{
			"Name": "", "MACAddress": mac.Text(), "UefiDevicePath": device, "LinkStatus": nil, "InterfaceEnabled": nil,
		})
		four := networkOptions(device+"/", mac)
		for i, protocol := range []string{"PXE IPv4", "PXE IPv6", "HTTP(S) IPv4", "HTTP(S) IPv6"} {
			four[i].name = name + " (" + protocol + ")"
		}
		options = append(options, four[3], four[1], four[2], four[0])
	}
	for i := range cards {
		mac := tree.CardMAC.At(i)
		name := fmt.Sprintf("Slot %d Port 1 : Mellanox Network Adapter - %s", 4+i, mac.In(tree.Upper).Text())
		add(5+i, name, fmt.Sprintf("PciRoot(0x%X)/Pci(0x1,0x1)/Pci(0x0,0x0)", 6+i), mac)
	}
	add(1, "OCP Slot 10 Port 1 : Intel Ethernet Adapter", "PciRoot(0x1)/Pci(0x1,0x3)/Pci(0x0,0x0)",
		tree.PortMAC.At(iloOwnPort))
	return append(options, diskOption("NVMe Drive Port 1A Box 1 Bay 1 : NVM Express Controller"))
}

func (p proLiant) addChassis(d docs, cards int) {
	d.add(iloChassis, "Chassis.v1_11_0", 2500, object{
		"ChassisType": "RackMount", "Manufacturer": "HPE", "Model": p.product, "SerialNumber": tree.Serial.Text(),
		"PowerState": "On", "Status": healthy(),
		"PCIeDevices":     d.collection(iloChassis+"/PCIeDevices", "PCIeDevice"),
		"NetworkAdapters": d.collection(iloChassis+"/NetworkAdapters", "NetworkAdapter"),
		"Links":           object{"ComputerSystems": links(iloSystem), "ManagedBy": links(iloManager)},
	})
	d.add(iloChassis+"/PCIeDevices/1", "PCIeDevice.v1_5_0", 600, object{
		"Name": "Intel Ethernet Adapter", "Manufacturer": "Intel", "SerialNumber": tree.PartSerial.At(0).Text(),
	})
	for i := range cards {
		name, part, serial := tree.CardName.At(i).Text(), tree.CardPart.At(i).Text(), tree.CardSerial.At(i).Text()
		// Only the PCIe device pads its text.
		d.add(iloChassis+"/PCIeDevices/"+strconv.Itoa(226+i), "PCIeDevice.v1_5_0", 600, object{
			"Name": name, "Manufacturer": "Mellanox", "Model": part + "     ", "PartNumber": part + "     ",
			"SerialNumber": serial + "   ", "Status": healthy(),
		})
		d.add(fmt.Sprintf("%s/NetworkAdapters/DE08%d000", iloChassis, 4+i), "NetworkAdapter.v1_5_0", 1200, object{
			"Name": "NetworkAdapter", "Manufacturer": "MLNX", "Model": name, "PartNumber": part, "SerialNumber": serial,
		})
	}
}

func (p proLiant) addManager(d docs, s Shape) {
	d.add(iloManager, "Manager.v1_5_1", 5500, object{
		"ManagerType": "BMC", "Model": p.ilo, "FirmwareVersion": p.ilo + " v" + s.BMC(), "Status": healthy(),
		"DateTime": "", "DateTimeLocalOffset": "+00:00", "UUID": tree.UUID.At(3).Text(),
		"EthernetInterfaces": d.collection(iloManager+"/EthernetInterfaces", "EthernetInterface"),
		"NetworkProtocol":    d.networkProtocol(iloManager),
		"Actions": object{
			"#Manager.Reset": iloReset(iloManager+"/Actions/Manager.Reset", "ForceRestart", "GracefulRestart"),
		},
		"Links": object{
			"ManagerForServers": links(iloSystem), "ManagerForChassis": links(iloChassis),
			"ManagerInChassis": link(iloChassis),
		},
		"Oem": object{"Hpe": object{"Links": object{"DateTimeService": link(ILODateTime)}}},
	})
	d.add(ILODateTime, "HpeiLODateTime.v2_0_0", 0, object{
		"DateTime": tree.Now.Text(), "ConfigurationSettings": tree.Own.At(ILOConfiguration),
		"NTPServers": tree.Own.At(ILOActiveNTP), "StaticNTPServers": tree.Own.At(ILOStaticNTP),
		"Links": object{"EthernetNICs": link(iloManager + "/EthernetInterfaces")},
	})

	d.managerPort(iloManager, "1", tree.BMCMAC.Slot().In(tree.Upper).Text(), tree.Address.Text(), 0)
	v4 := object{"UseNTPServers": tree.Own.At(ILONTPFromDHCPv4)}
	v6 := object{"UseNTPServers": tree.Own.At(ILONTPFromDHCPv6)}
	port := d[ILOPort]
	port["DHCPv4"], port["DHCPv6"] = v4, v6
	port["Oem"] = object{"Hpe": object{
		"InterfaceType": "Dedicated", "ConfigurationSettings": tree.Own.At(ILOConfiguration), "DHCPv4": v4, "DHCPv6": v6,
	}}
}

// addFirmware gives the members numbers for ids, so that only Name says what each is.
func (p proLiant) addFirmware(d docs, s Shape) {
	versions := map[string]string{
		p.ilo: s.BMC() + " Sep 04 2022", iloROM: p.romVersion(s.UEFI()), iloCPLD: s.Versions.Of("cpldmb"),
		"Redundant System ROM": p.romVersion("1.20"),
	}
	cards := make([]string, s.Cards)
	for i := range cards {
		cards[i] = tree.CardName.At(i).Text()
	}
	for i, name := range slices.Concat(p.firmware, cards) {
		version, updated := versions[name]
		if !updated {
			version = "1.0.8"
		}
		d.firmware(strconv.Itoa(i+1), name, version, 600)
	}
}

func bindILO(s *Site, d docs) {
	// NTP is set in the date and time service alone.
	delete(d[iloManager+"/NetworkProtocol"], "NTP")
	// The links to the BIOS are in lower case, and its settings resource shows every attribute.
	bios := iloSystem + "/Bios"
	d[iloSystem]["Bios"] = link(strings.ToLower(bios))
	child(d[bios], "@Redfish.Settings")["SettingsObject"] = link(strings.ToLower(bios) + "/settings/")
	delete(child(d[bios], "@Redfish.Settings"), "SupportedApplyTimes")
	d[bios+"/Settings"]["Attributes"] = tree.Own.At(ILONextBIOS)
	s.Routes[ILOSystemReset] = Route{Write: ResetSystem, ResetTypes: []string{"ColdBoot", "AuxCycle"}}
	s.Routes[ILODateTime], s.Routes[ILOPort] = Route{Write: PatchManager}, Route{Write: PatchManager}
}
