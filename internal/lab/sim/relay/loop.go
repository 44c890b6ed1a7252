package relay

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/netip"
	"strconv"
	"time"

	"github.com/insomniacslk/dhcp/dhcpv4"
	"github.com/insomniacslk/dhcp/iana"

	"github.com/muster/muster/internal/lab/sim/loopback"
	"github.com/muster/muster/pkg/inventory"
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
		p, err := dhcpv4.FromBytes(buf[:n])
		if err != nil || p.OpCode != dhcpv4.OpcodeBootReply || len(p.ClientHWAddr) != len(inventory.MAC{}) {
			continue
		}
		r.mu.Lock()
		if c := r.clients[inventory.MAC(p.ClientHWAddr)]; c != nil {
			r.onReply(c, p, time.Now())
		}
		r.mu.Unlock()
		r.wake.Ring()
	}
}

// encode returns the client's next packet as the server sees it, and its source address.
func encode(c *client, scope loopback.Scope) ([]byte, netip.Addr) {
	p := &dhcpv4.DHCPv4{
		OpCode:        dhcpv4.OpcodeBootRequest,
		HWType:        iana.HWTypeEthernet,
		TransactionID: c.xid,
		ClientHWAddr:  c.MAC[:],
		Options:       dhcpv4.Options{},
	}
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
	circuit := cmp.Or(c.CircuitID, "swp"+strconv.Itoa(c.circuit+1))
	agent := []dhcpv4.Option{dhcpv4.OptGeneric(dhcpv4.AgentCircuitIDSubOption, []byte(circuit))}
	if c.RemoteID != "" {
		agent = append(agent, dhcpv4.OptGeneric(dhcpv4.AgentRemoteIDSubOption, []byte(c.RemoteID)))
	}
	if scope == loopback.One || !giaddr.IsLoopback() {
		giaddr = loopback.Localhost()
		agent = append(agent, dhcpv4.OptGeneric(dhcpv4.LinkSelectionSubOption, c.Gateway.AsSlice()))
	}
	p.HopCount, p.GatewayIPAddr = 1, giaddr.AsSlice()
	p.UpdateOption(dhcpv4.OptRelayAgentInfo(agent...))
	return p.ToBytes(), giaddr
}

func toAddr(ip net.IP) netip.Addr {
	addr, _ := netip.AddrFromSlice(ip.To4())
	if addr.IsUnspecified() {
		return netip.Addr{}
	}
	return addr
}
