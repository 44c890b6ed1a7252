package creator

import (
	"cmp"
	"context"
	"net/netip"
	"slices"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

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
// the boot ports for which there was none left. If checking is true, more addresses will soon be ready.
func (c *creation) allocateAddresses(ctx context.Context) (full map[inventory.MAC]bool, checking bool, _ error) {
	segments := c.cfg.AdminSegments()
	full = map[inventory.MAC]bool{}
	for _, segment := range segments {
		var ports []inventory.MAC
		for _, o := range c.orders {
			if len(o.machines) > 1 && o.address == nil {
				ports = append(ports, o.host().details.BootMAC)
			}
		}
		given, more, err := c.checker.Allocate(ctx, c.tx, segment, ports, c.tx.Now)
		if err != nil {
			return nil, false, err
		}
		for _, o := range c.orders {
			if port := o.host().details.BootMAC; len(o.machines) > 1 && o.address == nil {
				if full[port] = !given[port].IsValid(); !full[port] {
					o.address, o.allocated = &db.Address{IP: given[port]}, true
				}
			}
		}
		if more {
			return full, true, nil
		}
	}
	return full, false, nil
}

func (c *creation) writeAddresses(ctx context.Context) error {
	var (
		ips, passedOn []netip.Addr
		ids           []uuid.UUID
		given         []db.Address
	)
	for _, o := range c.orders {
		if o.address != nil && o.address.MachineID.UUID != o.host().id {
			ips, ids = append(ips, o.address.IP), append(ids, o.host().id)
		}
	}
	for _, o := range c.orders {
		switch old := o.oldAddress; {
		case old == nil:
		case slices.Contains(ips, old.IP):
			passedOn = append(passedOn, old.IP)
		default:
			given = append(given, *old)
		}
	}
	return store.WriteAll(
		store.Write{Rows: len(passedOn), Do: func() error { return c.tx.AddressUnassign(ctx, passedOn) }},
		store.Write{Rows: len(given), Do: func() error { return c.tx.Unassign(ctx, c.cfg, given) }},
		store.Write{Rows: len(ips), Do: func() error { return c.tx.AddressAssign(ctx, ips, ids) }},
	)
}
