package bench

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/config/secrets"
	"github.com/muster/muster/internal/lab/demo"
	"github.com/muster/muster/internal/lab/sim"
)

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
		models, err = sim.WriteFirmware(filepath.Join(r.dir, "firmware"))
		if err != nil {
			return "", err
		}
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
	environ := []string{variable("credentials.rotate", "site"), variable("credentials.site_password", password)}
	for _, key := range []string{
		"changes.repair_clock", "changes.set_dpu_mode", "firmware_global.autoupdate",
		"init.apply_bios", "init.network_boot", "init.power", "init.wait_for_dhcp",
	} {
		environ = append(environ, variable(key, true))
	}
	return environ
}
