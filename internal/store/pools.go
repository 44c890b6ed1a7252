package store

import (
	"context"
	"slices"
	"time"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/util/column"
)

// Pool names a set of values that are handed out once each.
type Pool string

func SegmentPool(segment string) Pool { return Pool("networks." + segment) }

// ValuePool returns the pool of a [pools] table.
func ValuePool(name string) Pool { return Pool("pools." + name) }

// Take removes up to n of the lowest free values from a pool, and returns them in order. If they are too few,
// contended says that the pool has more, which other transactions hold and may not need.
func (tx *Tx) Take(ctx context.Context, pool Pool, n int) (values []int64, contended bool, _ error) {
	floors := &tx.store.floors
	floor := floors.of(pool, time.Now())
	d := draw{tx: tx, pool: pool, choice: lowestFrom(floor.value), want: n, patient: true}
	if err := d.run(ctx); err != nil {
		return nil, false, err
	}
	if d.lowest != nil {
		tx.OnCommit(func() { floors.raise(pool, floor, *d.lowest) })
	}
	if len(d.taken) == n {
		return d.taken, false, nil
	}
	left, err := tx.FreeExists(ctx, string(pool))
	if err != nil || !left {
		return d.taken, false, err
	}
	// What is left lies below the floor, or was passed over. To wait for it now could deadlock.
	floors.lower(pool, bottom)
	rest := draw{tx: tx, pool: pool, choice: lowestFrom(bottom), want: n - len(d.taken)}
	if err := rest.run(ctx); err != nil {
		return nil, false, err
	}
	values = slices.Concat(d.taken, rest.taken)
	slices.Sort(values)
	if len(values) == n {
		return values, false, nil
	}
	contended, err = tx.FreeExists(ctx, string(pool))
	return values, contended, err
}

// lowestSpans returns a pool's lowest spans: enough to hold n values, or else all of them.
func (s *Store) lowestSpans(ctx context.Context, pool Pool, n int) ([]FreeSpan, error) {
	floor := s.floors.of(pool, time.Now())
	rows, err := s.FreeSpanList(ctx, string(pool), floor.value, int32(n))
	var size int64
	for _, row := range rows {
		size += row.Last - row.First + 1
	}
	if err == nil && size < int64(n) && floor.value != bottom {
		s.floors.lower(pool, bottom)
		rows, err = s.FreeSpanList(ctx, string(pool), bottom, int32(n))
	}
	if len(rows) > 0 {
		s.floors.raise(pool, floor, rows[0].First)
	}
	return column.Of(rows, func(row db.FreeSpanListRow) FreeSpan {
		return FreeSpan{config.Span{First: row.First, Last: row.Last}, row.ListedAt}
	}), err
}

// Give returns values to a pool. Those that its spans no longer cover are dropped.
func (tx *Tx) Give(ctx context.Context, pool Pool, spans []config.Span, values []int64) error {
	var runs []config.Span
	for _, v := range slices.Sorted(slices.Values(values)) {
		switch last := len(runs) - 1; {
		case !config.Covers(spans, v):
		case last >= 0 && v <= runs[last].Last+1:
			runs[last].Last = v
		default:
			runs = append(runs, config.Span{First: v, Last: v})
		}
	}
	return tx.addSpans(ctx, pool, runs)
}

// addSpans lists values that were not free until now. The spans must be in order.
func (tx *Tx) addSpans(ctx context.Context, pool Pool, spans []config.Span) error {
	if len(spans) == 0 {
		return nil
	}
	tx.OnCommit(func() { tx.store.floors.lower(pool, spans[0].First) })
	edits := spanEdits{added: column.Of(spans, func(s config.Span) FreeSpan { return FreeSpan{s, tx.Now} })}
	return edits.write(ctx, tx, pool)
}

// exclude takes the given values out of a pool, if it has them.
func (tx *Tx) exclude(ctx context.Context, pool Pool, values []int64) error {
	values = slices.Sorted(slices.Values(values))
	// While this waits for a span, a taker may move its values to new rows. So it goes on until a look finds none.
	for {
		lasts, err := tx.FreeSpansAround(ctx, values, string(pool))
		if err != nil || len(lasts) == 0 {
			return err
		}
		rows, err := tx.FreeSpanLockEach(ctx, lasts, string(pool))
		if err != nil {
			return err
		}
		var edits spanEdits
		for _, row := range rows {
			span := FreeSpan{config.Span{First: row.First, Last: row.Last}, row.ListedAt}
			from, _ := slices.BinarySearch(values, span.First)
			edits.replace(span, config.Without([]config.Span{span.Span}, values[from:]))
		}
		if err := edits.write(ctx, tx, pool); err != nil {
			return err
		}
	}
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
	for {
		if err := tx.emptyPool(ctx, pool); err != nil {
			return err
		}
		used, err := inUse()
		if err != nil {
			return err
		}
		// A value that was given back meanwhile may be missing from used, and would then be listed twice.
		returned, err := tx.FreeExists(ctx, string(pool))
		if err != nil {
			return err
		}
		if !returned {
			return tx.addSpans(ctx, pool, config.Without(spans, used))
		}
	}
}

// emptyPool waits for takers in flight, so what they took is then seen as in use.
// It goes on until a look finds no span, because a statement does not see those that a taker adds meanwhile.
func (tx *Tx) emptyPool(ctx context.Context, pool Pool) error {
	for {
		if err := tx.FreeSpanClear(ctx, string(pool)); err != nil {
			return err
		}
		if left, err := tx.FreeExists(ctx, string(pool)); err != nil || !left {
			return err
		}
	}
}
