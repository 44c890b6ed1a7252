package dhcp

import (
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/muster/muster/pkg/inventory"
)

func TestWhoTakesBackWhichOffers(t *testing.T) {
	t.Parallel()
	checked, pastGrace, ever := noon.Add(-time.Minute), noon.Add(-offerGrace), time.Time{}
	for name, c := range map[string]struct {
		checking bool
		lifetime time.Duration
		want     []takeBack
	}{
		"checks are behind": {true, time.Minute, []takeBack{{knownHardware, checked, pastGrace, true}}},
		"full, not checked": {false, 0, []takeBack{{knownHardware, ever, noon, true}, {askedAgain, ever, pastGrace, true}}},
		"full, and checked": {false, time.Minute, []takeBack{
			{knownHardware, checked, noon, true}, {knownHardware, ever, noon, false},
			{askedAgain, checked, pastGrace, true}, {askedAgain, ever, pastGrace, false},
		}},
	} {
		if got := takeBacks(c.checking, c.lifetime, noon); !slices.Equal(got, c.want) {
			t.Errorf("%s: %v, want %v", name, got, c.want)
		}
	}
}

func TestWhatBecomesOfAnApplicant(t *testing.T) {
	t.Parallel()
	const moved = "127.65.0.9"
	for name, c := range map[string]struct {
		client          client
		given, obstacle string
		checking        bool
		outcome         outcome
		want            string
	}{
		"it gets an address":     {given: mine, outcome: offer, want: "apply"},
		"it gets a DNS server's": {given: "127.64.0.53", outcome: segmentFull, want: "apply"},
		"checks are under way":   {client: tracked(client{}), checking: true, outcome: wait, want: "apply"},
		"checks cannot run": {
			client: tracked(client{}), checking: true, obstacle: "no route",
			outcome: wait, want: "apply blocked:address_unchecked",
		},
		"the segment is full": {client: tracked(client{}), outcome: segmentFull, want: "apply blocked:segment_full"},
		"a boot port moves":   {client: bootPort(moved), given: mine, outcome: offer, want: "apply assign withdraw note:moved"},
		"it moves in vain":    {client: bootPort(moved), outcome: segmentFull, want: "apply withdraw note:moved " + replaces},
	} {
		p, x := planFor(t, packet{kind: msgDiscover, giaddr: oob}, c.client)
		ip, _ := netip.ParseAddr(c.given) // the zero Addr, if none is given
		again, _ := p.accept(p.applicants["oob"], map[inventory.MAC]netip.Addr{x.mac: ip})
		p.concludeAllocation(p.applicants["oob"], c.checking, c.obstacle)
		if x.outcome != c.outcome || p.summary() != c.want || (len(again) > 0) != (x.ip != ip) {
			t.Errorf("%s: %s of %s and %q, want %s and %q", name, x.outcome, x.ip, p.summary(), c.outcome, c.want)
		}
	}
}
