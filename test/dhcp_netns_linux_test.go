package test

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/insomniacslk/dhcp/dhcpv4"

	"github.com/muster/muster/internal/config/secrets"
	"github.com/muster/muster/internal/server/embedded"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness"
	"github.com/muster/muster/test/harness/poll"
	"github.com/muster/muster/test/harness/testenv"
)

// The rack's segment hands out 10.1.0.2 to 10.1.0.14. Nothing lives in the hall's but its relay.
const (
	rackRelay, hallRelay = "10.1.0.1", "10.4.0.1"

	routedConfig = `
[dhcp]
server_address = "10.0.0.2"
`
	rackSegment = `
[networks.rack]
type = "underlay"
prefix = "10.1.0.0/28"
gateway = "10.1.0.1"
`
	hallSegment = `
[networks.hall]
type = "underlay"
prefix = "10.4.0.0/20"
gateway = "10.4.0.1"
`
)

// routedSite runs the binary behind a router, in network namespaces that have no way out.
// The test plays the relay, from the router:
//
//	muster ─uplink─ router ─rack─ devices
type routedSite struct {
	t                       *testing.T
	server, router, devices harness.Netns
	binary, dir             string
	postgres                *embedded.Postgres
	database                string
	relay                   *net.UDPConn
	xid                     uint32
	// unprivileged takes from the service the capabilities that a systemd unit or a pod lacks.
	unprivileged bool
}

// startSocketPostgres starts a server whose socket is a file, which any network namespace can reach.
func startSocketPostgres(t *testing.T) *embedded.Postgres {
	t.Helper()
	for _, tool := range []string{"nft", "setpriv"} {
		testenv.Program(t, tool)
	}
	harness.NewNetns(t) // or skip
	return harness.StartPostgres(t, t.TempDir())
}

func newRoutedSite(t *testing.T, postgres *embedded.Postgres) *routedSite {
	t.Helper()
	t.Parallel()
	s := &routedSite{
		t: t, postgres: postgres, dir: t.TempDir(), server: harness.NewNetns(t), router: harness.NewNetns(t),
		devices: harness.NewNetns(t),
	}
	var err error
	s.binary = harness.Binary(t)
	s.must(secrets.Generate(filepath.Join(s.dir, "key")))
	s.database = s.copyDatabase("template0")

	s.server.Cable(t, "uplink", "10.0.0.2/24", s.router, "10.0.0.1/24")
	s.router.Cable(t, "rack", rackRelay+"/28", s.devices, "")
	s.server.Run(t, "ip", "route", "add", "10.0.0.0/8", "via", "10.0.0.1")
	// the router answers ARP for all of its addresses
	s.devices.Run(t, "ip", "route", "add", "10.0.0.0/8", "dev", "rack")
	s.router.Run(t, "sh", "-ec", `echo 1 >/proc/sys/net/ipv4/ip_forward; echo 1 >/proc/sys/net/ipv4/conf/rack/proxy_arp
		ip address add `+hallRelay+`/32 dev lo; ip route add blackhole 10.4.0.0/20`)
	s.router.Within(s.t, func() { s.relay, err = net.ListenUDP("udp4", &net.UDPAddr{Port: 67}) })
	s.must(err)
	t.Cleanup(func() { _ = s.relay.Close() })
	s.must(s.relay.SetReadBuffer(4 << 20))
	return s
}

func (s *routedSite) must(err error) {
	s.t.Helper()
	harness.Must(s.t, err)
}

func (s *routedSite) databaseURL(name string) string {
	u, err := url.Parse(s.postgres.URL())
	s.must(err)
	u.Path = "/" + name
	return u.String()
}

func (s *routedSite) exec(url, sql string) {
	s.t.Helper()
	conn := harness.Connect(s.t, url)
	defer conn.Close(s.t.Context())
	harness.Exec(s.t, conn, sql)
}

func (s *routedSite) copyDatabase(from string) (name string) {
	s.t.Helper()
	name = fmt.Sprintf("site_%s_%d", s.server.PID, s.xid)
	s.exec(s.postgres.URL(), "CREATE DATABASE "+name+" TEMPLATE "+from)
	return name
}

// serve starts a replica with only the DHCP role, unless more arguments say otherwise.
func (s *routedSite) serve(config string, more ...string) (stop func()) {
	s.t.Helper()
	dir := s.t.TempDir()
	file := interopFile(s.t, dir, "muster.toml",
		"data_dir = %q\n[database]\nurl = %q\nmax_connections = 6\n[credentials]\nkey_file = %q\n%s",
		dir, s.databaseURL(s.database), filepath.Join(s.dir, "key"), config)
	args := []string{s.binary, "serve", "--config", file}
	if len(more) == 0 {
		more = []string{"--roles", "dhcp"}
	}
	if s.unprivileged {
		args = append([]string{"setpriv", "--bounding-set", "-net_raw,-net_admin", "--inh-caps", "-all"}, args...)
	}
	stop = s.server.Start(s.t, append(args, more...)...)
	poll.Until(s.t, "the service answers", func() bool {
		return s.server.Command(s.t.Context(), s.binary, "status").Run() == nil
	})
	return stop
}

