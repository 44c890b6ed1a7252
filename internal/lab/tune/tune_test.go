package tune

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/lab/bench"
	"github.com/muster/muster/internal/lab/cycle"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

const probes = "site_explorer.concurrent_explorations"

const smallPlan = `
baseline_repeats = 5
[baseline]
changes.settle_time = "10s"
database.max_connections = 32
firmware_global.concurrency_limit = 64
[[knob]]
key = "site_explorer.concurrent_explorations"
values = [16384, 30, 6000, "8192"]
[[knob]]
key = "site_explorer.machines_created_per_run"
values = [4, 1000]
[[knob]]
key = "firmware_global.concurrency_limit"
values = [16]
[[knob]]
key = "machine_state_controller.controller.max_concurrency"
values = [10]
[confirm]
hosts = [4500]
repeats = 2
settings.firmware_global.concurrency_limit = 64
`

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func campaignOf(text string) (*Campaign, error) {
	plan, err := ParsePlan("plan.toml", []byte(text))
	if err != nil {
		return nil, err
	}
	return New(plan)
}

// rig stands in for the benchmark, with times that follow from the settings and wobble by 4%.
type rig struct {
	t     *testing.T
	dir   string
	ran   []bench.Settings
	fault func(bench.Settings) error
}

func (r *rig) measure(_ context.Context, opts bench.Options) (*bench.Result, error) {
	settings, err := opts.Settings()
	must(r.t, err)
	if r.fault != nil {
		if err := r.fault(settings); err != nil {
			return nil, err
		}
	}
	repeat := 0
	for _, earlier := range r.ran {
		if maps.Equal(earlier, settings) {
			repeat++
		}
	}
	r.ran = append(r.ran, settings)
	seconds := map[string]float64{"30": 100, "0": 50, "6000": 45, "8192": 40, "16384": 39.5}[settings[probes]] * (0.98 + 0.02*float64(repeat%3))
	if settings[firmwareLimit] == "16" {
		seconds *= 2
	}
	if settings["state_controller.max_concurrency"] == "10" {
		seconds *= 0.99
	}
	if settings[creationLimit] == "1000" {
		seconds *= 0.9 // by luck
	}
	if settings[creationLimit] == "4" {
		reached := map[inventory.Phase]client.PhaseCounts{inventory.PhaseInit: {Done: 18}}
		return &bench.Result{TimedOut: true, ElapsedSeconds: 180, Reached: reached, Phases: []client.Timing{{Phase: inventory.PhaseInit, Done: 18}}}, nil
	}
	return &bench.Result{CreatedSeconds: seconds / 2, ReadySeconds: seconds, Phases: []client.Timing{{Phase: inventory.PhaseInit, Done: 3000}}}, nil
}

func (r *rig) run(ctx context.Context) (*Report, error) {
	c, err := campaignOf(smallPlan)
	must(r.t, err)
	return c.Run(ctx, Options{Dir: r.dir, Measure: r.measure, Progress: r.t.Logf})
}

func (r *rig) read(name string) string {
	content, err := os.ReadFile(filepath.Join(r.dir, name))
	must(r.t, err)
	return string(content)
}

// smallPlanRuns is the baseline, eight values that finish, one that is capped, and three candidates.
const smallPlanRuns = 5 + 8*3 + 1 + 3*2

func TestCampaignJudgesAndRecommends(t *testing.T) {
	r := &rig{t: t, dir: t.TempDir()}
	report, err := r.run(t.Context())
	must(t, err)
	var got []string
	for _, knob := range report.Knobs {
		for _, v := range knob.Values {
			got = append(got, fmt.Sprintf("%s: %s, %d %s", knob.Label(v.Value), v.Effect, v.Runs, v.Outcome))
		}
	}
	want := []string{
		"30: slower, 3 finished", "unset: baseline, 5 finished", "6000: faster, 3 finished", "8192: faster, 3 finished", "16384: faster, 3 finished",
		"4: slower, 1 capped", "1000: faster, 3 finished", "unset: baseline, 5 finished",
		"16: slower, 3 finished", "64: baseline, 5 finished", "unset: no effect, 3 finished",
		"10: no effect, 3 finished", "unset: baseline, 5 finished",
	}
	if diff := cmp.Diff(want, got); diff != "" || len(r.ran) != smallPlanRuns || report.RunsOwed != 0 {
		t.Errorf("%d runs, %d owed\n%s", len(r.ran), report.RunsOwed, diff)
	}
	if rate := report.Knobs[1].Values[0].Rate; rate != 0.1 {
		t.Errorf("the capped run's rate is %v", rate)
	}

	// 16384 is no better than 8192, a brake is never advice, and settle_time is not for a profile.
	cfg, err := config.Parse(filepath.Join(r.dir, "muster.toml"), []byte("profile = 'profile.toml'\n[dhcp]\nenabled = false"), nil)
	must(t, err)
	if diff := cmp.Diff(map[string]string(overlay(config.Default().Tuning(), bench.Settings{probes: "8192", "database.max_connections": "32"})), cfg.Tuning()); diff != "" {
		t.Errorf("the profile:\n%s", diff)
	}
	defaults := report.Confirmations[0]
	if !maps.Equal(defaults.Settings, bench.Settings{firmwareLimit: "64"}) || defaults.Hosts != 4500 || defaults.Behind < 0.2 || defaults.Behind > 0.35 {
		t.Errorf("%+v", defaults)
	}
	if last := r.ran[len(r.ran)-1]; last["changes.settle_time"] != "10s" {
		t.Errorf("a confirmation lacks the baseline's conditions: %v", last)
	}

	var chart struct {
		Dots []struct{} `xml:"g>circle"`
	}
	must(t, xml.Unmarshal([]byte(r.read(probes+".svg")), &chart))
	if len(chart.Dots) != 5+4*3 {
		t.Errorf("the chart has %d dots", len(chart.Dots))
	}
	if page := r.read(ReportFile); !strings.Contains(page, "| 30 | slower | 0.50 | 3 | 50.0 s | 100 s | 30.0 |") {
		t.Error(page)
	}
}

