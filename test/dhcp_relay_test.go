package test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"testing"
	"time"

	"github.com/insomniacslk/dhcp/dhcpv4"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/lab/sim/loopback"
	"github.com/muster/muster/internal/server"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness"
)

// The relays' addresses in the harness's segments, and in those of dhcpSegments.
const (
	dhcpOOB, dhcpAdmin   = "127.64.0.1", "127.65.0.1"
	dhcpSmall, dhcpFixed = "127.70.0.1", "127.71.0.1"
)

// The small segment hands out 127.70.0.2 to 127.70.0.6.
const dhcpSegments = `
[networks.small]
type = "underlay"
prefix = "127.70.0.0/29"
gateway = "127.70.0.1"
[networks.fixed]
type = "underlay"
prefix = "127.71.0.0/24"
gateway = "127.71.0.1"
allocation_strategy = "reserved"
`

// dhcpRelay plays a relay and its clients, one packet at a time, against a site's replica.
type dhcpRelay struct {
	*harness.Site

	t    *testing.T
	conn *net.UDPConn
	// replica, if set, gets the packets instead of the site's own.
	replica *server.Service
	xid     uint32
	// unanswered are the packets that must never get a reply.
	unanswered map[dhcpv4.TransactionID]bool
}

func newDHCPRelay(t *testing.T, s *harness.Site) *dhcpRelay {
	t.Helper()
	conn, err := loopback.ListenUDP(loopback.All, 0)
	s.Must(err)
	t.Cleanup(func() { _ = conn.Close() })
	return &dhcpRelay{Site: s, t: t, conn: conn, unanswered: map[dhcpv4.TransactionID]bool{}}
}

// newDHCPSite returns a relay for a site that has no fleet, and is not yet started.
func newDHCPSite(t *testing.T) *dhcpRelay {
	t.Helper()
	r := newDHCPRelay(t, harness.New(t, sim.Options{}, dhcpSegments))
	r.Settings.DHCP.RelayPort = r.port()
	return r
}

// startDHCPSite is newDHCPSite with only the DHCP stage running.
func startDHCPSite(t *testing.T) *dhcpRelay {
	t.Helper()
	r := newDHCPSite(t)
	r.Start(server.RoleDHCP)
	return r
}

func dhcpMAC(n int) inventory.MAC {
	return inventory.MAC{2, 0xd4, 0, byte(n >> 16), byte(n >> 8), byte(n)}
}

func (r *dhcpRelay) port() uint16 { return r.conn.LocalAddr().(*net.UDPAddr).AddrPort().Port() }

func (r *dhcpRelay) server() *server.Service {
	if r.replica != nil {
		return r.replica
	}
	return r.Service
}

func (r *dhcpRelay) packet(kind dhcpv4.MessageType, mac inventory.MAC, via string) *dhcpv4.DHCPv4 {
	p := &dhcpv4.DHCPv4{
		OpCode: dhcpv4.OpcodeBootRequest, HWType: 1, ClientHWAddr: mac[:], GatewayIPAddr: net.ParseIP(via),
		Options: dhcpv4.Options{53: {byte(kind)}},
	}
	r.xid++
	binary.BigEndian.PutUint32(p.TransactionID[:], r.xid)
	if via != "" && r.Settings.DHCP.RelayPort != r.port() {
		p.Options[82] = []byte{19, 0} // RFC 8357, since the fleet has the relay port
	}
	return p
}

func (r *dhcpRelay) discover(mac inventory.MAC, via string) *dhcpv4.DHCPv4 {
	return r.packet(dhcpv4.MessageTypeDiscover, mac, via)
}

func (r *dhcpRelay) about(kind dhcpv4.MessageType, mac inventory.MAC, via, ip string) *dhcpv4.DHCPv4 {
	p := r.packet(kind, mac, via)
	if via == "" {
		p.ClientIPAddr = net.ParseIP(ip)
	} else {
		p.Options[50], p.Options[54] = net.ParseIP(ip).To4(), r.Settings.DHCP.ServerAddress.AsSlice()
	}
	return p
}

func (r *dhcpRelay) request(mac inventory.MAC, via, ip string) *dhcpv4.DHCPv4 {
	return r.about(dhcpv4.MessageTypeRequest, mac, via, ip)
}

func (r *dhcpRelay) renewal(mac inventory.MAC, ip string) *dhcpv4.DHCPv4 {
	return r.request(mac, "", ip)
}

func (r *dhcpRelay) decline(mac inventory.MAC, via, ip string) {
	r.t.Helper()
	r.silent("decline", r.about(dhcpv4.MessageTypeDecline, mac, via, ip))
}

func (r *dhcpRelay) release(mac inventory.MAC, ip string) {
	r.t.Helper()
	r.silent("release", r.about(dhcpv4.MessageTypeRelease, mac, "", ip))
}

