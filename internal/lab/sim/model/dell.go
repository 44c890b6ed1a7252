package model

import (
	"fmt"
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
	// dellLinkedPort is the one onboard port that has a cable.
	dellLinkedPort = 3
)

// DellR750 returns a Dell PowerEdge R750.
func DellR750() *Model {
	return &Model{
		Name: "r750", Kind: inventory.KindHost, Vendor: dellVendor, Product: dellProduct,
		VendorClass: "iDRAC", BootClass: bootClassX86, SerialPrefix: "CNSIM00", Username: "root",
		MaxPassword: 40, MaxSessions: 8, Zone: time.FixedZone("", -5*60*60),
		MaxCards: len(dellSlots()), OwnPort: tree.PortMAC.At(dellLinkedPort), IDRAC: true,
		BMC: Firmware{
			Old: "6.00.30.00", Threshold: "6.10.80.00", Current: "7.10.50.00",
			ReportedAs: "^Installed-.*__iDRAC", SelfRestart: true,
		},
		// As text, the old version sorts after the other two.
		UEFI:       Firmware{Old: "1.8.2", Threshold: "1.10.2", Current: "1.14.1", ReportedAs: "^Installed-.*__BIOS"},
		WantedBIOS: map[string]any{"SriovGlobalEnable": "Enabled", "SerialComm": "OnConRedir", "AcPwrRcvryUserDelay": int64(120)},
		build:      dellR750,
	}
}

func dellR750(s Shape) docs {
	d := newDocs(1500, 1, object{
		"Vendor": "Dell", "Product": "Integrated Dell Remote Access Controller",
		"Oem": object{"Dell": object{"ServiceTag": tree.ServiceTag.Text(), "ManagerMACAddress": tree.BMCMAC.Text()}},
	})
	for id := 1; id <= 16; id++ {
		d.account(strconv.Itoa(id), map[int]string{2: "root"}[id])
	}
	d.updateService(firmwares, updates+"/MultipartUpload")
	devices := dellDevices(d, s.Cards)
	dellComputer(d, s, devices, dellPorts(d, s.Cards))
	dellEnclosures(d)
	dellIDRAC(d, s)
	dellFirmware(d, s)
	return d
}

func dellReset(uri, kind string, types ...string) object {
	return object{"#" + kind + ".Reset": object{
		"target": uri + "/Actions/" + kind + ".Reset", "ResetType@Redfish.AllowableValues": types,
	}}
}

func dellComputer(d docs, s Shape, devices, ports []string) {
	// A network entry names its port in words; its device path holds no MAC.
	options := []bootOption{diskOption("PCIe SSD in Slot 0 in Bay 1: Linux")}
	for i, port := range ports {
		options = append(options, bootOption{fmt.Sprintf("PXE Device %d: %s", i+1, port), "VenHw(" + tree.UUID.At(4+i).Text() + ")"})
	}
	d.add(dellSystem, "ComputerSystem.v1_16_0", 10400, object{
		"Name": "System", "SystemType": "Physical", "Manufacturer": dellVendor, "Model": dellProduct, "PartNumber": "0SIM75A01",
		"SerialNumber": tree.Serial.Text(), "SKU": tree.ServiceTag.Text(), "UUID": tree.UUID.At(1).Text(),
		"BiosVersion": s.UEFI, "PowerState": "On", "Status": healthy(), "LastResetTime": "",
		"Boot": d.boot(dellSystem, options), "BootProgress": object{"LastState": "OSRunning"},
		"Bios": d.bios(dellSystem, 455, object{
			"BootMode": "Uefi", "SriovGlobalEnable": "Disabled", "SerialComm": "Off", "TpmSecurity": "Off",
			"AcPwrRcvryUserDelay": int64(60),
		}),
		"SecureBoot":         d.secureBoot(dellSystem),
		"EthernetInterfaces": link(dellSystem + "/EthernetInterfaces"),
		"PCIeDevices":        links(devices...), "PCIeDevices@odata.count": len(devices),
		"MemorySummary":    object{"TotalSystemMemoryGiB": 512, "Status": healthy()},
		"ProcessorSummary": object{"Count": 2, "LogicalProcessorCount": 64, "Status": healthy()},
		"Links":            object{"Chassis": links(dellChassis), "ManagedBy": links(dellManager)},
		"Actions": dellReset(dellSystem, "ComputerSystem",
			"On", "ForceOff", "ForceRestart", "GracefulRestart", "GracefulShutdown", "PushPowerButton", "Nmi", "PowerCycle"),
	})
}