func TestRepeatsComeInRoundsOfMixedOrder(t *testing.T) {
	c, err := campaignOf(smallPlan)
	must(t, err)
	setups := c.sweepSetups()
	order := slices.DeleteFunc(shuffled(setups, 1), func(s *setup) bool { return s == c.baseline })
	rounds := slices.Collect(slices.Chunk(order, len(setups)-1))
	for i, round := range rounds {
		if slices.ContainsFunc(setups[1:], func(s *setup) bool { return !slices.Contains(round, s) }) || slices.Equal(round, rounds[(i+1)%len(rounds)]) {
			t.Errorf("round %d of %d lacks a value, or has the next one's order", i+1, len(rounds))
		}
	}
}

func TestCampaignResumes(t *testing.T) {
	r := &rig{t: t, dir: t.TempDir()}
	ctx, cancel := context.WithCancel(t.Context())
	r.fault = func(bench.Settings) error {
		if len(r.ran) == 7 {
			cancel()
		}
		return ctx.Err()
	}
	report, err := r.run(ctx)
	if !errors.Is(err, context.Canceled) || report.RunsOwed == 0 || !strings.Contains(r.read(ReportFile), "not complete") {
		t.Fatalf("interrupted: %v, %+v", err, report)
	}

	// A crash cuts a line short, and then one value fails.
	must(t, os.WriteFile(filepath.Join(r.dir, dataFile), []byte(r.read(dataFile)+`{"format":1,"stage":"sw`), 0o600))
	r.fault = func(s bench.Settings) error {
		if s[probes] == "30" {
			return errors.New("the disk is full")
		}
		return nil
	}
	report, err = r.run(t.Context())
	if err == nil || !strings.Contains(err.Error(), probes+" = 30: the disk is full") || len(report.Confirmations) > 0 {
		t.Fatalf("failing: %v, %+v", err, report)
	}

	r.fault = nil
	for range 2 {
		report, err = r.run(t.Context())
		if err != nil || report.RunsOwed != 0 || len(r.ran) != smallPlanRuns {
			t.Fatalf("resumed: %v, with %d runs in all and %d owed", err, len(r.ran), report.RunsOwed)
		}
	}
	if slow := report.Knobs[0].Values[0]; slow.FailedRuns == 0 || !strings.Contains(r.read(ReportFile), " failed |") {
		t.Errorf("the failures have gone from the report: %+v", slow)
	}
}

func TestRunsThatBothMetTheLimitAreNotCompared(t *testing.T) {
	values := []Summary{{Runs: 1, Rate: 1, Rates: []float64{1}}, {Runs: 1, Rate: 2, Rates: []float64{2}}}
	if _, recommended := choose(values, 0, 0); recommended != 0 || compare(values[1], values[0], 0) != Undecided {
		t.Errorf("%s, and value %d is recommended", compare(values[1], values[0], 0), recommended)
	}
}

func TestASmallLeadIsAnEffectButNoRecommendation(t *testing.T) {
	values := []Summary{{Runs: 1, Rate: 105, Rates: []float64{105}, reached: true}, {Runs: 1, Rate: 100, Rates: []float64{100}, reached: true}}
	if fastest, recommended := choose(values, 1, 0); fastest != 0 || recommended != 1 || compare(values[0], values[1], 0) != Faster {
		t.Errorf("value %d is the fastest, and %d is recommended", fastest, recommended)
	}
}

func TestOnlyRunsUnderThePlansConditionsCount(t *testing.T) {
	r := &rig{t: t, dir: t.TempDir()}
	_, err := r.run(t.Context())
	must(t, err)
	for plan, owed := range map[string]int{
		"limit = '1m'" + smallPlan:                      0,
		"limit = '1h'" + smallPlan:                      3, // the capped value
		strings.Replace(smallPlan, "[4,", "[4, 8,", 1):  3,
		strings.Replace(smallPlan, `"10s"`, `"20s"`, 1): 5 + 9*3,
		smallPlan + "[fleet]\nlatency = '1ms'":          5 + 9*3,
	} {
		c, err := campaignOf(plan)
		must(t, err)
		if report, err := c.Run(t.Context(), Options{Dir: r.dir}); err != nil || report.RunsOwed != owed {
			t.Errorf("%v, and %d runs are owed, want %d, for\n%s", err, report.RunsOwed, owed, plan)
		}
	}
}

