package expected

import (
	"net/netip"
	"slices"

	"github.com/muster/muster/internal/util/input"
	"github.com/muster/muster/pkg/inventory"
)

// portRole says whose port an item of NICo's `interfaces` list is. It is the item's `role`, folded.
type portRole string

const (
	roleHost    portRole = "host"
	roleHostBMC portRole = "hostbmc"
	roleDPUOS   portRole = "dpuos"
	roleDPUBMC  portRole = "dpubmc"
)

// segmentTypes are the folded values of network_segment_type: protobuf's numbers, and their names.
var segmentTypes = []string{"0", "1", "2", "3", "tenant", "admin", "underlay", "hostinband"}

// settleInterfaces gives each port its role. It takes out the items that are no further port:
// the entry's own BMC, whose address moves to the entry, and a repeat that gives an IPv6 address.
func (b *Checker) settleInterfaces(r *Record) {
	ports := r.Ports[:0]
	var ownBMC *PortRecord
	for _, port := range r.Ports {
		port.owner = b.portRole(port)
		b.checkAllocation(port.Allocation, port.IP)
		b.checkSegmentType(port.SegmentType)
		port.IP = b.withoutIPv6(port.IP)
		switch {
		case port.owner != roleHostBMC:
			ports = addPort(ports, port)
		case ownBMC != nil:
			b.Fail(b.At, port.Role.Field, "%s is the host's BMC already: keep one", ownBMC.Field)
		default:
			ownBMC = new(port)
		}
	}
	r.Ports = ports
	if ownBMC != nil {
		b.takeOwnBMC(r, *ownBMC)
	}
	b.checkAllocation(r.IPAllocation, r.IP)
}

func (b *Checker) portRole(port PortRecord) portRole {
	written := b.text(port.Role)
	switch role := portRole(input.Fold(written)); {
	case written == "" && input.Fold(port.Kind.Text) == "bmc":
		return roleDPUBMC
	case role == roleHostBMC || role == roleDPUOS || role == roleDPUBMC:
		return role
	case written != "" && role != roleHost && role != "unspecified":
		b.Fail(b.At, port.Role.Field, "%s is not a role: want host, host_bmc, dpu_os or dpu_bmc", Quote(written))
	}
	return roleHost
}

// takeOwnBMC follows NICo, in which the entry's own address and allocation win over those of its host_bmc item.
func (b *Checker) takeOwnBMC(r *Record, port PortRecord) {
	if !sameMAC(port.MAC, r.MAC) {
		b.Fail(b.At, port.Field+".mac_address", "must be the entry's bmc_mac_address, since its role is host_bmc")
	}
	if input.Tidy(r.IP.Text) != "" || leasesItsAddress(r.IPAllocation) {
		return
	}
	if port.IP.Given() {
		r.IP = port.IP
	} else if leasesItsAddress(port.Allocation) {
		r.IP = Cell{Field: port.Allocation.Field} // a blank, which clears a stored address
	}
}

// addPort folds a repeated MAC into its first item, if one of the two only gave an IPv6 address.
// Any other repeat stays in the list, where it is refused.
func addPort(ports []PortRecord, port PortRecord) []PortRecord {
	// NICo writes a port's two items next to each other, or nearly. The bound keeps a huge list linear.
	const nearby = 32
	recent := ports[max(0, len(ports)-nearby):]
	i := slices.IndexFunc(recent, func(first PortRecord) bool {
		return (first.IP.Refused || port.IP.Refused) && first.owner == port.owner && sameMAC(first.MAC, port.MAC)
	})
	if i < 0 {
		return append(ports, port)
	}
	if !port.IP.Refused {
		recent[i].IP = port.IP
	}
	if !recent[i].Primary.Given() {
		recent[i].Primary = port.Primary
	}
	return ports
}

