package dhcp

import (
	"fmt"

	"github.com/insomniacslk/dhcp/dhcpv4"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/model/reason"
)

// viaUnknownRelay reports whether a client is looking for a server through a relay that lies in no segment.
// Only a DISCOVER counts: a REQUEST may be a second relay's copy of one that was acknowledged.
func viaUnknownRelay(cfg *config.Config, r *request) bool {
	_, _, known := cfg.NetworkOf(r.origin())
	return r.kind == dhcpv4.MessageTypeDiscover && r.relay.IsValid() && !known
}

// describeUnknownRelay names nothing of the client, so that the status can group BMCs by it.
func describeUnknownRelay(r *request) string {
	if r.link.IsValid() {
		return fmt.Sprintf("relay %s selects the link %s, which lies in no segment", r.relay, r.link)
	}
	return fmt.Sprintf("relay %s lies in no segment", r.relay)
}

// noteUnknownRelay blocks known hardware, unless another relay has just got it its lease.
func (l *leases) noteUnknownRelay(x *exchange) {
	if held := l.held[x.mac]; held != nil && held.LeasedAt != nil && l.tx.Now.Sub(*held.LeasedAt) <= repeatWindow {
		return
	}
	l.refuse(x, reason.UnknownRelay.Blocked("%s", describeUnknownRelay(x.request)))
}
