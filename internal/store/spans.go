package store

import (
	"context"
	"math"
	"time"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/util/column"
)

// A pool's free values are rows of spans. Takers skip each other's locked rows, so the front of a long span is
// cut into short ones, which several takers can use at once. A row then serves shortSpan values.
const (
	shortSpan   = 32
	spansPerCut = 64
)

// FreeSpan is a run of a pool's free values.
type FreeSpan struct {
	config.Span

	// Since is when they entered the pool.
	Since time.Time
}

// Choice says which of a pool's values to take.
type Choice struct {
	Within config.Span
	// Pick returns up to n of a span's values, in order. All that it returns are taken.
	Pick func(span FreeSpan, n int) []int64
}

// bottom lies below every value.
const bottom = math.MinInt64

func lowestFrom(value int64) Choice {
	return Choice{Within: config.Span{First: value, Last: math.MaxInt64}, Pick: firstValues}
}

func firstValues(span FreeSpan, n int) []int64 {
	values := make([]int64, min(int64(n-1), span.Last-span.First)+1)
	for i := range values {
		values[i] = span.First + int64(i)
	}
	return values
}

// draw is one pass up a pool, which takes values until it has as many as it wants.
type draw struct {
	tx     *Tx
	pool   Pool
	choice Choice
	want   int
	// patient waits when others hold every span that is still to come. It never waits for one
	// that it has passed, so two draws cannot deadlock.
	patient bool

	taken []int64
	// lowest is where the free values within the choice began, if the draw saw any.
	lowest *int64
}

func (d *draw) run(ctx context.Context) error {
	const mostRows = 1024
	start, limit := d.choice.Within.First, d.want/shortSpan+1
	for len(d.taken) < d.want {
		rows, err := d.tx.FreeSpanLock(ctx, string(d.pool), start, int32(limit))
		if err != nil || len(rows) == 0 && !d.patient {
			return err
		}
		if len(rows) == 0 {
			held, err := d.tx.FreeSpanAwait(ctx, string(d.pool), start)
			if err != nil || len(held) == 0 {
				return err
			}
			continue
		}
		if d.lowest == nil {
			d.lowest = &rows[0].Lowest
		}
		last := rows[len(rows)-1].Last
		if err := d.takeFrom(ctx, rows); err != nil || last >= d.choice.Within.Last {
			return err
		}
		start, limit = last+1, min(2*limit, mostRows)
	}
	return nil
}

// takeFrom takes what it can from spans that are locked, and stores what is left of them.
func (d *draw) takeFrom(ctx context.Context, rows []db.FreeSpanLockRow) error {
	var edits spanEdits
	for _, row := range rows {
		span := FreeSpan{config.Span{First: row.First, Last: row.Last}, row.ListedAt}
		untried := span
		if len(d.taken) > 0 { // a value can be listed twice: see FreeSpanAdd
			untried.First = max(span.First, d.taken[len(d.taken)-1]+1)
		}
		picked := d.choice.Pick(untried, d.want-len(d.taken))
		d.taken = append(d.taken, picked...)
		edits.replace(span, cutShort(config.Without([]config.Span{span.Span}, picked)))
	}
	return edits.write(ctx, d.tx, d.pool)
}

// cutShort cuts up to spansPerCut short spans from the front of the given ones.
func cutShort(spans []config.Span) (cut []config.Span) {
	for _, s := range spans {
		for len(cut) < spansPerCut && s.Last-s.First >= shortSpan {
			cut = append(cut, config.Span{First: s.First, Last: s.First + shortSpan - 1})
			s.First += shortSpan
		}
		cut = append(cut, s)
	}
	return cut
}

// spanEdits are changes to a pool's rows. A row is known by its last value.
type spanEdits struct {
	dropped  []int64
	advanced []config.Span
	added    []FreeSpan
}

// replace has parts of a locked span take its place.
func (e *spanEdits) replace(span FreeSpan, parts []config.Span) {
	if len(parts) == 0 || parts[len(parts)-1].Last != span.Last {
		e.dropped = append(e.dropped, span.Last)
	}
	for _, part := range parts {
		switch {
		case part.Last != span.Last:
			e.added = append(e.added, FreeSpan{part, span.Since})
		case part.First != span.First:
			e.advanced = append(e.advanced, part)
		}
	}
}

func (e *spanEdits) write(ctx context.Context, tx *Tx, pool Pool) error {
	return WriteAll(
		Write{Rows: len(e.dropped), Do: func() error { return tx.FreeSpanDrop(ctx, string(pool), e.dropped) }},
		Write{Rows: len(e.advanced), Do: func() error {
			firsts := column.Of(e.advanced, func(s config.Span) int64 { return s.First })
			lasts := column.Of(e.advanced, func(s config.Span) int64 { return s.Last })
			return tx.FreeSpanAdvance(ctx, string(pool), firsts, lasts)
		}},
		Write{Rows: len(e.added), Do: func() error {
			return tx.FreeSpanAdd(ctx, db.FreeSpanAddParams{
				Pool:   string(pool),
				Firsts: column.Of(e.added, func(s FreeSpan) int64 { return s.First }),
				Lasts:  column.Of(e.added, func(s FreeSpan) int64 { return s.Last }),
				Sinces: column.Of(e.added, func(s FreeSpan) time.Time { return s.Since }),
			})
		}},
	)
}
