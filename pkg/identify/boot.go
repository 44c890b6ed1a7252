package identify

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/inventory"
)

// chooseBoot fills in the host's DPUs, primary first, and its boot MAC. The primary is the DPU that the entry
// declares, else the lowest on the PCI bus, else the first by slot or by serial.
func chooseBoot(p *record.Pairing, h *hostFacts, dpus []*facts) reason.Outcome {
	if len(dpus) == 0 {
		p.BootMAC, p.BootBasis = ownBootPort(h)
		if p.BootMAC.IsZero() {
			p.NoBootMAC = "the host has no DPU and no primary NIC, and 0 of its NICs have link or a boot option"
		}
		return reason.Done()
	}
	slices.SortFunc(dpus, func(a, b *facts) int {
		return cmp.Compare(strings.ToLower(string(a.Serial)), strings.ToLower(string(b.Serial)))
	})
	if !slices.ContainsFunc(dpus, func(d *facts) bool { return h.chassisOf(d.Serial) == "" }) {
		slices.SortStableFunc(dpus, func(a, b *facts) int {
			return naturalCompare(h.chassisOf(a.Serial), h.chassisOf(b.Serial))
		})
	}
	withPort := func(mac inventory.MAC) int {
		return slices.IndexFunc(dpus, func(d *facts) bool { return d.DPU.PFMAC == mac })
	}
	primary := withPort(h.Primary)
	if primary < 0 && hasPort(h.NICs, h.Primary) && !p.OnlyIfCreated {
		return reason.BootMACMismatch.Blocked("the primary NIC %s is the port of none of its DPUs", h.Primary)
	}
	if primary < 0 {
		ports := slices.DeleteFunc(slices.Clone(h.NICs), func(n inventory.NIC) bool { return withPort(n.MAC) < 0 })
		primary = withPort(lowestOnBus(ports))
		p.PrimaryGuessed = (primary < 0 || p.Partial) && len(dpus) > 1
		primary = max(primary, 0)
	}
	ordered := slices.Concat(dpus[primary:primary+1], dpus[:primary], dpus[primary+1:])
	p.DPUs = column.Of(ordered, func(d *facts) record.PairedDPU { return d.DPU.PairedDPU })
	p.BootMAC = p.DPUs[0].PFMAC
	return reason.Done()
}

func (h *hostFacts) chassisOf(serial inventory.Serial) string {
	for _, c := range slices.Concat(h.Chassis, h.PCIe) {
		if c.Serial == serial {
			return c.Chassis
		}
	}
	return ""
}

// lowestOnBus returns the NIC with the lowest UEFI device path, or the zero MAC if any NIC lacks a path.
func lowestOnBus(nics []inventory.NIC) inventory.MAC {
	if len(nics) == 0 || slices.ContainsFunc(nics, func(n inventory.NIC) bool { return busPath(n.UEFIPath) == nil }) {
		return inventory.MAC{}
	}
	byPath := func(a, b inventory.NIC) int { return slices.Compare(busPath(a.UEFIPath), busPath(b.UEFIPath)) }
	return slices.MinFunc(nics, byPath).MAC
}

// busNode matches PciRoot(a), Pci(b,c), and the Acpi(hid,a) that HPE writes for PciRoot(a).
var busNode = regexp.MustCompile(`(?i)(?:PcieRoot\(|PciRoot\(|Pci\(|Acpi\([^,)]*,)([^)]*)\)`)

// busPath returns the numbers of a device path, or nil if the text is no such path.
func busPath(path string) (numbers []uint64) {
	for _, node := range busNode.FindAllStringSubmatch(path, -1) {
		for field := range strings.SplitSeq(node[1], ",") {
			n, err := strconv.ParseUint(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(field)), "0x"), 16, 64)
			if err != nil {
				return nil
			}
			numbers = append(numbers, n)
		}
	}
	return numbers
}

var digitRun = regexp.MustCompile(`\d+`)

// naturalCompare puts Slot2 before Slot10.
func naturalCompare(a, b string) int {
	pad := func(digits string) string { return fmt.Sprintf("%020s", digits) }
	return cmp.Compare(digitRun.ReplaceAllStringFunc(a, pad), digitRun.ReplaceAllStringFunc(b, pad))
}

