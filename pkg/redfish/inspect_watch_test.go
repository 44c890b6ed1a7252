package redfish

import (
	"testing"

	"github.com/muster/muster/pkg/inventory"
)

func TestOnlyALastingChangeAltersTheDigestOfParts(t *testing.T) {
	digest := func(change func(*inventory.Part)) string {
		p := inventory.Part{Serial: "1", PCIe: inventory.PCIeLink{Lanes: 16}, Ports: []inventory.Port{{ID: "1"}}}
		change(&p)
		return partsDigest(&inventory.Inspection{Components: []inventory.Part{p}})
	}
	before := digest(func(*inventory.Part) {})
	for name, c := range map[string]struct {
		change func(*inventory.Part)
		alters bool
	}{
		"serial":     {func(p *inventory.Part) { p.Serial = "2" }, true},
		"health":     {func(p *inventory.Part) { p.Health = inventory.HealthCritical }, true},
		"width":      {func(p *inventory.Part) { p.PCIe.Lanes = 8 }, true},
		"ports":      {func(p *inventory.Part) { p.Ports = nil }, true},
		"generation": {func(p *inventory.Part) { p.PCIe.Generation = 1 }, false},
		"link":       {func(p *inventory.Part) { p.Ports[0].Link = inventory.LinkDown }, false},
	} {
		if got := digest(c.change) != before; got != c.alters {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