func dellEnclosures(d docs) {
	const backplane = chassis + "/Enclosure.Internal.0-1"
	d.add(dellChassis, "Chassis.v1_16_0", 5500, object{
		"ChassisType": "RackMount", "Manufacturer": dellVendor, "Model": dellProduct, "PartNumber": "0SIM75A01",
		"SerialNumber": tree.Serial.Text(), "SKU": tree.ServiceTag.Text(), "PowerState": "On", "Status": healthy(),
		"NetworkAdapters": link(dellChassis + "/NetworkAdapters"), "PCIeDevices": link(dellChassis + "/PCIeDevices"),
		"Actions": dellReset(dellChassis, "Chassis", "On", "ForceOff"),
		"Links":   object{"ComputerSystems": links(dellSystem), "ManagedBy": links(dellManager), "Contains": links(backplane)},
	})
	d.add(backplane, "Chassis.v1_16_0", 3450, object{
		"ChassisType": "Enclosure", "Manufacturer": nil, "Model": "Drive backplane", "SerialNumber": nil, "Status": healthy(),
		"PCIeDevices": d.collection(backplane+"/PCIeDevices", "PCIeDevice"),
		"Links":       object{"ContainedBy": link(dellChassis), "ManagedBy": links(dellManager)},
	})
}

func dellIDRAC(d docs, s Shape) {
	d.add(dellManager, "Manager.v1_12_0", 8550, object{
		"ManagerType": "BMC", "Model": "15G Monolithic", "FirmwareVersion": s.BMC, "PowerState": "On", "Status": healthy(),
		"DateTime": "", "DateTimeLocalOffset": "-05:00", "LastResetTime": "", "UUID": tree.UUID.At(3).Text(),
		"EthernetInterfaces": d.collection(dellManager+"/EthernetInterfaces", "EthernetInterface"),
		"NetworkProtocol":    d.networkProtocol(dellManager),
		"Actions":            dellReset(dellManager, "Manager", "GracefulRestart"),
		"Links": object{
			"ManagerForServers": links(dellSystem), "ManagerForChassis": links(dellChassis), "ManagerInChassis": link(dellChassis),
			"Oem": object{"Dell": object{"Jobs": link(dellManager + "/Oem/Dell/Jobs")}},
		},
	})
	d.managerPort(dellManager, "NIC.1", tree.BMCMAC.Text(), tree.Address.Text(), 2470)
	d[dellSystem+"/Bios/Settings"]["Oem"] = object{"Dell": object{"Jobs": link(dellManager + "/Oem/Dell/Jobs")}}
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
		{"159", s.UEFI, "BIOS.Setup.1-1"},
	}
	add("Current", running...)
	for bay := range 3 {
		add("Installed", image{"0", "2.3.0", fmt.Sprintf("Disk.Bay.%d:Enclosure.Internal.0-1", bay)})
	}
	for _, slot := range dellSlots()[:s.Cards] {
		add("Installed", image{"0", "32.43.10.14", slot.adapter() + "-1"})
	}
	add("Installed", running...)
	add("Installed",
		image{"0", "20.39.10.02", "InfiniBand.Slot.7-1"}, image{"0", "20.39.10.02", "InfiniBand.Slot.7-2"},
		image{"1104", "5.1.0", "ServiceModule.Embedded.1"}, image{"1105", "7.2.3.1", "TPM.Integrated.1-1"},
		image{"1106", "00.1B.53", "PSU.Slot.1"}, image{"1106", "00.1B.53", "PSU.Slot.2"},
		image{"1107", "23.03.04", "DriverPack.Embedded.1:LC.Embedded.1"}, image{"25227", s.BMC, "iDRAC.Embedded.1-1"},
		image{"1108", "4301A74", "Diagnostics.Embedded.1:LC.Embedded.1"}, image{"1109", "1.1.1", "CPLD.Embedded.1"},
		image{"1110", s.BMC, "USC.Embedded.1:LC.Embedded.1"})
	add("Previous", image{"159", "1.6.5", "BIOS.Setup.1-1"}, image{"25227", "5.10.50.00", "iDRAC.Embedded.1-1"})
}
