package dhcpload

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/muster/muster/internal/config/secrets"
)

// setup is how to start a server on an empty store, and how to count the trial's clients in the store.
type setup struct {
	args, environ []string
	// loadArgs are further arguments for perfdhcp.
	loadArgs []string
	stored   func(context.Context) (int, error)
}

const trialDatabase, keaTemplate = "trial", "kea"

var setups = map[Server]func(r *rig, ctx context.Context, dir string) (setup, error){
	Muster: (*rig).muster, MusterUnchecked: (*rig).musterUnchecked,
	KeaPostgres: (*rig).keaOnPostgres, KeaMemfile: (*rig).keaOnMemfile,
}

func musterSettings(prefix, gateway string) []byte {
	return []byte(`
[log]
level = "warn"
[dhcp]
server_address = "` + serverAddress + `"
[networks.load]
type = "underlay"
prefix = "` + prefix + `"
gateway = "` + gateway + `"
reserve_first = 5
`)
}

func (r *rig) muster(ctx context.Context, dir string) (setup, error) {
	return r.musterWith(ctx, dir, musterSettings(prefix, relayAddress))
}

// musterUnchecked serves a segment on loopback, where Muster checks no address and does all else as usual.
// The relay names that segment by link selection (RFC 3527), and the packets take the same way as Kea's.
func (r *rig) musterUnchecked(ctx context.Context, dir string) (setup, error) {
	gateway := netip.MustParseAddr("127.64.0.1")
	s, err := r.musterWith(ctx, dir, musterSettings("127.64.0.0/10", gateway.String()))
	s.loadArgs = []string{"-o", fmt.Sprintf("82,0504%x", gateway.AsSlice())}
	return s, err
}

// musterWith runs with NATS inside it, and publishes each lease's event as usual.
func (r *rig) musterWith(ctx context.Context, dir string, settings []byte) (setup, error) {
	file, key := filepath.Join(dir, "muster.toml"), filepath.Join(dir, "key")
	own := []string{
		"MUSTER_DATA_DIR=" + dir, "MUSTER_CREDENTIALS_KEY_FILE=" + key,
		"MUSTER_DATABASE_URL=" + r.databaseURL(trialDatabase).String(),
	}
	err := errors.Join(os.WriteFile(file, settings, 0o600), secrets.Generate(key))
	const leases = `SELECT count(DISTINCT mac) FROM addresses WHERE expires_at > now() AND trunc(mac) = '` + trialMAC + `'`
	return setup{
		args:    []string{r.tools["muster"], "serve", "--config", file, "--roles", "dhcp"},
		environ: slices.Concat(r.Environ, own), stored: r.counter(leases),
	}, errors.Join(err, r.freshDatabase(ctx, "template1"))
}

// object is part of Kea's configuration.
type object = map[string]any

func (r *rig) keaOnPostgres(ctx context.Context, dir string) (setup, error) {
	at := r.databaseURL(keaTemplate).Query()
	// The socket asks for no password, but kea-admin would prompt for one.
	const password = "unused"
	if !r.keaSchema {
		if err := r.execute(ctx, "CREATE DATABASE "+keaTemplate); err != nil {
			return setup{}, err
		}
		cmd := exec.CommandContext(ctx, r.tools["kea-admin"], "db-init", "pgsql",
			"-h", at.Get("host"), "-P", at.Get("port"), "-u", at.Get("user"), "-p", password, "-n", keaTemplate)
		cmd.Env = []string{"PATH=" + os.Getenv("PATH")} // no PG* variable may redirect it
		if out, err := cmd.CombinedOutput(); err != nil {
			return setup{}, fmt.Errorf("kea-admin db-init: %w: %s", err, out)
		}
		r.keaSchema = true
	}
	// Each thread waits for its own commits, so there are more of them than with memfile.
	s, err := r.kea(dir, 8, 512, object{
		"type": "postgresql", "name": trialDatabase,
		"host": at.Get("host"), "port": json.Number(at.Get("port")), "user": at.Get("user"), "password": password,
	})
	s.stored = r.counter(`SELECT count(DISTINCT hwaddr) FROM lease4
		WHERE expire > now() AND encode(hwaddr, 'hex') LIKE '` + trialMAC[:2] + `%'`)
	return s, errors.Join(err, r.freshDatabase(ctx, keaTemplate))
}

