package creator

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/reason"
	"github.com/muster/muster/internal/record"
	"github.com/muster/muster/pkg/inventory"
)

// machine is a row of machines, with its interfaces.
type machine struct {
	id      uuid.UUID
	kind    inventory.Kind
	serial  inventory.Serial
	bmc     inventory.MAC
	hostID  uuid.UUID
	name    string
	rack    string
	details record.Details
	ports   []record.Port // sorted by MAC

	// was is the stored machine that this one brings up to date; nil for a new one.
	was *machine
}

// blueprint returns the machines that an identified host should be: itself first, then its DPUs.
func blueprint(bmc inventory.MAC, p *record.Pairing, r *inventory.Report, e *inventory.Expected) []*machine {
	host := &machine{kind: p.Kind, serial: p.Serial, bmc: bmc, name: e.Name, rack: e.Rack, details: record.Details{
		Vendor: r.Vendor, Model: r.Model, PartNumber: r.PartNumber, SystemPath: r.SystemPath,
		SKU: e.SKU, Description: e.Description, Labels: e.Labels, BootMAC: p.BootMAC,
	}}
	host.addPort(bmc, record.PortBMC)
	host.addPort(p.BootMAC, record.PortBoot)
	machines := []*machine{host}
	for i, d := range p.DPUs {
		dpu := &machine{kind: inventory.KindDPU, serial: d.Serial, bmc: d.BMCMAC, rack: e.Rack, details: record.Details{
			Vendor: d.Vendor, Model: d.Model, PartNumber: d.PartNumber, PFMAC: d.PFMAC, Primary: i == 0,
		}}
		dpu.addPort(d.BMCMAC, record.PortBMC)
		dpu.addPort(d.OOBMAC, record.PortOOB)
		host.addPort(d.PFMAC, record.PortDormant)
		machines = append(machines, dpu)
	}
	for _, nic := range r.NICs {
		if !nic.ToBMC { // the USB link's MAC is often the same on every host
			host.addPort(nic.MAC, record.PortData)
		}
	}
	for _, nic := range e.NICs {
		if !nic.BMC {
			host.addPort(nic.MAC, record.PortData)
		}
	}
	return machines
}

// addPort keeps the first role that a MAC is given.
func (m *machine) addPort(mac inventory.MAC, role record.PortRole) {
	i, found := slices.BinarySearchFunc(m.ports, mac, func(p record.Port, mac inventory.MAC) int { return p.MAC.Compare(mac) })
	if !found && !mac.IsZero() {
		m.ports = slices.Insert(m.ports, i, record.Port{MAC: mac, Role: role})
	}
}

func (m *machine) setRole(mac inventory.MAC, role record.PortRole) {
	m.ports = slices.DeleteFunc(m.ports, func(p record.Port) bool { return p.MAC == mac })
	m.addPort(mac, role)
}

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

// changed reports whether a stored machine needs to be written.
func (m *machine) changed() bool {
	was := *m.was
	was.was = m.was
	return !reflect.DeepEqual(*m, was)
}
