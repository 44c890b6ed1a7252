package expected

import (
	"net/netip"
	"slices"

	"github.com/muster/muster/internal/util/input"
	"github.com/muster/muster/pkg/inventory"
)

// portRole says whose port an item of NICo's `interfaces` list is.
type portRole string

const (
	roleHost    portRole = "host"
	roleHostBMC portRole = "host_bmc"
	roleDPUOS   portRole = "dpu_os"
	roleDPUBMC  portRole = "dpu_bmc"
)

// portRoles maps the folded spellings of `role` to roles.
var portRoles = map[string]portRole{
	"host": roleHost, "unspecified": roleHost, "hostbmc": roleHostBMC, "dpuos": roleDPUOS, "dpubmc": roleDPUBMC,
}

// segmentTypes are the folded values of network_segment_type: protobuf's numbers, and their names.
var segmentTypes = []string{"0", "1", "2", "3", "tenant", "admin", "underlay", "hostinband"}

// settleInterfaces gives each port its role. It takes out the items that are no further port:
// the entry's own BMC, whose address moves to the entry, and a repeat that gives an IPv6 address.
func (b *builder) settleInterfaces(r *record) {
	var ports []nicRecord
	var ownBMC *nicRecord
	for _, port := range r.nics {
		port.owner = b.portRole(port)
		b.checkAllocation(port.allocation, port.ip)
		b.checkSegmentType(port.segmentType)
		port.ip = b.withoutIPv6(port.ip)
		switch {
		case port.owner != roleHostBMC:
			ports = addPort(ports, port)
		case ownBMC != nil:
			b.fail(b.at, port.role.field, "%s is the host's BMC already: keep one", ownBMC.field)
		default:
			ownBMC = &port
		}
	}
	r.nics = ports
	if ownBMC != nil {
		b.takeOwnBMC(r, *ownBMC)
	}
	b.checkAllocation(r.ipAllocation, r.ip)
}

func (b *builder) portRole(port nicRecord) portRole {
	written := b.text(port.role)
	role, known := portRoles[input.Fold(written)]
	switch {
	case written == "" && input.Fold(port.kind.text) == "bmc":
		role = roleDPUBMC
	case written == "":
		role = roleHost
	case !known:
		b.fail(b.at, port.role.field, "%s is not a role: want host, host_bmc, dpu_os or dpu_bmc", quote(written))
		role = roleHost
	}
	return role
}

// takeOwnBMC follows NICo, in which the entry's own address and allocation win over those of its host_bmc item.
func (b *builder) takeOwnBMC(r *record, port nicRecord) {
	if !sameMAC(port.mac, r.mac) {
		b.fail(b.at, port.field+".mac_address", "must be the entry's bmc_mac_address, since its role is host_bmc")
	}
	if input.Tidy(r.ip.text) != "" || leasesItsAddress(r.ipAllocation) {
		return
	}
	if port.ip.given() {
		r.ip = port.ip
	} else if leasesItsAddress(port.allocation) {
		r.ip = cell{field: port.allocation.field} // a blank, which clears a stored address
	}
}

// addPort folds a repeated MAC into its first item, if one of the two only gave an IPv6 address.
// Any other repeat stays in the list, where it is refused.
func addPort(ports []nicRecord, port nicRecord) []nicRecord {
	// NICo writes a port's two items next to each other, or nearly. The bound keeps a huge list linear.
	const nearby = 32
	recent := ports[max(0, len(ports)-nearby):]
	i := slices.IndexFunc(recent, func(first nicRecord) bool {
		return (first.ip.refused || port.ip.refused) && first.owner == port.owner && sameMAC(first.mac, port.mac)
	})
	if i < 0 {
		return append(ports, port)
	}
	if !port.ip.refused {
		recent[i].ip = port.ip
	}
	if !recent[i].primary.given() {
		recent[i].primary = port.primary
	}
	return ports
}

func sameMAC(a, b cell) bool {
	first, firstErr := inventory.ParseMAC(plainMAC(input.Tidy(a.text)))
	second, secondErr := inventory.ParseMAC(plainMAC(input.Tidy(b.text)))
	return firstErr == nil && secondErr == nil && first == second
}

// withoutIPv6 returns a refused cell in place of an IPv6 address.
func (b *builder) withoutIPv6(ip cell) cell {
	addr, err := netip.ParseAddr(input.Tidy(ip.text))
	if err != nil || addr.Is4() || addr.Is4In6() {
		return ip
	}
	b.warn(b.at, ip.field, "is an IPv6 address, and is not reserved: Muster serves IPv4 only")
	return cell{field: ip.field, refused: true}
}

// leasesItsAddress covers `retained` too, since known hardware always keeps the address that it was leased.
func leasesItsAddress(allocation cell) bool {
	name := input.Fold(allocation.text)
	return name == "dynamic" || name == "retained"
}

// checkAllocation refuses a policy that contradicts the address beside it, as NICo does.
func (b *builder) checkAllocation(allocation, ip cell) {
	written := b.text(allocation)
	hasAddress := input.Tidy(ip.text) != ""
	switch input.Fold(written) {
	case "", "auto", "unspecified":
	case "fixed":
		if !hasAddress {
			b.fail(b.at, allocation.field, "is fixed, but no address is given")
		}
	case "dynamic", "retained":
		if hasAddress {
			b.fail(b.at, allocation.field, "is %s, but %s gives an address: keep one of the two", written, ip.field)
		}
	default:
		b.fail(b.at, allocation.field, "%s is not a way to allocate: want dynamic, fixed or retained", quote(written))
	}
}

func (b *builder) checkSegmentType(c cell) {
	written := b.text(c)
	switch {
	case written == "":
	case slices.Contains(segmentTypes, input.Fold(written)):
		b.warn(b.at, c.field, "is not enforced: a port is served on the segment of its relay, or of its fixed_ip")
	default:
		b.fail(b.at, c.field, "%s is not a type of segment: want tenant, admin, underlay, host_inband or 0 to 3", quote(written))
	}
}

// nicoPolicyNumbers are the values of NICo's DpuMode in protobuf.
var nicoPolicyNumbers = map[string]string{"0": "", "1": "dpu_mode", "2": "nic_mode", "3": "no_dpu"}

// nicoPolicy rewrites a policy of a JSON file, which has NICo's meanings, in Muster's words.
func (b *builder) nicoPolicy(c cell) cell {
	written := input.Tidy(c.text)
	if name, isNumber := nicoPolicyNumbers[written]; isNumber {
		c.text = name
	}
	switch input.Fold(written) {
	case "unspecified":
		c.text = ""
	case "manage":
		b.warn(b.at, c.field, `"manage" follows the site's policy, as in NICo; "require" blocks a host that has no DPU`)
		c.text = ""
	}
	return c
}
