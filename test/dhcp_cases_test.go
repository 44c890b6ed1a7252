package test

import (
	"bytes"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/insomniacslk/dhcp/dhcpv4"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/operator/command"
	"github.com/muster/muster/internal/server"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/test/harness"
)

func TestRenewalByUnicastSurvivesANewServer(t *testing.T) {
	t.Parallel()
	r, mac := startDHCPSite(t), dhcpMAC(1)
	ip := r.lease(mac, dhcpOOB)
	before := r.endpoint(mac).LeaseEnds
	r.Settings.DHCP.Listen = "127.0.0.2:0"
	r.Restart(server.RoleDHCP)
	ack := r.exchange(dhcpv4.MessageTypeAck, r.renewal(mac, ip))
	if ack.YourIPAddr.String() != ip || ack.ServerIdentifier().String() != "127.0.0.1" {
		t.Errorf("renewed %s with server %s, want %s and 127.0.0.1", ack.YourIPAddr, ack.ServerIdentifier(), ip)
	}
	if after := r.endpoint(mac).LeaseEnds; !after.After(*before) {
		t.Errorf("the lease ends at %s, as it did before", after)
	}
}

func TestOnlyKnownHardwareKeepsAnExpiredAddress(t *testing.T) {
	t.Parallel()
	r := startDHCPSite(t)
	known, unlisted, undecided := dhcpMAC(1), dhcpMAC(2), dhcpMAC(3)
	r.mustImport(reservationEntry(known, ""))
	r.wantLease(known, dhcpSmall, "127.70.0.2")
	r.wantLease(unlisted, dhcpSmall, "127.70.0.3")
	r.offer(undecided, dhcpSmall)

	r.age(50 * time.Minute) // the offer has lapsed, and the leases have not
	r.wantLease(dhcpMAC(4), dhcpSmall, "127.70.0.4")
	r.exchange(dhcpv4.MessageTypeNak, r.request(undecided, dhcpSmall, "127.70.0.4"))

	r.age(20 * time.Minute)
	if e := r.endpoint(unlisted); e.State != "" {
		t.Errorf("the unlisted device is still listed, as %s", e.State)
	}
	r.wantLease(dhcpMAC(5), dhcpSmall, "127.70.0.3")
	if ip := r.endpoint(known).IP.String(); ip != "127.70.0.2" {
		t.Errorf("the known BMC has %s", ip)
	}

	_, err := r.Apply(t.Context(), known.String(), command.ActionDelete)
	r.Must(err)
	r.wantLease(dhcpMAC(6), dhcpSmall, "127.70.0.2")
}

func TestAnExploredDPUKeepsItsAddressWithoutAnEntry(t *testing.T) {
	t.Parallel()
	r := newDHCPRelay(t, harness.New(t, sim.Options{Hosts: 1, DPUs: 1}))
	r.Start()
	r.PowerOn()
	dpu := r.Fleet.Hosts()[0].DPUs[0]
	r.Await("the DPU is explored", func() bool { return r.Of(dpu).ExploredAt != nil })
	r.age(48 * time.Hour)
	if got := r.Of(dpu).IP; got != dpu.Addr() {
		t.Errorf("the DPU has %s, want %s", got, dpu.Addr())
	}
}

func TestAKeptAddressIsFreedWithItsEntry(t *testing.T) {
	t.Parallel()
	r := startDHCPSite(t)
	away, back := dhcpMAC(1), dhcpMAC(2)
	r.mustImport(reservationEntry(away, ""), reservationEntry(back, ""))
	r.wantLease(away, dhcpSmall, "127.70.0.2")
	r.wantLease(back, dhcpSmall, "127.70.0.3")
	r.age(2 * time.Hour)
	r.wantLease(back, dhcpSmall, "127.70.0.3")

	r.mustImport(reservationEntry(dhcpMAC(9), ""))
	r.awaitReclaimed()
	r.wantLease(dhcpMAC(3), dhcpSmall, "127.70.0.2")
	r.wantLease(dhcpMAC(4), dhcpSmall, "127.70.0.4")
	r.release(back, "127.70.0.3")
	r.awaitReclaimed()
	r.wantLease(dhcpMAC(5), dhcpSmall, "127.70.0.3")
}

func TestAMovedTrayIsTheSameMachine(t *testing.T) {
	t.Parallel()
	r := newDHCPRelay(t, harness.New(t, sim.Options{Hosts: 1}, dhcpSegments))
	r.Begin()
	r.AwaitReady()
	host := r.Fleet.Hosts()[0]
	before := r.Of(host)

	host.PlugVia(netip.MustParseAddr(dhcpSmall))
	r.Await("it is explored at its new address", func() bool {
		now := r.Of(host)
		return now.IP.String() == "127.70.0.2" && now.ExploredAt.After(*before.ExploredAt)
	})
	r.AwaitReady()
	endpoints, err := r.Endpoints(t.Context(), client.Filter{}, "", 10)
	r.Must(err)
	if len(endpoints.Items) != 1 || endpoints.Items[0].MachineID != before.MachineID {
		t.Errorf("endpoints %+v, want one of machine %s", endpoints.Items, before.MachineID)
	}
	if ip := r.offer(dhcpMAC(1), dhcpOOB); ip == before.IP.String() {
		t.Errorf("%s was offered while its lease runs", ip)
	}
	r.age(2 * time.Hour)
	if ip := r.offer(dhcpMAC(2), dhcpOOB); ip != before.IP.String() {
		t.Errorf("offered %s, want the old address %s back in the pool", ip, before.IP)
	}
}

