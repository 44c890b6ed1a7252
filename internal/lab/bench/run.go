package bench

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"go.uber.org/zap"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/config/secrets"
	"github.com/muster/muster/internal/engine/worker"
	"github.com/muster/muster/internal/lab/demo"
	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/model/metrics"
	"github.com/muster/muster/internal/operator"
	"github.com/muster/muster/internal/server"
	"github.com/muster/muster/internal/server/embedded"
	"github.com/muster/muster/internal/store"
)

// pollInterval affects only the time of the verdicts: the others come from what the service stored.
const pollInterval = 250 * time.Millisecond

// run is one ingestion, and all that it has started.
type run struct {
	Options

	// binary is this executable, which also runs the service.
	binary string
	dir    string
	cfg    *config.Config
	fleet  *sim.Fleet
	groups groups
	// requestsUntil counts the requests that the fleet had got by a time.
	requestsUntil func(time.Time) int
	postgres      *embedded.Postgres
	sql           *pgx.Conn
	replicas      []*replica
	undos         []func() error
	// A process id is 0 for a server that has no process of its own on this machine.
	postgresPID, natsPID int
}

func (r *run) undo(f func() error) { r.undos = append(r.undos, f) }

// Measure makes one run, with the hosts of opts.Fleet. If that has inspection, an ingestion without it comes first.
func Measure(ctx context.Context, opts Options) (*Result, error) {
	if !opts.inspects() {
		return withRun(ctx, opts, (*run).measure)
	}
	opts.Progress("First without inspection, to count rows and to compare creation.")
	plain, err := measureUninspected(ctx, opts)
	if err != nil {
		return nil, err
	}
	opts.Progress("Now with inspection.")
	result, err := withRun(ctx, opts, (*run).measure)
	if err != nil {
		return nil, err
	}
	result.CreatedWithoutInspectionSeconds = plain.CreatedSeconds
	result.DBRows, result.DBStatements, result.Events = plain.DBRows, plain.DBStatements, plain.Events
	result.divide()
	return result, nil
}

// withRun starts a fleet, the servers and the service, and ends them once do has returned.
func withRun(
	ctx context.Context, opts Options, do func(*run, context.Context) (*Result, error),
) (_ *Result, err error) {
	r := &run{Options: opts}
	defer func() {
		for _, undo := range slices.Backward(r.undos) {
			err = errors.Join(err, undo())
		}
	}()
	if err := r.start(ctx); err != nil {
		return nil, err
	}
	return do(r, ctx)
}

func (r *run) measure(ctx context.Context) (*Result, error) {
	recordings := map[string]func() []string{}
	for _, b := range r.groups.healthy {
		if recordings[b.Model()] == nil {
			recordings[b.Model()] = b.Record()
		}
	}
	result, err := r.ingest(ctx)
	if err != nil {
		return nil, err
	}
	requests := map[string][]string{}
	for model, stop := range recordings {
		requests[model] = firstProbe(stop())
	}
	for _, step := range []func(context.Context, *Result) error{
		r.awaitSlow, r.awaitBadImage, r.rest, r.addLate, r.check,
	} {
		if result.TimedOut {
			break
		}
		if err := step(ctx, result); err != nil {
			return nil, err
		}
	}
	if err := r.finish(result); err != nil || result.TimedOut || r.NoFloor {
		return result, err
	}
	return result, r.floors(ctx, result, requests)
}

func (r *run) start(ctx context.Context) (err error) {
	r.binary, err = os.Executable()
	if err != nil {
		return err
	}
	r.dir, err = os.MkdirTemp("", "muster-bench-")
	if err != nil {
		return err
	}
	r.undo(func() error { return os.RemoveAll(r.dir) })
	fleet := r.Fleet
	fleet.Hosts += r.Late
	if r.Changes {
		fleet.HostGateway = demo.AdminGateway
	}
	r.fleet, err = sim.New(fleet)
	if err != nil {
		return err
	}
	r.undo(r.fleet.Close)
	r.requestsUntil = r.fleet.RecordRequests()
	r.groups, err = newGroups(r.fleet, r.Options)
	if err != nil {
		return err
	}
	file, err := r.configure(ctx)
	if err != nil {
		return err
	}
	r.postgresPID = r.findPostgres(ctx)
	if r.postgresPID == 0 && r.Rest > 0 {
		return errors.New("--rest needs a PostgreSQL whose processes show in this machine's /proc")
	}
	return r.startReplicas(ctx, file)
}

// withSite opens the service's database from this process.
func (r *run) withSite(ctx context.Context, fn func(operator.Site) error) (err error) {
	env := &worker.Env{Config: r.cfg, Metrics: metrics.New(), Log: zap.NewNop()}
	env.Key, err = secrets.Load(r.cfg.Credentials.KeyFile)
	if err != nil {
		return err
	}
	env.Store, err = store.Open(ctx, r.cfg.Database.URL, r.cfg.Database.MaxConnections, env.Metrics)
	if err != nil {
		return err
	}
	defer env.Store.Close()
	return fn(operator.NewSite(env))
}

// check also fails if hardware that is still excluded from the fleet has a machine.
func (r *run) check(ctx context.Context, _ *Result) error {
	return r.withSite(ctx, func(s operator.Site) error {
		return errors.Join(demo.CheckInventory(ctx, s, r.fleet), demo.CheckHardware(s, r.fleet))
	})
}

// finish stops the service and the database, so that they take no CPU from the measurement of the wire floor.
func (r *run) finish(result *Result) error {
	if err := r.stopReplicas(); err != nil {
		return err
	}
	result.Lowered = server.Lowered(r.replicas[0].log.String())
	result.divide()
	if r.postgres == nil {
		return nil
	}
	return r.postgres.Stop()
}
