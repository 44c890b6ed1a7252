package dhcp

import (
	"cmp"
	"encoding/hex"
	"errors"
	"net"
	"net/netip"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/insomniacslk/dhcp/dhcpv4"

	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/inventory"
)

// request is a client's packet. An address that the packet leaves out is the zero Addr.
type request struct {
	header  header
	options options
	kind    dhcpv4.MessageType
	mac     inventory.MAC

	relay     netip.Addr // giaddr
	current   netip.Addr // ciaddr
	requested netip.Addr // option 50
	server    netip.Addr // option 54
	link      netip.Addr // RFC 3527: an address by which the relay names the segment
	override  netip.Addr // RFC 5107: what the relay wants in option 54

	vendorClass, circuitID string
	// relayWantsPort is RFC 8357: the relay listens where it sent from.
	relayWantsPort bool

	from netip.AddrPort
	// local is the link on which the packet arrived, and broadcast says that it was sent to all of that link.
	local     localLink
	broadcast bool
	arrived   time.Time

	familiarity familiarity
}

// localLink is one of dhcp.interfaces. The zero value is any other interface.
type localLink struct {
	index int
	// addr is the server's own address there, and prefix that of its segment.
	addr   netip.Addr
	prefix netip.Prefix
}

const (
	subOptionRelayPort = dhcpv4.GenericOptionCode(19)
	maxLabel           = 128
)

// parse reads a client's packet. It ignores RFC 3011's option 118, with which a client could pick its own segment.
func parse(data []byte) (*request, error) {
	h, o, err := decode(data)
	if err != nil {
		return nil, err
	}
	if h[opAt] != byte(dhcpv4.OpcodeBootRequest) || !h.hasMAC() {
		return nil, errors.New("not a request from an Ethernet client")
	}
	r := &request{
		header: h, options: o, mac: inventory.MAC(h[hardwareAddressAt:]),
		relay: addr(h[giaddrAt:][:addrLength]), current: addr(h[ciaddrAt:][:addrLength]),
		requested: o.addr(dhcpv4.OptionRequestedIPAddress), server: o.addr(dhcpv4.OptionServerIdentifier),
		// RFC 2132 2: a text option may end in NULs.
		vendorClass: text.Clean(strings.TrimRight(string(o.get(dhcpv4.OptionClassIdentifier)), "\x00"), maxLabel),
	}
	if kind := o.get(dhcpv4.OptionDHCPMessageType); len(kind) == 1 {
		r.kind = dhcpv4.MessageType(kind[0])
	}
	if r.relay.IsValid() {
		r.readAgent(o.get(dhcpv4.OptionRelayAgentInformation))
	}
	// RFC 2131 table 5 forbids the fields that are cleared here. Left over from an old lease,
	// they would keep a client from ever getting a new lease.
	switch r.kind {
	case dhcpv4.MessageTypeDiscover:
		r.current, r.server = netip.Addr{}, netip.Addr{}
	case dhcpv4.MessageTypeDecline:
		r.current = netip.Addr{}
	case dhcpv4.MessageTypeInform:
		r.server = netip.Addr{}
	case dhcpv4.MessageTypeRequest, dhcpv4.MessageTypeRelease:
	default:
		return nil, errors.New("no message type that a client sends")
	}
	switch {
	case r.mac.IsZero():
		return nil, errors.New("no client address")
	case isGroup(r.relay), isGroup(r.current):
		return nil, errors.New("the reply would go to a broadcast or multicast address")
	}
	return r, nil
}

// readAgent takes what the relay says from option 82, unless that is no list of sub-options.
func (r *request) readAgent(value []byte) {
	var agent options
	if _, err := agent.read(value); err != nil {
		return
	}
	r.link = agent.addr(dhcpv4.LinkSelectionSubOption)
	r.override = agent.addr(dhcpv4.ServerIdentifierOverrideSubOption)
	r.circuitID = label(agent.get(dhcpv4.AgentCircuitIDSubOption))
	r.relayWantsPort = agent.has(subOptionRelayPort)
}

func isGroup(a netip.Addr) bool { return a == broadcast || a.IsMulticast() }

// origin returns an address in the client's segment, or the zero Addr when nothing shows it.
func (r *request) origin() netip.Addr {
	switch {
	case r.relay.IsValid():
		return cmp.Or(r.link, r.relay)
	case r.current.IsValid() && !r.broadcast:
		return r.current // RFC 2131 4.3.2: a renewal skips the relay, and ciaddr is trusted
	}
	return r.local.addr // a broadcast shows where the client is, whatever address it has
}

func addr(ip net.IP) netip.Addr {
	a, _ := netip.AddrFromSlice(ip)
	a = a.Unmap()
	if !a.Is4() || a.IsUnspecified() {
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
