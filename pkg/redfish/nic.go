package redfish

import (
	"cmp"
	"context"
	"net/netip"
	"slices"
	"time"

	"github.com/muster/muster/pkg/inventory"
)

// nic is an EthernetInterface of a system or of a manager.
type nic struct {
	inventory.NIC
	description string
	disabled    bool
	addresses   []netip.Addr
}

var nicShape = shape[nic]{needs: []string{"MACAddress"}, decode: decodeNIC}

func decodeNIC(id string, n node) nic {
	i := nic{
		NIC: inventory.NIC{
			ID:       id,
			MAC:      cmp.Or(n.get("MACAddress").mac(), n.get("MacAddress").mac()),
			LinkUp:   equalsFold(n.get("LinkStatus").raw(), "LinkUp", "Up"),
			ToBMC:    isHostLink(id) || n.get("Links", "HostInterface").link() != "",
			UEFIPath: clean(n.get("UefiDevicePath").raw(), maxLinkBytes),
		},
		description: n.get("Description").text(),
		disabled:    n.get("InterfaceEnabled").isFalse(),
	}
	for entry := range n.get("IPv4Addresses").items() {
		if addr, err := netip.ParseAddr(entry.get("Address").raw()); err == nil && len(i.addresses) < 16 {
			i.addresses = append(i.addresses, addr)
		}
	}
	return i
}

func (p *probe) readNICs(ctx context.Context) error {
	if p.system.nics == "" {
		return nil
	}
	members, err := nicShape.list(ctx, p.client, p.system.nics)
	// A BlueField's BMC loses this collection for a moment when the card's OS refreshes it.
	for retries := 0; retries < 2 && isMissing(err) && p.report.Kind == inventory.KindDPU; retries++ {
		select {
		case <-ctx.Done():
		case <-time.After(time.Second):
		}
		members, err = nicShape.list(ctx, p.client, p.system.nics)
	}
	if err := p.tolerate(err); err != nil {
		return err
	}
	nics, err := nicShape.loadAll(ctx, p.client, members, p.warn)
	r := p.report
	for _, n := range nics {
		if !n.MAC.IsZero() {
			r.NICs = append(r.NICs, n.NIC)
			r.HostMACs = append(r.HostMACs, n.MAC)
		}
	}
	slices.SortFunc(r.HostMACs, inventory.MAC.Compare)
	r.HostMACs = slices.Compact(r.HostMACs)
	return err
}

// outwardMAC picks the interface by which the site reaches a manager.
func outwardMAC(nics []nic, dialled netip.Addr) inventory.MAC {
	return best(nics, func(n nic) int {
		return rank(
			!n.MAC.IsZero(),
			slices.Contains(n.addresses, dialled),
			!n.ToBMC,
			!n.disabled,
			slices.ContainsFunc(n.addresses, netip.Addr.IsGlobalUnicast),
			n.MAC[0]&0x02 == 0, // internal interfaces have made-up addresses
			n.LinkUp,
		)
	}).MAC
}
