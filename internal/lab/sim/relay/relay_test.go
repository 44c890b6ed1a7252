package relay_test

import (
	"net/netip"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/insomniacslk/dhcp/dhcpv4"

	"github.com/muster/muster/internal/lab/sim/loopback"
	"github.com/muster/muster/internal/lab/sim/relay"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness/dhcptest"
	"github.com/muster/muster/test/harness/poll"
)

var gateway = netip.MustParseAddr("127.64.0.1")

func mac(i int) inventory.MAC { return inventory.MAC{2, 0, 0, 1, byte(i >> 8), byte(i)} }

func start(t *testing.T, cfg relay.Config, server dhcptest.Config, clients int) (*relay.Relay, *dhcptest.Server) {
	t.Helper()
	t.Parallel()
	if runtime.GOOS != "linux" && cfg.Scope == loopback.All {
		t.Skip("only Linux answers on all of 127.0.0.0/8")
	}
	r, err := relay.New(cfg)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = r.Close() })
	server.ReplyPort = r.Port()
	s := dhcptest.Start(t, server)
	for i := range clients {
		r.Plug(relay.Port{MAC: mac(i), VendorClass: "iDRAC", Gateway: gateway})
	}
	if !r.FirstPacket().IsZero() {
		t.Error("a packet was sent before there was a server")
	}
	r.SetServer(s.Addr())
	return r, s
}

func awaitLease(t *testing.T, r *relay.Relay, i int) {
	t.Helper()
	poll.Until(t, mac(i).String()+" has a lease", func() bool { return r.Addr(mac(i)).IsValid() })
}

func isDiscover(p *dhcpv4.DHCPv4) bool { return p.MessageType() == dhcpv4.MessageTypeDiscover }

func TestExchange(t *testing.T) {
	for name, tt := range map[string]struct {
		scope  loopback.Scope
		giaddr string
		link   []byte
	}{
		"own address":    {loopback.All, "127.64.0.1", nil},
		"link selection": {loopback.One, "127.0.0.1", gateway.AsSlice()},
	} {
		t.Run(name, func(t *testing.T) {
			r, s := start(t, relay.Config{Scope: tt.scope, Retransmit: time.Hour}, dhcptest.Config{}, 1)
			awaitLease(t, r, 0)
			seen := s.Seen()
			if len(seen) != 2 || !isDiscover(seen[0]) || r.FirstPacket().IsZero() {
				t.Fatalf("want a DISCOVER and a REQUEST, got %v", seen)
			}
			for _, p := range seen {
				agent := p.RelayAgentInfo()
				if p.GatewayIPAddr.String() != tt.giaddr || p.ClassIdentifier() != "iDRAC" || p.TransactionID != seen[0].TransactionID ||
					len(agent.Get(dhcpv4.AgentCircuitIDSubOption)) == 0 || !slices.Equal(agent.Get(dhcpv4.LinkSelectionSubOption), tt.link) {
					t.Errorf("unexpected packet: %s", p.Summary())
				}
			}
			if request := seen[1]; request.RequestedIPAddress().String() != "127.64.0.2" || request.ServerIdentifier().String() != "127.0.0.1" {
				t.Errorf("unexpected REQUEST: %s", request.Summary())
			}
			if got := r.Holder(gateway.Next()); got != mac(0) {
				t.Errorf("the address is held by %q", got)
			}
		})
	}
}

func TestOutstandingIsBounded(t *testing.T) {
	const clients, limit = 500, 7
	r, s := start(t, relay.Config{Outstanding: limit, Retransmit: time.Hour}, dhcptest.Config{}, clients)
	for i := range clients {
		awaitLease(t, r, i)
	}
	open, peak := 0, 0
	for _, p := range s.Seen() {
		open--
		if isDiscover(p) {
			open += 2
		}
		peak = max(peak, open)
	}
	if peak != limit {
		t.Errorf("%d exchanges were open at once, want %d", peak, limit)
	}
}

func TestUnthrottledClientsAllAskAtOnce(t *testing.T) {
	silent := dhcptest.Config{Decide: dhcptest.IgnoreAll}
	_, s := start(t, relay.Config{Outstanding: -1, Retransmit: time.Hour}, silent, 260)
	poll.Until(t, "every client has asked", func() bool { return len(s.Seen()) == 260 })
}

func TestLossAndIgnoredClientsDelayNobodyForGood(t *testing.T) {
	packets := 0
	r, _ := start(t, relay.Config{Outstanding: 2, Retransmit: 10 * time.Millisecond}, dhcptest.Config{
		Decide: func(p *dhcpv4.DHCPv4) dhcptest.Verdict {
			packets++
			if p.ClientHWAddr[5] < 4 || packets%3 == 0 {
				return dhcptest.Ignore
			}
			return dhcptest.Answer
		},
	}, 30)
	for i := 4; i < 30; i++ {
		awaitLease(t, r, i)
	}
	if addr := r.Addr(mac(0)); addr.IsValid() {
		t.Errorf("an ignored client has %s", addr)
	}
}

func TestNAKRestarts(t *testing.T) {
	refused := false
	r, s := start(t, relay.Config{Retransmit: 100 * time.Millisecond}, dhcptest.Config{
		Decide: func(p *dhcpv4.DHCPv4) dhcptest.Verdict {
			if !isDiscover(p) && !refused {
				refused = true
				return dhcptest.Refuse
			}
			return dhcptest.Answer
		},
	}, 1)
	awaitLease(t, r, 0)
	seen := s.Seen()
	if !slices.ContainsFunc(seen, func(p *dhcpv4.DHCPv4) bool { return isDiscover(p) && p.TransactionID != seen[0].TransactionID }) {
		t.Errorf("no second DISCOVER in %v", seen)
	}
}

func renewals(s *dhcptest.Server, relayed bool) []*dhcpv4.DHCPv4 {
	return slices.DeleteFunc(s.Seen(), func(p *dhcpv4.DHCPv4) bool {
		return p.ClientIPAddr.IsUnspecified() || p.GatewayIPAddr.IsUnspecified() == relayed
	})
}

func TestRenewalSkipsTheRelay(t *testing.T) {
	_, s := start(t, relay.Config{Retransmit: time.Hour}, dhcptest.Config{T1: time.Second, T2: time.Hour, Lease: 2 * time.Hour}, 1)
	// A second renewal shows that the answer to the first was heard.
	poll.Until(t, "the client has renewed twice", func() bool { return len(renewals(s, false)) >= 2 })
	if p := renewals(s, false)[0]; p.RelayAgentInfo() != nil || p.RequestedIPAddress() != nil || p.ServerIdentifier() != nil {
		t.Errorf("a renewal has no option 50, 54 or 82: %s", p.Summary())
	}
}

func TestUnansweredLeaseIsReboundAndThenLost(t *testing.T) {
	var down atomic.Bool
	r, s := start(t, relay.Config{Retransmit: 50 * time.Millisecond}, dhcptest.Config{
		T1: time.Second, T2: 2 * time.Second, Lease: 4 * time.Second,
		Decide: func(p *dhcpv4.DHCPv4) dhcptest.Verdict {
			if down.Load() || !p.ClientIPAddr.IsUnspecified() {
				return dhcptest.Ignore
			}
			return dhcptest.Answer
		},
	}, 1)
	poll.Until(t, "the client has tried the relay", func() bool { return len(renewals(s, true)) > 0 })
	down.Store(true)
	poll.Until(t, "the address is given up", func() bool { return r.Holder(gateway.Next()).IsZero() && !r.Addr(mac(0)).IsValid() })
	down.Store(false)
	awaitLease(t, r, 0)
}
