package model

import (
	"fmt"
	"maps"
	"strconv"
	"strings"

	"github.com/muster/muster/internal/lab/sim/tree"
	"github.com/muster/muster/pkg/inventory"
)

const r630Product = "PowerEdge R630"

// This is a Dell PowerEdge R630, whose BMC is an iDRAC 8. It is too old for a DPU.
func init() {
	register(&Model{
		Name: "r630", Kind: inventory.KindHost, Vendor: dellVendor, Product: r630Product,
		VendorClass: "iDRAC", BootClass: bootClassX86, SerialPrefix: "CNSIM13", Username: "root", Password: "calvin",
		MinPassword: 1, MaxPassword: 20, MaxSessions: 8, Zone: dellZone,
		OwnPort: tree.PortMAC.At(1), ServiceTag: true, KeepsFactoryPassword: true, KeepsDeviceList: true,
		Habits: "dell", Capture: "dell-r630-idrac8",
		Firmware: []Firmware{
			{
				Name: "bmc", Old: "2.75.100.75", Threshold: "2.81.81.81", Current: "2.86.86.86",
				ReportedAs: "^Installed-" + DellBMCComponent + "-", Needs: SelfRestart,
			},
			{
				Name: "uefi", Old: "2.12.1", Threshold: "2.13.0", Current: "2.19.0",
				ReportedAs: "^Installed-" + DellBIOSComponent + "-", Needs: HostBoot,
			},
		},
		WantedBIOS: object{"SriovGlobalEnable": "Enabled", "SerialComm": "OnConRedirCom1"},
		build:      dellR630, parts: r630Parts,
		// An account of an iDRAC 8 is older than this property.
		bind: func(s *Site, d docs) { delete(d[s.Account], "PasswordChangeRequired") },
	})
}

func dellR630(s Shape) docs {
	d := newDocs(1250, 1, object{
		"RedfishVersion": "1.4.0", "Product": dellBMCProduct, "Oem": dellRootOem(),
		"AccountService": link(dellManager + "/AccountService"), "Links": object{"Sessions": link(Root + "/Sessions")},
	})
	d[Root+"/SessionService"]["Sessions"] = link(Root + "/Sessions")
	r630Accounts(d)
	r630Computer(d, s)
	r630IDRAC(d, s)

	d.add(dellChassis, "Chassis.v1_6_0", 3670, object{
		"ChassisType": "Rack", "Manufacturer": dellVendor, "Model": r630Product, "PartNumber": "0SIM63A01",
		"SerialNumber": tree.Serial.Text(), "SKU": tree.ServiceTag.Text(), "PowerState": "On", "Status": healthy(),
		"NetworkAdapters": d.collection(dellSystem+"/NetworkAdapters", "NetworkAdapter"),
		"Actions":         resetActions(dellChassis, "Chassis", "On", "ForceOff"),
		"Links":           object{"ComputerSystems": links(dellSystem), "ManagedBy": links(dellManager)},
	})
	d.add(dellSystem+"/NetworkAdapters/NIC.Integrated.1", "NetworkAdapter.v1_1_0", 2290, r630Card())

	dellUpdates(d, "", "HTTP")
	for _, f := range [][3]string{
		{"Current-" + DellBIOSComponent, "BIOS", s.UEFI()}, {"Installed-" + DellBIOSComponent, "BIOS", s.UEFI()},
		{"Installed-" + DellBMCComponent, dellBMCProduct, s.BMC()}, {"Installed-1110", "Lifecycle Controller", s.BMC()},
		{"Installed-1102", "Gigabit Ethernet", "19.5.10"}, {"Installed-1109", "System CPLD", "1.0.2"},
		{"Previous-" + DellBIOSComponent, "BIOS", "2.11.0"}, {"Previous-" + DellBMCComponent, dellBMCProduct, "2.70.70.70"},
	} {
		d.firmware(f[0]+"-"+f[2], f[1], f[2], 430)
	}
	return d
}

// r630Accounts moves the account service to where an iDRAC 8 has it, under the manager.
func r630Accounts(d docs) {
	for id := 1; id <= 16; id++ {
		d.account(strconv.Itoa(id), map[int]string{2: "root"}[id])
	}
	d.add(dellManager+"/AccountService", "AccountService.v1_2_2", 730, object{
		"ServiceEnabled": true, "Accounts": d.collection(dellManager+"/Accounts", "ManagerAccount"),
	})
	for _, uri := range d.members(accounts) {
		account := d[uri]
		delete(account, "@odata.id")
		delete(account, "PasswordChangeRequired")
		d.add(dellManager+"/Accounts/"+text(account, "Id"), "ManagerAccount.v1_1_1", 0, account)
	}
	maps.DeleteFunc(d, func(uri string, _ object) bool { return strings.HasPrefix(uri, Root+"/AccountService") })
}

