package test

import (
	"context"
	"fmt"
	"net/netip"
	"testing"
	"time"

	"github.com/insomniacslk/dhcp/dhcpv4"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/server"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness"
)

// retransmitPause is how long a client must have been asking to count as asking again.
const retransmitPause = time.Second

func TestSecurityUntakenOffersGoFirst(t *testing.T) {
	t.Parallel()
	r := startDHCPSite(t)
	first, second, dpu := dhcpMAC(101), dhcpMAC(102), dhcpMAC(103)
	r.mustImport(reservationEntry(first, ""), reservationEntry(second, ""))
	r.wantLease(dhcpMAC(2), dhcpSmall, "127.70.0.2")
	for i := 3; i <= 6; i++ {
		r.offer(dhcpMAC(i), dhcpSmall)
	}
	r.offer(dhcpMAC(3), dhcpSmall) // which makes its offer no younger
	wantOffer := func(mac inventory.MAC, want string) {
		t.Helper()
		if got := r.offer(mac, dhcpSmall); got != want {
			t.Fatalf("%s was offered %s, want %s", mac, got, want)
		}
	}
	conn := r.SQL()
	offeredAgo := func(ago time.Duration) {
		harness.Exec(t, conn,
			`UPDATE addresses SET offered_at = now() - $1::interval + (ip - '127.70.0.0') * interval '1 ms'`, ago)
	}

	// An expected BMC takes the oldest at once, but neither a lease nor the offer of its like.
	wantOffer(first, "127.70.0.3")
	r.exchange(dhcpv4.MessageTypeNak, r.request(dhcpMAC(3), dhcpSmall, "127.70.0.3"))
	offeredAgo(time.Second)
	wantOffer(second, "127.70.0.4")

	// No unlisted device takes a fresh offer, however often it asks.
	r.silent("segment_full", r.discover(dpu, dhcpSmall))
	time.Sleep(retransmitPause)
	offeredAgo(0)
	r.silent("segment_full", r.discover(dpu, dhcpSmall))

	// An old one goes only to a client that asks again.
	offeredAgo(time.Minute)
	r.silent("segment_full", r.discover(dhcpMAC(7), dhcpSmall))
	r.wantLease(dpu, dhcpSmall, "127.70.0.5")
	r.wantLease(dhcpMAC(6), dhcpSmall, "127.70.0.6")
	r.MustVerify()
}

func TestSecurityAnOfferIsNotTakenBackAsItIsAcknowledged(t *testing.T) {
	t.Parallel()
	r, expected := newDHCPSite(t), dhcpMAC(101)
	r.Settings.DHCP.Shards = 1
	r.Start(server.RoleDHCP)
	r.mustImport(reservationEntry(expected, ""))
	for i := 2; i <= 6; i++ {
		r.offer(dhcpMAC(i), dhcpSmall)
	}
	resume := r.stall(dhcpMAC(0))
	r.send(r.discover(expected, dhcpSmall))
	r.send(r.request(dhcpMAC(2), dhcpSmall, "127.70.0.2"))
	r.awaitRead()
	resume()
	r.Await("the batch is over", func() bool { return r.counted("ack")+r.counted("overload") > 0 })
	r.exchange(dhcpv4.MessageTypeAck, r.request(dhcpMAC(2), dhcpSmall, "127.70.0.2"))
	r.wantLease(expected, dhcpSmall, "127.70.0.3")
}

func TestSecurityOverloadShedsNewMACsFirst(t *testing.T) {
	t.Parallel()
	r, dpu := newDHCPSite(t), dhcpMAC(9999)
	r.Settings.DHCP.Shards = 1
	r.Start(server.RoleDHCP)
	r.silent("no_segment", r.discover(dpu, "127.9.0.1"))
	time.Sleep(retransmitPause)
	defer r.stall(dhcpMAC(0))()
	for i := 1; i <= 2100; i++ {
		p := r.discover(dhcpMAC(i), "127.9.0.1")
		if i > 1600 {
			p = r.request(dhcpMAC(i), "127.9.0.1", "127.9.0.2")
		}
		r.send(p)
		if i%100 == 0 {
			r.awaitRead() // so that the kernel drops none
		}
	}
	shed := r.counted("overload")
	r.send(r.discover(dpu, dhcpOOB))
	r.send(r.request(dpu, dhcpOOB, "127.64.0.6"))
	r.awaitRead()
	if more := r.counted("overload") - shed; shed != 2100-1664 || more != 0 {
		t.Errorf("shed %d of the flood and %d of the real client's packets, want 436 and none", shed, more)
	}
}

func TestSecurityAFleetIsIngestedThroughAFlood(t *testing.T) {
	t.Parallel()
	r := newDHCPRelay(t, harness.New(t, sim.Options{Hosts: 3, DPUs: 2}))
	oob := r.Settings.Networks["oob"]
	oob.Prefix = netip.MustParsePrefix("127.64.0.0/27")
	r.Settings.Networks["oob"] = oob
	r.Settings.DHCP.OfferTime.Duration = time.Hour // so that no offer simply lapses
	r.Start()
	r.ImportFleet()

	ctx, stop := context.WithTimeout(t.Context(), 2*time.Minute)
	done := make(chan struct{})
	go func() {
		defer close(done)
		for i := 0; i < 30_000 && ctx.Err() == nil; i++ {
			p := r.discover(dhcpMAC(i), dhcpOOB)
			p.Options[60] = []byte("NVIDIA/BF/BMC")
			for range 2 { // as through a pair of relays
				_, _ = r.conn.WriteToUDPAddrPort(p.ToBytes(), r.Service.DHCP) // the count below shows a failure
			}
			if i%25 == 0 {
				time.Sleep(100 * time.Millisecond)
			}
		}
	}()
	defer func() { stop(); <-done }()
	r.awaitCount("segment_full", 50)
	r.PowerOn()
	r.AwaitReady()

	holders := map[netip.Addr]inventory.MAC{}
	for _, b := range r.Fleet.BMCs() {
		holders[b.Addr()] = b.MAC
	}
	if notes := fmt.Sprint(r.siteNotes()); len(holders) != 9 || notes == "[]" {
		t.Errorf("the BMCs hold %v and the notes are %s, want 9 addresses in a segment that is still full",
			holders, notes)
	}
}
