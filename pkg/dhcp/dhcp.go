// Package dhcp is the first stage: a DHCPv4 server whose leases live in PostgreSQL.
//
// Three files do I/O. socket.go reads and writes packets, server.go deals them to shards by MAC, and dhcp.go
// commits each shard's batch in one transaction. A reply is sent only after its commit.
//
// The other files are rules, and a packet meets them in this order: decode.go and request.go read it, admit.go
// and batch.go queue it, decide.go chooses the answer, leases.go lists what to store, allocate.go shares out
// scarce addresses, and reply.go and boot.go build the reply. options.go has the options of both packets.
package dhcp

import (
	"context"
	"maps"
	"net/netip"
	"slices"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/engine/addresscheck"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/inventory"
)

// transaction carries out the plan for one batch.
type transaction struct {
	*plan

	tx      *store.Tx
	checker addresscheck.Checker
	// macs are those of the batch.
	macs []inventory.MAC
}

// commit decides each exchange of a batch, and stores the results.
func (s *server) commit(ctx context.Context, batch []*exchange) error {
	macs := macsOf(batch)
	return s.Store.DoBatch(ctx, macs, func(ctx context.Context, tx *store.Tx) error {
		t := &transaction{tx: tx, checker: s.checker, macs: macs}
		if err := t.loadClients(ctx, batch); err != nil {
			return err
		}
		t.plan = newPlan(s.Config, batch, tx.Now)
		if err := t.adopt(ctx); err != nil {
			return err
		}
		if err := t.allocate(ctx); err != nil {
			return err
		}
		return t.save(ctx)
	})
}

func (t *transaction) loadClients(ctx context.Context, batch []*exchange) error {
	for _, x := range batch {
		x.client = client{}
	}
	rows, err := t.tx.AddressClients(ctx, t.macs)
	for _, row := range rows {
		c := &batch[row.Place-1].client
		if c.role == record.PortBoot { // the host that a DPU has left may still list the DPU's port
			continue
		}
		*c = client{
			ip: row.IP, segment: row.Segment, reserved: row.Reserved, circuitID: row.CircuitID,
			machine: row.MachineID.UUID, offeredAt: row.OfferedAt,
			tracked: row.Tracked, awaited: row.Awaited, role: record.PortRole(row.PortRole), bmc: row.BMCMAC,
		}
		if row.LeasedAt != nil {
			c.leasedAt = *row.LeasedAt
		}
	}
	return err
}

// adopt records the leases that clients renew although the database lacks them, as after a restore from an
// older backup. No address check applies, because the client itself would answer the check.
func (t *transaction) adopt(ctx context.Context) error {
	if len(t.unrecorded) == 0 {
		return nil
	}
	rows, err := t.tx.AddressesAt(ctx, currentAddresses(t.unrecorded))
	for _, taken := range rows {
		t.refuseAdoption(taken.IP)
	}
	if err != nil || len(t.unrecorded) == 0 {
		return err
	}
	// An import can hold the lock for seconds, and the rest of the batch must not wait for it.
	locked, err := t.tx.TryLock(ctx, store.ConfigureLock)
	if err != nil || !locked {
		return err
	}
	if err := t.tx.ExcludeAddresses(ctx, t.cfg, currentAddresses(t.unrecorded)); err != nil {
		return err
	}
	for _, x := range t.unrecorded {
		given, err := t.tx.Offer(ctx, x.segment.name, []inventory.MAC{x.mac}, []netip.Addr{x.current}, t.now)
		if err != nil {
			return err
		}
		t.concludeAdoption(x, len(given) > 0)
	}
	return nil
}

// allocate finds addresses for the clients that need one: from the pool, and failing that from untaken offers.
func (t *transaction) allocate(ctx context.Context) error {
	if err := t.withdrawMoved(ctx); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(t.applicants)) {
		applicants := t.applicants[name]
		slices.SortStableFunc(applicants, comparePriority)
		checking, err := t.draw(ctx, name, applicants)
		if err != nil {
			return err
		}
		for _, rule := range takeBacks(checking, t.checker.Lifetime(name), t.now) {
			freed, err := t.takeBack(ctx, name, applicants, rule)
			if err != nil {
				return err
			}
			checking = checking || freed && !rule.passOn
		}
		t.concludeAllocation(applicants, checking, t.checker.Obstacle(name))
	}
	return nil
}

func (t *transaction) withdrawMoved(ctx context.Context) error {
	if len(t.moved) == 0 {
		return nil
	}
	left, err := t.tx.AddressesOf(ctx, t.moved)
	if err != nil {
		return err
	}
	return t.tx.Withdraw(ctx, t.cfg, left)
}

