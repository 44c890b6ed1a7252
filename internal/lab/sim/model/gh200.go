package model

import (
	"fmt"
	"slices"

	"github.com/muster/muster/internal/lab/sim/tree"
	"github.com/muster/muster/pkg/inventory"
)

// gh200Product names the BMC's board, since nothing stands for the whole machine.
const gh200Product = "P3809"

func init() {
	register(&Model{
		Name: "gh200", Kind: inventory.KindHost, Vendor: nvidia, Product: gh200Product,
		Habits: "gh200", Capture: "nvidia-gh200", BootClass: bootClassArm, SerialPrefix: "158SIM", Username: "root",
		MinPassword: 13, MaxPassword: 20, MaxSessions: 16, MaxCards: 2, OmitsDPUs: true,
		Firmware: []Firmware{
			{Name: "bmc", Old: "GH200-24.05-2", Threshold: "GH200-24.08-1", Current: "GH200-24.11-3", ReportedAs: "^FW_BMC_0$"},
			{
				Name: "uefi", Old: "01.02.04", Threshold: "01.03.00", Current: "01.03.02",
				ReportedAs: "^HGX_FW_CPU_", Members: numbered("HGX_FW_CPU", 2), Needs: HostBoot,
			},
			{
				Name: "gpu", Old: "96.00.74.00.01", Threshold: "96.00.80.00.00", Current: "96.00.99.00.01",
				ReportedAs: "^HGX_FW_GPU_", Members: numbered("HGX_FW_GPU", 2), Needs: ColdBoot,
			},
		},
		WantedBIOS: map[string]any{"EnableAcpiTimer": "Enabled", "EGM": true},
		build:      gh200, parts: gh200Parts,
	})
}

func gh200(s Shape) docs {
	o := newOpenBMC("System_0", "BMC_0", 0, 6, object{"Vendor": nvidia, "Product": gh200Product})

	// The boot options are the only place where the host shows a card.
	options := []bootOption{diskOption("Linux"), diskOption("UEFI NVMe drive")}
	options = append(options, networkOptions("PciRoot(0x2)/Pci(0x0,0x0)/", tree.PortMAC.At(1))...)
	for i := range s.Cards {
		device := fmt.Sprintf("PciRoot(0x%X)/Pci(0x0,0x0)/", 0x10*i)
		options = append(options, networkOptions(device, tree.CardMAC.At(i))...)
	}
	o.addSystem("BMC_0", 0, object{
		"Boot": o.boot(o.system, options), "SecureBoot": o.secureBoot(o.system),
		"Bios":    o.bios(o.system, 30, object{"EnableAcpiTimer": "Disabled", "EGM": false}),
		"Actions": o.reset(o.system, "ComputerSystem", systemResets...),
	})
	o.add(systems+"/HGX_Baseboard_0", "ComputerSystem.v1_17_0", 0, object{
		"Manufacturer": nvidia, "Model": "", "SerialNumber": tree.Serial.Text(),
		"SystemType": "Physical", "PowerState": tree.Power.Text(), "Status": healthy(),
		"Links": object{"Chassis": links(chassis + "/HGX_Chassis_0")},
	})
	o.addManager("BMC_0", s.BMC(), 0, "eth0", "eth1", "hmcusb0", "hostusb0")

	o.addBoard(board{"BMC_0", "Component", nvidia, gh200Product, "699-00006-0000-000", tree.PartSerial.At(0).Text()}, 0, nil)
	o.addAuxPowerReset("BMC_0")
	o.addRootOfTrust("ERoT_BMC_0", "", 0)
	o.addBoard(board{"HGX_Chassis_0", "Zone", nvidia, "", "694-00001-0000-000", tree.Serial.Text()}, 0, nil)
	for i, id := range numbered("HGX_GPU", 2) {
		o.addBoard(board{id, "Module", nvidia, "GH200 GPU", "2342-000-A1", tree.PartSerial.At(1 + i).Text()}, 0, nil)
	}

	o.firmware("FW_BMC_0", "Firmware image", s.BMC(), 0)
	o.firmware("FW_ERoT_BMC_0", "Firmware image", "01.03.0200.0000_n01", 0)
	o.firmware("HGX_FW_BMC_0", "Firmware image", "GH200-24.11-3", 0)
	for _, id := range slices.Concat(numbered("HGX_FW_CPU", 2), numbered("HGX_FW_GPU", 2)) {
		// The GPU board's controller pads these with spaces.
		o.firmware(id, "Firmware image", fmt.Sprintf("%-16s", s.Versions.Of(id)), 0)
	}
	o.firmware("UEFI", "Firmware image", "build-35000000", 0)
	o.notUpdateable("UEFI")
	return o.docs
}
