package bench

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/config/secrets"
	"github.com/muster/muster/internal/lab/demo"
	"github.com/muster/muster/internal/lab/sim"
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

// Environ returns the service's variables. It takes only tuning keys: others could aim the service at a real site.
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

// configure writes the demo's segments to a file, and passes what differs by run in variables.
func (r *run) configure(ctx context.Context) (file string, _ error) {
	database, err := r.database(ctx)
	if err != nil {
		return "", err
	}
	nats, err := r.nats(ctx)
	if err != nil {
		return "", err
	}
	dhcp, err := replicaPorts.Pick(ctx)
	if err != nil {
		return "", err
	}
	var models string
	if r.Changes || r.Fleet.OldFirmware > 0 {
		var stop func()
		models, stop, err = sim.ServeFirmware(filepath.Join(r.dir, "firmware"))
		if err != nil {
			return "", err
		}
		r.undo(func() error {
			stop()
			return nil
		})
	}
	file, key := filepath.Join(r.dir, "muster.toml"), filepath.Join(r.dir, "key")
	settings := []byte(demo.Settings + models)
	if err := errors.Join(os.WriteFile(file, settings, 0o600), secrets.Generate(key)); err != nil {
		return "", err
	}
	own := []string{
		variable("database.url", database), variable("nats.url", nats), variable("credentials.key_file", key),
		variable("dhcp.listen", dhcp), variable("site_explorer.override_target_port", r.fleet.Port()),
		variable("dhcp.relay_port", r.fleet.RelayPort()), variable("dhcp.client_port", r.fleet.RelayPort()),
	}
	if r.Fleet.Proxy {
		own = append(own, variable("site_explorer.bmc_proxy", fmt.Sprint("127.0.0.1:", r.fleet.Port())))
	}
	if r.Changes {
		own = append(own, changeVariables()...)
	}
	r.Environ = slices.Concat(r.Environ, own)
	r.cfg, err = config.Parse(file, settings, r.Environ)
	return file, err
}

// changeVariables turns on what demo.EnableChanges does. A test keeps the two in step.
func changeVariables() []string {
	password := "Aa1-" + rand.Text()[:12]
	environ := []string{
		variable("credentials.rotate", "site"), variable("credentials.site_password", password),
		variable("dhcp.ntp_servers", demo.AdminGateway),
	}
	for _, key := range []string{
		"changes.repair_clock", "changes.set_dpu_mode", "firmware_global.autoupdate",
		"init.apply_bios", "init.network_boot", "init.power", "init.wait_for_dhcp",
	} {
		environ = append(environ, variable(key, true))
	}
	return environ
}
