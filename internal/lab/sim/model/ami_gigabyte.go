package model

import (
	"fmt"

	"github.com/muster/muster/internal/lab/sim/tree"
	"github.com/muster/muster/pkg/inventory"
)

const (
	gigabyteSystem  = systems + "/Self"
	gigabyteChassis = chassis + "/Self"
	gigabyteManager = managers + "/Self"
	gigabyteProduct = "H262-Z63-00"
)

// GigabyteComponents returns the values that SimpleUpdate allows for UpdateComponent.
func GigabyteComponents() []string {
	return []string{"BMC", "BIOS", "MB_CPLD", "BPB_CPLD", "HPM_BMC", "HPM_BIOS", "HPM_SCP"}
}

func init() {
	register(&Model{
		Name: "h262", Kind: inventory.KindHost, Habits: "gigabyte", Capture: "gigabyte-h262",
		Vendor: "GIGABYTE", Product: gigabyteProduct, VendorClass: "udhcp 1.21.1", BootClass: bootClassX86,
		SerialPrefix: "GJG9NF512", Username: "admin", MinPassword: 8, MaxPassword: 25, MaxSessions: 16,
		OwnPort: tree.PortMAC.At(amiOwnPort), OnlyFetches: true,
		Firmware: []Firmware{
			// The BMC restarts by itself unless it is told not to.
			{Name: "bmc", Old: "12.61.01", Threshold: "12.84.01", Current: "12.84.13", ReportedAs: "^BMC$"},
			{Name: "uefi", Old: "C17", Threshold: "C21", Current: "C27", ReportedAs: "^BIOS$", Needs: HostBoot},
		},
		WantedBIOS: object{"PCIS007": "Enabled", "SETUP005": false, "NWSK004": int64(4)},
		build:      gigabyte, parts: gigabyteParts, bind: bindGigabyte,
	})
}

func gigabyte(s Shape) docs {
	d := amiDocs(gigabyteManager, gigabyteSystem, gigabyteChassis, "bond0", s.BMC())
	// It takes no upload: it must fetch every image.
	resetBMC := parameter("ResetBMC", false)
	resetBMC["DataType"] = "Boolean"
	d.add(updates, "UpdateService.v1_5_0", 0, object{
		"ServiceEnabled": true, "Status": healthy(), "FirmwareInventory": link(firmwares),
		"Actions": amiSimpleUpdate(d, []string{"HTTP", "FTP"},
			parameter("UpdateComponent", false, GigabyteComponents()...), resetBMC),
		"Oem": object{"AMIUpdateService": object{"UpdateInformation": tree.Own.At(AMIUpdateProgress)}},
	})
	d.firmware("BMC", "BMC", s.BMC(), 0)
	d.firmware("MB_CPLD1", "MB_CPLD1", "ff", 0)
	d.firmware("BIOS", "BIOS", s.UEFI(), 0)

	resets := []string{"GracefulShutdown", "ForceRestart", "ForceOff", "On"}
	d.add(gigabyteChassis, "Chassis.v1_10_0", 1700, object{
		"ChassisType": "Other", "Manufacturer": "GIGABYTE", "Model": gigabyteProduct, "PowerState": "On",
		"SerialNumber": "01234567890123456789AB", "Status": healthy(),
		"NetworkAdapters": d.collection(gigabyteChassis+"/NetworkAdapters", "NetworkAdapter"),
		"Links":           object{"ComputerSystems": links(gigabyteSystem), "ManagedBy": links(gigabyteManager)},
	})
	card := d.add(gigabyteChassis+"/PCIeDevices/1", "PCIeDevice.v1_3_1", 600, object{
		"Name": "ConnectX-5", "Manufacturer": "Mellanox Technologies", "SerialNumber": "", "Status": healthy(),
	})
	boot := amiBoot(d, gigabyteSystem, gigabytePorts(d))
	boot["BootSourceOverrideTarget@Redfish.AllowableValues"] = []string{
		"None", "Pxe", "Floppy", "Cd", "Usb", "Hdd", "BiosSetup", "Utilities", "UefiShell", "UefiTarget", "SDCard",
		"UefiHttp", "RemoteDrive", "UefiBootNext",
	}
	d.add(gigabyteSystem, "ComputerSystem.v1_7_0", 2900, object{
		"Name": "System", "SystemType": "Physical", "Manufacturer": "GIGABYTE", "Model": gigabyteProduct,
		"SerialNumber": tree.Serial.Text(), "UUID": tree.UUID.At(1).Text(), "BiosVersion": s.UEFI(),
		"PowerState": "On", "Status": healthy(), "Boot": boot,
		"Bios": d.stagedBIOS(gigabyteSystem, 550, object{
			"FBO001": "UEFI", "PCIS007": "Disabled", "SETUP005": true, "NWSK004": int64(0),
		}),
		"SecureBoot": d.secureBoot(gigabyteSystem), "EthernetInterfaces": link(gigabyteSystem + "/EthernetInterfaces"),
		"PCIeDevices": []any{card}, "PCIeDevices@odata.count": 1,
		"MemorySummary": object{"TotalSystemMemoryGiB": 244}, "ProcessorSummary": object{"Count": 2},
		"Links":   object{"Chassis": links(gigabyteChassis), "ManagedBy": links(gigabyteManager)},
		"Actions": amiReset(d, gigabyteSystem, "ComputerSystem", resets...),
	})
	return d
}

// gigabytePorts adds the system's interfaces, and returns the boot options. Both ports' options have the same names.
func gigabytePorts(d docs) []bootOption {
	const name = " Intel(R) I350 Gigabit Network Connection"
	collection := gigabyteSystem + "/EthernetInterfaces"
	d.collection(collection, "EthernetInterface")
	options := []bootOption{diskOption("UEFI OS")}
	for i := range 2 {
		mac, device := tree.PortMAC.At(amiOwnPort+i), fmt.Sprintf("PciRoot(0x3)/Pci(0x3,0x3)/Pci(0x0,0x%d)", i)
		d.add(fmt.Sprintf("%s/%d", collection, i+1), "EthernetInterface.v1_5_1", 400, object{
			"Name": fmt.Sprintf("Lan%d", i+1), "MACAddress": mac.In(tree.Upper).Text(),
		})
		options = append(options,
			amiNetworkOption("HTTP IP4"+name, device, mac, "HTTP", 4),
			amiNetworkOption("PXE IP4"+name, device, mac, "PXE", 4),
			amiNetworkOption("PXE IP6"+name, device, mac, "PXE", 6))
	}
	return options
}

// bindGigabyte drops the link to Bios/SD, which the capture lacks. The resource is there all the same:
// see ansible-collections/community.general, pull request 6434.
func bindGigabyte(_ *Site, d docs) {
	delete(child(d[gigabyteSystem+"/Bios"], "@Redfish.Settings"), "SettingsObject")
}