func r630Card() object {
	return object{
		"Name": "Gigabit Ethernet", "Manufacturer": "Intel Corporation", "Model": nil, "PartNumber": "0SIM1G",
		"SerialNumber": tree.PartSerial.At(0).Text(), "Status": healthy(),
	}
}

func r630Computer(d docs, s Shape) {
	ports := d.collection(dellSystem+"/EthernetInterfaces", "EthernetInterface")
	for n := 1; n <= 4; n++ {
		mac, linkStatus := tree.PortMAC.At(n), "Down" // not the standard's LinkDown
		if n == 1 {
			linkStatus = "Up"
		}
		d.add(fmt.Sprintf("%s/EthernetInterfaces/NIC.Integrated.1-%d-1", dellSystem, n), "EthernetInterface.v1_4_0", 1000,
			object{
				"Description": fmt.Sprintf("Integrated NIC 1 Port %d Partition 1", n), "InterfaceEnabled": nil,
				"MACAddress": mac.In(tree.Upper).Text(), "PermanentMACAddress": mac.In(tree.Upper).Text(),
				"UefiDevicePath": fmt.Sprintf("PciRoot(0x0)/Pci(0x3,0x0)/Pci(0x0,0x%d)/MAC(%s,0x1)", n-1, mac.In(tree.Bare).Text()),
				"LinkStatus":     linkStatus, "IPv4Addresses": []any{},
			})
	}
	boot, devices := dellBoot(d, []string{"Integrated NIC 1 Port 1 Partition 1"})
	sources := d.add(DellBootSources, "DellBootSources.v1_0_0", 0, object{
		"@Redfish.Settings": settings(DellBootSources + "/Settings"),
	})
	d.add(DellBootSources+"/Settings", "DellBootSources.v1_0_0", 0, object{"Attributes": object{}})
	d.add(dellSystem, "ComputerSystem.v1_5_0", 6730, object{
		"Name": "System", "SystemType": "Physical", "Manufacturer": dellVendor, "Model": r630Product,
		"PartNumber": "0SIM63A01", "SerialNumber": tree.Serial.Text(), "SKU": tree.ServiceTag.Text(),
		"UUID": tree.UUID.At(1).Text(), "BiosVersion": s.UEFI(), "PowerState": "On", "Status": healthy(),
		"Boot": boot, "SecureBoot": d.secureBoot(dellSystem), "EthernetInterfaces": ports,
		"Bios":             dellBIOS(d, 249, dellManager+"/Jobs", object{"SetBootOrderEn": devices}),
		"PCIeDevices":      []any{d.add(dellSystem+"/PCIeDevice/1-0", "PCIeDevice.v1_2_0", 1000, r630Card())},
		"MemorySummary":    object{"TotalSystemMemoryGiB": 512, "Status": healthy()},
		"ProcessorSummary": object{"Count": 2, "LogicalProcessorCount": 48, "Status": healthy()},
		"Links": object{
			"Chassis": links(dellChassis), "ManagedBy": links(dellManager),
			"Oem": object{"DELL": object{"BootOrder": sources}},
		},
		"Actions": resetActions(dellSystem, "ComputerSystem",
			"On", "ForceOff", "ForceRestart", "GracefulShutdown", "PushPowerButton", "Nmi"),
	})
}

func r630IDRAC(d docs, s Shape) {
	actions := resetActions(dellManager, "Manager", "GracefulRestart")
	actions["Oem"] = object{"OemManager.v1_1_0#OemManager.ImportSystemConfiguration": dellImportAction()}
	d.add(dellManager, "Manager.v1_3_3", 4100, object{
		"ManagerType": "BMC", "Model": "13G Monolithic", "FirmwareVersion": s.BMC(), "Status": healthy(),
		"DateTime": "", "DateTimeLocalOffset": "-05:00", "UUID": tree.UUID.At(3).Text(),
		"EthernetInterfaces": d.collection(dellManager+"/EthernetInterfaces", "EthernetInterface"),
		"NetworkProtocol":    d.networkProtocol(dellManager), "Actions": actions,
		"Links": object{
			"ManagerForServers": links(dellSystem), "ManagerForChassis": links(dellChassis),
			"Oem": object{"Dell": object{"Jobs": link(dellManager + "/Jobs")}},
		},
	})
	// The id holds a "#", which links escape and lookups do not.
	const id = "iDRAC.Embedded.1%23NIC.1"
	d.managerPort(dellManager, id, tree.BMCMAC.Text(), tree.Address.Text(), 2300)
	escaped := dellManager + "/EthernetInterfaces/" + id
	d[tree.Key(escaped)] = d[escaped]
	d[escaped]["Id"] = tree.Key(id)
	delete(d, escaped)
}