func (r *dhcpRelay) sendBytes(data, control []byte) {
	r.t.Helper()
	if _, _, err := r.conn.WriteMsgUDPAddrPort(data, control, r.server().DHCP); err != nil {
		r.t.Fatal(err)
	}
}

func (r *dhcpRelay) send(p *dhcpv4.DHCPv4) {
	r.t.Helper()
	var control []byte
	if from, ok := netip.AddrFromSlice(p.ClientIPAddr.To4()); ok {
		control = loopback.From(from)
	}
	r.sendBytes(p.ToBytes(), control)
}

// receive returns the next reply, or nil if none comes in time.
func (r *dhcpRelay) receive(wait time.Duration) *dhcpv4.DHCPv4 {
	r.t.Helper()
	buf := make([]byte, 1500)
	_ = r.conn.SetReadDeadline(time.Now().Add(wait))
	n, err := r.conn.Read(buf)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return nil
	}
	p, parseErr := dhcpv4.FromBytes(buf[:n])
	if err := errors.Join(err, parseErr); err != nil {
		r.t.Fatal(err)
	}
	if r.unanswered[p.TransactionID] {
		r.t.Fatalf("a packet that should get no reply got %s", p.Summary())
	}
	return p
}

// exchange retransmits, as a client does, until the reply comes. It must be of the given kind.
func (r *dhcpRelay) exchange(want dhcpv4.MessageType, p *dhcpv4.DHCPv4) *dhcpv4.DHCPv4 {
	r.t.Helper()
	for range 20 {
		r.send(p)
		for reply := r.receive(3 * time.Second); reply != nil; reply = r.receive(3 * time.Second) {
			if reply.TransactionID != p.TransactionID {
				continue
			}
			if reply.MessageType() != want {
				r.t.Fatalf("%s from %s got %s, want %s", p.MessageType(), p.ClientHWAddr, reply.MessageType(), want)
			}
			return reply
		}
	}
	r.t.Fatalf("%s from %s got no %s", p.MessageType(), p.ClientHWAddr, want)
	return nil
}

// silent sends a packet that must be counted under the outcome, and get no reply.
func (r *dhcpRelay) silent(outcome string, p *dhcpv4.DHCPv4) {
	r.t.Helper()
	r.unanswered[p.TransactionID] = true
	before := r.counted(outcome)
	r.send(p)
	r.awaitCount(outcome, before+1)
	// A reply is sent before its packet is counted, so it would be here, perhaps behind stale ones.
	for more := true; more; {
		more = r.receive(50*time.Millisecond) != nil
	}
}

func (r *dhcpRelay) counted(outcome string) int {
	r.t.Helper()
	registry := prometheus.NewRegistry() // the service's own would query the database
	registry.MustRegister(r.server().Site.Metrics.DHCPPackets.WithLabelValues(outcome))
	families, err := registry.Gather()
	r.Must(err)
	return int(families[0].GetMetric()[0].GetCounter().GetValue())
}

func (r *dhcpRelay) awaitCount(outcome string, n int) {
	r.t.Helper()
	r.Await(fmt.Sprintf("%d packets are counted as %s", n, outcome), func() bool { return r.counted(outcome) >= n })
}

func (r *dhcpRelay) offer(mac inventory.MAC, via string) string {
	r.t.Helper()
	return r.exchange(dhcpv4.MessageTypeOffer, r.discover(mac, via)).YourIPAddr.String()
}

func (r *dhcpRelay) lease(mac inventory.MAC, via string) string {
	r.t.Helper()
	return r.exchange(dhcpv4.MessageTypeAck, r.request(mac, via, r.offer(mac, via))).YourIPAddr.String()
}

func (r *dhcpRelay) wantLease(mac inventory.MAC, via, want string) {
	r.t.Helper()
	if got := r.lease(mac, via); got != want {
		r.t.Fatalf("%s leased %s, want %s", mac, got, want)
	}
}

// age moves every stored time of the addresses into the past, and lets reclaiming catch up.
func (r *dhcpRelay) age(by time.Duration) {
	r.t.Helper()
	_, err := r.SQL().Exec(r.t.Context(), `UPDATE addresses SET offered_at = offered_at - $1::interval,
		leased_at = leased_at - $1::interval, expires_at = expires_at - $1::interval, reclaim_at = reclaim_at - $1::interval`, by)
	r.Must(err)
	r.awaitReclaimed()
}

func (r *dhcpRelay) awaitReclaimed() {
	r.t.Helper()
	r.AwaitSQL(`NOT EXISTS (SELECT FROM addresses WHERE reclaim_at <= now())`)
}

// awaitLockWait returns once one of the service's transactions waits for a lock.
func (r *dhcpRelay) awaitLockWait() {
	r.t.Helper()
	r.AwaitSQL(`EXISTS (SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock')`)
}

// endpoint returns the zero Endpoint for a MAC that the service does not list.
func (r *dhcpRelay) endpoint(mac inventory.MAC) client.Endpoint {
	r.t.Helper()
	return r.Of(&sim.BMC{MAC: mac}).Endpoint
}
