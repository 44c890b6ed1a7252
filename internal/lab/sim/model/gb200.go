package model

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/muster/muster/internal/lab/sim/tree"
	"github.com/muster/muster/pkg/inventory"
)

const (
	nvidia      = "NVIDIA"
	trayProduct = "GB200 NVL"
)

// This is a compute tray of a GB200 NVL72 rack.
func init() {
	register(&Model{
		Name: "gb200", Kind: inventory.KindHost, Vendor: nvidia, Product: trayProduct,
		BootClass: bootClassArm, SerialPrefix: "183SIM", Username: "root",
		MinPassword: 8, MaxPassword: 20, MaxSessions: 16, MaxCards: 2,
		Cards: 2, Habits: "gb200", Capture: "nvidia-gb200",
		Firmware: []Firmware{
			{
				Name: "bmc", Old: "GB200Nvl-24.12-8", Threshold: "GB200Nvl-25.01-4", Current: "GB200Nvl-25.06-2",
				ReportedAs: "^FW_BMC_0$", Needs: BMCReset,
			},
			{Name: "uefi", Old: "02.03.13", Threshold: "02.04.00", Current: "02.04.12", ReportedAs: "^UEFI$", Needs: HostBoot},
			{
				Name: "cpldmb", Old: "0.11.3.4", Threshold: "0.12.0.0", Current: "0.12.1.2",
				ReportedAs: "^FW_CPLD_", Members: numbered("FW_CPLD", 4), Needs: ACCycle,
			},
		},
		WantedBIOS: map[string]any{"EmbeddedUefiShell": "Disabled", "EGM": true},
		build:      gb200Tray, parts: trayParts,
	})
}

func gb200Tray(s Shape) docs {
	o := newOpenBMC("System_0", "BMC_0", 1500, 6, object{"Vendor": nvidia, "Product": trayProduct})

	options := slices.Concat([]bootOption{diskOption("Linux"), diskOption("UEFI NVMe drive")},
		networkOptions("PciRoot(0x5)/Pci(0x0,0x0)/USB(0x4,0x0)/", tree.LocalMAC.At(6)))
	for i := s.Cards - 1; i >= 0; i-- {
		device := fmt.Sprintf("PciRoot(0x%X)/Pci(0x0,0x0)/", 0x6+0x10*i)
		options = append(options, networkOptions(device, tree.CardMAC.At(i))...)
	}
	// The host's own system has no maker, model, serial or interfaces; the GPU board's has.
	o.addSystem("BMC_0", 2760, object{
		"Boot": o.boot(o.system, append(options, diskOption("UEFI Shell"))), "SecureBoot": o.secureBoot(o.system),
		"Bios": o.bios(o.system, 470, object{"EmbeddedUefiShell": "Enabled", "EGM": false, "ActiveCores": int64(144)}),
	})
	o.add(systems+"/HGX_Baseboard_0", "ComputerSystem.v1_17_0", 1350, object{
		"Manufacturer": nvidia, "Model": trayProduct, "SerialNumber": tree.PartSerial.At(0).Text(),
		"SystemType": "Physical", "PowerState": tree.Power.Text(), "Status": healthy(),
		"Links": object{"Chassis": links(chassis + "/HGX_Chassis_0"), "ManagedBy": links(managers + "/HGX_BMC_0")},
	})

	o.addManager("BMC_0", s.BMC(), 27400, "eth0", "eth1", "hmcusb0", "hostusb0")
	o.add(managers+"/HGX_BMC_0", "Manager.v1_14_0", 2860, object{
		"ManagerType": "BMC", "Model": "OpenBmc", "FirmwareVersion": "GB200Nvl-25.06-1",
		"DateTime": tree.Now.Text(), "Status": healthy(),
		"Actions":            o.reset(managers+"/HGX_BMC_0", "Manager", "GracefulRestart", "ForceRestart", "GracefulShutdown"),
		"EthernetInterfaces": o.collection(managers+"/HGX_BMC_0/EthernetInterfaces", "EthernetInterface"),
		"Links":              object{"ManagerForServers": links(systems + "/HGX_Baseboard_0")},
	})
	o.managerPort(managers+"/HGX_BMC_0", "usb0", tree.LocalMAC.At(5).Text(), "", 1120)

	trayBoards(o, s.Cards)
	o.addAuxPowerReset("BMC_0")
	trayFirmware(o, s)
	return o.docs
}

