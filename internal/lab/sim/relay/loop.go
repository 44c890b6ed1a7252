package relay

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"time"

	"github.com/muster/muster/internal/lab/sim/loopback"
)

// batchSize bounds how long the sender keeps the lock from the receiver.
const batchSize = 64

func (r *Relay) sendLoop(ctx context.Context) {
	var batch []client
	for {
		var server netip.AddrPort
		batch, server = r.collect(batch[:0], time.Now())
		for i := range batch {
			data, from := encode(&batch[i], r.cfg.Scope)
			var control []byte
			if r.cfg.Scope == loopback.All {
				control = loopback.From(from)
			}
			// Any other failure is a lost packet, and the client's timer is already set.
			if _, _, err := r.conn.WriteMsgUDPAddrPort(data, control, server); errors.Is(err, net.ErrClosed) {
				return
			}
		}
		if len(batch) < batchSize && !r.wake.Wait(ctx) {
			return
		}
	}
}

// collect returns copies of the clients that send now, and their server.
func (r *Relay) collect(batch []client, now time.Time) ([]client, netip.AddrPort) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.server.IsValid() {
		return batch, r.server
	}
	for len(batch) < batchSize {
		c := r.nextSender()
		if c == nil {
			break
		}
		r.setTimer(c, r.retransmitAt(c, now))
		c.tries++
		batch = append(batch, *c)
	}
	if r.first.IsZero() && len(batch) > 0 {
		r.first = now
	}
	return batch, r.server
}

// nextSender skips clients that have moved on since they were queued.
func (r *Relay) nextSender() *client {
	for len(r.replying) > 0 {
		c := r.replying[0]
		r.replying = r.replying[1:]
		if c.placed && c.state == requesting {
			return c
		}
	}
	for len(r.waiting) > 0 && (r.cfg.Outstanding < 0 || r.inFlight < r.cfg.Outstanding) {
		c := r.waiting[0]
		r.waiting, c.queued = r.waiting[1:], false
		if c.state != idle && c.state != bound && !c.placed {
			c.placed = true
			r.inFlight++
			return c
		}
	}
	return nil
}

func (r *Relay) receiveLoop() {
	buf := make([]byte, 1500)
	for {
		n, _, err := r.conn.ReadFromUDPAddrPort(buf)
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			continue
		}
		m, ok := decode(buf[:n])
		if !ok {
			continue
		}
		r.mu.Lock()
		if c := r.clients[m.mac]; c != nil {
			r.onReply(c, m, time.Now())
		}
		r.mu.Unlock()
		r.wake.Ring()
	}
}
