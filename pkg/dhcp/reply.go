package dhcp

import (
	"cmp"
	"encoding/binary"
	"net/netip"
	"strings"
	"time"

	"github.com/insomniacslk/dhcp/dhcpv4"

	"github.com/muster/muster/internal/config"
)

var broadcast = netip.AddrFrom4([4]byte{255, 255, 255, 255})

// draft is a reply that is being put together.
type draft struct {
	options

	// nextServer and file are the header's fields for boot firmware.
	nextServer netip.Addr
	file       string
}

// reply returns the answer for an outcome (RFC 2131 table 3), or nil if the outcome has none.
func reply(cfg *config.Config, r *request, seg segment, o outcome, ip netip.Addr) []byte {
	kind := dhcpv4.MessageTypeAck
	switch o {
	case offer:
		kind = dhcpv4.MessageTypeOffer
	case nak:
		kind = dhcpv4.MessageTypeNak
	case ack, inform:
	default:
		return nil
	}
	out := draft{options: make(options, 0, 2*usualOptions)}
	out.add(dhcpv4.OptionDHCPMessageType, []byte{byte(kind)})
	out.addAddresses(dhcpv4.OptionServerIdentifier, cmp.Or(r.override, cfg.DHCP.ServerAddress)) // RFC 5107
	out.echo(r, dhcpv4.OptionClientIdentifier)                                                  // RFC 6842
	// RFC 2131 4.3.5: an INFORM gets no address and no lease time.
	if o == offer || o == ack {
		out.addLease(cfg, ip)
	}
	if o != nak {
		out.addNetwork(cfg, seg)
		out.addBoot(r, seg)
	}
	out.fit(r)
	out.sort()
	// RFC 3046 2.2: option 82 is echoed last. The relay removes it, so it need not fit the client's limit.
	out.echo(r, dhcpv4.OptionRelayAgentInformation)
	return out.encode(replyHeader(r, o, ip))
}

func replyHeader(r *request, o outcome, ip netip.Addr) (h header) {
	const broadcastBit = 0x80
	keep := func(at, length int) { copy(h[at:at+length], r.header[at:]) }
	h[opAt], h[hardwareLengthAt] = byte(dhcpv4.OpcodeBootReply), macLength
	keep(hardwareTypeAt, 1)
	keep(xidAt, secondsAt-xidAt)
	keep(flagsAt, ciaddrAt-flagsAt)
	keep(giaddrAt, addrLength)
	keep(hardwareAddressAt, macLength)
	if o == ack || o == inform {
		keep(ciaddrAt, addrLength)
	}
	switch {
	case o == offer || o == ack:
		copy(h[yiaddrAt:], ip.AsSlice())
	case r.relay.IsValid():
		h[flagsAt] |= broadcastBit // RFC 2131 4.3.2: with no yiaddr, the relay has no address to send to
	}
	return h
}

func (d *draft) encode(h header) []byte {
	// RFC 1542 2.1: a relay may drop a shorter packet.
	const shortest = 300
	data := make([]byte, max(optionsAt+d.size(), shortest))
	copy(data, h[:])
	copy(data[siaddrAt:], d.nextServer.AsSlice())
	copy(data[fileAt:], d.file)
	copy(data[cookieAt:], cookie)
	return d.appendTo(data[:optionsAt])[:len(data)]
}

func (d *draft) echo(r *request, code dhcpv4.OptionCode) { d.add(code, r.options.get(code)) }

// fit drops options, the least needed first, until the reply is no longer than the client
// accepts: 576 bytes, unless option 57 says more (RFC 2131 2).
func (d *draft) fit(r *request) {
	const least, ipAndUDP = 576, 28
	limit := least
	if value := r.options.get(dhcpv4.OptionMaximumDHCPMessageSize); len(value) == 2 {
		limit = max(limit, int(binary.BigEndian.Uint16(value)))
	}
	fits := func() bool { return ipAndUDP+optionsAt+d.size() <= limit }
	if fits() {
		return
	}
	spare := []dhcpv4.OptionCode{dhcpv4.OptionNameServer}
	if !d.has(dhcpv4.OptionBootfileName) {
		spare = append(spare, dhcpv4.OptionClassIdentifier)
	} else if d.file != "" {
		spare = append(spare, dhcpv4.OptionBootfileName)
	}
	spare = append(spare,
		dhcpv4.OptionHostName, dhcpv4.OptionDomainName, dhcpv4.OptionNTPServers, dhcpv4.OptionDomainNameServer)
	for _, code := range spare {
		d.remove(code)
		if fits() {
			return
		}
	}
}

func (d *draft) addLease(cfg *config.Config, ip netip.Addr) {
	lease := uint32(cfg.DHCP.LeaseTime.Duration / time.Second)
	// Renewing early leaves most of a lease in which to ride out an outage.
	d.addNumber(dhcpv4.OptionIPAddressLeaseTime, lease)
	d.addNumber(dhcpv4.OptionRenewTimeValue, max(lease/4, 1))
	d.addNumber(dhcpv4.OptionRebindingTimeValue, max(lease/2, 1))
	name := strings.ReplaceAll(ip.String(), ".", "-")
	if cfg.DHCP.Domain != "" {
		name += "." + cfg.DHCP.Domain
	}
	d.add(dhcpv4.OptionHostName, []byte(name))
}

func (d *draft) addNetwork(cfg *config.Config, seg segment) {
	hostBits := ^uint32(0) >> seg.Prefix.Bits()
	d.addNumber(dhcpv4.OptionSubnetMask, ^hostBits)
	d.addNumber(dhcpv4.OptionBroadcastAddress, uint32(config.AddrValue(seg.Prefix.Addr()))|hostBits)
	d.add(dhcpv4.OptionInterfaceMTU, binary.BigEndian.AppendUint16(nil, seg.MTU))
	d.addAddresses(dhcpv4.OptionRouter, seg.Gateway)
	d.addAddresses(dhcpv4.OptionNameServer, cfg.DHCP.DNSServers...)
	d.addAddresses(dhcpv4.OptionDomainNameServer, cfg.DHCP.DNSServers...)
	d.addAddresses(dhcpv4.OptionNTPServers, cfg.DHCP.NTPServers...)
	d.add(dhcpv4.OptionDomainName, []byte(cfg.DHCP.Domain))
}

// destination applies RFC 2131 4.1, with two deviations. A client with no address gets a
// broadcast even without the broadcast bit, since a UDP socket cannot write to a bare MAC.
// And a NAK for a renewal from another link goes to ciaddr, where a broadcast would never arrive.
func destination(cfg *config.Config, r *request, o outcome) netip.AddrPort {
	switch {
	case r.relay.IsValid() && r.relayWantsPort:
		return netip.AddrPortFrom(r.relay, r.from.Port())
	case r.relay.IsValid():
		return netip.AddrPortFrom(r.relay, cfg.DHCP.RelayPort)
	case !r.current.IsValid(), o == nak && (r.broadcast || r.local.prefix.Contains(r.current)):
		return netip.AddrPortFrom(broadcast, cfg.DHCP.ClientPort)
	case r.from.Addr() == r.current:
		return r.from
	}
	return netip.AddrPortFrom(r.current, cfg.DHCP.ClientPort)
}
