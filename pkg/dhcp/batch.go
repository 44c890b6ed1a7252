package dhcp

import (
	"net/netip"
	"time"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/pkg/inventory"
)

// staleAfter is when a packet is no longer worth serving, because its client has sent it again (RFC 2131 4.1).
const staleAfter = 4 * time.Second

// exchange is a routed request, what is stored about its client, and what was decided.
type exchange struct {
	*request

	// segment is the zero value for a request through a relay that lies in no segment.
	segment segment
	client  client
	outcome outcome
	ip      netip.Addr
}

// batch gathers the packets for one transaction, with each MAC once.
type batch struct {
	exchanges []*exchange
	byMAC     map[inventory.MAC]*exchange
}

// add offers the batch a packet. It returns the packet that is left out, if any, and why. A retransmission, or a
// second relay's copy, replaces the packet that it repeats. Any other second packet of a MAC gets nextBatch.
func (b *batch) add(cfg *config.Config, r *request, now time.Time) (leftOut *request, why outcome) {
	seg, refusal := route(cfg, r)
	earlier := b.byMAC[r.mac]
	switch {
	case now.Sub(r.arrived) > staleAfter:
		return r, overload
	case refusal != "" && !viaUnknownRelay(cfg, r):
		return r, refusal
	case earlier == nil:
		b.byMAC[r.mac] = &exchange{request: r, segment: seg}
		b.exchanges = append(b.exchanges, b.byMAC[r.mac])
		return nil, ""
	case earlier.kind != r.kind || earlier.packet.TransactionID != r.packet.TransactionID:
		return r, nextBatch
	case refusal != "":
		return r, refusal // a copy that cannot be served replaces nothing
	}
	leftOut = earlier.request
	earlier.request, earlier.segment = r, seg
	return leftOut, duplicate
}

func macsOf(exchanges []*exchange) []inventory.MAC {
	macs := make([]inventory.MAC, len(exchanges))
	for i, x := range exchanges {
		macs[i] = x.mac
	}
	return macs
}

func currentAddresses(exchanges []*exchange) []netip.Addr {
	ips := make([]netip.Addr, len(exchanges))
	for i, x := range exchanges {
		ips[i] = x.current
	}
	return ips
}