// ownBootPort chooses the boot port of a host without DPUs, and says on what grounds. It returns
// no port if the host lists none, or only ports without link that its firmware does not boot from.
func ownBootPort(h *hostFacts) (inventory.MAC, record.BootBasis) {
	if !h.Primary.IsZero() {
		return h.Primary, record.BootDeclared
	}
	// A locally administered MAC most often belongs to the host's link to its BMC, even if its name does not say so.
	ports := prefer(outwardPorts(h.NICs), func(n inventory.NIC) bool { return !n.MAC.IsLocal() })
	ports = prefer(ports, func(n inventory.NIC) bool { return !n.LinkDown })
	ports = prefer(ports, func(n inventory.NIC) bool { return n.LinkUp })
	if len(ports) == 1 && ports[0].LinkUp {
		return ports[0].MAC, record.BootLinked
	}
	ports = prefer(ports, func(n inventory.NIC) bool { return n.BootPlace > 0 })
	switch {
	case len(ports) == 0:
		return inventory.MAC{}, ""
	case ports[0].BootPlace > 0:
		first := slices.MinFunc(ports, func(a, b inventory.NIC) int { return cmp.Compare(a.BootPlace, b.BootPlace) })
		return first.MAC, record.BootInferred
	case ports[0].LinkDown:
		return inventory.MAC{}, ""
	case len(ports) == 1:
		return ports[0].MAC, record.BootInferred
	}
	first := slices.MinFunc(ports, func(a, b inventory.NIC) int { return naturalCompare(a.ID, b.ID) })
	return cmp.Or(lowestOnBus(ports), first.MAC), record.BootAssumed
}

// outwardPorts returns each address once, less the link to the BMC. A VLAN repeats its port's address.
func outwardPorts(nics []inventory.NIC) []inventory.NIC {
	var ports []inventory.NIC
	for _, nic := range nics {
		toBMC := slices.ContainsFunc(nics, func(n inventory.NIC) bool { return n.MAC == nic.MAC && n.ToBMC })
		if toBMC || nic.MAC.IsZero() {
			continue
		}
		i := slices.IndexFunc(ports, func(n inventory.NIC) bool { return n.MAC == nic.MAC })
		if i < 0 {
			ports = append(ports, nic)
			continue
		}
		ports[i].LinkUp = ports[i].LinkUp || nic.LinkUp
		ports[i].LinkDown = ports[i].LinkDown && nic.LinkDown
	}
	return ports
}

// prefer returns the ports that pass a test, or all of them if none does.
func prefer(ports []inventory.NIC, test func(inventory.NIC) bool) []inventory.NIC {
	if !slices.ContainsFunc(ports, test) {
		return ports
	}
	return slices.DeleteFunc(slices.Clone(ports), func(n inventory.NIC) bool { return !test(n) })
}

func hasPort(nics []inventory.NIC, mac inventory.MAC) bool {
	return !mac.IsZero() && slices.ContainsFunc(nics, func(n inventory.NIC) bool { return n.MAC == mac })
}

// withDeclaredPort fills in the host port of a DPU that shows none, if the entry leaves no doubt. Every other DPU
// of the host must show its port, and the entry must have its primary port, or a single port, left over.
func withDeclaredPort(h *hostFacts, dpu *facts, all []*facts) *facts {
	if !dpu.DPU.PFMAC.IsZero() {
		return dpu
	}
	spare := slices.Clone(h.Ports)
	for _, other := range all {
		if other != dpu && other.DPU.PFMAC.IsZero() && other.DPU.Mode != inventory.ModeNIC {
			return dpu
		}
		spare = slices.DeleteFunc(spare, func(mac inventory.MAC) bool { return mac == other.DPU.PFMAC })
	}
	completed := *dpu // a copy, because the port holds for this host only
	completed.DPU = new(*dpu.DPU)
	if slices.Contains(spare, h.Primary) {
		completed.DPU.PFMAC = h.Primary
	} else if len(spare) == 1 {
		completed.DPU.PFMAC = spare[0]
	}
	return &completed
}
