// Package relay plays any number of DHCP clients, and the relay agent in front of them,
// on one UDP socket and two goroutines. client.go has a client's state machine.
package relay

import (
	"cmp"
	"context"
	"math/rand/v2"
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/muster/muster/internal/lab/sim/loopback"
	"github.com/muster/muster/internal/util/pace"
	"github.com/muster/muster/pkg/inventory"
)

type Config struct {
	// Scope One makes 127.0.0.1 the giaddr, and names the segment by link selection.
	Scope loopback.Scope
	Port  uint16
	// Outstanding bounds the exchanges in flight: 0 is 256, and negative is no bound.
	Outstanding int
	// Retransmit is the first retransmission's delay; 0 is four seconds.
	Retransmit time.Duration
	Seed       uint64
}

// Port is a network port that wants an address.
type Port struct {
	MAC         inventory.MAC
	VendorClass string
	// Gateway is the relay's address on the port's segment.
	Gateway netip.Addr
	// CircuitID and RemoteID name the switch port and the switch in option 82. Without
	// them, the port is one of its own on a switch that has no name.
	CircuitID, RemoteID string
	// Once ends the client at its first lease, as boot firmware does.
	Once bool
}

// Relay is safe for concurrent use.
type Relay struct {
	cfg  Config
	conn *net.UDPConn
	wake pace.Signal
	quit context.CancelFunc
	wg   sync.WaitGroup

	mu       sync.Mutex
	server   netip.AddrPort
	first    time.Time
	rand     *rand.Rand
	clients  map[inventory.MAC]*client
	holders  map[netip.Addr]*client
	waiting  []*client // for a place among the outstanding exchanges
	replying []*client // have a place, and must send their next packet
	inFlight int
}

// New binds the relay's socket. Nothing is sent before [Relay.SetServer].
func New(cfg Config) (*Relay, error) {
	conn, err := loopback.ListenUDP(cfg.Scope, cfg.Port)
	if err != nil {
		return nil, err
	}
	// A smaller buffer only drops replies, which retransmission covers.
	_ = conn.SetReadBuffer(4 << 20)
	cfg.Outstanding = cmp.Or(cfg.Outstanding, 256)
	cfg.Retransmit = cmp.Or(cfg.Retransmit, 4*time.Second)
	ctx, quit := context.WithCancel(context.Background())
	r := &Relay{
		cfg:     cfg,
		conn:    conn,
		wake:    pace.NewSignal(),
		quit:    quit,
		rand:    rand.New(rand.NewPCG(cfg.Seed, 67)),
		clients: map[inventory.MAC]*client{},
		holders: map[netip.Addr]*client{},
	}
	r.wg.Go(func() { r.sendLoop(ctx) })
	r.wg.Go(r.receiveLoop)
	return r, nil
}

// Close stops every client. Call it once.
func (r *Relay) Close() error {
	r.quit()
	err := r.conn.Close()
	r.wg.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, c := range r.clients {
		c.cancelTimer()
	}
	return err
}

// Port returns the UDP port on which the relay hears replies.
func (r *Relay) Port() uint16 { return r.conn.LocalAddr().(*net.UDPAddr).AddrPort().Port() }

func (r *Relay) SetServer(server netip.AddrPort) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.server = server
	r.wake.Ring()
}

// FirstPacket returns when the first packet was sent, or the zero time.
func (r *Relay) FirstPacket() time.Time {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.first
}

// Plug starts the port's DHCP afresh. On the same segment it keeps its address meanwhile.
func (r *Relay) Plug(p Port) {
	r.mu.Lock()
	defer r.mu.Unlock()
	c := r.client(p.MAC)
	if c.Gateway != p.Gateway {
		r.assign(c, netip.Addr{})
	}
	c.Port = p
	r.begin(c, selecting)
	r.enqueue(c)
	r.wake.Ring()
}

// Unplug silences the port. It remembers its address.
func (r *Relay) Unplug(mac inventory.MAC) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if c := r.clients[mac]; c != nil {
		r.stop(c)
		r.wake.Ring()
	}
}

// SetStatic ends the port's DHCP and gives it an address, or none for the zero one.
func (r *Relay) SetStatic(mac inventory.MAC, addr netip.Addr) {
	r.mu.Lock()
	defer r.mu.Unlock()
	c := r.client(mac)
	r.stop(c)
	r.assign(c, addr)
	c.expiry = time.Time{}
	r.wake.Ring()
}

// Addr returns the port's address, or the zero one.
func (r *Relay) Addr(mac inventory.MAC) netip.Addr {
	r.mu.Lock()
	defer r.mu.Unlock()
	if c := r.clients[mac]; c != nil {
		return c.addr
	}
	return netip.Addr{}
}

// Holder returns the port that answers on an address, or the zero MAC.
func (r *Relay) Holder(addr netip.Addr) inventory.MAC {
	r.mu.Lock()
	defer r.mu.Unlock()
	if c := r.holders[addr]; c != nil {
		return c.MAC
	}
	return inventory.MAC{}
}

func (r *Relay) client(mac inventory.MAC) *client {
	c := r.clients[mac]
	if c == nil {
		c = &client{Port: Port{MAC: mac}, circuit: len(r.clients)}
		r.clients[mac] = c
	}
	return c
}

// Settled reports whether no client is in an exchange, or waiting to begin one.
func (r *Relay) Settled() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.inFlight == 0 && len(r.waiting) == 0
}
