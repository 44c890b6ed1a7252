package server

import (
	"strings"
	"testing"

	"github.com/muster/muster/internal/config"
)

func TestTooHighAKnobIsLoweredWithAWarning(t *testing.T) {
	for _, c := range []struct {
		files, allowance int
		want             [5]int
		warnings         int
	}{
		{1024, 97, [5]int{170, 128, 64, 48, 24}, 5},
		{1 << 16, 3, [5]int{10922, 8192, 1e6, 2, 2}, 4},
		{1 << 24, 10_000, [5]int{1e6, 1e6, 1e6, 5000, 1024}, 0},
	} {
		cfg := config.Default()
		cfg.SiteExplorer.ConcurrentExplorations, cfg.StateController.MaxConcurrency, cfg.Firmware.ConcurrencyLimit = 1e6, 1e6, 1e6
		cfg.Database.MaxConnections, cfg.DHCP.Shards = 5000, 1024
		warnings := append(fitOpenFiles(cfg, c.files), fitConnections(cfg, c.allowance)...)
		got := [5]int{cfg.SiteExplorer.ConcurrentExplorations, cfg.StateController.MaxConcurrency, cfg.Firmware.ConcurrencyLimit, cfg.Database.MaxConnections, cfg.DHCP.Shards}
		if got != c.want || len(Lowered(strings.Join(warnings, "\n"))) != c.warnings {
			t.Errorf("with %d files and %d connections: got %v, want %v; warnings:\n%s", c.files, c.allowance, got, c.want, strings.Join(warnings, "\n"))
		}
	}
}

func TestDefaultsFitAnOrdinaryMachine(t *testing.T) {
	cfg := config.Default()
	if warnings := append(fitOpenFiles(cfg, 8192), fitConnections(cfg, 97)...); len(warnings) > 0 {
		t.Error(warnings)
	}
}

func TestUnsetKnobsGrowOnlyWhereTheFilesAllow(t *testing.T) {
	for files, want := range map[int][2]config.Concurrency{
		1024: {{Fixed: 170, Most: 170}, {Fixed: 128, Most: 128}},
		8191: {{Fixed: 1024, Most: 1024}, {Fixed: 256, Most: 256}},
		8192: {{Fixed: 1024, Most: 4096}, {Fixed: 256, Most: 1024}},
	} {
		cfg := config.Default()
		fitOpenFiles(cfg, files)
		if got := [2]config.Concurrency{cfg.SiteExplorer.Probes(), cfg.StateController.Steps()}; got != want {
			t.Errorf("with %d files: got %v, want %v", files, got, want)
		}
	}
}
