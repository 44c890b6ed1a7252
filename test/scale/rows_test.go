//go:build !race

package scale

import (
	"slices"
	"testing"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness"
)

// ingestionCost ingests a fleet, and returns the rows read per BMC from each index and by each table's scans.
func ingestionCost(t *testing.T, hosts int) map[string]float64 {
	// Small batches, so that a scan per batch would show.
	s := harness.New(t, sim.Options{Hosts: hosts, DPUs: 2}, "[pipeline]\nbatch_size = 8")
	s.Start(harness.IngestionRoles()...)
	conn := s.SQL()
	// The worst case: statistics say that every table is empty, and nothing corrects them.
	for _, table := range harness.Scan[[]string](t, conn, "SELECT array_agg(relname) FROM pg_stat_user_tables") {
		harness.Exec(t, conn, "ALTER TABLE "+table+" SET (autovacuum_enabled = false)")
	}
	harness.Exec(t, conn, "VACUUM ANALYZE")
	s.ImportFleet()
	s.PowerOn()
	// A metric, because whatever asked the database would be counted, the more so the slower the machine.
	s.Await("all is ready", func() bool { return s.Finished(inventory.PhaseInit) >= float64(3*hosts) })

	s.Stop()
	s.AwaitDisconnected()
	return harness.Scan[map[string]float64](t, conn, `SELECT jsonb_object_agg(name, n::float8 / $1::int) FROM (
		SELECT indexrelname, idx_tup_read FROM pg_stat_user_indexes
		UNION ALL SELECT relname, seq_tup_read FROM pg_stat_user_tables) reads (name, n)`, 3*hosts)
}

// Statistics that are out of date can turn a lookup into a scan. This test names the index that would show it.
// Not parallel: while another test's transaction is open on the server, old versions of rows stay and are read again.
func TestRowsReadPerBMCDoNotGrowWithTheFleet(t *testing.T) {
	small, large := ingestionCost(t, 30), ingestionCost(t, 300)
	var totalSmall, totalLarge float64
	for name, rows := range large {
		// Timers poll these indexes, and step over dead entries for as long as another test's transaction
		// keeps them, so their reads measure the machine. test/linear bounds them, on a server of its own.
		if slices.Contains([]string{"claims_expiry", "due_events", "due_timers"}, name) {
			continue
		}
		totalSmall += small[name]
		totalLarge += rows
		if rows > small[name]+1 {
			t.Logf("%s: %.1f rows, then %.1f", name, small[name], rows)
		}
		// A scan would grow tenfold. The slack is for the order of arrival.
		if rows > 2*small[name]+15 {
			t.Errorf("%s: %.1f rows read per BMC, and %.1f in a fleet a tenth the size", name, rows, small[name])
		}
	}
	t.Logf("rows read per BMC: %.0f in the small fleet, %.0f in the large", totalSmall, totalLarge)
	if totalSmall < 10 || totalLarge > 1.5*totalSmall {
		t.Errorf("rows read per BMC went from %.0f to %.0f", totalSmall, totalLarge)
	}
	if large["progress_pkey"] < 1 {
		t.Errorf("the statistics show no reads: %v", large)
	}
}
