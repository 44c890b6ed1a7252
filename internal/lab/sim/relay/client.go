package relay

import (
	"encoding/binary"
	"net/netip"
	"time"

	"github.com/insomniacslk/dhcp/dhcpv4"
)

// state is a client's place in RFC 2131's figure 5.
type state uint8

const (
	idle state = iota
	selecting
	requesting
	bound
	renewing
	rebinding
)

// maxRequests is how often a REQUEST is sent before the client gives its offer up.
const maxRequests = 4

type client struct {
	Port
	circuit int

	state    state
	xid      dhcpv4.TransactionID
	tries    int
	placed   bool // counts as an outstanding exchange
	queued   bool
	addr     netip.Addr
	offered  netip.Addr
	serverID netip.Addr

	rebindAt, expiry time.Time
	timer            *time.Timer
}

// setTimer replaces the client's timer. The caller holds the relay's lock.
func (r *Relay) setTimer(c *client, due time.Time) {
	c.cancelTimer()
	var timer *time.Timer
	timer = time.AfterFunc(time.Until(due), func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if c.timer == timer { // or else it was cancelled while this waited for the lock
			r.onTimer(c, time.Now())
			r.wake.Ring()
		}
	})
	c.timer = timer
}

func (c *client) cancelTimer() {
	if c.timer != nil {
		c.timer.Stop()
		c.timer = nil
	}
}

// stop ends whatever the client was doing. It keeps its lease.
func (r *Relay) stop(c *client) {
	c.cancelTimer()
	r.release(c)
	if c.offered != c.addr && r.holders[c.offered] == c {
		delete(r.holders, c.offered)
	}
	c.state, c.offered = idle, netip.Addr{}
}

func (r *Relay) release(c *client) {
	if c.placed {
		c.placed = false
		r.inFlight--
	}
}

func (r *Relay) begin(c *client, s state) {
	r.stop(c)
	c.state, c.tries = s, 0
	binary.BigEndian.PutUint32(c.xid[:], r.rand.Uint32())
}

func (r *Relay) enqueue(c *client) {
	if !c.queued {
		c.queued = true
		r.waiting = append(r.waiting, c)
	}
}

func (r *Relay) assign(c *client, addr netip.Addr) {
	if r.holders[c.addr] == c {
		delete(r.holders, c.addr)
	}
	c.addr = addr
	if addr.IsValid() {
		r.holders[addr] = c
	}
}

func (r *Relay) onReply(c *client, p *dhcpv4.DHCPv4, now time.Time) {
	kind, addr := p.MessageType(), toAddr(p.YourIPAddr)
	awaitsACK := c.state == requesting || c.state == renewing || c.state == rebinding
	switch {
	case p.TransactionID != c.xid:
	case kind == dhcpv4.MessageTypeOffer && c.state == selecting && addr.IsValid():
		c.state, c.tries, c.offered, c.serverID = requesting, 0, addr, toAddr(p.ServerIdentifier())
		// A real port has its address microseconds after the ACK. Ours may lag under load,
		// so it answers from now on, and the service never outruns it.
		if r.holders[addr] == nil {
			r.holders[addr] = c
		}
		c.cancelTimer()
		if c.placed {
			r.replying = append(r.replying, c)
		} else {
			r.enqueue(c)
		}
	case kind == dhcpv4.MessageTypeAck && awaitsACK && addr.IsValid():
		r.stop(c)
		r.assign(c, addr)
		if !c.Once {
			// The defaults are those of RFC 2131 4.4.5. The floor keeps a T1 of zero from spinning.
			lease := max(p.IPAddressLeaseTime(time.Hour), time.Second)
			renew := min(max(p.IPAddressRenewalTime(lease/2), time.Second/4), lease)
			rebind := min(p.IPAddressRebindingTime(lease/8*7), lease)
			c.state, c.rebindAt, c.expiry = bound, now.Add(rebind), now.Add(lease)
			r.setTimer(c, now.Add(renew))
		}
	case kind == dhcpv4.MessageTypeNak && awaitsACK:
		r.begin(c, selecting)
		r.assign(c, netip.Addr{})
		// The pause keeps a server that refuses its own offers from causing a storm.
		r.setTimer(c, now.Add(r.cfg.Retransmit/4))
	}
}

// onTimer moves a client on when it has heard nothing. It gives up its place, so that
// clients which the server ignores do not hold up the rest.
func (r *Relay) onTimer(c *client, now time.Time) {
	r.release(c)
	switch {
	case c.addr.IsValid() && !c.expiry.IsZero() && !now.Before(c.expiry):
		r.begin(c, selecting)
		r.assign(c, netip.Addr{})
	case c.state == requesting && c.tries >= maxRequests:
		r.begin(c, selecting)
	case (c.state == bound || c.state == renewing) && !now.Before(c.rebindAt):
		r.begin(c, rebinding)
	case c.state == bound:
		r.begin(c, renewing)
	}
	r.enqueue(c)
}

// retransmitAt doubles the delay four times, with jitter: 4 s to 64 s, give or take one (RFC 2131 4.1).
func (r *Relay) retransmitAt(c *client, now time.Time) time.Time {
	base := r.cfg.Retransmit
	at := now.Add(base<<min(c.tries, 4) + time.Duration((r.rand.Float64()-0.5)*float64(base)/2))
	switch {
	case c.state == renewing && at.After(c.rebindAt):
		return c.rebindAt
	case c.state == rebinding && at.After(c.expiry):
		return c.expiry
	}
	return at
}
