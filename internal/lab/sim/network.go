package sim

import (
	"net/netip"

	"github.com/muster/muster/internal/lab/sim/relay"
	"github.com/muster/muster/pkg/inventory"
)

// Addr returns the BMC's address, or the zero one before its first lease.
func (b *BMC) Addr() netip.Addr {
	defer b.lock()()
	return b.fleet.relay.Addr(b.mac)
}

// OOBAddr returns the address leased to OOBMAC, or the zero one.
func (b *BMC) OOBAddr() netip.Addr { return b.fleet.relay.Addr(b.OOBMAC) }

// BootAddr returns the address that a host got when it last network-booted, or the zero one.
func (b *BMC) BootAddr() netip.Addr {
	defer b.lock()()
	return b.fleet.relay.Addr(b.BootMAC)
}

// SetAddr gives the BMC a static address, and ends its DHCP.
func (b *BMC) SetAddr(addr netip.Addr) {
	defer b.lock()()
	b.static = true
	b.fleet.relay.SetStatic(b.mac, addr)
}

// Plug clears the Unplugged fault and starts DHCP afresh: now, or at [Fleet.Start].
func (b *BMC) Plug() {
	defer b.lock()()
	b.plug()
}

// PlugVia is Plug behind another segment's relay. The BMC loses its address at once.
// A gateway outside 127.0.0.0/8 is named by link selection, so that no reply goes there.
func (b *BMC) PlugVia(gateway netip.Addr) {
	defer b.lock()()
	b.gateway = gateway
	b.plug()
}

func (b *BMC) plug() {
	b.static = false
	b.editFaults().Unplugged = false
	b.connect()
}

// connect starts DHCP on the ports that use it.
func (b *BMC) connect() {
	f := b.fleet
	if !f.started || !b.live() {
		return
	}
	if !b.static {
		f.relay.Plug(b.relayPort(b.mac, b.model.VendorClass, b.gateway))
	}
	if f.opts.OOB && !b.OOBMAC.IsZero() {
		port := b.relayPort(b.OOBMAC, "", b.gateway)
		if b.Kind == inventory.KindDPU {
			port.VendorClass = "NVIDIA/BF/OOB"
		}
		f.relay.Plug(port)
	}
}

// relayPort puts all of a unit's ports behind the switch port of its BMC.
func (b *BMC) relayPort(mac inventory.MAC, vendorClass string, gateway netip.Addr) relay.Port {
	return relay.Port{
		MAC: mac, VendorClass: vendorClass, Gateway: gateway, CircuitID: b.port.circuitID(), RemoteID: b.port.remoteID(),
	}
}

func (b *BMC) disconnect() {
	b.fleet.relay.Unplug(b.mac)
	b.fleet.relay.Unplug(b.OOBMAC)
	b.hangUp()
}

func (b *BMC) live() bool { return !b.faults.Unplugged && !b.away && b.fleet.byMAC[b.mac] == b }

// at returns the BMC that answers on an address, or nil.
func (f *Fleet) at(addr netip.Addr) *BMC {
	if b := f.byMAC[f.relay.Holder(addr.Unmap())]; b != nil && b.live() {
		return b
	}
	return nil
}
