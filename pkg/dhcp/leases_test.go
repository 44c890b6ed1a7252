package dhcp

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/model/effect"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/pkg/inventory"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

// planFor returns the plan for a batch of one packet.
func planFor(t *testing.T, in packet, c client) (*plan, *exchange) {
	t.Helper()
	cfg := siteConfig(t)
	x := &exchange{request: in.request(t), client: c}
	x.segment, _ = route(cfg, x.request)
	return newPlan(cfg, []*exchange{x}, noon), x
}

// summary names each write and each effect of a plan in a word.
func (p *plan) summary() string {
	var words []string
	for word, rows := range map[string]int{
		"apply": len(p.applicants), "withdraw": len(p.moved), "adopt": len(p.unrecorded), "hold": len(p.offered),
		"lease": len(p.leased), "release": len(p.released), "set_aside": len(p.declined), "assign": len(p.assigned),
	} {
		if rows > 0 {
			words = append(words, word)
		}
	}
	slices.Sort(words)
	for _, e := range p.effects {
		switch e := e.(type) {
		case effect.Progress:
			words = append(words, strings.TrimSuffix(fmt.Sprintf("%s:%s", e.Outcome.State, e.Outcome.Reason), ":"))
		case effect.Event:
			words = append(words, string(e.Subject))
		case effect.Note:
			words = append(words, "note:"+e.What)
		}
	}
	return strings.Join(words, " ")
}

func tracked(c client) client {
	c.tracked = true
	return c
}

func leasedAgo(ago time.Duration) client {
	c := leased(mine)
	c.leasedAt = noon.Add(-ago)
	return c
}

// bootPort is a host's boot port, with its admin address.
func bootPort(ip string) client {
	c := leased(ip)
	c.machine, c.role, c.bmc = uuid.UUID{1}, record.PortBoot, inventory.MAC{2, 9}
	return c
}

const (
	arrives  = "done " + string(inventory.EndpointLeased)
	replaces = string(inventory.HostIdentified)
)

func TestWhatAPacketStores(t *testing.T) {
	t.Parallel()
	var (
		discover  = packet{kind: msgDiscover, giaddr: oob}
		selecting = packet{kind: msgRequest, giaddr: oob, server: us, requested: mine}
		renewing  = packet{kind: msgRequest, ciaddr: mine, from: mine + ":68"}
		declining = packet{kind: msgDecline, giaddr: oob, server: us, requested: mine}
		lost      = packet{kind: msgDiscover, giaddr: lostRelay}
		awaited   = tracked(leasedAgo(time.Hour))
	)
	awaited.awaited = true
	for name, c := range map[string]struct {
		in     packet
		client client
		want   string
	}{
		"a new client":           {discover, client{}, "apply"},
		"a client that moved":    {discover, leased("127.65.0.9"), "apply withdraw note:moved"},
		"a repeated offer":       {discover, leased(mine), "hold"},
		"a first lease":          {selecting, leased(mine), "lease " + arrives},
		"a repeated REQUEST":     {selecting, leasedAgo(time.Second), "lease"},
		"a reboot":               {selecting, leasedAgo(time.Hour), "lease " + arrives},
		"a renewal":              {renewing, tracked(leasedAgo(time.Hour)), "lease"},
		"an awaited renewal":     {renewing, awaited, "lease " + arrives},
		"an unrecorded renewal":  {renewing, client{}, "adopt"},
		"a lease off the BMCs'":  {packet{kind: msgRequest, giaddr: admin, requested: "127.65.0.9"}, leased("127.65.0.9"), "lease"},
		"a release":              {packet{kind: msgRelease, ciaddr: mine}, leased(mine), "release"},
		"a decline":              {declining, leased(mine), "release set_aside note:declined"},
		"a boot port's decline":  {declining, bootPort(mine), "release set_aside " + replaces + " note:declined"},
		"a declined reservation": {declining, tracked(reserved(mine)), "blocked:address_in_use"},
		"reserved elsewhere":     {discover, tracked(reserved("127.65.0.9")), "blocked:reservation_mismatch"},
		"no reservation":         {packet{kind: msgDiscover, giaddr: fixed}, tracked(client{}), "blocked:no_reservation"},
		"an unknown relay":       {lost, tracked(client{}), "blocked:unknown_relay"},
		"the same, just leased":  {lost, tracked(leasedAgo(time.Second)), ""},
		"the same, unlisted":     {lost, client{}, ""},
	} {
		if p, _ := planFor(t, c.in, c.client); p.summary() != c.want {
			t.Errorf("%s: %q, want %q", name, p.summary(), c.want)
		}
	}
}

func TestAnUnrecordedLeaseIsAdoptedOnlyIfItsAddressIsFree(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		then    func(*plan, *exchange)
		outcome outcome
		want    string
	}{
		"an import has the lock": {func(*plan, *exchange) {}, wait, "adopt"},
		"the address is taken":   {func(p *plan, x *exchange) { p.refuseAdoption(x.current) }, nak, ""},
		"another was quicker":    {func(p *plan, x *exchange) { p.concludeAdoption(x, false) }, nak, "adopt"},
		"it is recorded": {
			func(p *plan, x *exchange) { p.concludeAdoption(x, true) }, ack, "adopt lease " + arrives + " note:kept",
		},
	} {
		p, x := planFor(t, packet{kind: msgRequest, ciaddr: mine, from: mine + ":68"}, client{})
		c.then(p, x)
		if x.outcome != c.outcome || p.summary() != c.want {
			t.Errorf("%s: %s and %q, want %s and %q", name, x.outcome, p.summary(), c.outcome, c.want)
		}
	}
}

func TestOnlyKnownHardwareKeepsAnExpiredLease(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		address            overdueAddress
		keep, free, forget int
	}{
		"a BMC's lease":                 {overdueAddress{leased: true, known: true}, 1, 0, 0},
		"a BMC's offer":                 {overdueAddress{known: true}, 0, 1, 0},
		"an unlisted device's lease":    {overdueAddress{leased: true}, 0, 1, 1},
		"an unlisted device that moved": {overdueAddress{moved: true}, 0, 1, 0},
	} {
		c.address.ip = netip.MustParseAddr(mine)
		keep, free, forget := sortOverdue([]overdueAddress{c.address})
		if len(keep) != c.keep || len(free) != c.free || len(forget) != c.forget {
			t.Errorf("%s: keep %v, free %v and forget %v", name, keep, free, forget)
		}
	}
}
