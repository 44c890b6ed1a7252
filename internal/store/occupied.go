package store

import (
	"context"
	"net/netip"
	"slices"
	"time"

	"github.com/muster/muster/internal/config"
)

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
			free := make([]FreeAddress, len(rows))
			for i, row := range rows {
				free[i] = FreeAddress{config.ValueAddr(row.Value), row.ListedAt}
			}
			return free, nil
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
	values, sinces := make([]int64, len(free)), make([]time.Time, len(free))
	for i, a := range free {
		values[i], sinces[i] = config.AddrValue(a.IP), a.Since
	}
	taken, err := tx.FreeValueTakeListed(ctx, string(SegmentPool(segment)), values, sinces)
	slices.Sort(taken)
	return valueAddrs(taken), err
}

func valueAddrs(values []int64) []netip.Addr {
	ips := make([]netip.Addr, len(values))
	for i, v := range values {
		ips[i] = config.ValueAddr(v)
	}
	return ips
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
