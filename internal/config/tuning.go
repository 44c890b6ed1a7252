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
	all := map[string]string{}
	for k, value := range map[string]any{
		"database.max_connections":               c.Database.MaxConnections,
		"dhcp.shards":                            c.DHCP.Shards,
		"firmware_global.concurrency_limit":      c.Firmware.ConcurrencyLimit,
		"firmware_global.run_interval":           c.Firmware.RunInterval,
		"init.poll_interval":                     c.Init.PollInterval,
		"pipeline.batch_size":                    c.Pipeline.BatchSize,
		"site_explorer.concurrent_explorations":  c.SiteExplorer.ConcurrentExplorations,
		"site_explorer.explorations_per_run":     c.SiteExplorer.ExplorationsPerRun,
		"site_explorer.machines_created_per_run": c.SiteExplorer.MachinesCreatedPerRun,
		"site_explorer.run_interval":             c.SiteExplorer.RunInterval,
		"state_controller.max_concurrency":       c.StateController.MaxConcurrency,
	} {
		all[k] = fmt.Sprint(value)
	}
	return all
}

// TuningKeys returns the keys of [Config.Tuning], sorted.
func TuningKeys() []string { return slices.Sorted(maps.Keys(new(Config).Tuning())) }

// OwnKey returns Muster's name for a key that NICo names otherwise, and any other key as it is.
func OwnKey(name string) string {
	for _, a := range nicoAliases {
		if keyOf(a.from...) == key(name) {
			return string(keyOf(a.to...))
		}
	}
	return name
}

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
