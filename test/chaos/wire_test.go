package chaos

import (
	"io"
	"math/rand/v2"
	"net"
	"net/netip"
	"sync"
	"testing"

	"github.com/insomniacslk/dhcp/dhcpv4"

	"github.com/muster/muster/pkg/inventory"
)

// cable forwards TCP connections, and can cut them.
type cable struct {
	listener net.Listener

	mu    sync.Mutex
	conns map[net.Conn]bool
	down  bool
}

func newCable(t *testing.T, network, target string) *cable {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	c := &cable{listener: listener, conns: map[net.Conn]bool{}}
	t.Cleanup(func() {
		_ = listener.Close()
		c.cut(true)
	})
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			go c.forward(near, network, target)
		}
	}()
	return c
}

func (c *cable) forward(near net.Conn, network, target string) {
	defer near.Close()
	c.mu.Lock()
	down := c.down
	c.conns[near] = true
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.conns, near)
	}()
	if down {
		return
	}
	far, err := net.Dial(network, target)
	if err != nil {
		return
	}
	defer far.Close()
	ended := make(chan struct{}, 2)
	for _, way := range [][2]net.Conn{{near, far}, {far, near}} {
		go func() {
			_, _ = io.Copy(way[0], way[1]) // it ends with either side
			ended <- struct{}{}
		}()
	}
	<-ended
}

// cut ends every connection. With down, no new one gets through until the next cut.
func (c *cable) cut(down bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.down = down
	for conn := range c.conns {
		_ = conn.Close()
	}
}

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

func newSwitchboard(t *testing.T, seed uint64, relayPort uint16, targets func() []netip.AddrPort, gateways ...netip.Addr) *switchboard {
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
	must(b.t, err)
	must(b.t, conn.SetReadBuffer(4<<20))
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
			if b.seen++; lost {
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