func TestCampaignGivesUpWhenNothingRuns(t *testing.T) {
	r := &rig{t: t, dir: t.TempDir(), fault: func(bench.Settings) error { return errors.New("no PostgreSQL") }}
	if _, err := r.run(t.Context()); err == nil || strings.Count(r.read(dataFile), "no PostgreSQL") != failuresInARow {
		t.Errorf("%v, after\n%s", err, r.read(dataFile))
	}
}

func TestDataThatCannotBeReadIsLeftAlone(t *testing.T) {
	for content, want := range map[string]string{"shopping list": "no run", "\n{}\n": "runs.jsonl:2", `{"format":3,"fleet":[]}` + "\n": "later version"} {
		r := &rig{t: t, dir: t.TempDir()}
		must(t, os.WriteFile(filepath.Join(r.dir, dataFile), []byte(content), 0o600))
		if _, err := r.run(t.Context()); err == nil || !strings.Contains(err.Error(), want) || r.read(dataFile) != content {
			t.Errorf("%q: %v", content, err)
		}
	}
}

func TestAFolderTakesOneCampaignAtATime(t *testing.T) {
	r := &rig{t: t, dir: t.TempDir()}
	other, err := openData(r.dir)
	must(t, err)
	defer other.file.Close()
	if _, err := r.run(t.Context()); err == nil || !strings.Contains(err.Error(), "another campaign") {
		t.Error(err)
	}
}

func TestARunThatMeetsItsLimitIsStalledUnlessItMovedLately(t *testing.T) {
	done := func(n int64) map[inventory.Phase]client.PhaseCounts {
		return map[inventory.Phase]client.PhaseCounts{inventory.PhaseDHCP: {Done: 9}, inventory.PhaseCreation: {Done: n, Pending: 9 - n}}
	}
	for atHalf, want := range map[int64]cycle.Outcome{2: cycle.Capped, 3: cycle.Stalled} {
		curve := []cycle.Sample{{Seconds: 1, Phases: done(1)}, {Seconds: 49, Phases: done(atHalf)}, {Seconds: 100, Phases: done(3)}}
		if got := outcomeOf(&bench.Result{TimedOut: true, ElapsedSeconds: 100, Reached: done(3), Curve: curve}); got != want {
			t.Errorf("with %d of 3 done at half time: %s", atHalf, got)
		}
	}
}

func TestBadPlansAreRefusedWithTheirCause(t *testing.T) {
	knob := func(key, values string) string {
		return fmt.Sprintf("\n[[knob]]\nkey = %q\nvalues = [%s]\n", key, values)
	}
	good := knob("dhcp.shards", "1")
	for plan, want := range map[string]string{
		"":                                      "no [[knob]]",
		"\nrepeat = 3" + good:                   "plan.toml:2: repeat: unknown key",
		"limit = 'soon'" + good:                 "not a duration",
		"limit = '0s'" + good:                   "limit",
		"repeats = 'x'" + good:                  "plan.toml:1: this value is of the wrong kind",
		"repeats = 0" + good:                    "repeats is 0",
		"baseline_repeats = 1" + good:           "baseline_repeats is 1",
		"engine = 'batch'" + good:               "event or cycle",
		"preset = 'may'" + good:                 "preset needs",
		"engine = 'cycle'\npreset = 'x'" + good: "not a preset",
		"goal = 'fast'" + good:                  "created or ready",
		"fleet.dpus = 3" + good:                 "fleet: dpus is 3",
		"confirm.hosts = [0]" + good:            "nothing to ingest",
		"confirm.hosts = [99999999]" + good:     "at most",
		good + good:                             "listed twice",
		knob("dhcp.shards", ""):                 "no values",
		knob("dhcp.shards", "0"):                "dhcp.shards",
		knob("dhcp.shards", "1.5"):              "whole number",
		knob("dhcp.shard", "1"):                 "no tuning setting",
		knob("changes.settle_time", "'1s'"):     "protects hardware",
		"baseline.database.url = 'x'" + good:    `baseline: "database.url" is no tuning setting`,

		"engine = 'cycle'" + knob("pipeline.batch_size", "1"):   "no knob of the cycle engine",
		"[baseline]\ndhcp.shards = 1\n'dhcp.shards' = 2" + good: "set twice",
	} {
		if _, err := campaignOf(plan); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q, for\n%s", err, want, plan)
		}
	}
}

func TestTheStandardPlanSweepsEachLimitFromUnset(t *testing.T) {
	c, err := campaignOf(string(StandardPlan))
	must(t, err)
	for _, key := range []string{probeLimit, stepLimit, firmwareLimit, creationLimit} {
		swept := slices.ContainsFunc(c.sweeps, func(s sweep) bool { return s.key == key })
		if !swept || c.baseline.Settings[key] != unset || c.held[key] != "" {
			t.Errorf("%s: swept %t, %q in the baseline, %q in the confirmation", key, swept, c.baseline.Settings[key], c.held[key])
		}
	}
}
