package model

import (
	"fmt"
	"slices"

	"github.com/muster/muster/internal/lab/sim/tree"
	"github.com/muster/muster/pkg/inventory"
)

const (
	blueFieldPart     = "900-9D3B6-00CV-AA0"
	blueFieldOld      = "BF-23.10-4"
	blueFieldPassword = "0penBmc"
)

func init() {
	bmc := Firmware{
		Name: "bmc", Old: blueFieldOld, Threshold: "BF-24.04-5", Current: "BF-24.10-17", ReportedAs: "^BMC_Firmware$",
	}
	cec := Firmware{Name: "cec", Current: "00.02.0195.0000_n02", ReportedAs: "^Bluefield_FW_ERoT$", Needs: RootOfTrustReset}
	bfb := Firmware{Name: "bfb", Current: "DOCA_2.9.0_BSP_4.9.0", ReportedAs: "^DPU_OS$", Needs: HostBoot}

	three := newBlueField(3, blueFieldPart)
	three.Capture, three.Firmware, three.Optional = "bluefield3-dpu", []Firmware{bmc}, []Firmware{cec, bfb}
	register(three)

	// No capture shows a BlueField-2's own BMC. It differs as nvidia_dpu.rs in NVIDIA/libredfish says.
	cec.Old, cec.Threshold, cec.Current = "4-12", "4-15", "4-16"
	two := newBlueField(2, "MBF2H536C-CECOT")
	two.Firmware, two.Optional = []Firmware{bmc, cec}, []Firmware{bfb}
	register(two)
}

func newBlueField(generation int, part string) *Model {
	m := &Model{
		Name: fmt.Sprintf("bluefield%d", generation), Kind: inventory.KindDPU, Habits: "bluefield",
		Vendor: "Nvidia", Product: fmt.Sprintf("Bluefield %d SmartNIC Main Card", generation),
		Part: part, CardName: fmt.Sprintf("BlueField-%d SmartNIC Main Card", generation),
		VendorClass: "NVIDIA/BF/BMC", SerialPrefix: "MT26S", Username: "root", Password: blueFieldPassword,
		MinPassword: 13, MaxPassword: 20, MaxSessions: 16,
		WantedBIOS: map[string]any{"Host Privilege Level": "Restricted", "Enable OP-TEE": true},
	}
	m.build = func(s Shape) docs { return blueField(m, generation, s) }
	m.parts = blueFieldParts
	// The root of trust advertises no reset, but takes one: see erot_chassis.hpp in NVIDIA/bmcweb.
	m.bind = func(s *Site, _ docs) {
		s.Routes[chassis+"/Bluefield_ERoT/Actions/Chassis.Reset"] = Route{ResetRootOfTrust, []string{"GracefulRestart"}}
	}
	return m
}

// BlueFieldProtocols returns those by which a card's BMC downloads. The capture's old firmware has only one.
func BlueFieldProtocols(old bool) []string {
	if old {
		return []string{"SCP"}
	}
	return []string{"SCP", "HTTP", "HTTPS"}
}

func blueField(m *Model, generation int, s Shape) docs {
	product := fmt.Sprintf("BlueField-%d DPU", generation)
	o := newOpenBMC("Bluefield", "Bluefield_BMC", 1520, 6, object{"Vendor": "Nvidia", "Product": product})
	serial, pf, old := tree.Serial.Text()+"            ", tree.PortMAC.At(PFPort), s.BMC() == blueFieldOld

	system := object{
		"SerialNumber": serial, "SKU": m.Part,
		"Boot": o.boot(o.system, blueFieldBootOptions()), "SecureBoot": o.secureBoot(o.system),
		"Bios": o.bios(o.system, 40, object{
			"NicMode": "DpuMode", "Host Privilege Level": "Privileged", "Internal CPU Model": "Embedded",
			"Enable OP-TEE": false, "Enable SMMU": true,
		}),
	}
	// A BlueField-2, and old firmware, leave the mode to the BIOS and the host port's MAC to DPU_SYS_IMAGE.
	if oem := o.system + "/Oem/Nvidia"; generation > 2 {
		system["Oem"] = object{"Nvidia": link(oem)}
		o.docs[oem] = object{"Mode": "", "Actions": object{"#Mode.Set": object{
			"target":     oem + "/Actions/Mode.Set",
			"Parameters": []any{object{"Name": "Mode", "Required": true, "AllowableValues": []string{"NicMode", "DpuMode"}}},
		}}}
		if !old {
			o.docs[oem]["Mode"], o.docs[oem]["BaseMAC"] = "DpuMode", pf.In(tree.Bare).Text()
		}
	}
	o.addSystem("Bluefield_BMC", 3160, system)
	child(o.docs[o.system], "Boot")["BootSourceOverrideTarget@Redfish.AllowableValues"] = []string{
		"None", "Pxe", "UefiHttp", "UefiShell", "UefiTarget", "UefiBootNext",
	}
	o.addManager("Bluefield_BMC", s.BMC(), 2480, "eth0", "vlan4040")
	child(o.docs[o.manager], "Oem")["Nvidia"] = link(o.manager + "/Oem/Nvidia")
	o.docs[o.manager+"/Oem/Nvidia"] = object{"BmcRShim": object{"BmcRShimEnabled": tree.Own.Slot()}}

	var protocols any = BlueFieldProtocols(old)
	if old {
		protocols = []any{protocols} // The capture has a list inside the list.
	}
	o.docs[updates]["Actions"] = object{"#UpdateService.SimpleUpdate": object{
		"target": updates + "/Actions/UpdateService.SimpleUpdate", "TransferProtocol@Redfish.AllowableValues": protocols,
	}}

	addCard := func(id, kind, model string) {
		adapter := o.adapters(board{id: id, maker: "Nvidia"}, 440, "NvidiaNetworkAdapter")
		o.addBoard(board{id, kind, "Nvidia", model, m.Part + "   ", serial}, 1700, adapter)
	}
	addCard("Bluefield_BMC", "Component", "Nvidia-BMCMezz")
	o.addRootOfTrust("Bluefield_ERoT", "", 870)
	addCard("Card1", "Card", m.Product)

	for _, f := range [][2]string{
		{"BMC_Firmware", s.BMC()}, {"Bluefield_FW_ERoT", s.Versions.Of("cec")}, {"DPU_ATF", "v2.2(release):4.9.0-12"},
		{"DPU_BOARD", "MT_0000000900"}, {"DPU_BSP", "4.9.0.13000"}, {"DPU_NIC", "32.43.1014"},
		{"DPU_NODE", tree.PortMAC.At(3).In(tree.GUID).Text()}, {"DPU_OFED", "MLNX_OFED_LINUX-24.10-0.7.0"},
		{"DPU_OS", s.Versions.Of("bfb")}, {"DPU_SYS_IMAGE", pf.In(tree.GUID).Text()}, {"DPU_UEFI", "4.9.0-21"},
		{"golden_image_arm", "absent"}, {"golden_image_nic", "absent"},
	} {
		o.firmware(f[0], "Firmware image", f[1], 430)
	}
	o.notUpdateable("DPU_ATF", "DPU_BOARD", "DPU_BSP", "DPU_NIC", "DPU_NODE", "DPU_OFED", "DPU_SYS_IMAGE", "DPU_UEFI")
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