func sameMAC(a, b Cell) bool {
	first, firstErr := ReadMAC(input.Tidy(a.Text))
	second, secondErr := ReadMAC(input.Tidy(b.Text))
	return firstErr == nil && secondErr == nil && first == second
}

// withoutIPv6 returns a refused cell in place of an IPv6 address.
func (b *Checker) withoutIPv6(ip Cell) Cell {
	if ip.Text == "" {
		return ip
	}
	addr, err := netip.ParseAddr(input.Tidy(ip.Text))
	if err != nil || addr.Is4() || addr.Is4In6() {
		return ip
	}
	b.Warn(b.At, ip.Field, "is an IPv6 address, and is not reserved: Muster serves IPv4 only")
	return Cell{Field: ip.Field, Refused: true}
}

// leasesItsAddress covers `retained` too, since known hardware always keeps the address that it was leased.
func leasesItsAddress(allocation Cell) bool {
	name := input.Fold(allocation.Text)
	return name == "dynamic" || name == "retained"
}

// checkAllocation refuses a policy that contradicts the address beside it, as NICo does.
func (b *Checker) checkAllocation(allocation, ip Cell) {
	written := b.text(allocation)
	hasAddress := input.Tidy(ip.Text) != ""
	switch input.Fold(written) {
	case "", "auto", "unspecified":
	case "fixed":
		if !hasAddress {
			b.Fail(b.At, allocation.Field, "is fixed, but no address is given")
		}
	case "dynamic", "retained":
		if hasAddress {
			b.Fail(b.At, allocation.Field, "is %s, but %s gives an address: keep one of the two", written, ip.Field)
		}
	default:
		b.Fail(b.At, allocation.Field, "%s is not a way to allocate: want dynamic, fixed or retained", Quote(written))
	}
}

func (b *Checker) checkSegmentType(c Cell) {
	written := b.text(c)
	switch {
	case written == "":
	case slices.Contains(segmentTypes, input.Fold(written)):
		b.Warn(b.At, c.Field, "is not enforced: a port is served on the segment of its relay, or of its fixed_ip")
	default:
		b.Fail(b.At, c.Field, "%s is not a type of segment: want tenant, admin, underlay, host_inband or 0 to 3",
			Quote(written))
	}
}

func (b *Checker) nics(records []PortRecord) (nics []inventory.ExpectedNIC) {
	var primary string
	nics = slices.Grow(nics, len(records))
	for _, r := range records {
		nic := inventory.ExpectedNIC{
			MAC:     b.mac(b.required(r.MAC, r.Field+".mac_address")),
			FixedIP: b.address(r.IP),
			// NICo calls a DPU's own port primary too, meaning for that DPU.
			Primary: b.flag(r.Primary) && r.owner == roleHost,
			BMC:     r.owner == roleDPUBMC,
			DPUOS:   r.owner == roleDPUOS,
		}
		switch {
		case r.Password.Text == "": // the published default applies
		case !nic.BMC:
			b.Fail(b.At, r.Field, "has a login, which only a port with the role dpu_bmc can use")
		default:
			nic.Login = inventory.Login{Username: b.username(r.Username), Password: b.password(r.Password)}
		}
		if nic.Primary {
			if primary != "" {
				b.Fail(b.At, r.Primary.Field, "%s is primary already; a host boots from one port", primary)
			}
			primary = r.Field
		}
		nics = append(nics, nic)
	}
	return nics
}

func (b *Checker) nvosPorts(macs []Cell, ip Cell) (nics []inventory.ExpectedNIC) {
	for _, c := range macs {
		nics = append(nics, inventory.ExpectedNIC{MAC: b.mac(b.required(c, "nvos_mac_addresses"))})
	}
	if addr := b.address(ip); len(nics) == 1 {
		nics[0].FixedIP = addr
	} else if addr.IsValid() {
		b.Fail(b.At, ip.Field, "needs exactly one of nvos_mac_addresses to belong to, not %d", len(nics))
	}
	return nics
}
