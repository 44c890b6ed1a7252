package service

import (
	"fmt"
	"syscall"

	"github.com/muster/muster/internal/config"
)

// fitOpenFiles lowers the limits on conversations with BMCs to what the process may hold open,
// and says so. A probe's share counts three times, for those that wait aside on silent BMCs.
func fitOpenFiles(cfg *config.Config) (warnings []string) {
	files := openFiles()
	fit := func(key string, value *int, most int) {
		if most = max(most, 1); *value > most {
			warnings = append(warnings, fmt.Sprintf("%s is lowered from %d to %d, to fit a limit of %d open files", key, *value, most, files))
			*value = most
		}
	}
	fit("site_explorer.concurrent_explorations", &cfg.SiteExplorer.ConcurrentExplorations, files/6)
	fit("state_controller.max_concurrency", &cfg.StateController.MaxConcurrency, files/8)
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
