package chaos

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"go.uber.org/zap"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/config/secrets"
	"github.com/muster/muster/internal/engine/worker"
	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/model/metrics"
	"github.com/muster/muster/internal/operator"
	"github.com/muster/muster/internal/server/embedded"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/test/harness"
)

const replicas = 3

var oobGateway, adminGateway = netip.MustParseAddr("127.64.0.1"), netip.MustParseAddr("127.65.0.1")

// The simulated hardware takes a second where real hardware takes minutes, and the waits that
// depend on it are cut to match. Claims, sweeps and reconnects are as in production.
const settings = `
[database]
url = %q
max_connections = 8
[nats]
url = %q
replicas = 3
[credentials]
key_file = "key"
rotate = "site"
site_password = "Chaos-site-pw-4711"
cooldown = "10s"
[dhcp]
server_address = "127.0.0.1"
relay_port = %d
[networks.oob]
type = "underlay"
prefix = "127.64.0.0/16"
gateway = "127.64.0.1"
[networks.admin]
type = "admin"
prefix = "127.65.0.0/16"
gateway = "127.65.0.1"
[pools.lo-ip]
type = "ipv4"
prefix = "127.66.0.0/16"
[site_explorer]
override_target_port = %d
concurrent_explorations = 64
retry_interval = "1s"
max_retry_interval = "10s"
[changes]
repair_clock = true
settle_time = "2s"
power_on_interval = "50ms"
[firmware_global]
autoupdate = true
concurrency_limit = 100
run_interval = "2s"
reset_timeout = "12s"
`

// rig is three replicas, their servers, and the fleet.
type rig struct {
	t           *testing.T
	dir, binary string
	fleet       *sim.Fleet

	postgres     *embedded.Postgres
	postgresLink *harness.Link
	nats         [replicas]*process
	natsLinks    [replicas]*harness.Link
	natsData     [replicas]string
	musters      [replicas]*process
	apis         [replicas]string
	board        *switchboard

	// db and site look at the database directly, past every fault but its own.
	db   *pgxpool.Pool
	site operator.Site
}

func newRig(t *testing.T, binary string, seed uint64) *rig {
	r := &rig{t: t, dir: t.TempDir(), binary: binary}
	var err error
	r.fleet, err = sim.New(sim.Options{
		Seed: seed, Hosts: *hosts, DPUs: 2, FactoryPasswords: true, OldFirmware: 0.2, WrongClocks: 0.05,
		Latency: 20 * time.Millisecond, FlashTime: 2 * time.Second, ResetTime: time.Second, BootTime: time.Second,
		LockoutReset: 9 * time.Second, Retransmit: time.Second, Gateway: oobGateway, HostGateway: adminGateway,
	})
	harness.Must(t, err)
	t.Cleanup(func() { harness.Must(t, r.fleet.Close()) })
	r.postgres = harness.StartPostgres(t, r.dir)
	r.db, err = pgxpool.New(t.Context(), r.postgres.URL())
	harness.Must(t, err)
	t.Cleanup(r.db.Close)
	r.postgresLink = harness.LinkToPostgres(t, r.postgres.URL())

	var dhcp [replicas]netip.AddrPort
	for i := range replicas {
		dhcp[i] = netip.MustParseAddrPort(fmt.Sprint("127.0.0.1:", freePort(t)))
		r.apis[i] = fmt.Sprint("127.0.0.1:", freePort(t))
		env := []string{"MUSTER_DHCP_LISTEN=" + dhcp[i].String(), "MUSTER_API_LISTEN=" + r.apis[i]}
		r.musters[i] = newProcess(t, r.logFile(seed, "muster", i), env, binary, "serve", "--config",
			filepath.Join(r.dir, "muster.toml"))
	}
	r.board = newSwitchboard(t, seed, r.fleet.RelayPort(), func() (running []netip.AddrPort) {
		for i, p := range r.musters {
			if p.running() {
				running = append(running, dhcp[i])
			}
		}
		return running
	}, oobGateway, adminGateway)
	r.configure(r.postgresLink.URL, r.startNATS(seed))
	// They start together, on an empty database, and before NATS has a leader.
	for _, p := range r.musters {
		p.start()
	}
	return r
}

func (r *rig) logFile(seed uint64, name string, i int) string {
	return filepath.Join(cmp.Or(*keepLogs, r.dir), fmt.Sprintf("seed%d-%s%d.log", seed, name, i))
}

func (r *rig) startNATS(seed uint64) (urls string) {
	var routes, clients []string
	for range replicas {
		routes = append(routes, fmt.Sprint("127.0.0.1:", freePort(r.t)))
	}
	self, err := os.Executable()
	harness.Must(r.t, err)
	for i := range replicas {
		listen, file := fmt.Sprint("127.0.0.1:", freePort(r.t)), filepath.Join(r.dir, fmt.Sprintf("nats%d.conf", i))
		r.natsData[i] = filepath.Join(r.dir, fmt.Sprint("nats", i))
		// Without advertising, clients know no way round the links.
		harness.Must(r.t, os.WriteFile(file, fmt.Appendf(nil,
			"server_name: n%d\nlisten: %q\njetstream { store_dir: %q }\ncluster { name: chaos, listen: %q, no_advertise: true, routes: [\"nats://%s\"] }\n",
			i, listen, r.natsData[i], routes[i], strings.Join(routes, `", "nats://`)), 0o600))
		r.nats[i] = newProcess(r.t, r.logFile(seed, "nats", i), []string{natsNodeVariable + "=" + file}, self)
		r.nats[i].start()
		r.natsLinks[i] = harness.LinkToNATS(r.t, "nats://"+listen)
		clients = append(clients, r.natsLinks[i].URL)
	}
	return strings.Join(clients, ",")
}

func (r *rig) configure(database, nats string) {
	t := r.t
	models, err := sim.WriteFirmware(filepath.Join(r.dir, "firmware"))
	harness.Must(t, err)
	file := filepath.Join(r.dir, "muster.toml")
	harness.Must(t, os.WriteFile(file,
		append(fmt.Appendf(nil, settings, database, nats, r.board.tapPort, r.fleet.Port()), models...), 0o600))
	harness.Must(t, secrets.Generate(filepath.Join(r.dir, "key")))
	env := &worker.Env{Metrics: metrics.New(), Log: zap.NewNop()}
	env.Config, err = config.Load(file)
	harness.Must(t, err)
	env.Key, err = secrets.Load(env.Config.Credentials.KeyFile)
	harness.Must(t, err)
	env.Store, err = store.Open(context.WithoutCancel(t.Context()), r.postgres.URL(), 2, env.Metrics)
	harness.Must(t, err)
	t.Cleanup(env.Store.Close)
	r.site = operator.NewSite(env)
}

// muster runs a client command against the first replica.
func (r *rig) muster(stdin []byte, args ...string) (string, error) {
	cmd := exec.Command(r.binary, append(args, "--server", r.apis[0])...)
	cmd.Env, cmd.Stdin = []string{}, bytes.NewReader(stdin)
	out, err := cmd.CombinedOutput()
	return string(out), err
}
