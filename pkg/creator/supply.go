package creator

import (
	"context"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/util/pace"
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
	full, checking, err := c.allocateAddresses(ctx)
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
		if checking {
			c.tx.Schedule(phase, o.host().bmc, pace.Jitter(time.Second))
			return reason.CheckingAddress.Pending("the next free admin addresses are being checked")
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
