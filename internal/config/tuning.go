package config

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Tuning returns, as text, the settings that only set Muster's pace. None of them says what
// Muster talks to, lets it change hardware, or shortens a wait that protects hardware.
func (c *Config) Tuning() map[string]string {
	return map[string]string{
		"database.max_connections":               fmt.Sprint(c.Database.MaxConnections),
		"dhcp.shards":                            fmt.Sprint(c.DHCP.Shards),
		"firmware_global.concurrency_limit":      fmt.Sprint(c.Firmware.ConcurrencyLimit),
		"firmware_global.run_interval":           fmt.Sprint(c.Firmware.RunInterval),
		"init.poll_interval":                     fmt.Sprint(c.Init.PollInterval),
		"pipeline.batch_size":                    fmt.Sprint(c.Pipeline.BatchSize),
		"site_explorer.concurrent_explorations":  fmt.Sprint(c.SiteExplorer.ConcurrentExplorations),
		"site_explorer.explorations_per_run":     fmt.Sprint(c.SiteExplorer.ExplorationsPerRun),
		"site_explorer.machines_created_per_run": fmt.Sprint(c.SiteExplorer.MachinesCreatedPerRun),
		"site_explorer.run_interval":             fmt.Sprint(c.SiteExplorer.RunInterval),
		"state_controller.max_concurrency":       fmt.Sprint(c.StateController.MaxConcurrency),
	}
}

// TuningKeys returns the keys of [Config.Tuning], sorted.
func TuningKeys() []string { return slices.Sorted(maps.Keys(new(Config).Tuning())) }

// addProfile fills the gaps of doc from the profile that it names.
func (l *loader) addProfile(doc table) {
	path, _ := doc["profile"].(string) // decode reports another type
	if path == "" {
		return
	}
	if l.variables["profile"] == "" {
		path = within(filepath.Dir(l.file), path)
	}
	data, err := os.ReadFile(filepath.Clean(path))
	if err != nil {
		l.fail("profile", "%v", err)
		return
	}
	p := newLoader(path)
	if profile, ok := p.readTOML(data); ok {
		p.translateNICo(profile)
		for name, value := range sorted(profile) {
			inner, isTable := value.(table)
			if !isTable {
				p.refuseInProfile(keyOf(name))
			}
			own, _ := doc[name].(table)
			for setting, value := range sorted(inner) {
				if k := keyOf(name, setting); !slices.Contains(TuningKeys(), string(k)) {
					p.refuseInProfile(k)
				} else if own[setting] == nil {
					l.profiled[k] = p
					put(doc, []string{name, setting}, value)
				}
			}
		}
	}
	l.problems, l.warnings = append(l.problems, p.problems...), append(l.warnings, p.warnings...)
}

func (l *loader) refuseInProfile(k key) {
	l.fail(k, "a profile may set only %s", strings.Join(TuningKeys(), ", "))
}
