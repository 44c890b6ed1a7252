package dhcp

import (
	"cmp"
	"encoding/binary"
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/insomniacslk/dhcp/dhcpv4"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/util/column"
)

var broadcast = netip.AddrFrom4([4]byte{255, 255, 255, 255})

// reply builds the answer for an outcome (RFC 2131 table 3), or returns nil if the outcome has none.
func reply(cfg *config.Config, r *request, seg segment, o outcome, ip netip.Addr) *dhcpv4.DHCPv4 {
	in := r.packet
	out := &dhcpv4.DHCPv4{
		OpCode: dhcpv4.OpcodeBootReply, HWType: in.HWType, TransactionID: in.TransactionID, Flags: in.Flags,
		GatewayIPAddr: in.GatewayIPAddr, ClientHWAddr: in.ClientHWAddr, Options: dhcpv4.Options{},
	}
	kind := dhcpv4.MessageTypeAck
	switch o {
	case offer:
		kind = dhcpv4.MessageTypeOffer
		addLease(out, cfg, ip)
	case ack:
		out.ClientIPAddr = in.ClientIPAddr
		addLease(out, cfg, ip)
	case inform:
		out.ClientIPAddr = in.ClientIPAddr // RFC 2131 4.3.5: no address and no lease time
	case nak:
		kind = dhcpv4.MessageTypeNak
	default:
		return nil
	}
	if r.relay.IsValid() && (o == nak || o == inform) {
		out.SetBroadcast() // RFC 2131 4.3.2: with no yiaddr, the relay has no address to send to
	}
	if o != nak {
		addNetwork(out, cfg, seg)
		addBoot(out, r, seg)
	}
	out.UpdateOption(dhcpv4.OptMessageType(kind))
	out.UpdateOption(dhcpv4.OptServerIdentifier(cmp.Or(r.override, cfg.DHCP.ServerAddress).AsSlice())) // RFC 5107
	echo(out, in, dhcpv4.OptionClientIdentifier)                                                       // RFC 6842
	fit(out, r)
	// RFC 3046 2.2: option 82 is echoed last. The relay removes it, so it need not fit the client's limit.
	echo(out, in, dhcpv4.OptionRelayAgentInformation)
	return out
}

func echo(out, in *dhcpv4.DHCPv4, code dhcpv4.OptionCode) {
	if value := in.Options.Get(code); len(value) > 0 {
		out.UpdateOption(dhcpv4.OptGeneric(code, value))
	}
}

// fit drops options, the least needed first, until the reply is no longer than the client
// accepts: 576 bytes, unless option 57 says more (RFC 2131 2).
func fit(out *dhcpv4.DHCPv4, r *request) {
	const least, ipAndUDP = 576, 28
	limit, _ := r.packet.MaxMessageSize() // 0 when absent
	spare := []dhcpv4.OptionCode{dhcpv4.OptionNameServer}
	if !out.Options.Has(dhcpv4.OptionBootfileName) {
		spare = append(spare, dhcpv4.OptionClassIdentifier)
	} else if out.BootFileName != "" {
		spare = append(spare, dhcpv4.OptionBootfileName)
	}
	spare = append(spare,
		dhcpv4.OptionHostName, dhcpv4.OptionDomainName, dhcpv4.OptionNTPServers, dhcpv4.OptionDomainNameServer)
	for _, code := range spare {
		if size(out)+ipAndUDP <= max(int(limit), least) {
			return
		}
		out.DeleteOption(code)
	}
}

// size is the encoded length, before any padding.
func size(p *dhcpv4.DHCPv4) int {
	n := 241 // header, cookie and end option
	for _, value := range p.Options {
		n += len(value) + 2*((len(value)+254)/255) // RFC 3396 splits long options
	}
	return n
}

func addLease(out *dhcpv4.DHCPv4, cfg *config.Config, ip netip.Addr) {
	out.YourIPAddr = ip.AsSlice()
	lease := cfg.DHCP.LeaseTime.Duration
	// Renewing early leaves most of a lease in which to ride out an outage.
	out.UpdateOption(dhcpv4.OptIPAddressLeaseTime(lease))
	out.UpdateOption(dhcpv4.OptRenewTimeValue(max(lease/4, time.Second)))
	out.UpdateOption(dhcpv4.OptRebindingTimeValue(max(lease/2, time.Second)))
	name := strings.ReplaceAll(ip.String(), ".", "-")
	if cfg.DHCP.Domain != "" {
		name += "." + cfg.DHCP.Domain
	}
	out.UpdateOption(dhcpv4.OptHostName(name))
}

func addNetwork(out *dhcpv4.DHCPv4, cfg *config.Config, seg segment) {
	mask := net.CIDRMask(seg.Prefix.Bits(), 32)
	last := seg.Prefix.Addr().AsSlice()
	for i := range last {
		last[i] |= ^mask[i]
	}
	out.UpdateOption(dhcpv4.OptSubnetMask(mask))
	out.UpdateOption(dhcpv4.OptBroadcastAddress(last))
	out.UpdateOption(dhcpv4.OptGeneric(dhcpv4.OptionInterfaceMTU, binary.BigEndian.AppendUint16(nil, seg.MTU)))
	addAddresses(out, dhcpv4.OptionRouter, seg.Gateway)
	addAddresses(out, dhcpv4.OptionNameServer, cfg.DHCP.DNSServers...)
	addAddresses(out, dhcpv4.OptionDomainNameServer, cfg.DHCP.DNSServers...)
	addAddresses(out, dhcpv4.OptionNTPServers, cfg.DHCP.NTPServers...)
	if cfg.DHCP.Domain != "" {
		out.UpdateOption(dhcpv4.OptDomainName(cfg.DHCP.Domain))
	}
}

func addAddresses(out *dhcpv4.DHCPv4, code dhcpv4.OptionCode, addrs ...netip.Addr) {
	if value := slices.Concat(column.Of(addrs, netip.Addr.AsSlice)...); len(value) > 0 {
		out.UpdateOption(dhcpv4.OptGeneric(code, value))
	}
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
