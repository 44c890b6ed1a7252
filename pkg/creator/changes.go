package creator

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/model/effect"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/pkg/inventory"
)

// changes completes the orders, and returns the machines to add and to update. A DPU that has left its host
// is updated to have no host. It stays a machine, with its id and pool values, until it turns up in another.
func (b *batch) changes() (added, updated []*machine) {
	placed := map[uuid.UUID]bool{}
	for _, o := range b.orders {
		b.alertOnBootPort(o)
		if o.isNew() && o.pairing.Partial {
			// A host that is off is paired by other rules once it is a machine.
			b.effects.Emit(inventory.HostAffected, o.host().bmc)
		}
		for _, m := range o.machines {
			placed[m.id] = true
			b.effects.Progress(m.bmc, phase, reason.Done())
			if m.was == nil {
				m.ready = o.ready
				added = append(added, m)
				b.announceNew(m)
			} else if m.changed() {
				updated = append(updated, m)
			}
			if m != o.host() && !o.isNew() && (m.was == nil || m.was.hostID != m.hostID) {
				b.effects.Note(o.host().bmc, phase, "dpu_added", m.describeDPU())
			}
		}
	}
	b.announceReady(added)
	for _, m := range b.stored.byID {
		if placed[m.hostID] && !placed[m.id] {
			alone := *m
			alone.was, alone.hostID, alone.details.Primary = m, uuid.Nil, false
			updated = append(updated, &alone)
		}
	}
	return added, updated
}

// announceNew hands a new machine to the initializer, unless it is ready already.
func (b *batch) announceNew(m *machine) {
	b.effects.Enter(m.bmc, inventory.PhaseInit)
	b.effects.Add(effect.Event{Subject: inventory.MachineCreated, MAC: m.bmc, Machine: m.id, NoWake: m.ready})
}

// announceReady goes through new machines backwards, so that DPUs are announced before their host.
func (b *batch) announceReady(added []*machine) {
	for _, m := range slices.Backward(added) {
		if m.ready {
			b.effects.Progress(m.bmc, inventory.PhaseInit, reason.Done())
			b.effects.Add(effect.Event{Subject: inventory.MachineReady, MAC: m.bmc, Machine: m.id})
		}
	}
}

func (m *machine) describeDPU() string { return fmt.Sprintf("DPU %s (machine %s)", m.serial, m.id) }

// alertOnBootPort raises or clears the alerts for a boot port that is unknown or assumed.
func (b *batch) alertOnBootPort(o *order) {
	host := o.host()
	if o.bootPort().IsZero() && host.kind == inventory.KindHost {
		b.effects.Alert(host.bmc, reason.BootMACUnknown, o.pairing.NoBootMAC)
	} else if !o.isNew() {
		b.effects.Alert(host.bmc, reason.BootMACUnknown, "")
	}
	if host.details.BootMACAssumed {
		detail := o.bootPort().String() + " is the first of several ports that may have link"
		b.effects.Alert(host.bmc, reason.BootMACAssumed, detail)
	} else if !o.isNew() && host.was.details.BootMACAssumed {
		b.effects.Alert(host.bmc, reason.BootMACAssumed, "")
	}
}

// announceUpdate gives the event, history and alerts of a stored machine that has changed.
func (b *batch) announceUpdate(m *machine) {
	b.effects.Add(effect.Event{Subject: inventory.MachineUpdated, MAC: m.bmc, Machine: m.id})
	if m.serial != m.was.serial {
		detail := fmt.Sprintf("from %q to %q; the id stays", m.was.serial, m.serial)
		b.effects.Note(m.bmc, phase, "serial_changed", detail)
	}
	switch m.hostID {
	case m.was.hostID:
	case uuid.Nil:
		b.effects.Alert(m.bmc, reason.DPUDetached, fmt.Sprintf("host %s no longer has it", m.was.hostID))
	default:
		b.effects.Alert(m.bmc, reason.DPUDetached, "")
		b.effects.Note(m.bmc, phase, "moved", fmt.Sprintf("to host %s", m.hostID))
	}
	if m.bmc != m.was.bmc {
		b.effects.Note(m.bmc, phase, "bmc_replaced", fmt.Sprintf("machine %s had BMC %s", m.id, m.was.bmc))
		b.effects.Enter(m.bmc, inventory.PhaseInit)
	}
}

// addressChanges says which admin addresses change hands.
type addressChanges struct {
	// assigned[i] goes to the host assignees[i].
	assigned  []netip.Addr
	assignees []uuid.UUID
	// The address of a former boot port is either passed on to another host in the batch, or given up.
	passedOn, givenUp []netip.Addr
}

func (b *batch) addressChanges() (c addressChanges) {
	for _, o := range b.orders {
		if o.address.ip.IsValid() && o.address.machine != o.host().id {
			c.assigned = append(c.assigned, o.address.ip)
			c.assignees = append(c.assignees, o.host().id)
		}
	}
	for _, o := range b.orders {
		if old := o.oldAddress.ip; slices.Contains(c.assigned, old) {
			c.passedOn = append(c.passedOn, old)
		} else if old.IsValid() {
			c.givenUp = append(c.givenUp, old)
		}
	}
	return c
}

// interfaceRows returns the machines' ports, column by column.
func interfaceRows(machines []*machine) (ids []uuid.UUID, macs []inventory.MAC, roles []string) {
	for _, m := range machines {
		for _, port := range m.ports {
			ids = append(ids, m.id)
			macs = append(macs, port.MAC)
			roles = append(roles, string(port.Role))
		}
	}
	return ids, macs, roles
}

// valueRows returns the values that were drawn from a pool, and the machine of each.
func (b *batch) valueRows(pool string) (values []int64, ids []uuid.UUID) {
	for _, o := range b.orders {
		for _, v := range o.values {
			if v.pool == pool {
				values = append(values, v.value)
				ids = append(ids, v.machine)
			}
		}
	}
	return values, ids
}
