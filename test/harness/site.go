package harness

import (
	"context"
	"encoding/json"
	"fmt"
	"net/netip"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/config/secrets"
	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/operator"
	"github.com/muster/muster/internal/operator/command"
	"github.com/muster/muster/internal/server"
	"github.com/muster/muster/test/harness/testenv"
)

// Waits are short, so that retries show within a test. Routine probes are off, so that none hides a missing event.
const settings = `
[api]
listen = "127.0.0.1:0"
[dhcp]
listen = "127.0.0.1:0"
server_address = "127.0.0.1"
[networks.oob]
type = "underlay"
prefix = "127.64.0.0/16"
gateway = "127.64.0.1"
reserve_first = 5
[networks.admin]
type = "admin"
prefix = "127.65.0.0/16"
gateway = "127.65.0.1"
[pools.lo-ip]
type = "ipv4"
prefix = "127.66.0.0/16"
[database]
max_connections = 8
[site_explorer]
explorations_per_run = 0
retry_interval = "100ms"
max_retry_interval = "2s"
[firmware_global]
run_interval = "200ms"
[changes]
power_on_interval = "0s"
settle_time = "200ms"
shutdown_timeout = "3s"
[init]
post_time = "1s"
poll_interval = "200ms"
`

// Each connection plans every query afresh, which is most of PostgreSQL's work for a small fleet.
const smallFleet, smallPool = 12, 4

// Site is one test's fleet, database and stream, and the replica that works on them.
type Site struct {
	// Site is the running replica's; Start sets it.
	operator.Site

	Fleet *sim.Fleet
	// Settings may be changed before Start or Restart.
	Settings *config.Config
	Service  *server.Service
	// Logger is what replicas log to.
	Logger *zap.Logger

	t    testing.TB
	stop func()
	// inspectors counts the running replicas that have that role.
	inspectors atomic.Int32
	// idle holds the connection that AwaitSQL used last.
	idle atomic.Pointer[pgx.Conn]
}

// New builds the fleet and the configuration, with more TOML tables if any are given. It starts nothing.
func New(t testing.TB, fleet sim.Options, tables ...string) *Site {
	t.Helper()
	testenv.Slow(t)
	s := &Site{t: t, stop: func() {}, Logger: zaptest.NewLogger(t, zaptest.Level(zap.WarnLevel))}
	if fleet.Retransmit == 0 {
		fleet.Retransmit = 500 * time.Millisecond
	}
	var err error
	s.Fleet, err = sim.New(fleet)
	s.Must(err)
	t.Cleanup(func() { s.Must(s.Fleet.Close()) })

	cfg, err := config.Parse("test.toml", []byte(settings+strings.Join(tables, "\n")), nil)
	s.Must(err)
	cfg.Database.URL, cfg.NATS.URL = migrated.Copy(t), testenv.NATS(t)
	if len(s.Fleet.BMCs()) <= smallFleet {
		cfg.Database.MaxConnections = smallPool
	}
	cfg.Credentials.KeyFile = filepath.Join(t.TempDir(), "key")
	s.Must(secrets.Generate(cfg.Credentials.KeyFile))
	cfg.DHCP.RelayPort, cfg.DHCP.ClientPort = s.Fleet.RelayPort(), s.Fleet.RelayPort()
	cfg.SiteExplorer.OverrideTargetPort = s.Fleet.Port()
	if fleet.Proxy {
		cfg.SiteExplorer.BMCProxy = fmt.Sprintf("127.0.0.1:%d", s.Fleet.Port())
	}
	s.Settings = cfg
	return s
}

// Must fails the test on an error.
func (s *Site) Must(err error) {
	s.t.Helper()
	Must(s.t, err)
}

// IngestionRoles returns every role but the inspector's, for a test that counts the work of ingestion.
func IngestionRoles() []server.Role {
	return slices.DeleteFunc(server.Roles(), func(r server.Role) bool { return r == server.RoleInspector })
}

// Start starts the site's replica, with the given roles or all.
func (s *Site) Start(roles ...server.Role) {
	s.t.Helper()
	s.Service, s.stop = s.Replica(roles...)
	s.Site = s.Service.Site
	if s.Service.DHCP.IsValid() {
		s.Settings.DHCP.Listen = s.Service.DHCP.String() // the fleet keeps sending there
	}
}

// Replica starts one more replica, which ends with the test unless it is stopped sooner.
// Only one at a time can have the dhcp role, unless Settings.DHCP.Listen is changed.
func (s *Site) Replica(roles ...server.Role) (_ *server.Service, stop func()) {
	s.t.Helper()
	ctx, cancel := context.WithCancel(context.WithoutCancel(s.t.Context()))
	replica, err := server.Start(ctx, new(*s.Settings), server.Options{Roles: roles, Version: "test", Log: s.Logger})
	if err != nil {
		cancel()
		s.t.Fatal(err)
	}
	var inspectors int32
	if len(roles) == 0 || slices.Contains(roles, server.RoleInspector) {
		inspectors = 1
	}
	s.inspectors.Add(inspectors)
	stop = sync.OnceFunc(func() {
		s.inspectors.Add(-inspectors)
		cancel()
		if err := replica.Wait(); err != nil {
			s.t.Error(err)
		}
	})
	s.t.Cleanup(stop)
	return replica, stop
}

// Stop stops the site's replica.
func (s *Site) Stop() { s.stop() }

// Restart stops the replica, and starts one on the current Settings.
func (s *Site) Restart(roles ...server.Role) {
	s.t.Helper()
	s.Stop()
	s.Start(roles...)
}

// Entry is one entry of an inventory file.
type Entry = map[string]any

// ImportFleet replaces the expected inventory with the fleet's. Each edit sees every entry
// with its BMC, and leaves the entry out by clearing it.
func (s *Site) ImportFleet(edits ...func(*sim.BMC, Entry)) {
	s.t.Helper()
	var file map[string][]Entry
	s.Must(json.Unmarshal(s.Fleet.Inventory(), &file))
	bmcs := map[string]*sim.BMC{}
	for _, b := range s.Fleet.BMCs() {
		bmcs[b.MAC.String()] = b
	}
	edited := map[string][]Entry{}
	for name, entries := range file {
		for _, entry := range entries {
			if mac, ok := entry["bmc_mac_address"].(string); ok {
				for _, edit := range edits {
					edit(bmcs[strings.ToLower(mac)], entry)
				}
			}
		}
		edited[name] = slices.DeleteFunc(entries, func(e Entry) bool { return len(e) == 0 })
	}
	data, err := json.Marshal(edited)
	s.Must(err)
	_, err = s.Import(s.t.Context(), "fleet.json", data, command.ImportOptions{Replace: true})
	s.Must(err)
}

// PowerOn has the fleet ask for addresses.
func (s *Site) PowerOn() {
	s.t.Helper()
	s.Must(s.Fleet.Start(netip.MustParseAddrPort(s.Settings.DHCP.Listen)))
}

// Begin is Start, ImportFleet and PowerOn.
func (s *Site) Begin(edits ...func(*sim.BMC, Entry)) {
	s.t.Helper()
	s.Start()
	s.ImportFleet(edits...)
	s.PowerOn()
}
