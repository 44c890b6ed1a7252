package dhcp

import (
	"net"
	"net/netip"
	"slices"
	"testing"

	"go.uber.org/zap"
	"golang.org/x/net/ipv4"

	"github.com/muster/muster/internal/engine/worker"
	"github.com/muster/muster/internal/model/metrics"
)

func TestThePaceOfRepliesGoesByTheBusiestRelay(t *testing.T) {
	t.Parallel()
	var replies []answered
	for _, relay := range []string{oob, admin, oob, fixed} {
		replies = append(replies, answered{request: packet{kind: msgDiscover, giaddr: relay}.request(t)})
	}
	if n := mostForOneRelay(replies); n != 2 {
		t.Errorf("four replies to three relays count as %d, want 2", n)
	}
}

func TestAReplyThatCannotBeSentCostsNoOther(t *testing.T) {
	t.Parallel()
	conn, err := net.ListenUDP("udp4", net.UDPAddrFromAddrPort(netip.MustParseAddrPort(us+":0")))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	s := &server{
		Env:  &worker.Env{Config: siteConfig(t), Metrics: metrics.New(), Log: zap.NewNop()},
		conn: ipv4.NewPacketConn(conn), unsent: make(chan []answered, 1),
	}
	// The socket is its own relay, and no datagram can be as long as the second reply.
	r := packet{kind: msgDiscover, giaddr: us, from: conn.LocalAddr().String(), options: agent(19, nil)}.request(t)
	s.unsent <- []answered{{r, offer, []byte{1}}, {r, offer, make([]byte, 1<<16)}, {r, offer, []byte{3}}}
	close(s.unsent)
	s.write()
	families, err := s.Metrics.Registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	counted := map[outcome]float64{}
	for _, family := range families {
		if family.GetName() == "muster_dhcp_packets_total" {
			for _, m := range family.GetMetric() {
				counted[outcome(m.GetLabel()[0].GetValue())] = m.GetCounter().GetValue()
			}
		}
	}
	if counted[offer] != 2 || counted[failed] != 1 {
		t.Fatalf("counted %v, want two offers and one error", counted)
	}
	got := make([]byte, 2)
	for i := range got {
		if _, err := conn.Read(got[i : i+1]); err != nil {
			t.Fatal(err)
		}
	}
	if !slices.Equal(got, []byte{1, 3}) {
		t.Errorf("received the replies %v, want 1 and 3", got)
	}
}
