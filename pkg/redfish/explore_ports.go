package redfish

import (
	"cmp"
	"context"
	"slices"

	"github.com/muster/muster/pkg/inventory"
)

// This file finds a host's ports, and their boot order, where its system's EthernetInterfaces do not say enough.

// adapterPort is a Port or a NetworkPort of a network adapter.
type adapterPort struct {
	id       string
	macs     []inventory.MAC
	up, down bool
}

// adapterFunction is a NetworkDeviceFunction. Its address is zero unless it is an Ethernet function.
type adapterFunction struct {
	id, portID string
	mac        inventory.MAC
}

var (
	adapterPortShape     = shape[adapterPort]{needs: []string{"LinkStatus"}, decode: decodeAdapterPort}
	adapterFunctionShape = shape[adapterFunction]{needs: []string{"Ethernet"}, decode: decodeAdapterFunction}
	hostInterfaceShape   = property("HostEthernetInterfaces", node.link)
)

func decodeAdapterPort(id string, n node) adapterPort {
	port := adapterPort{id: id}
	port.up, port.down = n.get("LinkStatus").linkStatus()
	technology := cmp.Or(n.get("LinkNetworkTechnology").text(), n.get("ActiveLinkTechnology").text())
	if !equalsFold(technology, "", "Ethernet") {
		return port
	}
	for _, list := range []node{n.get("Ethernet", "AssociatedMACAddresses"), n.get("AssociatedNetworkAddresses")} {
		for address := range list.items() {
			if mac := address.mac(); !mac.IsZero() && len(port.macs) < maxPortMACs {
				port.macs = append(port.macs, mac)
			}
		}
	}
	return port
}

// maxPortMACs is the most partitions that a port is known to have.
const maxPortMACs = 16

func decodeAdapterFunction(id string, n node) adapterFunction {
	port := cmp.Or(
		n.get("Links", "PhysicalNetworkPortAssignment").link(),
		n.get("Links", "PhysicalPortAssignment").link(),
		n.get("PhysicalPortAssignment").link(),
	)
	function := adapterFunction{id: id, portID: port.id()}
	if equalsFold(n.get("NetDevFuncType").text(), "", "Ethernet") {
		ethernet := n.get("Ethernet")
		function.mac = cmp.Or(ethernet.get("MACAddress").mac(), ethernet.get("PermanentMACAddress").mac())
	}
	return function
}

// readPorts finds the ports that a host may boot from, and stops as soon as the boot port is clear:
// a host with a DPU boots through the DPU, and most other hosts list one port with link.
func (p *probe) readPorts(ctx context.Context) {
	if p.report.Kind != inventory.KindHost {
		return
	}
	hasDPUs := len(p.report.DPUs) > 0
	if !slices.ContainsFunc(p.nics, isOutward) {
		p.addAdapterNICs(ctx, hasDPUs)
	} else if !hasDPUs && !bootPortIsPlain(p.nics) {
		p.addLinkStates(ctx)
	}
	if !hasDPUs && !bootPortIsPlain(p.nics) {
		p.markHostInterfaces(ctx)
		p.readBootPorts(ctx)
	}
	p.reportNICs()
}

// isOutward is true for a port that surely leads out of the machine. The link to a BMC
// goes by many names, but most have a made-up address.
func isOutward(n nic) bool { return !n.ToBMC && !n.MAC.IsZero() && !n.MAC.IsLocal() }

// bootPortIsPlain reports whether just one port may have link, and that one leads outward.
func bootPortIsPlain(nics []nic) bool {
	var only inventory.MAC
	for _, n := range nics {
		if n.ToBMC || n.LinkDown || n.MAC.IsZero() {
			continue
		}
		if !isOutward(n) || !only.IsZero() && only != n.MAC {
			return false
		}
		only = n.MAC
	}
	return !only.IsZero()
}

// addAdapterNICs lists the ports of a system that does not list them itself.
func (p *probe) addAdapterNICs(ctx context.Context, hasDPUs bool) {
	for _, adapter := range p.adapters {
		// A compute tray has many adapters with ports alone, none of which shows an address.
		if hasDPUs && adapter.functions == "" && p.system.nics == "" {
			continue
		}
		ports, _ := readAll(ctx, p, adapterPortShape, adapter.ports)
		functions, _ := readAll(ctx, p, adapterFunctionShape, adapter.functions)
		for _, n := range adapterNICs(adapter.ID, ports, functions) {
			if !slices.ContainsFunc(p.nics, func(known nic) bool { return known.MAC == n.MAC }) {
				p.nics = append(p.nics, nic{NIC: n})
			}
		}
		if len(p.nics) > maxMembers {
			p.require(failure(ClassTooLarge, "the BMC lists more than %d ports", maxMembers))
		}
	}
}

