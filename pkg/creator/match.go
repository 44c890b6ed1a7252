package creator

import (
	"cmp"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/model/effect"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/internal/util/pace"
	"github.com/muster/muster/pkg/inventory"
)

const phase = inventory.PhaseCreation

// order is one managed host to create or bring up to date.
type order struct {
	// machines has the host first.
	machines []*machine
	pairing  *record.Pairing
	paused   bool
	values   []poolValue
	// address is the boot port's, and oldAddress that of the host's former boot port. Either may be the zero value.
	address, oldAddress address
	// allocated says that this batch drew the address.
	allocated bool
	// ready says that its machines are all new, and that init asks nothing of them.
	ready bool
}

func (o *order) host() *machine          { return o.machines[0] }
func (o *order) dpus() []*machine        { return o.machines[1:] }
func (o *order) isNew() bool             { return o.host().was == nil }
func (o *order) bootPort() inventory.MAC { return o.host().details.BootMAC }

// batch is the orders of one transaction. Each rule drops the orders that it cannot serve, and adds to the effects.
type batch struct {
	cfg     *config.Config
	effects *effect.List
	orders  []*order
	stored  storedMachines
}

func newBatch(cfg *config.Config, effects *effect.List) batch {
	stored := storedMachines{map[uuid.UUID]*machine{}, map[inventory.MAC]*machine{}, map[identity]*machine{}}
	return batch{cfg: cfg, effects: effects, stored: stored}
}

// sift keeps the orders for which check is done. It records the outcomes of the others, and returns those orders.
func (b *batch) sift(check func(*order) reason.Outcome) (dropped []*order) {
	b.orders = slices.DeleteFunc(b.orders, func(o *order) bool {
		outcome := check(o)
		if outcome.IsDone() {
			return false
		}
		for _, m := range o.machines {
			if m.was == nil || m == o.host() {
				b.effects.Progress(m.bmc, phase, outcome)
			}
		}
		if outcome.State == reason.StateBlocked {
			b.effects.Wake(phase, o.host().bmc, pace.Jitter(b.cfg.SiteExplorer.MaxRetryInterval.Duration))
		}
		dropped = append(dropped, o)
		return true
	})
	return dropped
}

// addOrder takes on an identified host, unless its pairing is out of date.
// now has the latest identity of each member that has passed preingestion.
func (b *batch) addOrder(
	bmc inventory.MAC, p *record.Pairing, r *inventory.Report, e *inventory.Expected, now map[inventory.MAC]identity,
) {
	outdated := func(m *machine) bool {
		return now[m.bmc].kind != m.kind || now[m.bmc].serial != m.serial && !m.sharesSerial
	}
	if r != nil && e != nil {
		if machines := blueprint(bmc, p, r, e); !slices.ContainsFunc(machines, outdated) {
			b.orders = append(b.orders, &order{machines: machines, pairing: p, paused: e.Paused})
			return
		}
	}
	// Identification is about to catch up. But if the change is undone before then, no event follows.
	b.effects.Wake(phase, bmc, time.Second)
}

// candidates returns the ids, BMCs and serials under which the orders' machines may be stored.
func (b *batch) candidates() (ids []uuid.UUID, macs []inventory.MAC, serials []string) {
	for _, o := range b.orders {
		for _, m := range o.machines {
			ids = append(ids, inventory.MachineID(m.kind, m.serial, m.bmc))
			macs = append(macs, m.bmc)
			serials = append(serials, string(m.serial))
		}
	}
	return ids, macs, serials
}

// match gives the orders' machines their ids, and what they keep of the stored machines.
func (b *batch) match() {
	b.sift(func(o *order) reason.Outcome {
		outcome := b.stored.recognise(o.machines)
		if outcome.IsDone() && o.paused && o.isNew() {
			return reason.Paused.Blocked("its entry holds it before creation")
		}
		return outcome
	})
	taken := map[uuid.UUID]bool{}
	b.orders = slices.DeleteFunc(b.orders, func(o *order) bool {
		if o.pairing.OnlyIfCreated && o.isNew() {
			return true // the machine was deleted since it was paired, and identification is about to block its host
		}
		o.machines = b.stored.keepParts(o.machines, o.pairing)
		b.stored.keepBoot(o.machines, o.pairing)
		// Two orders can match one machine, by its BMC and by its serial. The second runs again after the first.
		if slices.ContainsFunc(o.machines, func(m *machine) bool { return taken[m.id] }) {
			b.effects.Wake(phase, o.host().bmc, 0)
			return true
		}
		for _, m := range o.machines {
			taken[m.id] = true
		}
		return false
	})
}

type identity struct {
	kind   inventory.Kind
	serial inventory.Serial
}

// storedMachines indexes the stored machines that a batch may concern.
type storedMachines struct {
	byID     map[uuid.UUID]*machine
	byBMC    map[inventory.MAC]*machine
	bySerial map[identity]*machine
}

func (s storedMachines) add(m *machine) {
	s.byID[m.id], s.byBMC[m.bmc] = m, m
	if m.serial != "" {
		s.bySerial[identity{m.kind, m.serial}] = m
	}
}

// recognise gives each of a host's machines its id: that of the stored machine with its serial, else that of
// the stored machine with its BMC, else a new id. So an id survives a new BMC board, and a serial that appears late.
func (s storedMachines) recognise(machines []*machine) reason.Outcome {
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
			return reason.IdentityConflict.Blocked(
				"serial %s gives the id of machine %s, which had that serial when it was created", m.serial, m.id)
		}
		if m != machines[0] {
			m.hostID = machines[0].id
		}
	}
	return reason.Done()
}
