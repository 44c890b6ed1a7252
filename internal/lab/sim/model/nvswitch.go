package model

import (
	"github.com/muster/muster/internal/lab/sim/tree"
	"github.com/muster/muster/pkg/inventory"
)

const switchProduct = "N5110_LD"

// This is a switch tray of a GB200 NVL72 rack.
func init() {
	register(&Model{
		Name: "nvlink-switch", Kind: inventory.KindSwitch, Vendor: nvidia, Product: switchProduct,
		SerialPrefix: "MT26W", Username: "root", MinPassword: 12, MaxPassword: 64, MaxSessions: 16,
		Habits: "nvidia", Capture: "nvidia-nvlink-switch",
		Firmware: []Firmware{
			{Name: "bmc", Old: "88.0002.0930", Threshold: "88.0002.1000", Current: "88.0002.1950", ReportedAs: "^MGX_FW_BMC_0$"},
		},
		build: nvLinkSwitch, parts: switchParts,
	})
}

func nvLinkSwitch(s Shape) docs {
	// The root names the BMC's board, which some hosts have too.
	o := newOpenBMC("System_0", "BMC_0", 1450, 0, object{"Vendor": nvidia, "Product": "P3809"})
	o.addSystem("BMC_eeprom", 2090, object{
		"Manufacturer": nvidia, "Model": switchProduct, "SerialNumber": tree.Serial.Text(),
		"Actions":            o.reset(o.system, "ComputerSystem", systemResets...),
		"EthernetInterfaces": o.collection(o.system+"/EthernetInterfaces", "EthernetInterface"),
	})
	o.add(o.system+"/EthernetInterfaces/eth0", "EthernetInterface.v1_6_0", 0, object{
		"MACAddress": tree.PortMAC.At(OOBPort).Text(), "InterfaceEnabled": true, "LinkStatus": "LinkUp",
	})
	o.addManager("BMC_eeprom", s.BMC(), 2910, "eth0", "eth1", "usb0")

	bmcSerial := tree.PartSerial.At(0).Text()
	o.addBoard(board{"BMC_eeprom", "Module", nvidia, "P3809", "692-00001-0000-000", bmcSerial}, 1520, nil)
	o.addBoard(board{"CPLD_0", "Module", "Lattice", "Board logic", "", "CPLDSerialNumber"}, 1460, nil)
	o.addBoard(board{"MGX_BMC_0", "Component", nvidia, "P3809", "692-00001-0000-000", bmcSerial}, 1510, nil)
	protected := []string{"BMC_0", "CPU_0", "FPGA_0", "NVSwitch_0", "NVSwitch_1"}
	for i, id := range protected {
		o.addRootOfTrust("MGX_ERoT_"+id, tree.PartSerial.At(1+i).Text(), 1360)
	}
	for _, id := range []string{"MGX_NVSwitch_0", "MGX_NVSwitch_1", "SYS_eeprom", "System_0"} {
		o.addBoard(board{id, "Component", nvidia, switchProduct, "920-00001-0000-000", tree.Serial.Text()}, 1670, nil)
	}

	o.firmware("CPLD_0", "Firmware image", "0.00", 480)
	for i, version := range []string{s.BMC(), "0ACTV_00.01.030", "0.1B", "35_2014_4700", "35_2014_4700"} {
		o.firmware("MGX_FW_"+protected[i], "Firmware image", version, 870)
		o.firmware("MGX_FW_ERoT_"+protected[i], "Firmware image", "01.04.0031.0000_n04", 920)
	}
	return o.docs
}
