package query

import (
	"github.com/muster/muster/internal/model/metrics"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

// scrapeVerdicts sends zeros too, so that an alert rule always has a series to look at.
// otherLeaks are those that only a held power-on or a probe has found.
func scrapeVerdicts(out metrics.Scrape, counts []db.CountAllRow, otherLeaks int64) {
	for verdict, n := range store.VerdictCounts(counts) {
		out.Count(metrics.Verdicts, n, string(verdict))
	}
	tallies := map[string]int64{}
	for _, row := range counts {
		if row.Scope == "verdicts" {
			tallies[string(row.Reason)] += row.N
		}
	}
	out.Count(metrics.Leaks, tallies[record.TallyWet]+otherLeaks)
	severities := []inventory.Severity{
		inventory.SeverityReject, inventory.SeverityUnverified, inventory.SeverityNote, record.SeverityWaived,
	}
	for _, check := range inventory.Checks() {
		for _, severity := range severities {
			out.Count(metrics.Findings, tallies[record.FindingTally(check, severity)], string(check), string(severity))
		}
	}
}
