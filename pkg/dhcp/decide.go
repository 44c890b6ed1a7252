package dhcp

import (
	"net/netip"
	"slices"

	"github.com/insomniacslk/dhcp/dhcpv4"

	"github.com/muster/muster/internal/config"
)

// outcome is what becomes of a packet. It is also the label under which it is counted.
type outcome string

const (
	offer    outcome = "offer"
	ack      outcome = "ack"
	nak      outcome = "nak"
	inform   outcome = "inform"
	declined outcome = "decline"
	released outcome = "release"

	// These are not final. allocate becomes offer, segmentFull or wait, and adopt becomes ack, nak or wait.
	allocate outcome = "allocate"
	adopt    outcome = "adopt"
	// wait puts the packet in the shard's waiting room, to be decided again.
	wait outcome = "wait"

	// The packet gets no reply.
	malformed     outcome = "malformed"
	overload      outcome = "overload"
	duplicate     outcome = "duplicate"
	noSegment     outcome = "no_segment"
	otherServer   outcome = "other_server"
	unknownClient outcome = "unknown_client"
	segmentFull   outcome = "segment_full"
	unchecked     outcome = "unchecked"
	noReservation outcome = "no_reservation"
	wrongSegment  outcome = "wrong_segment"
	dormantLink   outcome = "dormant"
	failed        outcome = "error"
)

func finalOutcomes() []outcome {
	return []outcome{
		offer, ack, nak, inform, declined, released, malformed, overload, duplicate, noSegment,
		otherServer, unknownClient, segmentFull, unchecked, noReservation, wrongSegment, dormantLink, failed,
	}
}

// segment is a configured network and its name.
type segment struct {
	name string
	config.Network
}

// client is what is stored about a MAC. The zero value is a stranger.
type client struct {
	ip       netip.Addr
	reserved bool
	// dormant marks the host port of a DPU other than the primary.
	dormant bool
}

// route finds the request's segment, or says why it is none of this server's business.
func route(cfg *config.Config, r *request) (segment, outcome) {
	name, network, ok := cfg.NetworkOf(r.origin())
	switch {
	case !ok || network.ExternalDHCP:
		return segment{}, noSegment
	case r.server.IsValid() && r.server != cfg.DHCP.ServerAddress && r.server != r.override:
		return segment{}, otherServer // RFC 2131 4.3.2: the client chose another's offer
	}
	return segment{name, network}, ""
}

func serverID(cfg *config.Config, r *request) netip.Addr {
	if r.override.IsValid() {
		return r.override
	}
	return cfg.DHCP.ServerAddress
}

// infrastructure reports whether ip is known to be a relay's or a server's. A segment's
// pool holds such addresses when reserve_first is too low.
func infrastructure(cfg *config.Config, r *request, seg segment, ip netip.Addr) bool {
	return slices.Contains([]netip.Addr{r.relay, r.link, r.local.addr, cfg.DHCP.ServerAddress, seg.NextServer}, ip) ||
		slices.Contains(cfg.DHCP.DNSServers, ip) || slices.Contains(cfg.DHCP.NTPServers, ip)
}

// mayKeep reports whether the client's address is one to use in this segment. The
// configuration may have changed since a dynamic one was given.
func mayKeep(cfg *config.Config, r *request, seg segment, c client) bool {
	switch {
	case !seg.Prefix.Contains(c.ip):
		return false
	case c.reserved:
		return true
	}
	return seg.Allocation != config.Reserved && !infrastructure(cfg, r, seg, c.ip) &&
		config.Covers(seg.Spans(), config.AddrValue(c.ip))
}

// decide applies RFC 2131 4.3 to a routed request.
func decide(cfg *config.Config, r *request, seg segment, c client) outcome {
	if c.dormant && r.kind != dhcpv4.MessageTypeRelease {
		return dormantLink
	}
	here := seg.Prefix.Contains(c.ip)
	switch r.kind {
	case dhcpv4.MessageTypeDiscover:
		return decideDiscover(seg, c, mayKeep(cfg, r, seg, c))
	case dhcpv4.MessageTypeRequest:
		if !c.ip.IsValid() && isRenewal(r) && mayKeep(cfg, r, seg, client{ip: r.current}) {
			return adopt // its lease is not on record
		}
		return decideRequest(r, c, mayKeep(cfg, r, seg, c))
	case dhcpv4.MessageTypeDecline:
		if here && r.requested == c.ip {
			return declined
		}
	case dhcpv4.MessageTypeRelease:
		if here && r.current == c.ip {
			return released
		}
	default:
		if seg.Prefix.Contains(r.current) {
			return inform
		}
	}
	return unknownClient
}

// isRenewal reports whether a REQUEST shows that the client is using the address in ciaddr.
// Firmware may leave an old address there while it asks for an offer, or for another address.
func isRenewal(r *request) bool {
	if r.requested.IsValid() && (r.server.IsValid() || r.requested != r.current) {
		return false
	}
	return r.relay.IsValid() || r.from.Addr() == r.current
}

func decideDiscover(seg segment, c client, keep bool) outcome {
	switch {
	case keep:
		return offer
	case c.reserved:
		return wrongSegment
	case seg.Allocation == config.Reserved:
		return noReservation
	}
	return allocate // new, moved here from another segment, or on an address that it must leave
}

func decideRequest(r *request, c client, keep bool) outcome {
	wanted := r.current
	if !wanted.IsValid() {
		wanted = r.requested
	}
	initReboot := !r.server.IsValid() && !r.current.IsValid()
	switch {
	case !wanted.IsValid():
		return malformed
	case keep && wanted == c.ip:
		return ack
	case initReboot && !c.ip.IsValid():
		return unknownClient // 4.3.2: another server may know it
	}
	return nak
}
