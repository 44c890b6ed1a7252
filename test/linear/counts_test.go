//go:build !race

package linear

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/muster/muster/test/harness"
)

// allowed is how many times a count per endpoint may grow from the small fleet to the large.
const allowed = 1.15

type measure string

const (
	rows       measure = "database rows"
	statements measure = "statements"
	events     measure = "events"
	requests   measure = "Redfish requests"
)

var measures = []measure{rows, statements, events, requests}

// counts are per endpoint.
type counts struct {
	endpoints int
	total     map[measure]float64
	// rowsBy divides the rows among tables and indexes, to point at the query that is at fault.
	rowsBy map[string]float64
}

func count(t *testing.T, s *harness.Site, conn *pgx.Conn) counts {
	endpoints := float64(len(s.Fleet.BMCs()))
	c := counts{endpoints: int(endpoints), rowsBy: map[string]float64{}, total: map[measure]float64{
		statements: s.Value(s.Metrics.Statements) / endpoints,
		events:     s.Value(s.Metrics.EventsPublished) / endpoints,
		requests:   float64(s.Fleet.Stats().Requests) / endpoints,
	}}
	// The sweep looks at the head of a backlog twice a second, so the live rows that it fetches
	// measure only how slow the machine is. The dead entries that it steps over do count.
	found, _ := conn.Query(t.Context(), `
		SELECT 'scanned in ' || relname, seq_tup_read FROM pg_stat_user_tables
		UNION ALL SELECT 'written to ' || relname, n_tup_ins + n_tup_upd + n_tup_del FROM pg_stat_user_tables
		UNION ALL SELECT 'read by ' || indexrelname,
			idx_tup_read - CASE WHEN indexrelname IN ('due_events', 'due_timers') THEN idx_tup_fetch ELSE 0 END FROM pg_stat_user_indexes`)
	var (
		name string
		n    int64
	)
	_, err := pgx.ForEachRow(found, []any{&name, &n}, func() error {
		c.rowsBy[name] = float64(n) / endpoints
		c.total[rows] += c.rowsBy[name]
		return nil
	})
	if err != nil {
		t.Error(err)
	}
	return c
}

// sharedRows names the rows that are spent once for each transaction, however many BMCs it has:
// those of the outbox, of the tables of counts, and of the span from which it draws addresses or pool values.
var sharedRows = regexp.MustCompile(` (outbox|counts|count_deltas|free_spans)(_pkey)?$`)

// ownRows returns the rows that no size of batch could save.
func (c counts) ownRows() (n float64) {
	for name, some := range c.rowsBy {
		if !sharedRows.MatchString(name) {
			n += some
		}
	}
	return n
}

// grew returns the measures that grew by more than is allowed, and any that was never counted.
func grew(few, many counts) []measure {
	return slices.DeleteFunc(slices.Clone(measures), func(m measure) bool {
		return few.total[m] > 0 && many.total[m] <= allowed*few.total[m]
	})
}

func compare(few, many counts) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%-44s %8d %8d\n", "per endpoint, at", few.endpoints, many.endpoints)
	for _, m := range measures {
		fmt.Fprintf(&b, "%-44s %8.1f %8.1f  ×%.3f\n", m, few.total[m], many.total[m], many.total[m]/few.total[m])
	}
	growth := func(name string) float64 { return many.rowsBy[name] - few.rowsBy[name] }
	names := slices.SortedFunc(maps.Keys(many.rowsBy), func(a, b string) int {
		return cmp.Compare(growth(b), growth(a))
	})
	for _, name := range names[:min(len(names), 6)] {
		fmt.Fprintf(&b, "%-44s %8.1f %8.1f\n", "  rows "+name, few.rowsBy[name], many.rowsBy[name])
	}
	return b.String()
}
