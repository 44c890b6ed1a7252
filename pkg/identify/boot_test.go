package identify

import (
	"testing"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/pkg/inventory"
)

func nics(list ...inventory.NIC) func(*scene) { return func(s *scene) { s.host.report.NICs = list } }

func declared(mac inventory.MAC) func(*scene) {
	return func(s *scene) {
		s.host.entry.NICs = []inventory.ExpectedNIC{{MAC: portMAC(99)}, {MAC: mac, Primary: true}}
	}
}

func TestThePrimaryDPUIsTheDeclaredOrTheLowestOnTheBus(t *testing.T) {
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

func TestAHostWithoutDPUsBootsFromItsOwnPort(t *testing.T) {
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

func TestTheBestEvidenceChoosesTheBootPort(t *testing.T) {
	t.Parallel()
	type ports = []inventory.NIC
	one, two, madeUp := inventory.MAC{0, 0, 0x5e, 0, 0x53, 1}, inventory.MAC{0, 0, 0x5e, 0, 0x53, 2}, portMAC(1)
	for name, tt := range map[string]struct {
		nics  ports
		boot  inventory.MAC
		basis record.BootBasis
	}{
		"link over boot order":  {ports{{MAC: one, BootPlace: 1}, {MAC: two, LinkUp: true}}, two, record.BootLinked},
		"unknown over down":     {ports{{MAC: one, LinkDown: true, BootPlace: 1}, {MAC: two}}, two, record.BootInferred},
		"boot order":            {ports{{MAC: one, BootPlace: 2}, {MAC: two, BootPlace: 1}}, two, record.BootInferred},
		"boot order, all down":  {ports{{MAC: one, LinkDown: true, BootPlace: 1}}, one, record.BootInferred},
		"not a made-up address": {ports{{MAC: madeUp, LinkUp: true}, {MAC: two}}, two, record.BootInferred},
		"not the BMC's link":    {ports{{MAC: one, ToBMC: true}, {MAC: one, LinkUp: true}}, inventory.MAC{}, ""},
		"first by id":           {ports{{ID: "10", MAC: one}, {ID: "9", MAC: two}}, two, record.BootAssumed},
		"first on the bus": {
			ports{{ID: "1", MAC: one, UEFIPath: "PciRoot(0x2)"}, {ID: "2", MAC: two, UEFIPath: "PciRoot(0x1)"}},
			two, record.BootAssumed,
		},
	} {
		if boot, basis := ownBootPort(&hostFacts{NICs: tt.nics}); boot != tt.boot || basis != tt.basis {
			t.Errorf("%s: %q, %s; want %q, %s", name, boot, basis, tt.boot, tt.basis)
		}
	}
}

func TestADPUWithoutABaseMACTakesTheDeclaredPort(t *testing.T) {
	t.Parallel()
	type port = inventory.ExpectedNIC
	aShowsNone := func(s *scene) { s.a.report.DPU.PFMAC = inventory.MAC{} }
	bShowsNone := func(s *scene) { s.b.report.DPU.PFMAC = inventory.MAC{} }
	entry := func(ports ...port) func(*scene) { return func(s *scene) { s.host.entry.NICs = ports } }
	spare, ofB := portMAC(50), portMAC(3)
	for name, tt := range map[string]struct {
		edits edits
		port  inventory.MAC
	}{
		"the primary":         {edits{declared(spare)}, spare},
		"the only one":        {edits{entry(port{MAC: spare}, port{MAC: portMAC(51), BMC: true})}, spare},
		"the one left over":   {edits{entry(port{MAC: spare}, port{MAC: ofB, Primary: true})}, spare},
		"none declared":       {},
		"two to choose from":  {edits: edits{entry(port{MAC: spare}, port{MAC: portMAC(51)})}},
		"two DPUs lack one":   {edits: edits{bShowsNone, declared(spare)}},
		"only a DPU's own OS": {edits: edits{entry(port{MAC: spare, DPUOS: true})}},
	} {
		p := play(append(tt.edits, aShowsNone)...).Table[bmcMAC(1)]
		var got inventory.MAC
		for _, dpu := range p.DPUs {
			if dpu.Serial == "DPU-A" {
				got = dpu.PFMAC
			}
		}
		if got != tt.port || tt.port.IsZero() != (p.Outcome.Reason == reason.PFMACMissing) {
			t.Errorf("%s: %+v, want the port %q", name, p, tt.port)
		}
	}
}
