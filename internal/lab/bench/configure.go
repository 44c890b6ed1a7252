package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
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
		if models, err = sim.WriteFirmware(filepath.Join(r.dir, "firmware")); err != nil {
			return "", err
		}
	}
	file, key, settings := filepath.Join(r.dir, "muster.toml"), filepath.Join(r.dir, "key"), []byte(demo.Settings+models)
	if err := errors.Join(os.WriteFile(file, settings, 0o600), secrets.Generate(key)); err != nil {
		return "", err
	}
	own := []string{
		"MUSTER_DATABASE_URL=" + database, "MUSTER_NATS_URL=" + nats, "MUSTER_CREDENTIALS_KEY_FILE=" + key, "MUSTER_DHCP_LISTEN=" + dhcp.String(),
		fmt.Sprint("MUSTER_DHCP_RELAY_PORT=", r.fleet.RelayPort()), fmt.Sprint("MUSTER_DHCP_CLIENT_PORT=", r.fleet.RelayPort()),
		fmt.Sprint("MUSTER_SITE_EXPLORER_OVERRIDE_TARGET_PORT=", r.fleet.Port()),
	}
	if r.Fleet.Proxy {
		own = append(own, fmt.Sprint("MUSTER_SITE_EXPLORER_BMC_PROXY=127.0.0.1:", r.fleet.Port()))
	}
	if r.Changes {
		own = append(own, changeVariables()...)
	}
	r.Environ = slices.Concat(r.Environ, own)
	r.cfg, err = config.Parse(file, settings, r.Environ)
	return file, err
}

// changeVariables returns what demo.EnableChanges sets, so that the two commands cannot drift apart.
func changeVariables() (environ []string) {
	changed := config.Default()
	demo.EnableChanges(changed)
	before := reflect.ValueOf(config.Default()).Elem()
	for table, values := range reflect.ValueOf(changed).Elem().Fields() {
		if values.Kind() != reflect.Struct {
			continue
		}
		for field, value := range values.Fields() {
			if !field.IsExported() || reflect.DeepEqual(value.Interface(), before.FieldByName(table.Name).FieldByName(field.Name).Interface()) {
				continue
			}
			text := fmt.Sprint(value)
			if value.Kind() == reflect.String {
				text = value.String() // a password would print masked
			}
			environ = append(environ, variable(table.Tag.Get("toml")+"."+field.Tag.Get("toml"), text))
		}
	}
	return environ
}
