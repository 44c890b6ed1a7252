package creator

import (
	"cmp"
	"slices"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/reason"
	"github.com/muster/muster/internal/record"
	"github.com/muster/muster/pkg/inventory"
)

type identity struct {
	kind   inventory.Kind
	serial inventory.Serial
}

// stock is the stored machines that a batch may concern.
type stock struct {
	byID     map[uuid.UUID]*machine
	byBMC    map[inventory.MAC]*machine
	bySerial map[identity]*machine
}

func (s stock) add(m *machine) {
	if s.byID[m.id], s.byBMC[m.bmc] = m, m; m.serial != "" {
		s.bySerial[identity{m.kind, m.serial}] = m
	}
}

// recognise gives each of a host's machines its id: that of the stored machine with its serial,
// else of the one behind its BMC, else a new one. So an id survives a new BMC board as well as
// a serial that appears late.
func (s stock) recognise(machines []*machine) reason.Outcome {
	for _, m := range machines {
		sameSerial, sameBMC := s.bySerial[identity{m.kind, m.serial}], s.byBMC[m.bmc]
		m.id, m.was = inventory.MachineID(m.kind, m.serial, m.bmc), cmp.Or(sameSerial, sameBMC)
		switch {
		case sameBMC != nil && (sameBMC != m.was || sameBMC.kind != m.kind):
			return reason.IdentityConflict.Blocked("BMC %s now shows %s %s, but belongs to machine %s (%s %s)",
				m.bmc, m.kind, m.serial, sameBMC.id, sameBMC.kind, sameBMC.serial)
		case m.was != nil:
			m.id, m.serial = m.was.id, cmp.Or(m.serial, m.was.serial)
		case s.byID[m.id] != nil:
			return reason.IdentityConflict.Blocked("serial %s gives the id of machine %s, which had that serial when it was created", m.serial, m.id)
		}
		if m != machines[0] {
			m.hostID = machines[0].id
		}
	}
	return reason.Done()
}

// keepBoot leaves a stored host its boot port where the pairing knows no better. A host that
// is off or restarting shows no link and no device paths, and must not lose its address for that.
func (s stock) keepBoot(machines []*machine, p *record.Pairing) {
	host, dpus := machines[0], machines[1:]
	if host.was == nil || host.was.details.BootMAC.IsZero() {
		return
	}
	port := host.was.details.BootMAC
	switch {
	case p.PrimaryGuessed:
		i := slices.IndexFunc(dpus, func(d *machine) bool { return d.details.PFMAC == port })
		if i <= 0 || slices.ContainsFunc(dpus, func(d *machine) bool { return d.was == nil || d.was.hostID != host.id }) {
			return
		}
		host.setRole(p.BootMAC, record.PortDormant)
		dpus[0].details.Primary, dpus[i].details.Primary = false, true
		dpus[0], dpus[i] = dpus[i], dpus[0]
	case p.BootMAC.IsZero():
		listed := slices.ContainsFunc(host.ports, func(p record.Port) bool { return p.MAC == port })
		listsNone := len(host.ports) == 1 // its BMC's
		if !listed && (!listsNone || s.hasDPUs(host.id)) {
			return
		}
	default:
		return
	}
	host.details.BootMAC = port
	host.setRole(port, record.PortBoot)
}

func (s stock) hasDPUs(host uuid.UUID) bool {
	for _, m := range s.byID {
		if m.hostID == host {
			return true
		}
	}
	return false
}
