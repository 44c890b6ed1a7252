// Package creator is the stage that turns identified hosts into machines, and keeps the
// machines in step when a pairing changes later. A host and its DPUs, with their interfaces,
// addresses and pool values, commit whole or not at all.
//
// creator.go loads and saves. The other files are rules, in the order of use: blueprint.go says what a machine
// is made of, match.go which stored machine it is, keep.go what a stored host keeps while it is off,
// supply.go which addresses and pool values it gets, and changes.go what is then written and announced.
package creator

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/engine/addresscheck"
	"github.com/muster/muster/internal/engine/worker"
	"github.com/muster/muster/internal/model/effect"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/inventory"
)

// Run creates until ctx ends. Only Muster itself can call it, because Env is an internal type.
func Run(ctx context.Context, env *worker.Env) error {
	checker, stopChecks := addresscheck.Start(ctx, env, env.Config.AdminSegments())
	defer stopChecks()
	worker.Run(ctx, env, worker.Stage[struct{}]{
		Phase: phase,
		Plan: func(ctx context.Context, b *worker.Batch[struct{}]) error {
			t := &transaction{
				batch: newBatch(env.Config, &b.List), tx: b.Tx, checker: checker, keys: b.Keys,
				passesInit: env.Shortcuts.Init,
			}
			for _, step := range []func(context.Context) error{
				t.loadOrders, t.loadMachines, t.loadAddresses, t.supply, t.passInit, t.save,
			} {
				if err := step(ctx); err != nil || len(t.orders) == 0 {
					return err
				}
			}
			return nil
		},
	})
	return nil
}

// transaction loads and saves for one batch.
type transaction struct {
	batch

	tx      *store.Tx
	checker addresscheck.Checker
	keys    []inventory.MAC
	// passesInit is init's shortcut, or nil.
	passesInit func(*record.Pairing) bool
	// assigned has the admin addresses of the stored hosts.
	assigned []db.Address
}

func (t *transaction) loadOrders(ctx context.Context) error {
	pairings, err := store.Pairings(ctx, t.tx.Queries, t.keys)
	var hosts, members []inventory.MAC
	for _, mac := range t.keys {
		if macs := pairings[mac].Members(mac); macs != nil { // only an identified host has members
			hosts = append(hosts, mac)
			members = append(members, macs...)
		}
	}
	if err != nil || len(hosts) == 0 {
		return err
	}
	if t.passesInit != nil {
		// Only its owner may declare a machine ready, and what is read below must hold until then.
		if err := t.tx.OwnFree(ctx, members); err != nil {
			return err
		}
	}
	reports, err := store.Reports(ctx, t.tx.Queries, hosts)
	if err != nil {
		return err
	}
	entries, err := store.Entries(ctx, t.tx.Queries, hosts)
	if err != nil {
		return err
	}
	rows, err := t.tx.PairingMembers(ctx, members)
	current := map[inventory.MAC]identity{}
	for _, row := range rows {
		if row.Passed {
			current[row.MAC] = identity{row.Kind, row.Serial}
		}
	}
	for _, mac := range hosts {
		t.addOrder(mac, pairings[mac], reports[mac], entries[mac], current)
	}
	return err
}

func (t *transaction) loadMachines(ctx context.Context) error {
	ids, macs, serials := t.candidates()
	rows, err := t.tx.MachinesMatching(ctx, ids, macs, serials)
	if err == nil && len(rows) > 0 {
		err = t.loadStored(ctx, rows)
	}
	t.match()
	return err
}

// loadStored takes in stored machines, with their DPUs and interfaces.
func (t *transaction) loadStored(ctx context.Context, rows []db.Machine) error {
	dpus, err := t.tx.MachinesLockByHost(ctx, column.Of(rows, func(m db.Machine) uuid.UUID { return m.ID }))
	if err != nil {
		return err
	}
	for _, row := range slices.Concat(rows, dpus) {
		m := &machine{
			id: row.ID, kind: row.Kind, serial: row.Serial, bmc: row.BMCMAC,
			hostID: row.HostID.UUID, name: row.Name, rack: row.Rack,
		}
		if err := json.Unmarshal(row.Details, &m.details); err != nil {
			return err
		}
		t.stored.add(m)
	}
	ports, err := t.tx.InterfacesOf(ctx, slices.Collect(maps.Keys(t.stored.byID)))
	for _, port := range ports {
		m := t.stored.byID[port.MachineID]
		m.ports = append(m.ports, record.Port{MAC: port.MAC, Role: port.Role})
	}
	return err
}

