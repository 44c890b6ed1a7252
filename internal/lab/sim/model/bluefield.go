package model

import (
	"slices"

	"github.com/muster/muster/internal/lab/sim/tree"
	"github.com/muster/muster/pkg/inventory"
)

const (
	blueFieldPart     = "900-9D3B6-00CV-AA0"
	blueFieldProduct  = "Bluefield 3 SmartNIC Main Card"
	blueFieldOld      = "BF-23.10-4"
	blueFieldPassword = "0penBmc"
)

func init() {
	register(&Model{
		Name: "bluefield3", Kind: inventory.KindDPU, Vendor: "Nvidia", Product: blueFieldProduct,
		VendorClass: "NVIDIA/BF/BMC", SerialPrefix: "MT26S", Username: "root", Password: blueFieldPassword,
		MinPassword: 13, MaxPassword: 20, MaxSessions: 16,
		Part: blueFieldPart, CardName: "BlueField-3 SmartNIC Main Card", Capture: "bluefield3-dpu",
		Firmware: []Firmware{
			{Name: "bmc", Old: blueFieldOld, Threshold: "BF-24.04-5", Current: "BF-24.10-17", ReportedAs: "^BMC_Firmware$"},
		},
		WantedBIOS: map[string]any{"Host Privilege Level": "Restricted", "Enable OP-TEE": true},
		build:      blueField3,
	})
}

func blueField3(s Shape) docs {
	o := newOpenBMC("Bluefield", "Bluefield_BMC", 1520, 6, object{"Vendor": "Nvidia", "Product": "BlueField-3 DPU"})
	serial, pf := tree.Serial.Text()+"            ", tree.PortMAC.At(PFPort)

	// Old firmware leaves the mode to the BIOS, and the host port's MAC to DPU_SYS_IMAGE.
	oem := o.system + "/Oem/Nvidia"
	o.docs[oem] = object{"Mode": "", "Actions": object{"#Mode.Set": object{"target": oem + "/Actions/Mode.Set"}}}
	if s.BMC() != blueFieldOld {
		o.docs[oem]["Mode"], o.docs[oem]["BaseMAC"] = "DpuMode", pf.In(tree.Bare).Text()
	}
	o.addSystem("Bluefield_BMC", 3160, object{
		"SerialNumber": serial, "SKU": blueFieldPart, "Oem": object{"Nvidia": link(oem)},
		"Boot": o.boot(o.system, blueFieldBootOptions()), "SecureBoot": o.secureBoot(o.system),
		"Bios": o.bios(o.system, 40, object{
			"NicMode": "DpuMode", "Host Privilege Level": "Privileged", "Internal CPU Model": "Embedded",
			"Enable OP-TEE": false, "Enable SMMU": true,
		}),
	})
	o.addManager("Bluefield_BMC", s.BMC(), 2480, "eth0", "vlan4040")

	addCard := func(id, kind, model string) {
		adapter := o.adapters(board{id: id, maker: "Nvidia"}, 440, "NvidiaNetworkAdapter")
		o.addBoard(board{id, kind, "Nvidia", model, blueFieldPart + "   ", serial}, 1700, adapter)
	}
	addCard("Bluefield_BMC", "Component", "Nvidia-BMCMezz")
	o.addRootOfTrust("Bluefield_ERoT", "", 870)
	addCard("Card1", "Card", blueFieldProduct)

	for _, f := range [][2]string{
		{"BMC_Firmware", s.BMC()}, {"Bluefield_FW_ERoT", "00.02.0195.0000_n02"}, {"DPU_ATF", "v2.2(release):4.9.0-12"},
		{"DPU_BOARD", "MT_0000000900"}, {"DPU_BSP", "4.9.0.13000"}, {"DPU_NIC", "32.43.1014"},
		{"DPU_NODE", tree.PortMAC.At(3).In(tree.GUID).Text()}, {"DPU_OFED", "MLNX_OFED_LINUX-24.10-0.7.0"},
		{"DPU_OS", "DOCA_2.9.0_BSP_4.9.0"}, {"DPU_SYS_IMAGE", pf.In(tree.GUID).Text()}, {"DPU_UEFI", "4.9.0-21"},
		{"golden_image_arm", "absent"}, {"golden_image_nic", "absent"},
	} {
		o.firmware(f[0], "Firmware image", f[1], 430)
	}
	return o.docs
}

// blueFieldBootOptions are the only place where the card shows its OOB port's MAC.
func blueFieldBootOptions() []bootOption {
	const nic = "PciRoot(0x0)/Pci(0x0,0x0)/Pci(0x0,0x0)/"
	p0, p1 := networkOptions(nic, tree.PortMAC.At(3)), networkOptions(nic, tree.PortMAC.At(4))
	oob := networkOptions("", tree.PortMAC.At(OOBPort))
	return slices.Concat([]bootOption{
		diskOption("Linux on eMMC"),
		{"NET-NIC_P0-IPV4", p0[0].devicePath}, {"NET-NIC_P0-IPV6", p0[1].devicePath},
		{"NET-NIC_P1-IPV4", p1[0].devicePath}, {"NET-NIC_P1-IPV6", p1[1].devicePath},
		{"NET-OOB-IPV4", oob[0].devicePath}, {"NET-OOB-IPV6", oob[1].devicePath},
		diskOption("Setup menu"), diskOption("Shell"), diskOption("NVMe drive"), diskOption("Recovery"), diskOption("Rshim"),
	}, networkOptions("", tree.LocalMAC.At(5)), networkOptions("", tree.LocalMAC.At(6)), p0, p1, oob)
}
