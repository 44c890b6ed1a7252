package dhcp

import (
	"context"
	"fmt"
	"net/netip"
	"slices"

	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

// adopt serves clients that renew a lease of which there is no record, as after a restore from an older
// backup. Each keeps its address, unless that is another MAC's or is set aside. No check applies,
// because the client itself would answer it.
func (l *leases) adopt(ctx context.Context) error {
	if len(l.renewing) == 0 {
		return nil
	}
	var named []netip.Addr
	for _, x := range l.renewing {
		x.outcome = nak
		named = append(named, x.current)
	}
	rows, err := l.tx.AddressesAt(ctx, named)
	if err != nil {
		return err
	}
	taken := store.Index(rows, func(a *db.Address) netip.Addr { return a.IP })
	isTaken := func(ip netip.Addr) bool { return taken[ip] != nil }
	adoptable := slices.DeleteFunc(l.renewing, func(x *exchange) bool { return isTaken(x.current) })
	if len(adoptable) == 0 {
		return nil
	}
	// An import can hold the lock for seconds, and the rest of the batch must not wait for it.
	locked, err := l.tx.TryLock(ctx, store.ChoreConfigure)
	if err != nil {
		return err
	}
	if !locked {
		for _, x := range adoptable {
			x.outcome = wait
		}
		return nil
	}
	if err := l.tx.ExcludeAddresses(ctx, l.cfg, slices.DeleteFunc(named, isTaken)); err != nil {
		return err
	}
	return l.recordLeases(ctx, adoptable)
}

func (l *leases) recordLeases(ctx context.Context, adopted []*exchange) error {
	for _, x := range adopted {
		given, err := l.tx.Offer(ctx, x.segment.name, []inventory.MAC{x.mac}, []netip.Addr{x.current}, l.tx.Now)
		if err != nil {
			return err
		}
		if len(given) == 0 {
			continue // another client was quicker
		}
		x.ip, x.outcome = x.current, ack
		l.acknowledge(x, &db.Address{OfferedAt: l.tx.Now})
		l.tx.Note(x.mac, inventory.PhaseDHCP, "kept", fmt.Sprintf("renewed %s, of which there was no record", x.ip))
	}
	return nil
}
