package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func parseWithProfile(t *testing.T, own, profile string, environ ...string) (*Config, error) {
	t.Helper()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "fast.toml"), []byte(profile), 0o600); err != nil {
		t.Fatal(err)
	}
	return Parse(filepath.Join(dir, "muster.toml"), []byte("profile = 'fast.toml'\n[dhcp]\nenabled = false\n"+own), environ)
}

func TestProfileHoldsWhereFileAndVariablesAreSilent(t *testing.T) {
	c, err := parseWithProfile(t, "[site_explorer]\nexplorations_per_run = 0\n", `
[site_explorer]
explorations_per_run = 1
concurrent_explorations = 2
[machine_state_controller.controller]
max_concurrency = 3
[pipeline]
batch_size = 4`, "MUSTER_PIPELINE_BATCH_SIZE=5")
	if err != nil {
		t.Fatal(err)
	}
	got := [4]int{c.SiteExplorer.ExplorationsPerRun, c.SiteExplorer.ConcurrentExplorations, c.StateController.MaxConcurrency, c.Pipeline.BatchSize}
	if want := [4]int{0, 2, 3, 5}; got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestProfileProblemsNameTheirFileAndLine(t *testing.T) {
	for profile, want := range map[string]string{
		"[firmware_global]\nautoupdate = true": "fast.toml:2: firmware_global.autoupdate: a profile may set only",
		"[changes]\nsettle_time = '1s'":        "fast.toml:2: changes.settle_time: a profile may set only",
		"profile = 'fast.toml'":                "fast.toml:1: profile: a profile may set only",
		"\n[pipeline]\nbatch_size = 0":         "fast.toml:3: pipeline.batch_size: ",
		"[pipeline]\nbatch_size = 'many'":      "fast.toml:2: pipeline.batch_size: ",
		"[pipeline":                            "fast.toml:1: not valid TOML",
	} {
		if _, err := parseWithProfile(t, "", profile); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", profile, err, want)
		}
	}
	if _, err := parseWithProfile(t, "", "", "MUSTER_PROFILE=absent.toml"); err == nil || !strings.Contains(err.Error(), "MUSTER_PROFILE: profile: open absent.toml") {
		t.Errorf("a missing profile: %v", err)
	}
}

func TestEveryTuningKeyShowsItsOwnValue(t *testing.T) {
	for k, was := range Default().Tuning() {
		want := "7"
		if strings.HasSuffix(was, "s") {
			want = "7s"
		}
		c, err := parseWithProfile(t, "", "", variableName(k)+"="+want)
		if err != nil || c.Tuning()[k] != want {
			t.Errorf("%s: %v", k, err)
		}
	}
}

func TestWaitsThatAreTooShortAreRaisedOrWarnedOf(t *testing.T) {
	c, err := parseWithProfile(t, "[changes]\nrepair_clock = true\nsettle_time = '1s'",
		"site_explorer.run_interval = '1ms'\nfirmware_global.run_interval = '1ns'\ninit.poll_interval = '99ms'")
	if err != nil {
		t.Fatal(err)
	}
	for _, k := range []string{"site_explorer.run_interval", "firmware_global.run_interval", "init.poll_interval"} {
		if got := c.Tuning()[k]; got != "100ms" {
			t.Errorf("%s is %s", k, got)
		}
	}
	if len(c.Warnings()) != 4 {
		t.Errorf("warnings: %q", c.Warnings())
	}
}
