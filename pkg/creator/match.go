package creator

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

// staleRetry is the wait for the identifier to catch up with a change.
const staleRetry = time.Second

// load makes an order of each identified host whose pairing still fits what is known of its members.
func (c *creation) load(ctx context.Context) error {
	pairings, err := store.Pairings(ctx, c.tx.Queries, c.keys)
	if err != nil {
		return err
	}
	var hosts, macs []inventory.MAC
	for _, mac := range c.keys {
		if members := pairings[mac].Members(mac); members != nil {
			hosts, macs = append(hosts, mac), append(macs, members...)
		}
	}
	if len(hosts) == 0 {
		return nil
	}
	reports, err := store.Reports(ctx, c.tx.Queries, hosts)
	if err != nil {
		return err
	}
	entries, err := store.Entries(ctx, c.tx.Queries, hosts)
	if err != nil {
		return err
	}
	rows, err := c.tx.PairingMembers(ctx, macs)
	members := store.Index(rows, func(r *db.PairingMembersRow) inventory.MAC { return r.MAC })
	outdated := func(m *machine) bool {
		now := members[m.bmc]
		return now == nil || !now.Passed || now.Kind != m.kind || now.Serial != m.serial && !m.sharesSerial
	}
	for _, mac := range hosts {
		if p, r, e := pairings[mac], reports[mac], entries[mac]; r != nil && e != nil {
			if machines := blueprint(mac, p, r, e); !slices.ContainsFunc(machines, outdated) {
				c.orders = append(c.orders, &order{machines: machines, pairing: p, paused: e.Paused})
				continue
			}
		}
		// If the change is undone before the identifier sees it, no event follows.
		c.tx.Schedule(phase, mac, staleRetry)
	}
	return err
}

// match gives the orders' machines their ids.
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
	c.sift(func(o *order) reason.Outcome {
		outcome := c.stock.recognise(o.machines)
		if outcome.IsDone() && o.paused && o.host().was == nil {
			return reason.Paused.Blocked("its entry holds it before creation")
		}
		return outcome
	})
	// The machine was deleted since it was paired, and the identifier is about to hold its host back.
	c.orders = slices.DeleteFunc(c.orders, func(o *order) bool {
		return o.pairing.OnlyIfCreated && o.host().was == nil
	})
	for _, o := range c.orders {
		o.machines = c.stock.keepParts(o.machines, o.pairing)
		c.stock.keepBoot(o.machines, o.pairing)
	}
	c.postponeOverlaps()
	return nil
}

// postponeOverlaps leaves a machine to the first order that matched it, say by its BMC
// where another matched its serial. The others run again, and see what the first wrote.
func (c *creation) postponeOverlaps() {
	taken := map[uuid.UUID]bool{}
	c.orders = slices.DeleteFunc(c.orders, func(o *order) bool {
		if slices.ContainsFunc(o.machines, func(m *machine) bool { return taken[m.id] }) {
			c.tx.Schedule(phase, o.host().bmc, 0)
			return true
		}
		for _, m := range o.machines {
			taken[m.id] = true
		}
		return false
	})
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
		c.stock.add(m)
	}
	ports, err := c.tx.InterfacesOf(ctx, slices.Collect(maps.Keys(c.stock.byID)))
	for _, port := range ports {
		m := c.stock.byID[port.MachineID]
		m.ports = append(m.ports, record.Port{MAC: port.MAC, Role: port.Role})
	}
	return err
}
