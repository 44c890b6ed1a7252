package creator

import (
	"context"
	"slices"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

func (c *creation) write(ctx context.Context) error {
	add := db.MachineAddParams{Now: c.tx.Now}
	var added, updated []*machine
	for _, o := range c.orders {
		c.alertOnBootPort(o)
		if o.host().was == nil && o.pairing.Partial {
			c.tx.Emit(inventory.HostAffected, o.host().bmc) // pairing judges a machine that is off more kindly
		}
		for _, m := range o.machines {
			c.tx.Progress(m.bmc, phase, reason.Done())
			switch {
			case m.was == nil:
				added = append(added, m)
				add.IDs, add.Kinds, add.Serials = append(add.IDs, m.id), append(add.Kinds, string(m.kind)), append(add.Serials, string(m.serial))
				add.MACs, add.HostIDs, add.Names = append(add.MACs, m.bmc), append(add.HostIDs, m.hostID), append(add.Names, m.name)
				add.Racks, add.Details = append(add.Racks, m.rack), append(add.Details, store.JSON(m.details))
				c.tx.Enter(m.bmc, inventory.PhaseInit)
				c.tx.EmitMachine(inventory.MachineCreated, m.bmc, m.id)
			case m.changed():
				updated = append(updated, m)
			}
		}
	}
	if len(added) > 0 {
		if err := c.tx.MachineAdd(ctx, add); err != nil {
			return err
		}
	}
	updated = append(updated, c.followDPUs()...)
	for _, m := range updated {
		if err := c.update(ctx, m); err != nil {
			return err
		}
	}
	if err := c.writePorts(ctx, added, updated); err != nil {
		return err
	}
	if err := c.writeValues(ctx); err != nil {
		return err
	}
	return c.writeAddresses(ctx)
}

// alertOnBootPort raises or clears the alerts for a boot port that is unknown or assumed.
func (c *creation) alertOnBootPort(o *order) {
	host := o.host()
	if host.details.BootMAC.IsZero() && host.kind == inventory.KindHost {
		c.tx.Alert(host.bmc, reason.BootMACUnknown, o.pairing.NoBootMAC)
	} else if host.was != nil {
		c.tx.Alert(host.bmc, reason.BootMACUnknown, "")
	}
	if host.details.BootMACAssumed {
		detail := host.details.BootMAC.String() + " is the first of several ports that may have link"
		c.tx.Alert(host.bmc, reason.BootMACAssumed, detail)
	} else if host.was != nil && host.was.details.BootMACAssumed {
		c.tx.Alert(host.bmc, reason.BootMACAssumed, "")
	}
}

func (c *creation) writePorts(ctx context.Context, added, updated []*machine) error {
	var (
		stale, ids []uuid.UUID
		macs       []inventory.MAC
		roles      []string
	)
	for _, m := range updated {
		stale = append(stale, m.id)
	}
	for _, m := range slices.Concat(added, updated) {
		for _, port := range m.ports {
			ids, macs, roles = append(ids, m.id), append(macs, port.MAC), append(roles, string(port.Role))
		}
	}
	return store.WriteAll(
		store.Write{Rows: len(stale), Do: func() error { return c.tx.InterfaceDrop(ctx, stale) }},
		store.Write{Rows: len(ids), Do: func() error { return c.tx.InterfaceAdd(ctx, ids, macs, roles) }},
	)
}

func (c *creation) writeValues(ctx context.Context) error {
	for _, pool := range c.cfg.DrawnPools() {
		var (
			values []int64
			ids    []uuid.UUID
		)
		for _, o := range c.orders {
			for _, v := range o.values {
				if v.pool == pool {
					values, ids = append(values, v.value), append(ids, v.machine)
				}
			}
		}
		if len(values) > 0 {
			if err := c.tx.PoolValueAdd(ctx, pool, values, ids); err != nil {
				return err
			}
		}
	}
	return nil
}
