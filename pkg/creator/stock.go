package creator

import (
	"cmp"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/model/reason"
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
			m.id = m.was.id
			if !m.sharesSerial {
				m.serial = cmp.Or(m.serial, m.was.serial)
			}
		case s.byID[m.id] != nil:
			return reason.IdentityConflict.Blocked("serial %s gives the id of machine %s, which had that serial when it was created", m.serial, m.id)
		}
		if m != machines[0] {
			m.hostID = machines[0].id
		}
	}
	return reason.Done()
}
