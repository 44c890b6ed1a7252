package creator

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/model/effect"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/pkg/inventory"
)

// batchAfter returns an empty batch on a site where these pairings, by their hosts' BMCs, have become machines.
func batchAfter(created map[byte]*record.Pairing) *batch {
	cfg := config.Default()
	cfg.Networks = map[string]config.Network{"admin": {Type: config.Admin, Allocation: config.Dynamic}}
	b := newBatch(cfg, new(effect.List))
	for bmc, p := range created {
		machines := blueprint(mac(bmc), p, &inventory.Report{}, &inventory.Expected{})
		storedOf().recognise(machines)
		for _, m := range machines {
			b.stored.add(m)
		}
	}
	return &b
}

// take adds the order of a host whose members are all as they were paired.
func (b *batch) take(bmc byte, p *record.Pairing, e inventory.Expected) {
	current := map[inventory.MAC]identity{mac(bmc): {p.Kind, p.Serial}}
	for _, d := range p.DPUs {
		current[d.BMCMAC] = identity{inventory.KindDPU, d.Serial}
	}
	b.addOrder(mac(bmc), p, &inventory.Report{}, &e, current)
}

// summary lists the effects that an operator would notice, each with the last byte of its MAC.
func (b *batch) summary() string {
	var words []string
	say := func(mac inventory.MAC, what any) { words = append(words, fmt.Sprintf("%d:%s", mac[5], what)) }
	for _, e := range *b.effects {
		switch e := e.(type) {
		case effect.Progress:
			if !e.Outcome.IsDone() {
				say(e.MAC, e.Outcome.Reason)
			}
		case effect.Alert:
			if e.Detail != "" {
				say(e.MAC, e.Reason)
			}
		case effect.Event:
			say(e.MAC, e.Subject[strings.LastIndex(string(e.Subject), ".")+1:])
		case effect.Note:
			say(e.MAC, e.What)
		case effect.Wake:
			say(e.MAC, "wake")
		}
	}
	return strings.Join(words, " ")
}

func edited(p *record.Pairing, edit func(*record.Pairing)) *record.Pairing {
	edit(p)
	return p
}

func renamed(p *record.Pairing) { p.Serial = "HOST-2" }

func TestWhatAPairingChanges(t *testing.T) {
	t.Parallel()
	type site = map[byte]*record.Pairing
	oneDPU := pairingOf(2, false, 2)
	for name, c := range map[string]struct {
		before, now site
		paused      bool
		want        string
	}{
		"a new host":    {now: site{1: oneDPU}, want: "1:created 102:created"},
		"no boot port":  {now: site{1: edited(pairingOf(0, false), func(p *record.Pairing) { p.NoBootMAC = "none" })}, want: "1:boot_mac_unknown 1:created"},
		"paused":        {now: site{1: oneDPU}, paused: true, want: "1:paused 102:paused 1:wake"},
		"paused later":  {before: site{1: oneDPU}, now: site{1: oneDPU}, paused: true},
		"deleted since": {now: site{1: edited(pairingOf(0, false), func(p *record.Pairing) { p.OnlyIfCreated = true })}},
		"unchanged":     {before: site{1: oneDPU}, now: site{1: oneDPU}},
		"a DPU added":   {before: site{1: oneDPU}, now: site{1: pairingOf(2, false, 2, 3)}, want: "103:created 1:dpu_added 1:updated"},
		"a DPU removed": {before: site{1: pairingOf(2, false, 2, 3)}, now: site{1: oneDPU}, want: "1:updated 103:updated 103:dpu_detached"},
		"a new BMC":     {before: site{1: oneDPU}, now: site{9: oneDPU}, want: "9:updated 9:bmc_replaced"},
		"a new serial":  {before: site{1: oneDPU}, now: site{1: edited(pairingOf(2, false, 2), renamed)}, want: "1:updated 1:serial_changed"},
		"two orders for one machine": {
			before: site{1: oneDPU}, now: site{1: edited(pairingOf(2, false, 2), renamed), 9: oneDPU},
			want: "9:wake 1:updated 1:serial_changed",
		},
	} {
		b := batchAfter(c.before)
		for _, bmc := range []byte{1, 9} {
			if p := c.now[bmc]; p != nil {
				b.take(bmc, p, inventory.Expected{Paused: c.paused})
			}
		}
		b.match()
		_, updated := b.changes()
		for _, m := range updated {
			b.announceUpdate(m)
		}
		if got := b.summary(); got != c.want {
			t.Errorf("%s: %q, want %q", name, got, c.want)
		}
	}
}

func TestAnOutdatedPairingIsTriedAgain(t *testing.T) {
	t.Parallel()
	for name, current := range map[string]identity{
		"not past preingestion": {}, "another serial": {host, "HOST-2"}, "another kind": {inventory.KindSwitch, "HOST-1"},
	} {
		b := batchAfter(nil)
		members := map[inventory.MAC]identity{mac(1): current}
		b.addOrder(mac(1), pairingOf(2, false), &inventory.Report{}, &inventory.Expected{}, members)
		if len(b.orders) > 0 || b.summary() != "1:wake" {
			t.Errorf("%s: %d orders, and %q", name, len(b.orders), b.summary())
		}
	}
}

