package test

import (
	"strings"
	"testing"

	"github.com/muster/muster/internal/lab/bench"
	"github.com/muster/muster/internal/lab/cycle"
	"github.com/muster/muster/test/harness"
)

func TestBinaryBenchCycleEngine(t *testing.T) {
	t.Parallel()
	sh := harness.NewShell(t)
	sh.Run(2, "bench --engine batch").Complains("event or cycle")
	sh.Run(2, "bench --preset may").Complains("--engine cycle")
	sh.Run(2, "bench --engine cycle --preset june").Complains("unlimited")
	sh.Run(2, "bench --engine cycle --set pipeline.batch_size=1").Complains("no knob")
	sh.Run(2, "bench --engine cycle --late").Complains("event engine only")

	report := harness.Printed[bench.Report](sh.Run(0,
		"bench --engine cycle --preset may --hosts 6 --set site_explorer.machines_created_per_run=2 --csv c.csv -o json"))
	r := report.Runs[0]
	if report.Engine != bench.EngineCycle || r.Cycle.Outcome != cycle.Finished || r.Machines != 18 ||
		r.DBStatements == 0 || r.FloorRequests == 0 {
		t.Errorf("%+v, with the model's %+v", r, r.Cycle)
	}
	// Three cycles create, so at least two of the model's intervals lie between the first host and the last.
	if r.CreatedSeconds < 2*120 || r.ReadySeconds > r.Cycle.RealSeconds+r.Cycle.SkippedSeconds ||
		r.Cycle.SkippedSeconds == 0 {
		t.Errorf("created at %.0f s and ready at %.0f s, of %+v", r.CreatedSeconds, r.ReadySeconds, r.Cycle)
	}
	if csv := sh.Read("c.csv"); !strings.HasSuffix(csv, ",18,18,18,18,18,18\n") {
		t.Errorf("the curves do not end with every BMC done:\n%s", csv)
	}

	// The hanging BMC holds the first cycle at its barrier for a minute.
	out := sh.Run(0, "bench --engine cycle --hosts 3 --hanging 0.1 --limit 2s").Stdout.String()
	if !strings.Contains(out, "is a model") || !strings.Contains(out, "The result is not checked") ||
		strings.Contains(out, "NICo") {
		t.Error(out)
	}
}
