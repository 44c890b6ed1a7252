package chaos

import (
	"math/rand/v2"
	"net"
	"net/netip"
	"sync"
	"testing"

	"github.com/insomniacslk/dhcp/dhcpv4"

	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness"
)

const lossRate = 0.1

// switchboard stands between the simulator's relay and the replicas. It sends each request
// to any replica that runs, loses a tenth of the packets each way, and sees every ACK.
type switchboard struct {
	t       *testing.T
	front   *net.UDPConn
	tapPort uint16

	mu            sync.Mutex
	random        *rand.Rand
	seen, dropped int
	leases        map[inventory.MAC]netip.Addr
	holders       map[netip.Addr]inventory.MAC
}

func newSwitchboard(
	t *testing.T, seed uint64, relayPort uint16, targets func() []netip.AddrPort, gateways ...netip.Addr,
) *switchboard {
	b := &switchboard{
		t: t, tapPort: uint16(freePort(t)), random: rand.New(rand.NewPCG(seed, 1)),
		leases: map[inventory.MAC]netip.Addr{}, holders: map[netip.Addr]inventory.MAC{},
	}
	b.front = b.listen(netip.MustParseAddrPort("127.0.0.1:0"), func(_ []byte, pick uint64) netip.AddrPort {
		if running := targets(); len(running) > 0 {
			return running[pick%uint64(len(running))]
		}
		return netip.AddrPort{}
	})
	for _, gateway := range gateways {
		b.listen(netip.AddrPortFrom(gateway, b.tapPort), func(packet []byte, _ uint64) netip.AddrPort {
			b.note(packet)
			return netip.AddrPortFrom(gateway, relayPort)
		})
	}
	return b
}

func (b *switchboard) listen(at netip.AddrPort, route func(packet []byte, pick uint64) netip.AddrPort) *net.UDPConn {
	conn, err := net.ListenUDP("udp4", net.UDPAddrFromAddrPort(at))
	harness.Must(b.t, err)
	harness.Must(b.t, conn.SetReadBuffer(4<<20))
	var wg sync.WaitGroup
	b.t.Cleanup(func() {
		_ = conn.Close()
		wg.Wait()
	})
	wg.Go(func() {
		for buf := make([]byte, 2048); ; {
			n, err := conn.Read(buf)
			if err != nil {
				return
			}
			b.mu.Lock()
			lost, pick := b.random.Float64() < lossRate, b.random.Uint64()
			b.seen++
			if lost {
				b.dropped++
			}
			b.mu.Unlock()
			if to := route(buf[:n], pick); to.IsValid() && !lost {
				_, _ = conn.WriteToUDPAddrPort(buf[:n], to) // one more lost packet
			}
		}
	})
	return conn
}

// note checks an ACK against all before it, whether or not it then reaches its client.
func (b *switchboard) note(packet []byte) {
	p, err := dhcpv4.FromBytes(packet)
	if err != nil || p.MessageType() != dhcpv4.MessageTypeAck {
		return
	}
	mac, ip := inventory.MAC(p.ClientHWAddr), netip.AddrFrom4([4]byte(p.YourIPAddr.To4()))
	b.mu.Lock()
	defer b.mu.Unlock()
	if was, ok := b.leases[mac]; ok && was != ip {
		b.t.Errorf("%s was acknowledged %s, and then %s", mac, was, ip)
	}
	if other, ok := b.holders[ip]; ok && other != mac {
		b.t.Errorf("%s was acknowledged to %s, and then to %s", ip, other, mac)
	}
	b.leases[mac], b.holders[ip] = ip, mac
}
