package dhcp

import (
	"cmp"
	"net/netip"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/insomniacslk/dhcp/dhcpv4"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/pkg/inventory"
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

var finalOutcomes = []outcome{
	offer, ack, nak, inform, declined, released, malformed, overload, duplicate, noSegment,
	otherServer, unknownClient, segmentFull, unchecked, noReservation, wrongSegment, dormantLink, failed,
}

// segment is a configured network and its name.
type segment struct {
	name string
	config.Network
}

// client is what is stored about a MAC. The zero value is an unlisted device with no address.
type client struct {
	ip       netip.Addr
	segment  string
	reserved bool
	// circuitID names the switch port through which it last took a lease.
	circuitID string
	// machine is the host, if any, whose admin address ip is.
	machine             uuid.UUID
	offeredAt, leasedAt time.Time
	// tracked is set for an expected or explored BMC. It is awaited until it has passed this phase.
	tracked, awaited bool
	// role and bmc are set for a port of a machine: its place there, and that machine's BMC.
	role record.PortRole
	bmc  inventory.MAC
}

// route finds the request's segment, or says why this server does not answer.
func route(cfg *config.Config, r *request) (segment, outcome) {
	name, network, ok := cfg.NetworkOf(r.origin())
	switch {
	case !ok || network.ExternalDHCP:
		return segment{}, noSegment
	case r.server.IsValid() && r.server != cfg.DHCP.ServerAddress && r.server != r.override:
		return segment{}, otherServer // RFC 2131 4.3.2: the client chose another server's offer
	}
	return segment{name, network}, ""
}

// viaUnknownRelay reports whether a client is looking for a server through a relay that lies in no segment.
// Only a DISCOVER counts, because a REQUEST may be a second relay's copy of a packet that was acknowledged.
func viaUnknownRelay(cfg *config.Config, r *request) bool {
	_, _, known := cfg.NetworkOf(r.origin())
	return r.kind == dhcpv4.MessageTypeDiscover && r.relay.IsValid() && !known
}

// isInfrastructure reports whether ip is known to be a relay's or a server's. A segment's
// pool holds such addresses when reserve_first is too low.
func isInfrastructure(cfg *config.Config, r *request, seg segment, ip netip.Addr) bool {
	own := []netip.Addr{r.relay, r.link, r.local.addr, cfg.DHCP.ServerAddress, seg.NextServer}
	return slices.Contains(own, ip) ||
		slices.Contains(cfg.DHCP.DNSServers, ip) || slices.Contains(cfg.DHCP.NTPServers, ip)
}

// mayKeep reports whether the client's address may be used in this segment.
// The configuration may have changed since a dynamic address was given.
func mayKeep(cfg *config.Config, r *request, seg segment, c client) bool {
	switch {
	case !seg.Prefix.Contains(c.ip):
		return false
	case c.reserved:
		return true
	}
	return seg.Allocation != config.Reserved && !isInfrastructure(cfg, r, seg, c.ip) &&
		config.Covers(seg.Spans(), config.AddrValue(c.ip))
}

// decide answers a routed request. The numbers are sections of RFC 2131.
func decide(cfg *config.Config, r *request, seg segment, c client) outcome {
	here := seg.Prefix.Contains(c.ip)
	switch {
	case c.role == record.PortDormant && !c.reserved && r.kind != dhcpv4.MessageTypeRelease:
		return dormantLink // a host must boot through its primary DPU, so the others' ports get no address
	case r.kind == dhcpv4.MessageTypeDiscover:
		return decideDiscover(cfg, r, seg, c) // 4.3.1
	case r.kind == dhcpv4.MessageTypeRequest:
		return decideRequest(cfg, r, seg, c) // 4.3.2
	case r.kind == dhcpv4.MessageTypeDecline && here && r.requested == c.ip:
		return declined // 4.3.3
	case r.kind == dhcpv4.MessageTypeRelease && here && r.current == c.ip:
		return released // 4.3.4
	case r.kind == dhcpv4.MessageTypeInform && seg.Prefix.Contains(r.current):
		return inform // 4.3.5
	}
	return unknownClient
}

func decideDiscover(cfg *config.Config, r *request, seg segment, c client) outcome {
	switch {
	case mayKeep(cfg, r, seg, c):
		return offer // 4.3.1: the client's current or previous address comes first
	case c.reserved:
		return wrongSegment
	case seg.Allocation == config.Reserved:
		return noReservation
	}
	return allocate // 4.3.1: the client is new, has come from another segment, or must leave its address
}

func decideRequest(cfg *config.Config, r *request, seg segment, c client) outcome {
	wanted := cmp.Or(r.current, r.requested)
	initReboot := !r.server.IsValid() && !r.current.IsValid()
	switch {
	case !c.ip.IsValid() && isRenewal(r) && mayKeep(cfg, r, seg, client{ip: r.current}):
		return adopt // the client uses an address whose lease is not on record
	case !wanted.IsValid():
		return malformed // table 4: a REQUEST names an address in ciaddr or in option 50
	case wanted == c.ip && mayKeep(cfg, r, seg, c):
		return ack // 4.3.2: the client is right about its address
	case initReboot && !c.ip.IsValid():
		return unknownClient // 4.3.2: stay silent, because another server may know the client
	}
	return nak // 4.3.2: the address is wrong, or on the wrong network
}

// isRenewal reports whether a REQUEST shows that the client is using the address in ciaddr.
// Firmware may leave an old address there while it asks for an offer, or for another address.
func isRenewal(r *request) bool {
	if r.requested.IsValid() && (r.server.IsValid() || r.requested != r.current) {
		return false
	}
	return r.relay.IsValid() || r.from.Addr() == r.current
}
