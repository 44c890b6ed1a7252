package identify

import (
	"testing"

	"github.com/muster/muster/pkg/inventory"
)

func nics(list ...inventory.NIC) func(*scene) { return func(s *scene) { s.host.report.NICs = list } }

func declared(mac inventory.MAC) func(*scene) {
	return func(s *scene) {
		s.host.entry.NICs = []inventory.ExpectedNIC{{MAC: portMAC(99)}, {MAC: mac, Primary: true}}
	}
}

func TestPrimaryDPU(t *testing.T) {
	t.Parallel()
	a, b := portMAC(2), portMAC(3)
	paths := func(ofA, ofB string) func(*scene) {
		return nics(inventory.NIC{MAC: portMAC(9), UEFIPath: "PciRoot(0x0)/Pci(0x0,0x0)"}, inventory.NIC{MAC: a, UEFIPath: ofA}, inventory.NIC{MAC: b, UEFIPath: ofB})
	}
	slots := func(ofA, ofB string) func(*scene) {
		return chassis(inventory.Device{Serial: "DPU-A", Chassis: ofA}, inventory.Device{Serial: "DPU-B", Chassis: ofB})
	}
	const low, high = "PciRoot(0x9)/Pci(0x2,0x0)", "PciRoot(0x10)/Pci(0x1,0x0)"
	for name, tt := range map[string]struct {
		edits   edits
		boot    inventory.MAC
		guessed bool
	}{
		"declared, over paths":    {edits{declared(b), paths(low, high)}, b, false},
		"declared, but unknown":   {edits{declared(portMAC(50)), paths(high, low)}, b, false},
		"paths, as numbers":       {edits{paths(high, low)}, b, false},
		"paths, in hex":           {edits{paths("PciRoot(0x1)/Pci(0xA,0x0)", "PciRoot(0x1)/Pci(0x9,0x0)/MAC(020100000003,0x1)")}, b, false},
		"paths, as Acpi":          {edits{paths("Acpi(0xA0341D0,0x5)/Pci(0x1,0x0)", "Acpi(0xA0341D0,0x4)/Pci(0x3,0x0)")}, b, false},
		"paths, over chassis":     {edits{paths(low, high), slots("Slot2", "Slot1")}, a, false},
		"one path missing":        {edits{paths("", low)}, a, true},
		"one path malformed":      {edits{paths("PciRoot(zz)", low)}, a, true},
		"chassis, natural order":  {edits{slots("Riser10", "Riser2")}, b, true},
		"one chassis missing":     {edits{slots("Riser1", "")}, a, true},
		"one chassis, by serial":  {edits{slots("Main", "Main")}, a, true},
		"serial, not list or MAC": {edits{func(s *scene) { s.a.report.Serial, s.b.report.Serial = "DPU-B", "dpu-a" }}, b, true},
	} {
		p := play(tt.edits...).Table[bmcMAC(1)]
		if len(p.DPUs) != 2 || p.DPUs[0] == p.DPUs[1] || p.DPUs[0].PFMAC != tt.boot || p.BootMAC != tt.boot || p.PrimaryGuessed != tt.guessed {
			t.Errorf("%s: %+v, want %s first of two, guessed: %t", name, p, tt.boot, tt.guessed)
		}
	}
}

func TestBootMACWithoutDPU(t *testing.T) {
	t.Parallel()
	up, down := inventory.NIC{MAC: portMAC(1), LinkUp: true}, inventory.NIC{MAC: portMAC(2), LinkDown: true}
	second, usb := inventory.NIC{MAC: portMAC(3), LinkUp: true}, inventory.NIC{MAC: portMAC(4), LinkUp: true, ToBMC: true}
	for name, tt := range map[string]struct {
		edits edits
		boot  inventory.MAC
	}{
		"declared":          {edits{nics(up, down), declared(down.MAC)}, down.MAC},
		"declared, unseen":  {edits{declared(down.MAC)}, down.MAC},
		"the one with link": {edits{nics(usb, down, up)}, up.MAC},
		"one, listed twice": {edits{nics(up, up)}, up.MAC},
		"two with link":     {edits{nics(up, second)}, up.MAC},
		"only the USB link": {edits: edits{nics(usb, down)}},
		"no NICs":           {},
	} {
		p := play(append(tt.edits, pcie())...).Table[bmcMAC(1)]
		if !p.Outcome.IsDone() || p.BootMAC != tt.boot || tt.boot.IsZero() != (p.NoBootMAC != "") {
			t.Errorf("%s: %+v, want %q, or else a reason", name, p, tt.boot)
		}
	}
}