func TestADeclinedAddressIsNotOfferedAgain(t *testing.T) {
	t.Parallel()
	r := startDHCPSite(t)
	mac, quitter := dhcpMAC(1), dhcpMAC(2)
	r.wantLease(mac, dhcpSmall, "127.70.0.2")
	r.silent("unknown_client", r.about(dhcpv4.MessageTypeDecline, quitter, dhcpSmall, "127.70.0.2"))
	r.decline(mac, dhcpSmall, "127.70.0.2")
	r.wantLease(mac, dhcpSmall, "127.70.0.3")
	r.wantLease(quitter, dhcpSmall, "127.70.0.4")
	r.decline(quitter, dhcpSmall, "127.70.0.4")

	r.age(23 * time.Hour)
	r.wantLease(dhcpMAC(3), dhcpSmall, "127.70.0.3")
	r.wantLease(dhcpMAC(4), dhcpSmall, "127.70.0.5")
	r.age(2 * time.Hour)
	r.wantLease(dhcpMAC(5), dhcpSmall, "127.70.0.2")
	if e := r.endpoint(quitter); e.State != "" {
		t.Errorf("an unlisted device that declined and left is still listed, as %s", e.State)
	}
}

func TestRelaysAndServersKeepTheirAddresses(t *testing.T) {
	t.Parallel()
	r := newDHCPSite(t)
	r.Settings.DHCP.DNSServers = []netip.Addr{netip.MustParseAddr("127.70.0.3")}
	r.Start(server.RoleDHCP)
	r.wantLease(dhcpMAC(1), "127.70.0.2", "127.70.0.4")
	// The second relay of a pair shows itself only after its address was given.
	r.wantLease(dhcpMAC(1), "127.70.0.4", "127.70.0.5")
	r.wantLease(dhcpMAC(2), dhcpSmall, "127.70.0.6")
}

func TestOneClientCannotDeclineASegmentAway(t *testing.T) {
	t.Parallel()
	r, mac := startDHCPSite(t), dhcpMAC(1)
	for range 36 {
		r.decline(mac, dhcpOOB, r.lease(mac, dhcpOOB))
	}
	r.awaitReclaimed()
	segments := r.Now().Segments
	if used := segments[slices.IndexFunc(segments, func(u client.Usage) bool {
		return u.Name == "oob"
	})].Used; used != 32 {
		t.Errorf("%d addresses are withheld, want 32", used)
	}
}

func TestOption82IsEchoedAndPicksTheSegment(t *testing.T) {
	t.Parallel()
	r, mac := startDHCPSite(t), dhcpMAC(1)
	info := slices.Concat([]byte{2, 3, 0, 0xff, 0, 5, 4}, net.ParseIP("127.70.0.0").To4(), []byte{1, 4}, []byte("swp7"),
		[]byte{151, 1, 9})
	exchange := func(want dhcpv4.MessageType, p *dhcpv4.DHCPv4, yiaddr string) {
		t.Helper()
		p.Options[82] = info
		reply := r.exchange(want, p)
		if !bytes.Equal(reply.Options[82], info) || reply.YourIPAddr.String() != yiaddr ||
			reply.IsBroadcast() != (want == dhcpv4.MessageTypeNak) {
			t.Errorf("want option 82 %x, address %s and the broadcast bit on a NAK only; got %s",
				info, yiaddr, reply.Summary())
		}
	}
	exchange(dhcpv4.MessageTypeOffer, r.discover(mac, dhcpOOB), "127.70.0.2")
	exchange(dhcpv4.MessageTypeNak, r.request(mac, dhcpOOB, "127.70.0.3"), "0.0.0.0")
	exchange(dhcpv4.MessageTypeAck, r.request(mac, dhcpOOB, "127.70.0.2"), "127.70.0.2")
	if e := r.endpoint(mac); e.CircuitID != "swp7" || e.Segment != "small" {
		t.Errorf("stored circuit %q in segment %q", e.CircuitID, e.Segment)
	}
}

func TestAFullSegmentIsNamedAndCanBeWidened(t *testing.T) {
	t.Parallel()
	r, late := startDHCPSite(t), dhcpMAC(9)
	r.mustImport(reservationEntry(late, ""))
	for i := 2; i <= 6; i++ {
		r.wantLease(dhcpMAC(i), dhcpSmall, fmt.Sprintf("127.70.0.%d", i))
	}
	r.silent("segment_full", r.discover(late, dhcpSmall))
	r.wantLease(dhcpMAC(2), dhcpSmall, "127.70.0.2")
	r.wantLease(dhcpMAC(7), dhcpOOB, "127.64.0.5")

	if e := r.endpoint(late); e.Reason != reason.SegmentFull || !strings.Contains(e.Detail, "small") {
		t.Errorf("the BMC has %s: %s", e.Reason, e.Detail)
	}
	if notes := r.siteNotes(); len(notes) != 1 || !strings.Contains(notes[0], "segment small is full") {
		t.Errorf("status notes %q", notes)
	}
	metrics := (apiClient{t, r.Site}).do(200, "GET /metrics", "")
	if !strings.Contains(metrics, `muster_segment_addresses{segment="small",state="free"} 0`+"\n") {
		t.Errorf("the metrics do not show the segment as full:\n%s", metrics)
	}

	small := r.Settings.Networks["small"]
	small.Prefix = netip.MustParsePrefix("127.70.0.0/28")
	r.Stop()
	r.Settings.Networks["small"] = small
	r.Start(server.RoleDHCP)
	r.wantLease(late, dhcpSmall, "127.70.0.7")
	if e, notes := r.endpoint(late), r.siteNotes(); e.State != client.StateLeased || len(notes) > 0 {
		t.Errorf("after widening, the BMC is %s and the notes are %q", e.State, notes)
	}
}