func trayBoards(o openBMC, cards int) {
	next := 0
	serial := func() string {
		next++
		return tree.PartSerial.At(next).Text()
	}
	// several adds n numbered copies of a board. extra, if not nil, gives each copy more properties.
	several := func(n int, b board, extra func(board) object) {
		for i := range n {
			b := b
			b.id = fmt.Sprintf("%s_%d", b.id, i)
			if b.serial == "" && b.part != "" {
				b.serial = serial()
			}
			var more object
			if extra != nil {
				more = extra(b)
			}
			o.addBoard(b, 1650, more)
		}
	}

	// Chassis_0 shows the power board's serial. The tray's is only in its assembly.
	powerBoard := board{"PDB", "Component", nvidia, "Power board", "699-00001-0000-000", serial()}
	several(1, board{"BMC", "Component", nvidia, trayProduct, "699-00002-0000-000", ""}, nil)
	several(4, board{"CBC", "Component", "Nvidia", "Cable cartridge", "755-0001-000", ""}, func(board) object {
		return object{"Oem": object{"Nvidia": object{
			"ChassisPhysicalSlotNumber": tree.RackSlot.Slot(), "ComputeTrayIndex": tree.TrayIndex.Slot(),
			"TopologyId": 0, "RevisionId": 2,
		}}}
	})
	several(4, board{"CPLD", "Module", "Lattice", "Backplane logic", "999-0001-000", ""}, nil)
	several(1, board{"Chassis", "Shelf", nvidia, trayProduct, powerBoard.part, powerBoard.serial}, func(b board) object {
		uri := chassis + "/" + b.id + "/Assembly"
		part := func(id, name, model, serial string) object {
			return object{
				"@odata.id": uri + "#/Assemblies/" + id, "MemberId": id,
				"Name": name, "Vendor": nvidia, "Model": model, "SerialNumber": serial,
			}
		}
		o.add(uri, "Assembly.v1_3_0", 1080, object{"Assemblies": []any{
			part("0", "Tray", trayProduct, tree.Serial.Text()), part("1", "Board", powerBoard.model, powerBoard.serial),
		}})
		return object{"Assembly": link(uri)}
	})
	o.addRootOfTrust("ERoT_BMC_0", "", 950)
	several(1, board{"HGX_BMC", "Component", nvidia, trayProduct, "699-00003-0000-000", ""}, nil)
	several(1, board{"HGX_CPLD", "Component", "Intel", "Board logic", "115-0001-000", "NA"}, nil)
	several(2, board{"HGX_CPU", "Component", nvidia, "Grace", "699-00004-0000-000", ""}, nil)
	several(1, board{"HGX_Chassis", "Zone", nvidia, trayProduct, "N/A", "N/A"}, nil)
	for _, id := range []string{
		"ERoT_BMC_0", "ERoT_CPU_0", "ERoT_CPU_1", "ERoT_FPGA_0", "ERoT_FPGA_1",
		"IRoT_GPU_0", "IRoT_GPU_1", "IRoT_GPU_2", "IRoT_GPU_3",
	} {
		o.addRootOfTrust("HGX_"+id, serial(), 1400)
	}
	several(2, board{"HGX_FPGA", "Component", nvidia, "NA", "115-0002-000", "NA"}, nil)
	several(4, board{id: "HGX_GPU", kind: "Component"}, nil)
	several(2, board{"HGX_ProcessorModule", "Module", nvidia, "Superchip module", "699-00004-0000-000", ""}, nil)
	several(2, board{"IO_Board", "Component", nvidia, "ConnectX-7 board", "699-00005-0000-000", ""}, func(b board) object {
		return o.adapters(b, 870, b.id+"_CX7_0", b.id+"_CX7_1")
	})
	o.addRootOfTrust("IRoT_CX7_0", "", 780)
	several(1, board{"NVME_M2", "Component", nvidia, "M.2 carrier", "", ""}, nil)
	several(1, powerBoard, nil)
	for i := range cards {
		id := fmt.Sprintf("Riser_Slot%d_BlueField_3_Card", i+1)
		card := board{id, "Component", "Nvidia", "BlueField-3 DPU", tree.CardPart.At(i).Text(), tree.CardSerial.At(i).Text()}
		o.addBoard(card, 1850, o.adapters(card, 1010, id))
	}
	several(2, board{"StorageBackplane", "Component", nvidia, "E1.S backplane", "", ""}, nil)
}

func trayFirmware(o openBMC, s Shape) {
	const rootOfTrust = "01.04.0008.0000_n04"
	for _, f := range []struct {
		id      string
		count   int
		version string
	}{
		{"CX7", 1, "28.43.2026"}, {"FW_BMC", 1, s.BMC()}, {"FW_CPLD", 4, ""},
		{"FW_ERoT_BMC", 1, rootOfTrust},
		{"HGX_FW_BMC", 1, "GB200Nvl-25.06-1"}, {"HGX_FW_CPLD", 1, "0.1D"}, {"HGX_FW_CPU", 2, s.UEFI()},
		{"HGX_FW_ERoT_BMC", 1, rootOfTrust}, {"HGX_FW_ERoT_CPU", 2, rootOfTrust}, {"HGX_FW_ERoT_FPGA", 2, rootOfTrust},
		{"HGX_FW_FPGA", 2, "1.2A"}, {"HGX_FW_GPU", 4, "97.00.82.00.10"}, {"HGX_InfoROM_GPU", 4, "G548.0201.00.06"},
		{"HGX_PCIeSwitchConfig", 1, "01151024"}, {"NIC", s.Cards, "32.43.1014"},
	} {
		for _, id := range numbered(f.id, f.count) {
			o.firmware(id, "Firmware image", cmp.Or(s.Versions.Of(id), f.version), 510)
		}
	}
	o.firmware("UEFI", "Firmware image", s.UEFI(), 400)
	o.notUpdateable("UEFI", "HGX_PCIeSwitchConfig_0")
	o.notUpdateable(slices.Concat(numbered("HGX_FW_CPU", 2), numbered("HGX_FW_FPGA", 2), numbered("HGX_FW_GPU", 4))...)
}
