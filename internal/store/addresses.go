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

// Allocate gives each MAC an address from the segment, and holds it until the given time. No MAC may have an
// address yet. The MACs that the result leaves out found the segment full, unless contended is true: see Take.
func (tx *Tx) Allocate(
	ctx context.Context, segment string, macs []inventory.MAC, until time.Time,
) (given map[inventory.MAC]netip.Addr, contended bool, err error) {
	given, err = tx.allocate(ctx, segment, macs, until, func(n int) (values []int64, err error) {
		values, contended, err = tx.Take(ctx, SegmentPool(segment), n)
		return values, err
	})
	return given, contended, err
}

// AllocateChosen is Allocate from among the addresses that the choice accepts.
func (tx *Tx) AllocateChosen(
	ctx context.Context, segment string, macs []inventory.MAC, choice Choice, until time.Time,
) (map[inventory.MAC]netip.Addr, error) {
	return tx.allocate(ctx, segment, macs, until, func(n int) ([]int64, error) {
		d := draw{tx: tx, pool: SegmentPool(segment), choice: choice, want: n, patient: true}
		err := d.run(ctx)
		return d.taken, err
	})
}

// allocate takes addresses until each MAC has one, or the pool gives fewer than it is asked for.
func (tx *Tx) allocate(
	ctx context.Context, segment string, macs []inventory.MAC, until time.Time, take func(n int) ([]int64, error),
) (map[inventory.MAC]netip.Addr, error) {
	given := make(map[inventory.MAC]netip.Addr, len(macs))
	for macs = slices.Clone(macs); len(macs) > 0; {
		values, err := take(len(macs))
		if err != nil {
			return nil, err
		}
		offered, err := tx.offerFree(ctx, segment, macs, column.Of(values, config.ValueAddr), until)
		if err != nil {
			return nil, err
		}
		maps.Copy(given, offered)
		if len(offered) == len(values) {
			break
		}
		macs = slices.DeleteFunc(macs, func(mac inventory.MAC) bool { return given[mac].IsValid() })
	}
	return given, nil
}

// offerFree is Offer for addresses that the pool listed as free, and does not wait for an answer.
// Should one be in use after all, its unique constraint fails the transaction, whose next attempt passes over it.
func (tx *Tx) offerFree(
	ctx context.Context, segment string, macs []inventory.MAC, ips []netip.Addr, until time.Time,
) (map[inventory.MAC]netip.Addr, error) {
	if tx.retried || len(ips) == 0 {
		return tx.Offer(ctx, segment, macs, ips, until)
	}
	given := make(map[inventory.MAC]netip.Addr, len(ips))
	for i, ip := range ips {
		given[macs[i]] = ip
	}
	return given, tx.AddressAdd(ctx, db.AddressAddParams{
		IPs: ips, MACs: macs[:len(ips)], Segment: segment, Now: tx.Now, ReclaimAt: until,
	})
}

// Offer holds addresses that are out of the pool for the first MACs, in order, and returns who got which.
func (tx *Tx) Offer(
	ctx context.Context, segment string, macs []inventory.MAC, ips []netip.Addr, until time.Time,
) (map[inventory.MAC]netip.Addr, error) {
	given := make(map[inventory.MAC]netip.Addr, len(ips))
	if len(ips) == 0 {
		return given, nil
	}
	rows, err := tx.AddressOffer(ctx, db.AddressOfferParams{
		IPs: ips, MACs: macs[:len(ips)], Segment: segment, Now: tx.Now, ReclaimAt: until,
	})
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

// Holds reports whether the address is in the span, and has not left the pool since it was listed.
func (s FreeSpan) Holds(a FreeAddress) bool {
	value := config.AddrValue(a.IP)
	return s.First <= value && value <= s.Last && s.Since.Equal(a.Since)
}

// LowestFree returns up to n of a segment's lowest free addresses, in order, and leaves them in the pool.
func (s *Store) LowestFree(ctx context.Context, segment string, n int) ([]FreeAddress, error) {
	spans, err := s.lowestSpans(ctx, SegmentPool(segment), n)
	var free []FreeAddress
	for _, span := range spans {
		for _, value := range firstValues(span, n-len(free)) {
			// A value can be listed twice: see FreeSpanAdd.
			if ip := config.ValueAddr(value); len(free) == 0 || free[len(free)-1].IP.Less(ip) {
				free = append(free, FreeAddress{ip, span.Since})
			}
		}
	}
	return free, err
}

// RecordOccupied takes addresses that answered out of the pool, and returns them. It passes over those that
// were given out meanwhile, since the answer may have come from their holders. The addresses must be in order.
func (tx *Tx) RecordOccupied(ctx context.Context, segment string, answered []FreeAddress) ([]netip.Addr, error) {
	value := func(a FreeAddress) int64 { return config.AddrValue(a.IP) }
	choice := Choice{
		Within: config.Span{First: value(answered[0]), Last: value(answered[len(answered)-1])},
		Pick: func(span FreeSpan, _ int) (values []int64) {
			for _, a := range answered {
				if span.Holds(a) {
					values = append(values, value(a))
				}
			}
			return values
		},
	}
	d := draw{tx: tx, pool: SegmentPool(segment), choice: choice, want: len(answered)}
	if err := d.run(ctx); err != nil {
		return nil, err
	}
	ips := column.Of(d.taken, config.ValueAddr)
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
