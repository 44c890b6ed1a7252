package relay

import (
	"encoding/binary"
	"fmt"
	"net"
	"net/netip"
	"time"

	"github.com/insomniacslk/dhcp/dhcpv4"
	"github.com/insomniacslk/dhcp/iana"

	"github.com/muster/muster/internal/lab/sim/loopback"
	"github.com/muster/muster/pkg/inventory"
)

// encode returns the client's next packet as the server sees it, and its source address.
func encode(c *client, scope loopback.Scope) ([]byte, netip.Addr) {
	p := &dhcpv4.DHCPv4{
		OpCode:       dhcpv4.OpcodeBootRequest,
		HWType:       iana.HWTypeEthernet,
		ClientHWAddr: c.MAC[:],
		Options:      dhcpv4.Options{},
	}
	binary.BigEndian.PutUint32(p.TransactionID[:], c.xid)
	p.UpdateOption(dhcpv4.OptMessageType(dhcpv4.MessageTypeRequest))
	p.UpdateOption(dhcpv4.OptClientIdentifier(append([]byte{1}, c.MAC[:]...)))
	p.UpdateOption(dhcpv4.OptParameterRequestList(dhcpv4.OptionSubnetMask, dhcpv4.OptionRouter,
		dhcpv4.OptionDomainNameServer, dhcpv4.OptionHostName, dhcpv4.OptionInterfaceMTU,
		dhcpv4.OptionBroadcastAddress, dhcpv4.OptionNTPServers))
	if c.VendorClass != "" {
		p.UpdateOption(dhcpv4.OptClassIdentifier(c.VendorClass))
	}
	switch c.state {
	case selecting:
		p.UpdateOption(dhcpv4.OptMessageType(dhcpv4.MessageTypeDiscover))
	case requesting:
		p.UpdateOption(dhcpv4.OptRequestedIPAddress(c.offered.AsSlice()))
		if c.serverID.IsValid() {
			p.UpdateOption(dhcpv4.OptServerIdentifier(c.serverID.AsSlice()))
		}
	default:
		p.ClientIPAddr = c.addr.AsSlice()
	}

	// A renewal skips the relay (RFC 2131 4.3.2), if the client's own address can hear the reply.
	if c.state == renewing && scope == loopback.All && c.addr.IsLoopback() {
		return p.ToBytes(), c.addr
	}
	giaddr := c.Gateway
	circuit := fmt.Appendf(nil, "leaf%d:swp%d", c.circuit/48+1, c.circuit%48+1)
	agent := []dhcpv4.Option{dhcpv4.OptGeneric(dhcpv4.AgentCircuitIDSubOption, circuit)}
	if scope == loopback.One || !giaddr.IsLoopback() {
		giaddr = loopback.Localhost()
		agent = append(agent, dhcpv4.OptGeneric(dhcpv4.LinkSelectionSubOption, c.Gateway.AsSlice()))
	}
	p.HopCount, p.GatewayIPAddr = 1, giaddr.AsSlice()
	p.UpdateOption(dhcpv4.OptRelayAgentInfo(agent...))
	return p.ToBytes(), giaddr
}

type reply struct {
	kind           dhcpv4.MessageType
	mac            inventory.MAC
	xid            uint32
	addr, serverID netip.Addr

	renew, rebind, lease time.Duration
}

func decode(data []byte) (reply, bool) {
	p, err := dhcpv4.FromBytes(data)
	if err != nil || p.OpCode != dhcpv4.OpcodeBootReply || len(p.ClientHWAddr) != len(inventory.MAC{}) {
		return reply{}, false
	}
	lease := max(p.IPAddressLeaseTime(time.Hour), time.Second)
	// The defaults are those of RFC 2131 4.4.5. The floor keeps a T1 of zero from spinning.
	return reply{
		kind:     p.MessageType(),
		mac:      inventory.MAC(p.ClientHWAddr),
		xid:      binary.BigEndian.Uint32(p.TransactionID[:]),
		addr:     toAddr(p.YourIPAddr),
		serverID: toAddr(p.ServerIdentifier()),
		renew:    min(max(p.IPAddressRenewalTime(lease/2), time.Second/4), lease),
		rebind:   min(p.IPAddressRebindingTime(lease/8*7), lease),
		lease:    lease,
	}, true
}

func toAddr(ip net.IP) netip.Addr {
	addr, _ := netip.AddrFromSlice(ip.To4())
	if addr.IsUnspecified() {
		return netip.Addr{}
	}
	return addr
}
