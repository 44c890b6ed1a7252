// Package creator is the stage that turns identified hosts into machines, and keeps the
// machines in step when a pairing changes later. A host and its DPUs, with their interfaces,
// addresses and pool values, commit whole or not at all.
package creator

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/pace"
	"github.com/muster/muster/internal/reason"
	"github.com/muster/muster/internal/record"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/worker"
	"github.com/muster/muster/pkg/inventory"
)

const phase = inventory.PhaseCreation

// Run creates until ctx ends. It is the service's entry point; the Env cannot be built
// outside this module.
func Run(ctx context.Context, env *worker.Env) error {
	worker.Run(ctx, env, worker.Stage[struct{}]{
		Phase: phase,
		Plan: func(ctx context.Context, batch *worker.Batch[struct{}]) error {
			c := &creation{tx: batch.Tx, cfg: env.Config, keys: batch.Keys}
			for _, step := range []func(context.Context) error{c.load, c.match, c.brake, c.supply, c.write} {
				if err := step(ctx); err != nil || len(c.orders) == 0 {
					return err
				}
			}
			return nil
		},
	})
	return nil
}

// order is one managed host to create or bring up to date.
type order struct {
	// machines has the host first.
	machines []*machine
	values   []poolValue
	// address is the boot port's, and oldAddress that of the host's former boot port.
	address, oldAddress *db.Address
}

func (o *order) host() *machine { return o.machines[0] }

// creation is one batch on its way through the stage. Each step drops the orders that it cannot serve.
type creation struct {
	tx     *store.Tx
	cfg    *config.Config
	keys   []inventory.MAC
	orders []*order
	stock  stock
}

// sift keeps the orders for which check is done, and stores the outcome of the others.
func (c *creation) sift(check func(*order) reason.Outcome) {
	c.orders = slices.DeleteFunc(c.orders, func(o *order) bool {
		outcome := check(o)
		if outcome.IsDone() {
			return false
		}
		for _, m := range o.machines {
			if m.was == nil || m == o.host() {
				c.tx.Progress(m.bmc, phase, outcome)
			}
		}
		if outcome.State == reason.StateBlocked {
			c.tx.Schedule(phase, o.host().bmc, pace.Jitter(c.cfg.SiteExplorer.MaxRetryInterval.Duration))
		}
		return true
	})
}

func (c *creation) load(ctx context.Context) error {
	pairings, err := store.Pairings(ctx, c.tx.Queries, c.keys)
	if err != nil {
		return err
	}
	reports, err := store.Reports(ctx, c.tx.Queries, c.keys)
	if err != nil {
		return err
	}
	entries, err := store.Entries(ctx, c.tx.Queries, c.keys)
	for _, mac := range c.keys {
		// Whatever is missing was removed a moment ago, and the identifier is about to say so.
		if p := pairings[mac]; p != nil && p.Outcome.IsDone() && reports[mac] != nil && entries[mac] != nil {
			c.orders = append(c.orders, &order{machines: blueprint(mac, p, reports[mac], entries[mac])})
		}
	}
	return err
}

func (c *creation) match(ctx context.Context) error {
	var (
		ids     []uuid.UUID
		macs    []inventory.MAC
		serials []string
	)
	for _, o := range c.orders {
		for _, m := range o.machines {
			ids, macs, serials = append(ids, inventory.MachineID(m.kind, m.serial, m.bmc)), append(macs, m.bmc), append(serials, string(m.serial))
		}
	}
	rows, err := c.tx.MachinesMatching(ctx, ids, macs, serials)
	if err == nil && len(rows) > 0 {
		err = c.loadStock(ctx, rows)
	}
	if err != nil {
		return err
	}
	c.sift(func(o *order) reason.Outcome { return c.stock.recognise(o.machines) })
	return nil
}

// loadStock takes in stored machines, with their DPUs and interfaces.
func (c *creation) loadStock(ctx context.Context, rows []db.Machine) error {
	c.stock = stock{map[uuid.UUID]*machine{}, map[inventory.MAC]*machine{}, map[identity]*machine{}}
	var ids []uuid.UUID
	for _, row := range rows {
		ids = append(ids, row.ID)
	}
	dpus, err := c.tx.MachinesLockByHost(ctx, ids)
	if err != nil {
		return err
	}
	for _, row := range slices.Concat(rows, dpus) {
		m := &machine{id: row.ID, kind: row.Kind, serial: row.Serial, bmc: row.BMCMAC, hostID: row.HostID.UUID, name: row.Name, rack: row.Rack}
		if err := json.Unmarshal(row.Details, &m.details); err != nil {
			return err
		}
		if c.stock.byID[m.id], c.stock.byBMC[m.bmc] = m, m; m.serial != "" {
			c.stock.bySerial[identity{m.kind, m.serial}] = m
		}
	}
	ports, err := c.tx.InterfacesOf(ctx, slices.Collect(maps.Keys(c.stock.byID)))
	for _, port := range ports {
		m := c.stock.byID[port.MachineID]
		m.ports = append(m.ports, record.Port{MAC: port.MAC, Role: port.Role})
	}
	return err
}

// brake applies site_explorer.machines_created_per_run to new hosts.
func (c *creation) brake(ctx context.Context) error {
	settings := c.cfg.SiteExplorer
	if settings.MachinesCreatedPerRun == 0 {
		return nil
	}
	var hosts []inventory.MAC
	for _, o := range c.orders {
		if o.host().was == nil && o.host().kind == inventory.KindHost {
			hosts = append(hosts, o.host().bmc)
		}
	}
	gate := store.Gate{Name: "creation", Size: settings.MachinesCreatedPerRun, Period: settings.RunInterval.Duration}
	passed, err := c.tx.Pass(ctx, gate, phase, hosts)
	if err != nil {
		return err
	}
	c.sift(func(o *order) reason.Outcome {
		if slices.Contains(hosts[passed:], o.host().bmc) {
			return reason.CreationBrake.Pending("at most %d hosts are created per %s", gate.Size, gate.Period)
		}
		return reason.Done()
	})
	return nil
}
