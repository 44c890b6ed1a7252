package redfish

import (
	"cmp"
	"context"
	"net/netip"
	"slices"
	"time"

	"github.com/muster/muster/internal/util/pace"
	"github.com/muster/muster/pkg/inventory"
)

// nic is an EthernetInterface of a system or of a manager.
type nic struct {
	inventory.NIC
	description string
	disabled    bool
	addresses   []netip.Addr
	// function is the NetworkDeviceFunction behind it.
	function link
	// fromBootOption marks a port that the BMC shows only in a boot option.
	fromBootOption bool
}

// hostLinkNames are parts of the names of the USB network between a host and its BMC, from either end.
// A regular expression for them would take longer than the rest of an interface's decoding.
var hostLinkNames = []string{
	"usb", "rndis", "passthrough", "pass-through",
	"tohost", "to host", "to_host", "to-host",
	"tomanager", "to manager", "to_manager", "to-manager",
	"tobmc", "to bmc", "to_bmc", "to-bmc",
	"hostinterface", "host interface", "host_interface", "host-interface",
	"virtualnic", "virtual nic", "virtualethernetinterface", "virtual ethernetinterface",
}

var nicShape = shape[nic]{needs: []string{"MACAddress"}, decode: func(id string, n node) nic {
	i := nic{
		NIC: inventory.NIC{
			ID:       id,
			MAC:      cmp.Or(n.get("MACAddress").mac(), n.get("MacAddress").mac()),
			UEFIPath: clean(n.get("UefiDevicePath").raw(), maxLinkBytes),
		},
		description: n.get("Description").text(),
		disabled:    n.get("InterfaceEnabled").isFalse(),
		function:    n.get("Links", "NetworkDeviceFunction").link(),
	}
	i.LinkUp, i.LinkDown = n.get("LinkStatus").linkStatus()
	i.ToBMC = n.get("Links", "HostInterface").link() != "" || isUSBPath(i.UEFIPath) ||
		containsFold(id+" "+n.get("Name").text()+" "+i.description, hostLinkNames...)
	for entry := range n.get("IPv4Addresses").items() {
		if addr, err := netip.ParseAddr(entry.get("Address").raw()); err == nil && len(i.addresses) < 16 {
			i.addresses = append(i.addresses, addr)
		}
	}
	return i
}}

// linkStatus reads a LinkStatus. Anything that is neither up nor down is unknown.
func (n node) linkStatus() (up, down bool) {
	status := n.text()
	return equalsFold(status, "LinkUp", "Up"), equalsFold(status, "LinkDown", "NoLink", "Down")
}

// isUSBPath reports whether a UEFI device path leads through USB, as the link to a BMC does.
func isUSBPath(path string) bool { return containsFold(path, "/usb(") }

func (p *probe) readNICs(ctx context.Context) {
	if p.system.nics == "" {
		return
	}
	members, err := nicShape.list(ctx, p.client, p.system.nics)
	// A BlueField's BMC loses this collection for a moment when the card's OS refreshes it.
	for retries := 0; retries < 2 && isMissing(err) && p.report.Kind == inventory.KindDPU; retries++ {
		pace.Sleep(ctx, time.Second)
		members, err = nicShape.list(ctx, p.client, p.system.nics)
	}
	p.tolerate(err)
	p.nics, err = nicShape.loadAll(ctx, p.client, members, p.warn)
	p.require(err)
	p.reportNICs()
}

// reportNICs puts the ports that are known so far into the report.
func (p *probe) reportNICs() {
	r := p.report
	r.NICs, r.HostMACs = nil, []inventory.MAC{}
	for _, n := range p.nics {
		if n.MAC.IsZero() {
			continue
		}
		r.NICs = append(r.NICs, n.NIC)
		if !n.fromBootOption {
			r.HostMACs = append(r.HostMACs, n.MAC)
		}
	}
	slices.SortFunc(r.HostMACs, inventory.MAC.Compare)
	r.HostMACs = slices.Compact(r.HostMACs)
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
			!n.MAC.IsLocal(), // internal interfaces have made-up addresses
			n.LinkUp,
		)
	}).MAC
}
