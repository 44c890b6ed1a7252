package redfish_test

import (
	"testing"

	"github.com/muster/muster/pkg/inventory"
)

// These platforms have no capture; their trees follow published descriptions.

func TestGB300(t *testing.T) {
	b := newService(t, "AMI", "AMI Redfish Server")
	b.add("/Systems/HGX_Baseboard_0", object{"SerialNumber": "BOARD-0001", "Bios": ref("/x")})
	b.add("/Systems/System_0", object{"Bios": ref("/x")})
	b.add("/Chassis/BMC_0", part("Lenovo", "DC-SCM", "", "BMC-0001"))
	b.add("/Chassis/Chassis_0", part("Lenovo", " ", "", "TRAY-0001"))
	b.add("/Chassis/HGX_Chassis_0", part("NVIDIA", "NVIDIA GB300", "", "N/A"))
	b.add("/Chassis/Riser_Slot1_BlueField_3_SmartNIC_Main_Card", part("Nvidia", "BlueField-3", "SN37B36732  ", "CARD-0001  "))
	r := b.explore()
	equal(t, "tray", []string{string(r.Kind), r.SystemID, r.Model, r.ChassisSerial}, []string{"host", "System_0", "NVIDIA GB300", "TRAY-0001"})
	equal(t, "DPUs", serials(r.DPUs), []string{"CARD-0001"})
	equal(t, "other serials", r.OtherSerials, []string{"BMC-0001", "CARD-0001"})
}

func TestBlueField4(t *testing.T) {
	b := newService(t, "NVIDIA", "B4240V")
	b.add("/Systems/BlueField_0", object{"Bios": ref("/Systems/BlueField_0/Bios"), "EthernetInterfaces": ref("/NICs")})
	b.set("/NICs", "Members", nil)
	b.set("/Systems/BlueField_0/Bios", "Attributes", object{})
	b.add("/Chassis/BlueField_0", part("NVIDIA", "B4240V", "", ""))
	b.add("/Chassis/BlueField_BMC_0", part("NVIDIA", "B4240V", "900-9D4B4-00", "CARD-0004"))
	b.add("/Chassis/BlueField_IRoT_NIC_0", object{})
	b.on("GET /Chassis/BlueField_IRoT_NIC_0", hangUp)
	b.set("/Chassis/BlueField_0/NetworkAdapters/BlueField_NIC_0/NetworkDeviceFunctions/0",
		"Ethernet", object{"PermanentMACAddress": "02:00:00:00:01:05"})
	r := b.explore()
	equal(t, "card", []string{string(r.Kind), r.Serial, r.PartNumber}, []string{"dpu", "CARD-0004", "900-9D4B4-00"})
	equal(t, "details", *r.DPU, inventory.DPUDetails{Generation: 4, PFMAC: mac(t, "02:00:00:00:00:f5")})
	equal(t, "warnings", r.Warnings, []string{})
}

func TestBlueField3WithNewFirmware(t *testing.T) {
	t.Parallel()
	b := newDPU(t, "BlueField-3 DPU")
	b.edit("/Systems/Bluefield/Oem/Nvidia", func(o object) { o["Mode"], o["BaseMAC"] = "DpuMode", "00005E005330" })
	b.set("/Systems/Bluefield", "EthernetInterfaces", ref("/NICs"))
	b.add("/NICs/oob_net0", object{"MACAddress": "00:00:5e:00:53:31"})
	b.on("GET /NICs", inTurn(answer(404, ""), answer(404, "")))
	equal(t, "details", *b.explore().DPU, inventory.DPUDetails{
		Generation: 3, Mode: inventory.ModeDPU, PFMAC: mac(t, "00:00:5e:00:53:30"), OOBMAC: mac(t, "00:00:5e:00:53:31"),
	})
	equal(t, "reads of the BIOS", b.reads("/Systems/Bluefield/Bios"), 0)
}

func TestDPUOnlyAmongAdapters(t *testing.T) {
	b := newHost(t)
	b.set("/Chassis/c", "PCIeDevices", nil)
	equal(t, "DPUs", serials(b.explore().DPUs), []string{"CARD-0001"})
	b.on("GET /Chassis/c/Adapters/1", answer(500, ""))
	equal(t, "incomplete", b.explore().DevicesIncomplete, true)
}

func TestDeltaShelf(t *testing.T) {
	b := newService(t, "", "")
	b.set("", "Systems", nil)
	b.add("/Chassis/chassis", plus(part("DELTA", "P1", "", "SHELF-0001"), object{"PowerState": "On", "PowerSubsystem": ref("/Power")}))
	b.set("/Power", "PowerSupplies", ref("/Supplies"))
	b.add("/Supplies/0", object{"PowerState": false})
	r := b.explore()
	equal(t, "shelf", []string{string(r.Kind), r.ChassisSerial, string(r.Power)}, []string{"power_shelf", "SHELF-0001", "off"})
	b.add("/Supplies/1", object{"PowerState": true})
	equal(t, "power when supplies differ", b.explore().Power, "")
}

func TestFactoryLogin(t *testing.T) {
	for _, c := range []struct{ vendor, product, user string }{
		{"Nvidia", "", "root"}, {"Nvidia", "Nvidia-BMCMezz", "root"}, {"Nvidia", "BlueField-3 DPU", "root"},
		{"NVIDIA", "BlueField-4", "admin"}, {"Nvidia", "B4240V", "admin"},
		{"NVIDIA", "P3809", ""}, {"NVIDIA", "GB200 NVL", ""}, {"Dell", "", ""},
	} {
		root, err := newService(t, c.vendor, c.product).client().Root(t.Context())
		must(t, err)
		login, ok := root.FactoryLogin()
		if login.Username != c.user || ok != (c.user != "") {
			t.Errorf("%s %s: got %q, %t", c.vendor, c.product, login.Username, ok)
		}
	}
}
