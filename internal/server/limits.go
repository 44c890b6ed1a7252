package server

import (
	"cmp"
	"fmt"
	"regexp"
	"syscall"

	"github.com/muster/muster/internal/config"
)

// lowered collects the warnings for settings that were too high to work.
type lowered []string

var loweredWarning = regexp.MustCompile(`[a-z_.]+ is lowered from \d+ to \d+`)

// Lowered finds those warnings in a replica's log.
func Lowered(log string) []string { return loweredWarning.FindAllString(log, -1) }

func (l *lowered) fit(key string, value *int, most int, why string) {
	most = max(most, 1)
	if *value > most {
		*l = append(*l, fmt.Sprintf("%s is lowered from %d to %d, %s", key, *value, most, why))
		*value = most
	}
}

// fitOpenFiles lowers the limits on conversations with BMCs to what the process may hold open.
// Probes get half of the files. A fixed slot counts three times, for the probes that wait in the
// background on silent BMCs, and once more, outside that half, for inspections.
func fitOpenFiles(cfg *config.Config, files int) (warnings lowered) {
	why := fmt.Sprintf("to fit a limit of %d open files", files)
	// A knob that is unset keeps to its fixed slots where there is no room for the others.
	if probes := cfg.SiteExplorer.Probes(); probes.Most > files/2 {
		cfg.SiteExplorer.ConcurrentExplorations = probes.Fixed
	}
	if steps := cfg.StateController.Steps(); steps.Most > files/8 {
		cfg.StateController.MaxConcurrency = steps.Fixed
	}
	warnings.fit("site_explorer.concurrent_explorations", &cfg.SiteExplorer.ConcurrentExplorations, files/6, why)
	warnings.fit("state_controller.max_concurrency", &cfg.StateController.MaxConcurrency, files/8, why)
	// A flash that waits holds no socket, so the limit matters only where the conversations would not fit.
	if files/16 < cfg.Firmware.Conversations() {
		cfg.Firmware.ConcurrencyLimit = cmp.Or(cfg.Firmware.ConcurrencyLimit, cfg.Firmware.Conversations())
		warnings.fit("firmware_global.concurrency_limit", &cfg.Firmware.ConcurrencyLimit, files/16, why)
	}
	return warnings
}

// fitConnections leaves half of the server's allowance to other replicas and to the operator,
// and half of the pool to the stages that follow DHCP.
func fitConnections(cfg *config.Config, allowance int) (warnings lowered) {
	why := fmt.Sprintf("half of the %d that PostgreSQL allows", allowance)
	warnings.fit("database.max_connections", &cfg.Database.MaxConnections, max(allowance/2, 2), why)
	warnings.fit("dhcp.shards", &cfg.DHCP.Shards, max(cfg.Database.MaxConnections/2, 2),
		"half of database.max_connections")
	return warnings
}

// openFiles is how many files the process may hold open.
func openFiles() int {
	const plenty = 1 << 24
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return plenty
	}
	return int(min(limit.Cur, plenty))
}