// adapterNICs returns an adapter's addresses, each with the link state of its port. An address may repeat.
func adapterNICs(adapterID string, ports []adapterPort, functions []adapterFunction) []inventory.NIC {
	var nics []inventory.NIC
	add := func(id string, mac inventory.MAC, port adapterPort) {
		id = clean(adapterID+"/"+id, maxTextBytes)
		nics = append(nics, inventory.NIC{ID: id, MAC: mac, LinkUp: port.up, LinkDown: port.down})
	}
	for _, port := range ports {
		for _, mac := range port.macs {
			add(port.id, mac, port)
		}
	}
	for _, function := range functions {
		var port adapterPort
		if i := slices.IndexFunc(ports, func(p adapterPort) bool { return p.id == function.portID }); i >= 0 {
			port = ports[i]
		}
		if !function.mac.IsZero() {
			add(function.id, function.mac, port)
		}
	}
	return nics
}

// addLinkStates asks the adapters' ports about interfaces that give no LinkStatus, as on an iDRAC 8.
func (p *probe) addLinkStates(ctx context.Context) {
	isUnknown := func(n nic) bool { return isOutward(n) && !n.LinkUp && !n.LinkDown }
	for _, adapter := range p.adapters {
		if !slices.ContainsFunc(p.nics, isUnknown) {
			break
		}
		ports, _ := readAll(ctx, p, adapterPortShape, adapter.ports)
		for _, port := range ports {
			for i, n := range p.nics {
				if isUnknown(n) && slices.Contains(port.macs, n.MAC) {
					p.nics[i].LinkUp, p.nics[i].LinkDown = port.up, port.down
				}
			}
		}
	}
}

// markHostInterfaces asks the manager which of the system's interfaces lead to it.
func (p *probe) markHostInterfaces(ctx context.Context) {
	isCandidate := func(n nic) bool { return !n.ToBMC && !n.LinkDown }
	if p.report.ManagerPath == "" || !slices.ContainsFunc(p.nics, isCandidate) {
		return
	}
	// The standard fixes this path, and old BMCs have nothing there.
	hostInterfaces := link(p.report.ManagerPath).child("HostInterfaces")
	collections, err := hostInterfaceShape.all(ctx, p.client, hostInterfaces, func(err error) {
		if !isMissing(err) {
			p.warn(err)
		}
	})
	p.require(err)
	for _, collection := range collections {
		// An iDRAC points at all of the system's interfaces, which tells nothing.
		if collection.path() == p.system.nics.path() {
			continue
		}
		inward, _ := readAll(ctx, p, nicShape, collection)
		for _, n := range inward {
			p.markToBMC(n.MAC)
		}
	}
}

func (p *probe) markToBMC(mac inventory.MAC) {
	for i := range p.nics {
		if p.nics[i].MAC == mac {
			p.nics[i].ToBMC = true
		}
	}
}

// bootOptionReader returns boot options in the order in which the firmware tries them.
type bootOptionReader func(context.Context, *Client) ([]bootOption, error)

// vendorPortOrder returns nil for a system that orders its ports in BootOrder.
func vendorPortOrder(system node) bootOptionReader {
	for _, v := range vendors {
		if v.portOrder == nil {
			continue
		}
		if read := v.portOrder(system); read != nil {
			return read
		}
	}
	return nil
}

// readBootPorts ranks the host's ports as its firmware tries them, and adds those that only
// a boot option names. A GH200 shows its ports nowhere else.
func (p *probe) readBootPorts(ctx context.Context) {
	place := 0
	for _, option := range p.readOrderedOptions(ctx) {
		mac := option.port(p.nics)
		if mac.IsZero() {
			continue
		}
		if isUSBPath(option.path) {
			p.markToBMC(mac)
			continue
		}
		if option.disabled {
			continue
		}
		i := slices.IndexFunc(p.nics, func(n nic) bool { return n.MAC == mac })
		if i < 0 {
			i = len(p.nics)
			p.nics = append(p.nics, nic{NIC: inventory.NIC{ID: option.name, MAC: mac}, fromBootOption: true})
		}
		if p.nics[i].BootPlace == 0 {
			place++
			p.nics[i].BootPlace = place
		}
	}
}

// readOrderedOptions returns the boot options in the order in which the firmware tries them.
func (p *probe) readOrderedOptions(ctx context.Context) (ordered []bootOption) {
	if p.system.portOrder != nil {
		options, err := p.system.portOrder(ctx, p.client)
		if len(options) > 0 {
			return options
		}
		p.tolerate(err)
	}
	if len(p.system.bootOrder) == 0 {
		return nil
	}
	options, hasGap := readAll(ctx, p, bootOptionShape, p.system.bootOptions)
	if hasGap {
		return nil // an option that was not read may have come first
	}
	for _, entry := range p.system.bootOrder {
		if i := slices.IndexFunc(options, func(o bootOption) bool { return o.isEntry(entry) }); i >= 0 {
			ordered = append(ordered, options[i])
		}
	}
	return ordered
}
