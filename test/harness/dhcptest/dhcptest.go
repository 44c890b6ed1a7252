// Package dhcptest is a small DHCP responder for the simulator's own tests, which must
// not depend on the service's.
package dhcptest

import (
	"cmp"
	"net"
	"net/netip"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/insomniacslk/dhcp/dhcpv4"
)

// Verdict is what the server does with a packet.
type Verdict int

// The verdicts.
const (
	Answer Verdict = iota
	Ignore
	Refuse
)

// IgnoreAll is the Decide of a server that only listens.
func IgnoreAll(*dhcpv4.DHCPv4) Verdict { return Ignore }

// Config describes a server.
type Config struct {
	// ReplyPort is where relays and clients listen.
	ReplyPort uint16
	// T1, T2 and Lease are sent if Lease is set.
	T1, T2, Lease time.Duration
	// Decide, if set, judges each packet in turn.
	Decide func(*dhcpv4.DHCPv4) Verdict
}

// Server gives each MAC the next address after the relay's, on each segment.
type Server struct {
	cfg    Config
	conn   *net.UDPConn
	leases map[string]netip.Addr
	last   map[netip.Addr]netip.Addr

	mu   sync.Mutex
	seen []*dhcpv4.DHCPv4
}

// Start serves on 127.0.0.1 until the test ends.
func Start(t testing.TB, cfg Config) *Server {
	t.Helper()
	conn, err := net.ListenUDP("udp4", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	_ = conn.SetReadBuffer(1 << 20) // clients retransmit what a smaller one drops
	s := &Server{cfg: cfg, conn: conn, leases: map[string]netip.Addr{}, last: map[netip.Addr]netip.Addr{}}
	var wg sync.WaitGroup
	wg.Go(func() { s.serve(t) })
	t.Cleanup(func() {
		_ = conn.Close()
		wg.Wait()
	})
	return s
}

// Addr returns where the server listens.
func (s *Server) Addr() netip.AddrPort { return s.conn.LocalAddr().(*net.UDPAddr).AddrPort() }

// Seen returns the packets so far.
func (s *Server) Seen() []*dhcpv4.DHCPv4 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.seen)
}

func (s *Server) serve(t testing.TB) {
	buf := make([]byte, 1500)
	for {
		n, err := s.conn.Read(buf)
		if err != nil {
			return
		}
		p, err := dhcpv4.FromBytes(slices.Clone(buf[:n]))
		if err != nil {
			t.Errorf("malformed packet: %v", err)
			continue
		}
		s.mu.Lock()
		s.seen = append(s.seen, p)
		s.mu.Unlock()
		verdict := Answer
		if s.cfg.Decide != nil {
			verdict = s.cfg.Decide(p)
		}
		if verdict != Ignore {
			s.reply(t, p, verdict)
		}
	}
}

func (s *Server) reply(t testing.TB, p *dhcpv4.DHCPv4, verdict Verdict) {
	to := addr(p.GatewayIPAddr)
	if to.IsUnspecified() {
		to = addr(p.ClientIPAddr)
	}
	serverID := dhcpv4.OptServerIdentifier(s.Addr().Addr().AsSlice())
	reply, err := dhcpv4.NewReplyFromRequest(p, dhcpv4.WithOption(serverID))
	if err != nil || !to.IsLoopback() {
		t.Errorf("cannot reply to %s: %v", to, err)
		return
	}
	kind := dhcpv4.MessageTypeNak
	if verdict == Answer {
		kind, reply.YourIPAddr = dhcpv4.MessageTypeAck, s.lease(p).AsSlice()
		if p.MessageType() == dhcpv4.MessageTypeDiscover {
			kind = dhcpv4.MessageTypeOffer
		}
	}
	reply.UpdateOption(dhcpv4.OptMessageType(kind))
	if s.cfg.Lease > 0 {
		reply.UpdateOption(dhcpv4.OptIPAddressLeaseTime(s.cfg.Lease))
		reply.UpdateOption(dhcpv4.OptRenewTimeValue(s.cfg.T1))
		reply.UpdateOption(dhcpv4.OptRebindingTimeValue(s.cfg.T2))
	}
	_, _ = s.conn.WriteToUDPAddrPort(reply.ToBytes(), netip.AddrPortFrom(to, s.cfg.ReplyPort)) // the client asks again
}

func (s *Server) lease(p *dhcpv4.DHCPv4) netip.Addr {
	if own := addr(p.ClientIPAddr); !own.IsUnspecified() {
		return own
	}
	segment := addr(p.GatewayIPAddr)
	if link := p.RelayAgentInfo().Get(dhcpv4.LinkSelectionSubOption); link != nil {
		segment = addr(link)
	}
	key := segment.String() + " " + p.ClientHWAddr.String()
	if !s.leases[key].IsValid() {
		s.last[segment] = cmp.Or(s.last[segment], segment).Next()
		s.leases[key] = s.last[segment]
	}
	return s.leases[key]
}

func addr(ip net.IP) netip.Addr {
	a, _ := netip.AddrFromSlice(ip.To4())
	return a
}