func (t *transaction) loadAddresses(ctx context.Context) error {
	ofPorts, err := t.tx.AddressLock(ctx, column.Of(t.orders, (*order).bootPort))
	if err != nil {
		return err
	}
	if hosts := t.storedHosts(); len(hosts) > 0 {
		t.assigned, err = t.tx.AddressesLockAssigned(ctx, hosts)
	}
	plain := func(a db.Address) address { return address{a.IP, a.MAC, a.MachineID.UUID} }
	t.adoptAddresses(column.Of(ofPorts, plain), column.Of(t.assigned, plain))
	return err
}

// supply draws each order's pool values and admin address. An order that cannot have them all, or must wait, gets none.
func (t *transaction) supply(ctx context.Context) error {
	spare, err := t.drawValues(ctx)
	if err != nil {
		return err
	}
	checking, err := t.drawAddresses(ctx)
	if err != nil {
		return err
	}
	waiting := t.requireAddresses(checking)
	// The brake comes last, so that a host which cannot be created uses up no other host's turn.
	limit, hosts := t.brakeLimit()
	passed, err := t.tx.TakeSlots(ctx, limit, phase, hosts)
	if err != nil {
		return err
	}
	waiting = append(waiting, t.holdBack(limit, hosts[passed:])...)
	ips := spare.takeFrom(waiting)
	for _, pool := range t.cfg.DrawnPools() {
		if err := t.tx.Give(ctx, store.ValuePool(pool), t.cfg.Pools[pool].Spans(), spare[pool]); err != nil {
			return err
		}
	}
	return t.tx.FreeAddresses(ctx, t.cfg, ips)
}

// drawValues gives the orders their pool values, and returns the values that are left over.
func (t *transaction) drawValues(ctx context.Context) (spare poolValues, err error) {
	has := map[poolValue]bool{}
	if len(t.stored.byID) > 0 {
		rows, err := t.tx.PoolValuesOf(ctx, slices.Collect(maps.Keys(t.stored.byID)))
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			has[poolValue{pool: row.Pool, machine: row.MachineID}] = true
		}
	}
	needs := t.listNeeds(has)
	spare, contended := poolValues{}, map[string]bool{}
	for _, pool := range t.cfg.DrawnPools() {
		spare[pool], contended[pool], err = t.tx.Take(ctx, store.ValuePool(pool), needs[pool])
		if err != nil {
			return nil, err
		}
	}
	t.deal(spare, contended)
	return spare, nil
}

// drawAddresses fills the admin segments in order. It stops at a segment whose free addresses are still being checked.
func (t *transaction) drawAddresses(ctx context.Context) (checking bool, _ error) {
	for _, segment := range t.cfg.AdminSegments() {
		given, checking, err := t.checker.Allocate(ctx, t.tx, segment, t.portsWithoutAddress(), t.tx.Now)
		t.giveAddresses(given)
		if err != nil || checking {
			return checking, err
		}
	}
	return false, nil
}

// passInit marks the orders whose machines are ready as soon as they exist. The others are left to the initializer.
func (t *transaction) passInit(ctx context.Context) error {
	if t.passesInit == nil {
		return nil
	}
	_, macs, _ := t.candidates()
	// A change to hardware outlasts the setting that began it.
	changing, err := t.tx.StepsAmong(ctx, macs)
	mustWait := func(m *machine) bool { return m.was != nil || t.tx.Busy(m.bmc) || slices.Contains(changing, m.bmc) }
	for _, o := range t.orders {
		o.ready = !o.pairing.Partial && !slices.ContainsFunc(o.machines, mustWait) && t.passesInit(o.pairing)
	}
	return err
}

