package creator

import (
	"reflect"
	"slices"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/model/record"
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

	// sharesSerial is set for a node that has no serial but its enclosure's. Its id comes from its BMC's MAC.
	sharesSerial bool
	// ready is set for a new machine that passes init as it is created.
	ready bool
	// was is the stored machine that this value brings up to date. It is nil for a new machine.
	was *machine
}

// blueprint returns the machines that an identified host should be: itself first, then its DPUs.
func blueprint(bmc inventory.MAC, p *record.Pairing, r *inventory.Report, e *inventory.Expected) []*machine {
	host := &machine{kind: p.Kind, serial: p.Serial, bmc: bmc, name: e.Name, rack: e.Rack, details: record.Details{
		Vendor: r.Vendor, Model: r.Model, PartNumber: r.PartNumber, SystemPath: r.SystemPath,
		SKU: e.SKU, Description: e.Description, Labels: e.Labels, BootMAC: p.BootMAC,
		BootMACAssumed: p.BootBasis == record.BootAssumed,
	}}
	if p.SharedSerial {
		host.serial, host.sharesSerial = "", true
	}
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
		if !nic.BMC && !nic.DPUOS {
			host.addPort(nic.MAC, record.PortData)
		}
	}
	return machines
}

// addPort keeps the first role that a MAC is given.
func (m *machine) addPort(mac inventory.MAC, role record.PortRole) {
	byMAC := func(p record.Port, mac inventory.MAC) int { return p.MAC.Compare(mac) }
	i, found := slices.BinarySearchFunc(m.ports, mac, byMAC)
	if !found && !mac.IsZero() {
		m.ports = slices.Insert(m.ports, i, record.Port{MAC: mac, Role: role})
	}
}

func (m *machine) setRole(mac inventory.MAC, role record.PortRole) {
	m.ports = slices.DeleteFunc(m.ports, func(p record.Port) bool { return p.MAC == mac })
	m.addPort(mac, role)
}

// changed reports whether a stored machine needs to be written.
func (m *machine) changed() bool {
	was := *m.was
	was.was, was.sharesSerial = m.was, m.sharesSerial
	return !reflect.DeepEqual(*m, was)
}