func TestAHostWithDPUsNeedsAnAdminAddress(t *testing.T) {
	t.Parallel()
	ip, oneDPU := netip.MustParseAddr("127.65.0.9"), pairingOf(2, false, 2)
	for name, c := range map[string]struct {
		pairing  *record.Pairing
		has      address
		given    netip.Addr
		checking bool
		assigned bool
		want     string
	}{
		"it has no DPU":       {pairing: pairingOf(2, false)},
		"one is drawn":        {pairing: oneDPU, given: ip, assigned: true},
		"its port has one":    {pairing: oneDPU, has: address{ip: ip, port: mac(2)}, assigned: true},
		"that is another's":   {pairing: oneDPU, has: address{ip, mac(2), uuid.UUID{7}}, want: "1:identity_conflict 102:identity_conflict 1:wake"},
		"none is free":        {pairing: oneDPU, want: "1:pool_empty 102:pool_empty 1:wake"},
		"checks are not done": {pairing: oneDPU, checking: true, want: "1:wake 1:checking_address 102:checking_address"},
	} {
		b := batchAfter(nil)
		b.take(1, c.pairing, inventory.Expected{})
		b.match()
		b.adoptAddresses([]address{c.has}, nil)
		b.giveAddresses(map[inventory.MAC]netip.Addr{mac(2): c.given})
		b.requireAddresses(c.checking)
		if assigned := b.addressChanges().assigned; slices.Contains(assigned, ip) != c.assigned || b.summary() != c.want {
			t.Errorf("%s: assigned %v with %q, want %q", name, assigned, b.summary(), c.want)
		}
	}
}

// A host's outcome must not depend on which other hosts happen to be in its batch.
func TestAHostWithoutDPUsNeverWaitsForAnAdminAddress(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		given    netip.Addr
		checking bool
		want     string
	}{
		"none is free":        {want: "1:pool_empty 102:pool_empty 1:wake 9:created"},
		"checks are not done": {checking: true, want: "1:wake 1:checking_address 102:checking_address 9:created"},
		"one is drawn":        {given: netip.MustParseAddr("127.65.0.9"), want: "1:created 102:created 9:created"},
	} {
		// Host 9 has no DPU, and names the same boot port as host 1.
		b := batchAfter(nil)
		b.take(1, pairingOf(2, false, 2), inventory.Expected{})
		b.take(9, edited(pairingOf(2, false), renamed), inventory.Expected{})
		b.match()
		withoutDPUs := b.orders[1]
		b.adoptAddresses(nil, nil)
		b.giveAddresses(map[inventory.MAC]netip.Addr{mac(2): c.given})
		b.requireAddresses(c.checking)
		b.changes()
		if b.summary() != c.want || withoutDPUs.address.ip.IsValid() {
			t.Errorf("%s: %q, and host 9 has %s; want %q", name, b.summary(), withoutDPUs.address.ip, c.want)
		}
	}
}

func TestAnOrderGetsAllOfItsPoolValuesOrNone(t *testing.T) {
	t.Parallel()
	drawn := poolValues{"vni": {1, 2, 3}}
	first, second := &order{values: []poolValue{{pool: "vni"}, {pool: "vni"}}}, &order{values: []poolValue{{pool: "vni"}, {pool: "vni"}}}
	if drawn.dealTo(first) != "" || drawn.dealTo(second) != "vni" || !slices.Equal(drawn["vni"], []int64{3}) {
		t.Errorf("the first order has %v, and %v is left", first.values, drawn)
	}
	drawn.takeFrom([]*order{first})
	if !slices.Equal(drawn["vni"], []int64{3, 1, 2}) {
		t.Errorf("%v is left once the first order must wait", drawn)
	}
}

func TestAHostIsNotBlockedByValuesThatOthersOnlyHold(t *testing.T) {
	t.Parallel()
	for contended, want := range map[bool]string{false: "1:pool_empty 102:pool_empty 1:wake", true: "1:wake 1: 102:"} {
		b := batchAfter(nil)
		b.take(1, pairingOf(2, false, 2), inventory.Expected{})
		b.match()
		b.orders[0].values = []poolValue{{pool: "vni"}}
		b.deal(poolValues{}, map[string]bool{"vni": contended})
		if b.summary() != want || len(b.orders) > 0 {
			t.Errorf("contended is %t: %q with %d orders left, want %q", contended, b.summary(), len(b.orders), want)
		}
	}
}

func TestTheBrakeHoldsOnlyNewHosts(t *testing.T) {
	t.Parallel()
	b := batchAfter(map[byte]*record.Pairing{1: pairingOf(2, false)})
	b.take(1, pairingOf(2, false), inventory.Expected{})
	b.take(8, &record.Pairing{Kind: inventory.KindSwitch}, inventory.Expected{})
	b.take(9, edited(pairingOf(3, false), renamed), inventory.Expected{})
	b.match()
	if _, hosts := b.brakeLimit(); len(hosts) > 0 {
		t.Errorf("without the setting, %v need a slot", hosts)
	}
	b.cfg.SiteExplorer.MachinesCreatedPerRun = 1
	b.holdBack(b.brakeLimit())
	if len(b.orders) != 2 || b.summary() != "9:creation_brake" {
		t.Errorf("%d orders go on, with %q", len(b.orders), b.summary())
	}
}
