package creator

import (
	"cmp"
	"context"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/reason"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

// poolValue is a value that a DPU needs and, once it is drawn, has.
type poolValue struct {
	pool    string
	machine uuid.UUID
	value   int64
}

// supply draws each order's pool values and admin address. An order that cannot have them all gets none.
func (c *creation) supply(ctx context.Context) error {
	if err := c.findAddresses(ctx); err != nil {
		return err
	}
	if err := c.listNeeds(ctx); err != nil {
		return err
	}
	need, drawn := map[string]int{}, map[string][]int64{}
	for _, o := range c.orders {
		for _, v := range o.values {
			need[v.pool]++
		}
	}
	for _, pool := range c.cfg.DrawnPools() {
		var err error
		if drawn[pool], err = c.tx.Take(ctx, store.ValuePool(pool), need[pool]); err != nil {
			return err
		}
	}
	c.sift(func(o *order) reason.Outcome { return o.draw(drawn) })
	full, err := c.allocateAddresses(ctx)
	if err != nil {
		return err
	}
	c.sift(func(o *order) reason.Outcome {
		if !full[o.host().details.BootMAC] {
			return reason.Done()
		}
		for _, v := range o.values {
			drawn[v.pool] = append(drawn[v.pool], v.value)
		}
		return reason.PoolEmpty.Blocked("no admin address is free in segment %s", strings.Join(c.cfg.AdminSegments(), " or "))
	})
	return c.giveValues(ctx, drawn)
}

// giveBack undoes supply for orders that must wait after all.
func (c *creation) giveBack(ctx context.Context, orders []*order) error {
	var ips []netip.Addr
	values := map[string][]int64{}
	for _, o := range orders {
		for _, v := range o.values {
			values[v.pool] = append(values[v.pool], v.value)
		}
		if o.allocated {
			ips = append(ips, o.address.IP)
		}
	}
	if err := c.giveValues(ctx, values); err != nil {
		return err
	}
	return c.tx.FreeAddresses(ctx, c.cfg, ips)
}

func (c *creation) giveValues(ctx context.Context, values map[string][]int64) error {
	for _, pool := range c.cfg.DrawnPools() {
		if err := c.tx.Give(ctx, store.ValuePool(pool), c.cfg.Pools[pool].Spans(), values[pool]); err != nil {
			return err
		}
	}
	return nil
}

// listNeeds gives each order the values that its DPUs lack.
func (c *creation) listNeeds(ctx context.Context) error {
	has := map[poolValue]bool{}
	if len(c.stock.byID) > 0 {
		rows, err := c.tx.PoolValuesOf(ctx, slices.Collect(maps.Keys(c.stock.byID)))
		if err != nil {
			return err
		}
		for _, row := range rows {
			has[poolValue{pool: row.Pool, machine: row.MachineID}] = true
		}
	}
	for _, o := range c.orders {
		for _, dpu := range o.machines[1:] {
			for _, pool := range c.cfg.DrawnPools() {
				if v := (poolValue{pool: pool, machine: dpu.id}); !has[v] {
					o.values = append(o.values, v)
				}
			}
		}
	}
	return nil
}

// draw takes the order's values from what the batch has drawn, if all are there.
func (o *order) draw(drawn map[string][]int64) reason.Outcome {
	used := map[string]int{}
	for i, v := range o.values {
		if used[v.pool] == len(drawn[v.pool]) {
			return reason.PoolEmpty.Blocked("pool %s has too few values left for this host's DPUs", v.pool)
		}
		o.values[i].value = drawn[v.pool][used[v.pool]]
		used[v.pool]++
	}
	for pool, n := range used {
		drawn[pool] = drawn[pool][n:]
	}
	return reason.Done()
}

// findAddresses looks up what the boot ports already have, which their hosts then adopt.
func (c *creation) findAddresses(ctx context.Context) error {
	var (
		ports  []inventory.MAC
		stored []uuid.UUID
	)
	for _, o := range c.orders {
		if ports = append(ports, o.host().details.BootMAC); o.host().was != nil {
			stored = append(stored, o.host().id)
		}
	}
	rows, err := c.tx.AddressLock(ctx, ports)
	if err != nil {
		return err
	}
	byPort := store.Index(rows, func(a *db.Address) inventory.MAC { return a.MAC })
	var assigned []db.Address
	if len(stored) > 0 {
		if assigned, err = c.tx.AddressesLockAssigned(ctx, stored); err != nil {
			return err
		}
	}
	byHost := store.Index(assigned, func(a *db.Address) uuid.UUID { return a.MachineID.UUID })
	taken := map[inventory.MAC]uuid.UUID{}
	c.sift(func(o *order) reason.Outcome {
		host := o.host()
		port := host.details.BootMAC
		if old := byHost[host.id]; old != nil && old.MAC != port {
			o.oldAddress = old
		}
		if len(o.machines) == 1 {
			return reason.Done()
		}
		owner := taken[port]
		// A DPU that was moved brings its port's address along. A new one has no business with it.
		if o.address = byPort[port]; o.address != nil && o.machines[1].was == nil {
			owner = cmp.Or(owner, o.address.MachineID.UUID)
		}
		if owner != uuid.Nil && owner != host.id {
			return reason.IdentityConflict.Blocked("its boot port %s is also that of machine %s", port, owner)
		}
		taken[port] = host.id
		return reason.Done()
	})
	return nil
}

// allocateAddresses gives an admin address to each host with DPUs that has none, and returns
// the boot ports for which there was none left.
func (c *creation) allocateAddresses(ctx context.Context) (full map[inventory.MAC]bool, _ error) {
	segments := c.cfg.AdminSegments()
	full = map[inventory.MAC]bool{}
	for _, segment := range segments {
		var ports []inventory.MAC
		for _, o := range c.orders {
			if len(o.machines) > 1 && o.address == nil {
				ports = append(ports, o.host().details.BootMAC)
			}
		}
		given, err := c.tx.Allocate(ctx, segment, ports, c.tx.Now)
		if err != nil {
			return nil, err
		}
		for _, o := range c.orders {
			if port := o.host().details.BootMAC; len(o.machines) > 1 && o.address == nil {
				if full[port] = !given[port].IsValid(); !full[port] {
					o.address, o.allocated = &db.Address{IP: given[port]}, true
				}
			}
		}
	}
	return full, nil
}
