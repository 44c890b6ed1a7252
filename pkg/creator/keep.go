package creator

import (
	"slices"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/pkg/inventory"
)

// A host that is off or restarting shows no link, no device paths and perhaps no cards. This
// file keeps a stored host from losing its DPUs, ports and address meanwhile.

// keepParts returns a host's machines, with the stored DPUs and ports that a partial pairing lacks.
func (s storedMachines) keepParts(machines []*machine, p *record.Pairing) []*machine {
	host := machines[0]
	if host.was == nil || !p.Partial {
		return machines
	}
	listed := len(machines)
	for _, stored := range s.dpusOf(host.id) {
		if !slices.ContainsFunc(machines, func(m *machine) bool { return m.id == stored.id }) {
			kept := *stored
			kept.was, kept.rack, kept.details.Primary = stored, host.rack, false
			machines = append(machines, &kept)
			host.setRole(kept.details.PFMAC, record.PortDormant)
		}
	}
	for _, port := range host.was.ports {
		if port.Role == record.PortData {
			host.addPort(port.MAC, port.Role)
		}
	}
	if listed == 1 && len(machines) > 1 {
		bootThrough(machines, 1) // until keepBoot finds the primary among them
	}
	return machines
}

// keepBoot leaves a stored host its boot port, unless the pairing has better evidence for another.
func (s storedMachines) keepBoot(machines []*machine, p *record.Pairing) {
	host, dpus := machines[0], machines[1:]
	if host.was == nil || host.was.details.BootMAC.IsZero() {
		return
	}
	port := host.was.details.BootMAC
	if len(dpus) == 0 {
		if s.keepsOwnPort(host, p) {
			host.moveBoot(port, record.PortData)
			host.details.BootMACAssumed = host.was.details.BootMACAssumed
		}
		return
	}
	sawAll := len(dpus) == len(p.DPUs)
	hasNewDPU := slices.ContainsFunc(dpus, func(d *machine) bool { return d.was == nil || d.was.hostID != host.id })
	if sawAll && (!p.PrimaryGuessed || hasNewDPU) {
		return
	}
	if i := slices.IndexFunc(dpus, func(d *machine) bool { return d.details.PFMAC == port }); i >= 0 {
		bootThrough(machines, 1+i)
	}
}

// keepsOwnPort reports whether the stored boot port of a host without DPUs is kept rather than the pairing's.
func (s storedMachines) keepsOwnPort(host *machine, p *record.Pairing) bool {
	port := host.was.details.BootMAC
	listed := slices.ContainsFunc(host.ports, func(p record.Port) bool { return p.MAC == port })
	listsNone := len(host.ports) == 1 // the only port is the BMC's
	switch {
	case p.BootBasis == record.BootDeclared:
		return false
	case p.Partial:
		return true
	case !listed:
		return listsNone && len(s.dpusOf(host.id)) == 0
	case p.BootMAC.IsZero():
		return true
	}
	isWeak := p.BootBasis == record.BootInferred || p.BootBasis == record.BootAssumed
	return isWeak && !host.was.details.BootMACAssumed
}

// bootThrough makes the DPU at an index the host's primary, and puts it first among the DPUs.
func bootThrough(machines []*machine, index int) {
	host, primary := machines[0], machines[index]
	former := record.PortData
	if machines[1].details.PFMAC == host.details.BootMAC {
		former = record.PortDormant
	}
	host.moveBoot(primary.details.PFMAC, former)
	host.details.BootMACAssumed = false
	machines[1].details.Primary = false
	primary.details.Primary = true
	machines[1], machines[index] = primary, machines[1]
}

// moveBoot makes a port the boot port, and gives the former boot port another role.
func (m *machine) moveBoot(port inventory.MAC, former record.PortRole) {
	m.setRole(m.details.BootMAC, former)
	m.setRole(port, record.PortBoot)
	m.details.BootMAC = port
}

// dpusOf returns the stored DPUs of a host, in the order of their BMCs.
func (s storedMachines) dpusOf(host uuid.UUID) []*machine {
	var dpus []*machine
	for _, m := range s.byID {
		if m.hostID == host {
			dpus = append(dpus, m)
		}
	}
	slices.SortFunc(dpus, func(a, b *machine) int { return a.bmc.Compare(b.bmc) })
	return dpus
}
