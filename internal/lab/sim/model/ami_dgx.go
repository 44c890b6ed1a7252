package model

import (
	"fmt"

	"github.com/muster/muster/internal/lab/sim/tree"
	"github.com/muster/muster/pkg/inventory"
)

const (
	dgxSystem  = systems + "/DGX"
	dgxChassis = chassis + "/DGX"
	dgxManager = managers + "/BMC"
	dgxProduct = "DGXH100"
)

// DGXNextBIOS is the index of [tree.Own] for the attributes in Bios/SD.
const DGXNextBIOS = AMIUpdateProgress + 1

var dgxGPUFirmware = []string{
	"HGX_FW_GPU_SXM_1", "HGX_FW_GPU_SXM_2", "HGX_FW_GPU_SXM_3", "HGX_FW_GPU_SXM_4",
	"HGX_FW_GPU_SXM_5", "HGX_FW_GPU_SXM_6", "HGX_FW_GPU_SXM_7", "HGX_FW_GPU_SXM_8",
}

func init() {
	register(&Model{
		Name: "dgx-h100", Kind: inventory.KindHost, Habits: "dgx", Capture: "nvidia-dgx-h100",
		Vendor: "NVIDIA", Product: dgxProduct, VendorClass: "udhcp 1.21.1", BootClass: bootClassX86,
		SerialPrefix: "166292", Username: "admin", MinPassword: 13, MaxPassword: 20, MaxSessions: 16,
		MaxCards: 2, OmitsDPUs: true, OwnPort: tree.PortMAC.At(amiOwnPort),
		Firmware: []Firmware{
			{Name: "bmc", Old: "23.09.20", Threshold: "23.11.01", Current: "24.09.17", ReportedAs: "^HostBMC_0$"},
			{
				Name: "uefi", Old: "01.01.03", Threshold: "01.05.00", Current: "01.06.07",
				ReportedAs: "^HostBIOS_0$", Needs: HostBoot,
			},
			{
				Name: "gpu", Old: "96.00.74.00.01", Threshold: "96.00.80.00.00", Current: "96.00.89.00.01",
				ReportedAs: "^HGX_FW_GPU_SXM_", Members: dgxGPUFirmware, Needs: ColdBoot,
			},
		},
		WantedBIOS: object{"SRIOVEnable": "Enable", "Ipv4Http": "Enabled", "ConsoleRedirectionEnable0": true},
		build:      dgx, parts: dgxParts, bind: bindDGX,
	})
}

func dgx(s Shape) docs {
	d := amiDocs(dgxManager, dgxSystem, dgxChassis, "eth0", s.BMC())
	d.add(updates, "UpdateService.v1_11_0", 0, object{
		"ServiceEnabled": true, "Status": healthy(), "FirmwareInventory": link(firmwares),
		"MultipartHttpPushUri": updates + "/upload", "MaxImageSizeBytes": MaxImageSize,
		"Actions": amiSimpleUpdate(d, []string{"HTTP", "FTP", "HTTPS"}),
		"Oem":     object{"Ami": tree.Own.At(AMIUpdateProgress)},
	})
	for _, f := range [][2]string{
		{"CPLDMB_0", "0.2.1.9"}, {"EROT_BIOS_0", "00.04.0026.0000_n00"}, {"EROT_BMC_0", "00.04.0026.0000_n00"},
		{"HGX_FW_BMC_0", "HGX-22.10-1-rc57"}, {"HGX_FW_PCIeRetimer_0", "2.7.20"},
		{"HostBIOS_0", s.UEFI()}, {"HostBMC_0", s.BMC()}, {"PCIeRetimer_0", "2.07.19"},
	} {
		d.firmware(f[0], f[0], f[1], 450)
	}
	for _, id := range dgxGPUFirmware {
		d.firmware(id, id, s.Versions.Of(id), 450)
	}

	resets := []string{"ForceOff", "ForceRestart", "GracefulShutdown", "On"}
	d.add(dgxChassis, "Chassis.v1_21_0", 2500, object{
		"ChassisType": "RackMount", "Manufacturer": "NVIDIA", "Model": dgxProduct, "PowerState": "On",
		"SerialNumber": tree.PartSerial.At(0).Text(), "Status": healthy(),
		"PCIeDevices":     d.collection(dgxChassis+"/PCIeDevices", "PCIeDevice"),
		"NetworkAdapters": d.collection(dgxChassis+"/NetworkAdapters", "NetworkAdapter"),
		"Links":           object{"ComputerSystems": links(dgxSystem), "ManagedBy": links(dgxManager)},
		"Actions":         amiReset(d, dgxChassis, "Chassis", resets...),
	})
	boot := amiBoot(d, dgxSystem, dgxPorts(d, s.Cards))
	delete(boot, "BootSourceOverrideTarget@Redfish.AllowableValues")
	d.add(dgxSystem, "ComputerSystem.v1_17_0", 9000, object{
		"Name": "System", "SystemType": "Physical", "Manufacturer": "NVIDIA", "Model": dgxProduct,
		"SerialNumber": tree.Serial.Text(), "UUID": tree.UUID.At(1).Text(), "BiosVersion": s.UEFI(),
		"PowerState": "On", "LastResetTime": "", "Status": healthy(), "Boot": boot,
		"@Redfish.Settings": object{"SettingsObject": d.add(dgxSystem+"/SD", "ComputerSystem.v1_17_0", 0, object{})},
		"Bios": d.stagedBIOS(dgxSystem, 223, object{
			"SRIOVEnable": "Disable", "Ipv4Http": "Disabled", "Ipv4Pxe": "Enabled", "ConsoleRedirectionEnable0": false,
		}),
		"SecureBoot": d.secureBoot(dgxSystem), "EthernetInterfaces": link(dgxSystem + "/EthernetInterfaces"),
		"PCIeDevices":   links(d.members(dgxChassis + "/PCIeDevices")...),
		"MemorySummary": object{"TotalSystemMemoryGiB": 2048}, "ProcessorSummary": object{"Count": 2},
		"Links":   object{"Chassis": links(dgxChassis), "ManagedBy": links(dgxManager)},
		"Actions": amiReset(d, dgxSystem, "ComputerSystem", resets...),
	})
	d.add(systems+"/HGX_Baseboard_0", "ComputerSystem.v1_17_0", 900, object{
		"SystemType": "Physical", "Manufacturer": "NVIDIA", "PowerState": tree.Power.Text(), "Status": healthy(),
	})
	return d
}