func (s *routedSite) status() (status client.Status) {
	s.t.Helper()
	s.must(json.Unmarshal([]byte(s.server.Run(s.t, s.binary, "status", "-o", "json")), &status))
	return status
}

func (s *routedSite) hasNote(part string) bool {
	s.t.Helper()
	return slices.ContainsFunc(s.status().Notes, func(note string) bool { return strings.Contains(note, part) })
}

func (s *routedSite) awaitNote(part string) {
	s.t.Helper()
	poll.Until(s.t, "the status notes "+part, func() bool { return s.hasNote(part) })
}

// plugIn puts a device with a static address in the rack.
func (s *routedSite) plugIn(ip string) {
	s.t.Helper()
	s.devices.Run(s.t, "ip", "address", "add", ip+"/32", "dev", "rack")
}

func (s *routedSite) filter(ns harness.Netns, hook string, rules ...string) {
	s.t.Helper()
	ns.Run(s.t, "nft", fmt.Sprintf("table ip test { chain %[1]s { type filter hook %[1]s priority 0; %s; }; }",
		hook, strings.Join(rules, "; ")))
}

func (s *routedSite) packet(kind dhcpv4.MessageType, mac inventory.MAC, via string) *dhcpv4.DHCPv4 {
	p := &dhcpv4.DHCPv4{
		OpCode: dhcpv4.OpcodeBootRequest, HWType: 1, ClientHWAddr: mac[:], GatewayIPAddr: net.ParseIP(via),
		Options: dhcpv4.Options{53: {byte(kind)}},
	}
	s.xid++
	binary.BigEndian.PutUint32(p.TransactionID[:], s.xid)
	return p
}

// exchange sends packets to a replica's port, again and again as clients do, and returns the reply to each.
func (s *routedSite) exchange(port uint16, packets ...*dhcpv4.DHCPv4) map[dhcpv4.TransactionID]*dhcpv4.DHCPv4 {
	s.t.Helper()
	server := netip.AddrPortFrom(netip.MustParseAddr("10.0.0.2"), port)
	replies, buf := map[dhcpv4.TransactionID]*dhcpv4.DHCPv4{}, make([]byte, 1500)
	asked := map[dhcpv4.TransactionID]bool{}
	poll.Until(s.t, "every packet is answered", func() bool {
		for _, p := range packets {
			asked[p.TransactionID] = true
			if replies[p.TransactionID] == nil {
				_, err := s.relay.WriteToUDPAddrPort(p.ToBytes(), server)
				s.must(err)
			}
		}
		s.must(s.relay.SetReadDeadline(time.Now().Add(4 * time.Second)))
		for len(replies) < len(packets) {
			n, err := s.relay.Read(buf)
			if err != nil {
				return false
			}
			reply, err := dhcpv4.FromBytes(slices.Clone(buf[:n]))
			s.must(err)
			if asked[reply.TransactionID] {
				replies[reply.TransactionID] = reply
			}
		}
		return true
	})
	return replies
}

// leaseAt has the clients with these numbers take leases, all at once, and returns their addresses.
func (s *routedSite) leaseAt(port uint16, via string, clients ...int) (ips []string) {
	s.t.Helper()
	var discovers, requests []*dhcpv4.DHCPv4
	for _, n := range clients {
		discovers = append(discovers, s.packet(dhcpv4.MessageTypeDiscover, dhcpMAC(n), via))
	}
	offers := s.exchange(port, discovers...)
	for i, n := range clients {
		offer, request := offers[discovers[i].TransactionID], s.packet(dhcpv4.MessageTypeRequest, dhcpMAC(n), via)
		request.Options[50], request.Options[54] = offer.YourIPAddr.To4(), offer.Options[54]
		requests, ips = append(requests, request), append(ips, offer.YourIPAddr.String())
	}
	for _, reply := range s.exchange(port, requests...) {
		if reply.MessageType() != dhcpv4.MessageTypeAck {
			s.t.Fatalf("%s got %s", reply.ClientHWAddr, reply.MessageType())
		}
	}
	return ips
}

func (s *routedSite) wantLease(client int, want string) {
	s.t.Helper()
	if got := s.leaseAt(67, rackRelay, client)[0]; got != want {
		s.t.Fatalf("client %d leased %s, want %s", client, got, want)
	}
}
