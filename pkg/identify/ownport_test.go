package identify

import (
	"testing"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/pkg/inventory"
)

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