// keaOnMemfile appends each lease to a file, and does not wait for the disk.
func (r *rig) keaOnMemfile(_ context.Context, dir string) (setup, error) {
	file := filepath.Join(dir, "leases.csv")
	s, err := r.kea(dir, 4, 2048, object{"type": "memfile", "persist": true, "name": file, "lfc-interval": 0})
	s.stored = func(context.Context) (int, error) {
		leases, err := os.ReadFile(file)
		macs := map[string]bool{}
		for line := range strings.Lines(string(leases)) {
			if fields := strings.SplitN(line, ",", 3); len(fields) == 3 && strings.HasPrefix(fields[1], trialMAC[:3]) {
				macs[fields[1]] = true
			}
		}
		return len(macs), err
	}
	return s, err
}

// kea is set up for speed: it looks up neither reservations nor client ids, logs only errors,
// and has a queue that absorbs the moments when perfdhcp or PostgreSQL has the CPU.
func (r *rig) kea(dir string, threads, queue int, leases object) (setup, error) {
	threading := object{"enable-multi-threading": true, "thread-pool-size": threads, "packet-queue-size": queue}
	settings, err := json.Marshal(object{"Dhcp4": object{
		"interfaces-config":      object{"interfaces": []string{link}, "dhcp-socket-type": "udp"},
		"lease-database":         leases,
		"multi-threading":        threading,
		"valid-lifetime":         3600,
		"match-client-id":        false,
		"reservations-global":    false,
		"reservations-in-subnet": false,
		"subnet4": []object{{
			"id": 1, "subnet": prefix, "pools": []object{{"pool": firstLease + " - " + lastLease}},
			"option-data": []object{{"name": "routers", "data": relayAddress}},
		}},
		"loggers": []object{{"name": "kea-dhcp4", "severity": "ERROR", "output_options": []object{{"output": "stderr"}}}},
	}})
	file := filepath.Join(dir, "kea.json")
	return setup{
		args:    []string{r.tools["kea-dhcp4"], "-c", file},
		environ: []string{"KEA_PIDFILE_DIR=" + dir, "KEA_LOCKFILE_DIR=" + dir, "KEA_DHCP_DATA_DIR=" + dir},
	}, errors.Join(err, os.WriteFile(file, settings, 0o600))
}

func (r *rig) databaseURL(name string) *url.URL {
	u, _ := url.Parse(r.postgres.URL()) // It was formatted from a url.URL.
	u.Path = "/" + name
	return u
}

// freshDatabase ends with a checkpoint, so that no trial pays for an earlier one's writes.
func (r *rig) freshDatabase(ctx context.Context, template string) error {
	return r.execute(ctx, "DROP DATABASE IF EXISTS "+trialDatabase+" WITH (FORCE)",
		"CREATE DATABASE "+trialDatabase+" TEMPLATE "+template, "CHECKPOINT")
}

func (r *rig) execute(ctx context.Context, statements ...string) error {
	conn, err := pgx.Connect(ctx, r.postgres.URL())
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	for _, statement := range statements {
		if _, err := conn.Exec(ctx, statement); err != nil {
			return fmt.Errorf("%s: %w", statement, err)
		}
	}
	return nil
}

func (r *rig) counter(query string) func(context.Context) (int, error) {
	return func(ctx context.Context) (n int, _ error) {
		conn, err := pgx.Connect(ctx, r.databaseURL(trialDatabase).String())
		if err != nil {
			return 0, err
		}
		defer conn.Close(ctx)
		err = conn.QueryRow(ctx, query).Scan(&n)
		return n, err
	}
}
