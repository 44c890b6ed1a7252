package store

import (
	"context"
	"errors"
	"maps"
	"net/netip"
	"slices"
	"time"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/util/column"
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
		offered, err := tx.Offer(ctx, segment, macs, column.Of(values, config.ValueAddr), until)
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
	return errors.Join(tx.AddressDrop(ctx, ips), tx.returnToPools(ctx, cfg, ips))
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

func (tx *Tx) LeaseRuns(a db.Address) bool { return a.ExpiresAt != nil && a.ExpiresAt.After(tx.Now) }

// Withdraw takes addresses from their holders. An address with a running lease is set aside
// until that ends; the others are free at once.
func (tx *Tx) Withdraw(ctx context.Context, cfg *config.Config, addresses []db.Address) error {
	var free, leased []netip.Addr
	for _, a := range addresses {
		if tx.LeaseRuns(a) {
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
	ips := column.Of(addresses, func(a db.Address) netip.Addr { return a.IP })
	dynamic := slices.DeleteFunc(slices.Clone(addresses), func(a db.Address) bool { return a.State != AddressDynamic })
	return errors.Join(tx.AddressUnassign(ctx, ips), tx.Withdraw(ctx, cfg, dynamic))
}

// FreeAddress is an address in a segment's pool.
type FreeAddress struct {
	IP netip.Addr
	// Since is when it entered the pool. If it leaves and comes back, it is another FreeAddress.
	Since time.Time
}

// LowestFree returns up to n of a segment's lowest free addresses, in order, and leaves them in the pool.
func (tx *Tx) LowestFree(ctx context.Context, segment string, n int) ([]FreeAddress, error) {
	pool := string(SegmentPool(segment))
	for more := true; ; {
		rows, err := tx.FreeValueLowest(ctx, pool, int32(n))
		if err != nil {
			return nil, err
		}
		if len(rows) == n || !more {
			return column.Of(rows, func(row db.FreeValueLowestRow) FreeAddress {
				return FreeAddress{config.ValueAddr(row.Value), row.ListedAt}
			}), nil
		}
		for missing := n - len(rows); missing > 0 && more; missing -= chunk {
			more, err = tx.cut(ctx, pool)
			if err != nil {
				return nil, err
			}
		}
	}
}

// takeListed removes from the pool those of the addresses that are still in it, and returns them in order.
func (tx *Tx) takeListed(ctx context.Context, segment string, free []FreeAddress) ([]netip.Addr, error) {
	values := column.Of(free, func(a FreeAddress) int64 { return config.AddrValue(a.IP) })
	sinces := column.Of(free, func(a FreeAddress) time.Time { return a.Since })
	taken, err := tx.FreeValueTakeListed(ctx, string(SegmentPool(segment)), values, sinces)
	slices.Sort(taken)
	return column.Of(taken, config.ValueAddr), err
}

// RecordOccupied takes addresses that answered out of the pool, and returns them. It passes over
// those that were given out meanwhile, since the answer may have come from their holders.
func (tx *Tx) RecordOccupied(ctx context.Context, segment string, answered []FreeAddress) ([]netip.Addr, error) {
	ips, err := tx.takeListed(ctx, segment, answered)
	if err != nil {
		return nil, err
	}
	return ips, tx.OccupiedAdd(ctx, ips, segment)
}

// Vacate returns occupied addresses to their pools, and says which it returned.
// During an import or a change of configuration it returns none.
func (tx *Tx) Vacate(ctx context.Context, cfg *config.Config, ips []netip.Addr) ([]netip.Addr, error) {
	locked, err := tx.TryLock(ctx, ConfigureLock)
	if err != nil || !locked {
		return nil, err
	}
	vacated, err := tx.OccupiedDrop(ctx, ips)
	if err != nil {
		return nil, err
	}
	return vacated, tx.returnToPools(ctx, cfg, vacated)
}
