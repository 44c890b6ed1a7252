package explorer

import (
	"testing"

	"github.com/muster/muster/pkg/inventory"
)

func TestOnlyAnotherEndpointsMACShowsTheWrongDevice(t *testing.T) {
	t.Parallel()
	own, other := []inventory.MAC{mac}, []inventory.MAC{{2, 0, 0, 0, 0, 2}}
	for name, c := range map[string]struct {
		shown, known []inventory.MAC
		before, want bool
	}{
		"its own MAC":              {shown: own},
		"no MAC":                   {},
		"a MAC of no endpoint":     {shown: other},
		"another endpoint's MAC":   {shown: other, known: other, want: true},
		"no MAC, after another's":  {before: true, want: true},
		"its own, after another's": {shown: own, before: true},
	} {
		p := newProbe(t)
		p.State.Misdirected = c.before
		if err := p.checkIdentity(c.shown, c.known); isWrongDevice(err) != c.want || p.State.Misdirected != c.want {
			t.Errorf("%s: got %v, misdirected %t", name, err, p.State.Misdirected)
		}
	}
}
