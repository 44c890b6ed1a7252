package tune

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/muster/muster/internal/lab/cycle"
)

// The manual's campaigns must follow from their data under today's plans and defaults.
// After a change to either, run them again; after one to the report alone, use --report-only.
func TestManualsReportsFollowFromTheirData(t *testing.T) {
	read := func(path ...string) string {
		content, err := os.ReadFile(filepath.Join(path...))
		must(t, err)
		return string(content)
	}
	const manual = "../../../docs/tuning"
	campaigns, err := os.ReadDir(manual)
	must(t, err)
	for _, entry := range campaigns {
		kept, fresh := filepath.Join(manual, entry.Name()), t.TempDir()
		c, err := campaignOf(read(kept, "plan.toml"))
		must(t, err)
		must(t, os.WriteFile(filepath.Join(fresh, dataFile), []byte(read(kept, dataFile)), 0o600))
		report, err := c.Run(t.Context(), Options{Dir: fresh})
		must(t, err)
		if report.RunsOwed > 0 {
			t.Errorf("%s lacks %d runs", kept, report.RunsOwed)
		}
		written, err := os.ReadDir(fresh)
		must(t, err)
		for _, file := range written {
			if read(fresh, file.Name()) != read(kept, file.Name()) {
				t.Errorf("%s is out of date", filepath.Join(kept, file.Name()))
			}
		}
		if entry.Name() != "event" {
			continue
		}
		if read(fresh, ProfileFile) != read("../../../deploy/profiles/scale.toml") {
			t.Error("the scale profile is not what the campaign recommends")
		}
		defaults := slices.DeleteFunc(report.Confirmations, func(c Confirmation) bool { return !slices.Contains(c.Candidates, CandidateDefaults) })
		if len(defaults) < 2 || slices.ContainsFunc(defaults, func(c Confirmation) bool { return c.Outcome != cycle.Finished || c.Behind > 0.15 }) {
			t.Errorf("the recorded defaults are not within 15%% of the best at two sizes: %+v", defaults)
		}
	}
}