func (t *transaction) save(ctx context.Context) error {
	tx := t.tx
	added, updated := t.changes()
	if len(added) > 0 {
		err := tx.MachineAdd(ctx, db.MachineAddParams{
			Now:     tx.Now,
			IDs:     column.Of(added, func(m *machine) uuid.UUID { return m.id }),
			Kinds:   column.Of(added, func(m *machine) string { return string(m.kind) }),
			Serials: column.Of(added, func(m *machine) string { return string(m.serial) }),
			MACs:    column.Of(added, func(m *machine) inventory.MAC { return m.bmc }),
			HostIDs: column.Of(added, func(m *machine) uuid.UUID { return m.hostID }),
			Names:   column.Of(added, func(m *machine) string { return m.name }),
			Racks:   column.Of(added, func(m *machine) string { return m.rack }),
			Details: column.Of(added, func(m *machine) []byte { return store.JSON(m.details) }),
			Ready:   column.Of(added, func(m *machine) bool { return m.ready }),
		})
		if err != nil {
			return err
		}
	}
	for _, m := range updated {
		if err := t.update(ctx, m); err != nil {
			return err
		}
	}
	stale := column.Of(updated, func(m *machine) uuid.UUID { return m.id })
	owners, macs, roles := interfaceRows(slices.Concat(added, updated))
	writes := []store.Write{
		{Rows: len(stale), Do: func() error { return tx.InterfaceDrop(ctx, stale) }},
		{Rows: len(macs), Do: func() error { return tx.InterfaceAdd(ctx, owners, macs, roles) }},
	}
	for _, pool := range t.cfg.DrawnPools() {
		values, ids := t.valueRows(pool)
		add := func() error { return tx.PoolValueAdd(ctx, pool, values, ids) }
		writes = append(writes, store.Write{Rows: len(ids), Do: add})
	}
	a := t.addressChanges()
	givenUp := slices.DeleteFunc(t.assigned, func(row db.Address) bool { return !slices.Contains(a.givenUp, row.IP) })
	return store.WriteAll(append(writes,
		store.Write{Rows: len(a.passedOn), Do: func() error { return tx.AddressUnassign(ctx, a.passedOn) }},
		store.Write{Rows: len(givenUp), Do: func() error { return tx.Unassign(ctx, t.cfg, givenUp) }},
		store.Write{Rows: len(a.assigned), Do: func() error { return tx.AddressAssign(ctx, a.assigned, a.assignees) }},
	)...)
}

func (t *transaction) update(ctx context.Context, m *machine) error {
	t.announceUpdate(m)
	err := t.tx.MachineUpdate(ctx, db.MachineUpdateParams{
		ID: m.id, Serial: m.serial, BMCMAC: m.bmc, HostID: uuid.NullUUID{UUID: m.hostID, Valid: m.hostID != uuid.Nil},
		Name: m.name, Rack: m.rack, Details: store.JSON(m.details),
	})
	if err == nil && m.hostID != m.was.hostID {
		err = t.leaveFormerHost(ctx, m)
	}
	if err == nil && m.bmc != m.was.bmc {
		err = t.retireBMC(ctx, m)
	}
	return err
}

// leaveFormerHost takes a DPU's port from the host that the DPU has left, since that host may stay blocked for long.
func (t *transaction) leaveFormerHost(ctx context.Context, dpu *machine) error {
	former, err := t.tx.MachinesByID(ctx, []uuid.UUID{dpu.was.hostID})
	if err != nil || len(former) == 0 {
		return err
	}
	dropped, err := t.tx.MachineDropBootMAC(ctx, dpu.was.hostID, dpu.was.details.PFMAC)
	if err != nil {
		return err
	}
	t.tx.Note(former[0].BMCMAC, phase, "dpu_removed", dpu.describeDPU())
	if dropped > 0 {
		t.tx.Add(effect.Event{Subject: inventory.MachineUpdated, MAC: former[0].BMCMAC, Machine: former[0].ID})
	}
	return t.tx.InterfaceDropOne(ctx, dpu.was.hostID, dpu.was.details.PFMAC)
}

// retireBMC moves a machine's history to its new BMC, and lets go of the old BMC.
func (t *transaction) retireBMC(ctx context.Context, m *machine) error {
	old := []inventory.MAC{m.was.bmc}
	// Without this lock, a stage that is busy with the old BMC could leave an alert or progress behind.
	if err := t.tx.Own(ctx, m.was.bmc); err != nil {
		return err
	}
	if err := t.tx.HistoryMove(ctx, m.bmc, m.was.bmc); err != nil {
		return err
	}
	listed, err := t.tx.ExpectedAmong(ctx, old)
	if err != nil {
		return err
	}
	if len(listed) == 0 && m.kind != inventory.KindDPU {
		return t.tx.DeleteEndpoints(ctx, t.cfg, old)
	}
	// The old BMC is still in service under another serial, and becomes a machine of its own.
	t.tx.Emit(inventory.HostAffected, m.was.bmc)
	t.tx.Emit(inventory.HostIdentified, m.was.bmc)
	if err := t.tx.StepClear(ctx, old); err != nil {
		return err
	}
	return t.tx.DropProgress(ctx, old, phase, inventory.PhaseInit)
}