// draw gives out checked addresses while any is left. It reports whether more addresses are being checked.
func (t *transaction) draw(ctx context.Context, segment string, applicants []*exchange) (checking bool, _ error) {
	for len(applicants) > 0 {
		given, more, err := t.checker.Allocate(ctx, t.tx, segment, macsOf(applicants), t.offerEnd())
		if err != nil {
			return false, err
		}
		checking = checking || more
		applicants, err = t.give(ctx, applicants, given)
		if err != nil {
			return false, err
		}
	}
	return checking, nil
}

// give hands out addresses, and returns the applicants whose address had to be set aside.
func (t *transaction) give(
	ctx context.Context, applicants []*exchange, given map[inventory.MAC]netip.Addr,
) ([]*exchange, error) {
	again, unusable := t.accept(applicants, given)
	if len(unusable) == 0 {
		return nil, nil
	}
	return again, t.tx.AddressSetAside(ctx, t.now.Add(quarantine), unusable)
}

// takeBack frees one untaken offer for each claimant, oldest first, and reports whether it found any.
func (t *transaction) takeBack(ctx context.Context, segment string, all []*exchange, rule takeBack) (bool, error) {
	claimants := rule.claimants(all)
	if len(claimants) == 0 {
		return false, nil
	}
	// SKIP LOCKED does not skip this transaction's own rows, which the batch may be about to acknowledge.
	ips, err := t.tx.AddressesUntaken(ctx, db.AddressesUntakenParams{
		Segment: segment, Since: rule.since, Before: rule.before, Spared: t.macs, N: int32(len(claimants)),
	})
	if err != nil || len(ips) == 0 {
		return false, err
	}
	if !rule.passOn {
		return true, t.tx.FreeAddresses(ctx, t.cfg, ips)
	}
	if err := t.tx.AddressDrop(ctx, ips); err != nil {
		return false, err
	}
	// The segment may have stopped handing out an address since it was offered.
	spans := t.cfg.Networks[segment].Spans()
	ips = slices.DeleteFunc(ips, func(ip netip.Addr) bool { return !config.Covers(spans, config.AddrValue(ip)) })
	given, err := t.tx.Offer(ctx, segment, macsOf(claimants), ips, t.offerEnd())
	if err != nil {
		return false, err
	}
	_, err = t.give(ctx, claimants, given)
	return true, err
}

func (t *transaction) save(ctx context.Context) error {
	tx, now := t.tx, t.now
	tx.Add(t.effects...)
	leases := db.AddressLeaseParams{Now: now, ExpiresAt: now.Add(t.cfg.DHCP.LeaseTime.Duration)}
	for _, x := range t.leased {
		leases.IPs = append(leases.IPs, x.ip)
		leases.Fresh = append(leases.Fresh, x.arrival)
		leases.VendorClasses = append(leases.VendorClasses, x.vendorClass)
		leases.CircuitIDs = append(leases.CircuitIDs, x.circuitID)
	}
	return store.WriteAll(
		store.Write{Rows: len(t.assigned), Do: func() error { return tx.AddressAssign(ctx, t.assigned, t.assignees) }},
		store.Write{Rows: len(t.offered), Do: func() error { return tx.AddressHold(ctx, t.offerEnd(), t.offered) }},
		store.Write{Rows: len(t.leased), Do: func() error { return tx.AddressLease(ctx, leases) }},
		store.Write{Rows: len(t.released), Do: func() error { return tx.AddressRelease(ctx, now, t.released) }},
		store.Write{Rows: len(t.declined), Do: func() error {
			return tx.AddressSetAside(ctx, now.Add(quarantine), t.declined)
		}},
		store.Write{Rows: len(t.decliners), Do: func() error {
			return tx.AddressLimitSetAside(ctx, now, maxDeclined, t.decliners)
		}},
	)
}

// reclaim returns overdue addresses to their segments.
func (s *server) reclaim(ctx context.Context) error {
	const batchSize = 256
	for {
		macs, err := s.Store.AddressesOverdue(ctx, batchSize)
		if err != nil || len(macs) == 0 {
			return err
		}
		var overdue []overdueAddress
		err = s.Store.Do(ctx, macs, func(ctx context.Context, tx *store.Tx) error {
			rows, err := tx.AddressesToReclaim(ctx, macs, batchSize)
			if err != nil {
				return err
			}
			overdue = column.Of(rows, func(a db.AddressesToReclaimRow) overdueAddress {
				leased := a.Leased && a.State == store.AddressDynamic
				return overdueAddress{ip: a.IP, mac: a.MAC, leased: leased, known: a.Known, moved: a.HasAnother}
			})
			keep, free, forget := sortOverdue(overdue)
			if err := tx.AddressKeep(ctx, keep); err != nil {
				return err
			}
			if err := tx.Forget(ctx, forget); err != nil {
				return err
			}
			return tx.FreeAddresses(ctx, s.Config, free)
		})
		// Rows that an import has locked wait for the next round, so that this loop does not spin on them.
		if err != nil || len(overdue) == 0 || len(macs) < batchSize {
			return err
		}
	}
}
