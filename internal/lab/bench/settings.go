package bench

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/lab/demo"
)

// Settings maps keys such as dhcp.shards to values, as a variable would give them.
type Settings map[string]string

// safetyWaits are not tuning settings, but simulated hardware takes only seconds, so they may be shortened too.
func safetyWaits(cfg *config.Config) Settings {
	return Settings{
		"changes.power_on_interval": cfg.Changes.PowerOnInterval.String(),
		"changes.settle_time":       cfg.Changes.SettleTime.String(),
	}
}

// keysUnderCycle are the service's settings that still apply under the cycle engine.
var keysUnderCycle = []string{"database.max_connections", "dhcp.shards"}

// Environ returns the service's variables. It takes only tuning settings, since any other
// key could point the service at something other than the simulator.
func (s Settings) Environ() (environ []string, _ error) {
	keys := append(config.TuningKeys(), slices.Sorted(maps.Keys(safetyWaits(config.Default())))...)
	for _, key := range slices.Sorted(maps.Keys(s)) {
		if !slices.Contains(keys, key) {
			return nil, fmt.Errorf("%q is no tuning setting: want one of %s", key, strings.Join(keys, ", "))
		}
		environ = append(environ, variable(key, s[key]))
	}
	return environ, nil
}

func variable(key string, value any) string {
	return "MUSTER_" + strings.ToUpper(strings.ReplaceAll(key, ".", "_")) + "=" + fmt.Sprint(value)
}

// With returns the options with some settings of the service, or knobs of the cycle engine, changed.
func (o Options) With(settings Settings) (Options, error) {
	if o.Cycle != nil {
		o.Cycle, settings = new(*o.Cycle), maps.Clone(settings)
		for _, key := range slices.Sorted(maps.Keys(settings)) {
			if slices.Contains(keysUnderCycle, key) {
				continue
			}
			if err := o.Cycle.Set(key, settings[key]); err != nil {
				return o, err
			}
			delete(settings, key)
		}
	}
	environ, err := settings.Environ()
	o.Environ = slices.Concat(o.Environ, environ)
	return o, err
}

// Settings returns every value that With can change, each in one spelling.
func (o Options) Settings() (Settings, error) {
	cfg, err := config.Parse("the settings", []byte(demo.Settings), o.Environ)
	if err != nil {
		return nil, err
	}
	service := cfg.Tuning()
	maps.Copy(service, safetyWaits(cfg))
	if o.Cycle == nil {
		return service, nil
	}
	all := o.Cycle.Settings()
	for _, key := range keysUnderCycle {
		all[key] = service[key]
	}
	return all, nil
}
