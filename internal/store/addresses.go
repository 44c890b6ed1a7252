package store

import (
	"context"
	"maps"
	"net/netip"
	"slices"
	"time"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

// The states of an address.
const (
	AddressDynamic  = "dynamic"
	AddressReserved = "reserved"
	AddressSetAside = "set_aside"
)

// StaticSegment holds the reserved addresses that lie outside every configured segment.
const StaticSegment = "static-assignments"

// Allocate gives each MAC an address from the segment, and holds it until the given time.
// No MAC may have an address yet. The result leaves out the MACs for which the segment had no room.
func (tx *Tx) Allocate(
	ctx context.Context, segment string, macs []inventory.MAC, until time.Time,
) (map[inventory.MAC]netip.Addr, error) {
	given := make(map[inventory.MAC]netip.Addr, len(macs))
	for macs = slices.Clone(macs); len(macs) > 0; {
		values, err := tx.Take(ctx, SegmentPool(segment), len(macs))
		if err != nil || len(values) == 0 {
			return given, err
		}
		offered, err := tx.Offer(ctx, segment, macs, valueAddrs(values), until)
		if err != nil {
			return nil, err
		}
		maps.Copy(given, offered)
		macs = slices.DeleteFunc(macs, func(mac inventory.MAC) bool { return given[mac].IsValid() })
	}
	return given, nil
}

// AllocateFrom is Allocate from among the given addresses, of which there must be no more than MACs.
// Those that have left the pool since they were listed are passed over.
func (tx *Tx) AllocateFrom(
	ctx context.Context, segment string, macs []inventory.MAC, from []FreeAddress, until time.Time,
) (map[inventory.MAC]netip.Addr, error) {
	ips, err := tx.takeListed(ctx, segment, from)
	if err != nil {
		return nil, err
	}
	return tx.Offer(ctx, segment, macs, ips, until)
}

// Offer holds addresses that are out of the pool for the first MACs, in order, and returns who got which.
func (tx *Tx) Offer(
	ctx context.Context, segment string, macs []inventory.MAC, ips []netip.Addr, until time.Time,
) (map[inventory.MAC]netip.Addr, error) {
	rows, err := tx.AddressOffer(ctx, db.AddressOfferParams{
		IPs: ips, MACs: macs[:len(ips)], Segment: segment, Now: tx.Now, ReclaimAt: until,
	})
	given := make(map[inventory.MAC]netip.Addr, len(rows))
	for _, row := range rows {
		given[row.MAC] = row.IP
	}
	return given, err
}

// FreeAddresses deletes addresses on which no lease runs, and returns them to their segments.
func (tx *Tx) FreeAddresses(ctx context.Context, cfg *config.Config, ips []netip.Addr) error {
	if len(ips) == 0 {
		return nil
	}
	if err := tx.AddressDrop(ctx, ips); err != nil {
		return err
	}
	return tx.returnToPools(ctx, cfg, ips)
}

func (tx *Tx) returnToPools(ctx context.Context, cfg *config.Config, ips []netip.Addr) error {
	bySegment := valuesBySegment(cfg, ips)
	for _, name := range slices.Sorted(maps.Keys(bySegment)) {
		if err := tx.Give(ctx, SegmentPool(name), cfg.Networks[name].Spans(), bySegment[name]); err != nil {
			return err
		}
	}
	return nil
}

// ExcludeAddresses takes addresses out of their segments' pools for MACs that name them. Whatever answers
// there is from then on taken for that MAC. The caller must hold ConfigureLock.
func (tx *Tx) ExcludeAddresses(ctx context.Context, cfg *config.Config, ips []netip.Addr) error {
	bySegment := valuesBySegment(cfg, ips)
	for _, name := range slices.Sorted(maps.Keys(bySegment)) {
		if err := tx.exclude(ctx, SegmentPool(name), bySegment[name]); err != nil {
			return err
		}
	}
	_, err := tx.OccupiedDrop(ctx, ips)
	return err
}

func valuesBySegment(cfg *config.Config, ips []netip.Addr) map[string][]int64 {
	bySegment := map[string][]int64{}
	for _, ip := range ips {
		if name, _, ok := cfg.NetworkOf(ip); ok {
			bySegment[name] = append(bySegment[name], config.AddrValue(ip))
		}
	}
	return bySegment
}

// Withdraw takes addresses from their holders. An address with a running lease is set aside
// until that ends; the others are free at once.
func (tx *Tx) Withdraw(ctx context.Context, cfg *config.Config, addresses []db.Address) error {
	var free, leased []netip.Addr
	for _, a := range addresses {
		if a.ExpiresAt != nil && a.ExpiresAt.After(tx.Now) {
			leased = append(leased, a.IP)
		} else {
			free = append(free, a.IP)
		}
	}
	if len(leased) > 0 {
		if err := tx.AddressSetAside(ctx, tx.Now, leased); err != nil {
			return err
		}
	}
	return tx.FreeAddresses(ctx, cfg, free)
}

// Unassign takes admin addresses from their machines. A reserved one stays with its entry.
func (tx *Tx) Unassign(ctx context.Context, cfg *config.Config, addresses []db.Address) error {
	if len(addresses) == 0 {
		return nil
	}
	var ips []netip.Addr
	for _, a := range addresses {
		ips = append(ips, a.IP)
	}
	if err := tx.AddressUnassign(ctx, ips); err != nil {
		return err
	}
	dynamic := slices.DeleteFunc(slices.Clone(addresses), func(a db.Address) bool { return a.State != AddressDynamic })
	return tx.Withdraw(ctx, cfg, dynamic)
}