// dgxPorts adds the network cards, and returns the boot options. As in the capture, some options
// that are named "PXE IPv4" have the device path of HTTP over IPv6.
func dgxPorts(d docs, cards int) []bootOption {
	d.collection(dgxSystem+"/EthernetInterfaces", "EthernetInterface")
	const intel, device = " Intel(R) Ethernet Network Adapter E810-C-Q2", "PciRoot(0x160)/Pci(0x5,0x0)/Pci(0x0,0x0)"
	own := tree.PortMAC.At(amiOwnPort)
	dgxCard(d, 0, device, own, "0x8086", "0x1592")
	options := []bootOption{
		diskOption("DGX OS"),
		amiNetworkOption("PXE IPv4"+intel, device, own, "HTTP", 6),
		amiNetworkOption("PXE IPv4"+intel, device, own, "HTTP", 4),
		amiNetworkOption("PXE IPv4"+intel, device, own, "PXE", 4),
	}
	for i := range cards {
		mac, device := tree.CardMAC.At(i), fmt.Sprintf("PciRoot(0x%X)/Pci(0x1,0x0)/Pci(0x0,0x0)", 0x20+0x100*i)
		dgxCard(d, 1+i, device, mac, "0x15B3", "0xA2DC")
		name := " Nvidia Network Adapter - " + mac.In(tree.Upper).Text()
		options = append(options,
			amiNetworkOption("HTTP IPv6"+name, device, mac, "HTTP", 6),
			amiNetworkOption("HTTP IPv4"+name, device, mac, "HTTP", 4),
			amiNetworkOption("PXE IPv4"+name, device, mac, "PXE", 4))
	}
	return options
}

// dgxCard adds a network card. It has no name, part number or serial: only its PCI id says what it is.
func dgxCard(d docs, n int, devicePath string, mac tree.Slot, vendorID, deviceID string) {
	device := fmt.Sprintf("%s/PCIeDevices/00_%02X_00", dgxChassis, 0xA9+n)
	adapter := fmt.Sprintf("%s/NetworkAdapters/DevType7_NIC%d", dgxChassis, n)
	address := mac.In(tree.Upper).Text()
	d.add(device, "PCIeDevice.v1_4_0", 500, object{
		"PCIeFunctions": d.collection(device+"/PCIeFunctions", "PCIeFunction"), "Status": healthy(),
	})
	d.add(adapter, "NetworkAdapter.v1_5_0", 900, object{
		"NetworkDeviceFunctions": d.collection(adapter+"/NetworkDeviceFunctions", "NetworkDeviceFunction"),
	})
	pci := d.add(device+"/PCIeFunctions/0", "PCIeFunction.v1_2_3", 700, object{
		"DeviceClass": "NetworkController", "VendorId": vendorID, "DeviceId": deviceID,
		"Links": object{"PCIeDevice": link(device)},
	})
	function := d.add(adapter+"/NetworkDeviceFunctions/A", "NetworkDeviceFunction.v1_5_0", 2000, object{
		"NetDevFuncType": "Ethernet", "Ethernet": object{"MACAddress": address}, "Links": object{"PCIeFunction": pci},
	})
	d.add(fmt.Sprintf("%s/EthernetInterfaces/EthernetInterface%d", dgxSystem, n), "EthernetInterface.v1_6_2", 1000, object{
		"MACAddress": address, "PermanentMACAddress": address, "UefiDevicePath": devicePath, "InterfaceEnabled": true,
		"EthernetInterfaceType": "Physical", "LinkStatus": "LinkUp", "Links": object{"NetworkDeviceFunction": function},
	})
}

// bindDGX makes Bios/SD show every attribute, and puts the override's values where the capture has them.
func bindDGX(s *Site, d docs) {
	d[dgxSystem+"/Bios/SD"]["Attributes"] = tree.Own.At(DGXNextBIOS)
	s.OverrideTargets = []string{
		"None", "Pxe", "Floppy", "Cd", "Usb", "Hdd", "BiosSetup", "Utilities", "Diags", "UefiShell", "UefiTarget",
		"SDCard", "UefiHttp", "RemoteDrive", "UefiBootNext",
	}
	child(d[dgxSystem+"/SD"], "Boot")["BootSourceOverrideTarget@Redfish.AllowableValues"] = s.OverrideTargets
}
