package store

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/util/column"
)

// Pool names a set of values that are handed out once each.
type Pool string

func SegmentPool(segment string) Pool { return Pool("networks." + segment) }

// ValuePool returns the pool of a [pools] table.
func ValuePool(name string) Pool { return Pool("pools." + name) }

// A pool's free values are stored as spans, and the lowest of them also as single rows. Takers skip each other's
// locked rows, and only a taker that runs out locks a span, to cut one more chunk of rows from it.
const chunk = 1024

// Take removes up to n of the lowest free values from a pool, and returns them in order.
func (tx *Tx) Take(ctx context.Context, pool Pool, n int) ([]int64, error) {
	var taken []int64
	for more := true; len(taken) < n; {
		values, err := tx.FreeValueTake(ctx, string(pool), int32(n-len(taken)))
		if err != nil {
			return nil, err
		}
		taken = append(taken, values...)
		if len(taken) == n || !more {
			break
		}
		// Even with no span left, look once more: whoever cut the last one has just committed.
		more, err = tx.cut(ctx, string(pool))
		if err != nil {
			return nil, err
		}
	}
	slices.Sort(taken)
	return taken, nil
}

// cut turns the start of the lowest span into single values. It reports false if the pool has no span left.
func (tx *Tx) cut(ctx context.Context, pool string) (bool, error) {
	spans, err := tx.FreeSpanLowest(ctx, pool)
	if err != nil {
		return false, err
	}
	if len(spans) == 0 {
		// If that waited for someone who replaced the spans, only a new statement sees the new ones.
		return tx.FreeSpanExists(ctx, pool)
	}
	span := spans[0]
	values := make([]int64, min(chunk-1, span.Last-span.First)+1)
	for i := range values {
		values[i] = span.First + int64(i)
	}
	if last := values[len(values)-1]; last == span.Last {
		err = tx.FreeSpanDrop(ctx, pool, span.Last)
	} else {
		err = tx.FreeSpanAdvance(ctx, last+1, pool, span.Last)
	}
	return true, errors.Join(err, tx.FreeValueAdd(ctx, pool, values))
}

// Give returns values to a pool. Those that its spans no longer cover are dropped.
func (tx *Tx) Give(ctx context.Context, pool Pool, spans []config.Span, values []int64) error {
	values = slices.DeleteFunc(slices.Clone(values), func(v int64) bool { return !config.Covers(spans, v) })
	if len(values) == 0 {
		return nil
	}
	return tx.FreeValueAdd(ctx, string(pool), values)
}

// exclude takes the given values out of a pool, if it has them.
func (tx *Tx) exclude(ctx context.Context, pool Pool, values []int64) error {
	// Spans come first: once a span is locked here, the values that were being cut from it are visible.
	rows, err := tx.FreeSpanTakeAround(ctx, string(pool), values)
	if err != nil {
		return err
	}
	spans := column.Of(rows, func(row db.FreeSpanTakeAroundRow) config.Span { return config.Span(row) })
	slices.SortFunc(spans, func(a, b config.Span) int { return cmp.Compare(a.First, b.First) })
	rest := config.Without(spans, slices.Sorted(slices.Values(values)))
	return errors.Join(tx.addSpans(ctx, pool, rest), tx.FreeValueDrop(ctx, string(pool), values))
}

// ResetSegment makes a segment's pool all of its addresses but those in use. It reads
// every one of them, so it is for changes of configuration only.
func (tx *Tx) ResetSegment(ctx context.Context, name string, network config.Network) error {
	return tx.reset(ctx, SegmentPool(name), network.Spans(), func() ([]int64, error) {
		// Addresses that are still occupied are found again before they can be leased.
		if err := tx.OccupiedClear(ctx, name, network.Prefix); err != nil {
			return nil, err
		}
		ips, err := tx.AddressesWithin(ctx, network.Prefix)
		return column.Of(ips, config.AddrValue), err
	})
}

// ResetPool is ResetSegment for a [pools] table.
func (tx *Tx) ResetPool(ctx context.Context, name string, pool config.Pool) error {
	return tx.reset(ctx, ValuePool(name), pool.Spans(), func() ([]int64, error) { return tx.PoolValuesUsed(ctx, name) })
}

func (tx *Tx) reset(ctx context.Context, pool Pool, spans []config.Span, inUse func() ([]int64, error)) error {
	// Clearing waits for takers in flight, so what they took is seen as in use.
	if err := errors.Join(tx.FreeSpanClear(ctx, string(pool)), tx.FreeValueClear(ctx, string(pool))); err != nil {
		return err
	}
	used, err := inUse()
	if err != nil {
		return err
	}
	return tx.addSpans(ctx, pool, config.Without(spans, used))
}

func (tx *Tx) addSpans(ctx context.Context, pool Pool, spans []config.Span) error {
	firsts := column.Of(spans, func(s config.Span) int64 { return s.First })
	lasts := column.Of(spans, func(s config.Span) int64 { return s.Last })
	return tx.FreeSpanAdd(ctx, string(pool), firsts, lasts)
}
