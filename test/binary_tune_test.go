package test

import (
	"strings"
	"syscall"
	"testing"

	"github.com/muster/muster/internal/lab/cycle"
	"github.com/muster/muster/internal/lab/tune"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness"
)

func TestBinaryTuneResumesAfterAnInterruption(t *testing.T) {
	t.Parallel()
	sh := harness.NewShell(t)
	sh.Write("plan.toml", "repeats = 1\n[[knob]]\nkey = 'dhcp.shards'\nvalues = [1]\n")
	sh.Run(2, "tune plan.toml --hosts 0").Complains("--hosts")

	const line = "tune plan.toml --hosts 2 --latency 1ms -o json"
	first := sh.Start(line)
	first.AwaitLog("Runs left in this stage: up to 2")
	if cut := harness.Printed[tune.Report](first.Signal(syscall.SIGINT).Exit(1)); cut.RunsOwed == 0 {
		t.Fatalf("nothing was left to resume: %s", first)
	}
	second := sh.Run(0, line)
	if strings.Contains(second.Stderr.String(), "up to 2") {
		t.Errorf("it began again: %s", second)
	}
	report := harness.Printed[tune.Report](second)
	b := report.Baseline
	if report.RunsOwed != 0 || b.Runs != 2 || b.Outcome != cycle.Finished || b.PhaseRates[inventory.PhaseCreation] <= 0 ||
		report.Knobs[0].Values[0].Runs != 1 {
		t.Errorf("%+v", report)
	}
}
