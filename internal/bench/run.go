package bench

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
	"go.uber.org/zap"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/demo"
	"github.com/muster/muster/internal/embedded"
	"github.com/muster/muster/internal/metrics"
	"github.com/muster/muster/internal/pace"
	"github.com/muster/muster/internal/secrets"
	"github.com/muster/muster/internal/sim"
	"github.com/muster/muster/internal/site"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/worker"
	"github.com/muster/muster/pkg/inventory"
)

const pollInterval = 100 * time.Millisecond

// run is one ingestion, and all that it has started.
type run struct {
	Options

	dir      string
	cfg      *config.Config
	fleet    *sim.Fleet
	postgres *embedded.Postgres
	sql      *pgx.Conn
	replicas []*replica
	undos    []func() error
}

func (r *run) undo(f func() error) { r.undos = append(r.undos, sync.OnceValue(f)) }

func measure(ctx context.Context, opts Options) (_ *Result, err error) {
	r := &run{Options: opts}
	defer func() {
		for _, undo := range slices.Backward(r.undos) {
			err = errors.Join(err, undo())
		}
	}()
	if err := r.start(ctx); err != nil {
		return nil, err
	}
	recordings := map[string]func() []string{}
	for _, b := range r.fleet.BMCs() {
		if recordings[b.Model()] == nil {
			recordings[b.Model()] = b.Record()
		}
	}
	result, err := r.ingest(ctx)
	if err != nil {
		return nil, err
	}
	// The check reads every machine, and so must follow the count of rows.
	if err := r.withSite(ctx, func(s site.Site) error { return r.check(ctx, s, result) }); err != nil {
		return nil, err
	}
	if r.postgres != nil {
		before := cpuSeconds(syscall.RUSAGE_CHILDREN)
		if err := r.postgres.Stop(); err != nil {
			return nil, err
		}
		result.Processes = append(result.Processes, Usage{Name: "postgresql", CPUSeconds: cpuSeconds(syscall.RUSAGE_CHILDREN) - before})
	}
	requests := map[string][]string{}
	for model, stop := range recordings {
		requests[model] = firstProbe(stop())
	}
	return result, r.floor(ctx, result, requests)
}

func (r *run) start(ctx context.Context) (err error) {
	if r.dir, err = os.MkdirTemp("", "muster-bench-"); err != nil {
		return err
	}
	r.undo(func() error { return os.RemoveAll(r.dir) })
	if r.fleet, err = sim.New(r.Fleet); err != nil {
		return err
	}
	r.undo(r.fleet.Close)
	file, err := r.configure(ctx)
	for i := 0; i < r.Replicas && err == nil; i++ {
		err = r.startReplica(ctx, file, i == 0)
	}
	return err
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
	dhcp, err := freeAddress(ctx)
	if err != nil {
		return "", err
	}
	file, key := filepath.Join(r.dir, "muster.toml"), filepath.Join(r.dir, "key")
	if err := errors.Join(os.WriteFile(file, []byte(demo.Settings), 0o600), secrets.Generate(key)); err != nil {
		return "", err
	}
	own := []string{
		"MUSTER_DATABASE_URL=" + database, "MUSTER_NATS_URL=" + nats, "MUSTER_CREDENTIALS_KEY_FILE=" + key, "MUSTER_DHCP_LISTEN=" + dhcp,
		fmt.Sprint("MUSTER_DHCP_RELAY_PORT=", r.fleet.RelayPort()), fmt.Sprint("MUSTER_DHCP_CLIENT_PORT=", r.fleet.RelayPort()),
		fmt.Sprint("MUSTER_SITE_EXPLORER_OVERRIDE_TARGET_PORT=", r.fleet.Port()),
	}
	if r.Fleet.Proxy {
		own = append(own, fmt.Sprint("MUSTER_SITE_EXPLORER_BMC_PROXY=127.0.0.1:", r.fleet.Port()))
	}
	r.Environ = slices.Concat(r.Environ, own)
	r.cfg, err = config.Parse(file, []byte(demo.Settings), r.Environ)
	return file, err
}

// withSite looks at the service's database from this process.
func (r *run) withSite(ctx context.Context, fn func(site.Site) error) (err error) {
	env := &worker.Env{Config: r.cfg, Metrics: metrics.New(), Log: zap.NewNop()}
	if env.Key, err = secrets.Load(r.cfg.Credentials.KeyFile); err != nil {
		return err
	}
	if env.Store, err = store.Open(ctx, r.cfg.Database.URL, 2, env.Metrics); err != nil {
		return err
	}
	defer env.Store.Close()
	return fn(site.Site{Env: env})
}

func (r *run) ingest(ctx context.Context) (*Result, error) {
	result := &Result{Hosts: len(r.fleet.Hosts()), Endpoints: len(r.fleet.BMCs())}
	err := r.withSite(ctx, func(s site.Site) error {
		var file bytes.Buffer
		if err := r.fleet.WriteExpected(&file); err != nil {
			return err
		}
		if _, err := s.Import(ctx, "the simulator's inventory", file.Bytes(), site.ImportOptions{}); err != nil {
			return err
		}
		if err := r.awaitQuiet(ctx); err != nil {
			return err
		}
		before := cpuSeconds(syscall.RUSAGE_SELF)
		if err := r.fleet.Start(netip.MustParseAddrPort(r.cfg.DHCP.Listen)); err != nil {
			return err
		}
		_, err := demo.Await(ctx, s, r.fleet, r.Fleet, func(status *site.Status) {
			result.Curve = append(result.Curve, Sample{time.Since(r.fleet.FirstPacket()).Seconds(), status.Phases})
		})
		result.Processes = append(result.Processes, Usage{Name: "simulator", CPUSeconds: cpuSeconds(syscall.RUSAGE_SELF) - before})
		return err
	})
	if err != nil {
		return nil, err
	}
	result.RedfishRequests = r.fleet.Stats().Requests
	for i, p := range r.replicas {
		peak := p.peakRSS()
		if err := p.stop(); err != nil {
			return nil, errors.New("the service failed")
		}
		usage := usageOf(fmt.Sprint("replica ", i+1), p.cmd.ProcessState)
		usage.PeakRSSBytes = peak
		result.Processes, result.PeakRSSBytes = append(result.Processes, usage), max(result.PeakRSSBytes, usage.PeakRSSBytes)
	}
	result.DBRows, err = r.rows(ctx)
	return result, err
}

// awaitQuiet lets the service take in the import, as it has long before a real site is powered on.
func (r *run) awaitQuiet(ctx context.Context) error {
	for busy := true; busy; {
		if err := errors.Join(r.replicas[0].failure(), r.sql.QueryRow(ctx, `SELECT EXISTS (SELECT FROM due)`).Scan(&busy)); err != nil {
			return err
		}
		pace.Sleep(ctx, pollInterval)
	}
	return nil
}

func (r *run) check(ctx context.Context, s site.Site, result *Result) error {
	if err := errors.Join(demo.CheckInventory(ctx, s, r.fleet), demo.CheckHardware(s, r.fleet)); err != nil {
		return err
	}
	status, err := s.Status(ctx)
	if err != nil {
		return err
	}
	result.Machines = status.Machines[inventory.KindHost].Ready + status.Machines[inventory.KindDPU].Ready
	result.Phases, err = s.Timings(ctx)
	result.CreatedSeconds, result.ReadySeconds = demo.Milestones(result.Phases, r.fleet.FirstPacket())
	return err
}
