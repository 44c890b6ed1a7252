package identify

import (
	"cmp"
	"slices"

	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/pkg/inventory"
)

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

// declaredPort returns the host port of a DPU that shows none, if the entry leaves no doubt. Every other DPU
// of the host must show its port, and the entry must have its primary port, or a single port, left over.
func declaredPort(h *hostFacts, dpu *facts, all []*facts) inventory.MAC {
	spare := slices.Clone(h.Ports)
	for _, other := range all {
		if other == dpu {
			continue
		}
		if other.DPU.PFMAC.IsZero() && other.DPU.Mode != inventory.ModeNIC {
			return inventory.MAC{}
		}
		spare = slices.DeleteFunc(spare, func(mac inventory.MAC) bool { return mac == other.DPU.PFMAC })
	}
	switch {
	case slices.Contains(spare, h.Primary):
		return h.Primary
	case len(spare) == 1:
		return spare[0]
	}
	return inventory.MAC{}
}

// withDeclaredPort fills in a DPU's missing port. It works on a copy, because the port holds for this host only.
func withDeclaredPort(h *hostFacts, dpu *facts, all []*facts) *facts {
	if !dpu.DPU.PFMAC.IsZero() {
		return dpu
	}
	completed, details := *dpu, *dpu.DPU
	details.PFMAC = declaredPort(h, dpu, all)
	completed.DPU = &details
	return &completed
}
