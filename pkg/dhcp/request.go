package dhcp

import (
	"encoding/hex"
	"errors"
	"net"
	"net/netip"
	"time"
	"unicode/utf8"

	"github.com/insomniacslk/dhcp/dhcpv4"

	"github.com/muster/muster/internal/text"
	"github.com/muster/muster/pkg/inventory"
)

// request is a client's packet. An address that the packet leaves out is the zero Addr.
type request struct {
	packet *dhcpv4.DHCPv4
	kind   dhcpv4.MessageType
	mac    inventory.MAC

	relay     netip.Addr // giaddr
	current   netip.Addr // ciaddr
	requested netip.Addr // option 50
	server    netip.Addr // option 54
	link      netip.Addr // RFC 3527's sub-option, else RFC 3011's option
	override  netip.Addr // RFC 5107: what the relay wants in option 54

	vendorClass, circuitID string
	// relayWantsPort is RFC 8357: the relay listens where it sent from.
	relayWantsPort bool

	from    netip.AddrPort
	local   localLink
	arrived time.Time
}

// localLink is one of dhcp.interfaces. The zero value is any other interface.
type localLink struct {
	index int
	addr  netip.Addr
}

const (
	optionSubnetSelection = dhcpv4.GenericOptionCode(118)
	subOptionRelayPort    = dhcpv4.GenericOptionCode(19)
	maxLabel              = 128
)

func parse(data []byte) (*request, error) {
	p, err := dhcpv4.FromBytes(data)
	if err != nil {
		return nil, err
	}
	if p.OpCode != dhcpv4.OpcodeBootRequest || len(p.ClientHWAddr) != len(inventory.MAC{}) {
		return nil, errors.New("not a request from an Ethernet client")
	}
	r := &request{
		packet: p, kind: p.MessageType(), mac: inventory.MAC(p.ClientHWAddr),
		relay: addr(p.GatewayIPAddr), current: addr(p.ClientIPAddr),
		requested: addr(p.RequestedIPAddress()), server: addr(p.ServerIdentifier()),
		link:        addr(p.Options.Get(optionSubnetSelection)),
		vendorClass: text.Clean(p.ClassIdentifier(), maxLabel),
	}
	if agent := p.RelayAgentInfo(); agent != nil && r.relay.IsValid() {
		if link := addr(agent.Get(dhcpv4.LinkSelectionSubOption)); link.IsValid() {
			r.link = link
		}
		r.override = addr(agent.Get(dhcpv4.ServerIdentifierOverrideSubOption))
		r.circuitID = label(agent.Get(dhcpv4.AgentCircuitIDSubOption))
		r.relayWantsPort = agent.Has(subOptionRelayPort)
	}
	switch r.kind {
	case dhcpv4.MessageTypeDiscover, dhcpv4.MessageTypeRequest, dhcpv4.MessageTypeDecline,
		dhcpv4.MessageTypeRelease, dhcpv4.MessageTypeInform:
	default:
		return nil, errors.New("no message type that a client sends")
	}
	if r.mac.IsZero() {
		return nil, errors.New("no client address")
	}
	return r, nil
}

// origin returns an address in the client's segment, or the zero Addr when nothing shows it.
func (r *request) origin() netip.Addr {
	switch {
	case r.relay.IsValid() && r.link.IsValid():
		return r.link
	case r.relay.IsValid():
		return r.relay
	case r.current.IsValid():
		return r.current // RFC 2131 4.3.2: a renewal skips the relay, and ciaddr is trusted
	default:
		return r.local.addr
	}
}

func addr(ip net.IP) netip.Addr {
	a, _ := netip.AddrFromSlice(ip)
	if a = a.Unmap(); !a.Is4() || a.IsUnspecified() {
		return netip.Addr{}
	}
	return a
}

// label shows a circuit id as text if it is text, and in hex otherwise, as switches send both.
func label(raw []byte) string {
	raw = raw[:min(len(raw), maxLabel)]
	if s := string(raw); text.Clean(s, maxLabel) == s && utf8.Valid(raw) {
		return s
	}
	return "0x" + hex.EncodeToString(raw)
}
