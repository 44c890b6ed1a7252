package cycle

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/engine/worker"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/creator"
	"github.com/muster/muster/pkg/explorer"
	"github.com/muster/muster/pkg/identify"
	"github.com/muster/muster/pkg/initializer"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/preingest"
)

// stages is the service's code, without its event loop.
type stages struct {
	explorer, preingest, identify, creator, initializer worker.Planner
}

// borrow fills in the stages for as long as fn runs. Each stage's Run hands its planner to env.Driver
// and stays alive until the driver returns, so the five calls nest, with fn innermost.
func (s *stages) borrow(ctx context.Context, env worker.Env, fn func(context.Context) error) error {
	for planner, run := range map[*worker.Planner]func(context.Context, *worker.Env) error{
		&s.explorer: explorer.Run, &s.preingest: preingest.Run, &s.identify: identify.Run,
		&s.creator: creator.Run, &s.initializer: initializer.Run,
	} {
		inner := fn
		fn = func(ctx context.Context) (err error) {
			env := env
			env.Driver = func(p worker.Planner) {
				*planner = p
				err = inner(ctx)
			}
			runErr := run(ctx, &env)
			return errors.Join(runErr, err)
		}
	}
	return fn(ctx)
}

// withoutWaits lifts the stages' own limits, which the model lacks, and their waits, which
// would run in real time. The loops' intervals do all the spacing.
func withoutWaits(cfg config.Config) *config.Config {
	instant := config.Duration{Duration: time.Millisecond}
	cfg.SiteExplorer.ExplorationsPerRun, cfg.SiteExplorer.MachinesCreatedPerRun = 0, 0
	cfg.Firmware.ConcurrencyLimit, cfg.Firmware.FailureLimit = noCap, noCap
	cfg.SiteExplorer.RetryInterval, cfg.Firmware.RunInterval, cfg.Credentials.Cooldown = instant, instant, instant
	cfg.Changes.PowerOnInterval, cfg.Changes.SettleTime = config.Duration{}, instant
	return &cfg
}

// chunk is how many keys a stage is given at once, since it takes a lock for each.
const chunk = 256

// plan runs a stage on some keys, in one transaction.
func (e *engine) plan(ctx context.Context, stage worker.Planner, keys []inventory.MAC) (round worker.Round, _ error) {
	keys = slices.SortedFunc(slices.Values(keys), inventory.MAC.Compare)
	err := e.Store.Do(ctx, keys, func(ctx context.Context, tx *store.Tx) (err error) {
		round, err = stage(ctx, tx, keys)
		return err
	})
	return round, err
}

// step is plan, the conversations that it starts, and a transaction for their results.
func (e *engine) step(ctx context.Context, stage worker.Planner, keys ...inventory.MAC) error {
	round, err := e.plan(ctx, stage, keys)
	if err != nil || len(round.Jobs) == 0 {
		return err
	}
	if err := talk(ctx, round.Jobs, len(round.Jobs)); err != nil {
		return err
	}
	return e.Store.Do(ctx, keys, round.Record)
}

func talk(ctx context.Context, jobs []func(context.Context), atOnce int) error {
	return each(ctx, jobs, atOnce, func(ctx context.Context, job func(context.Context)) error {
		job(ctx)
		return nil
	})
}

// each calls fn on the items, so many at once, and waits for all of them.
func each[T any](ctx context.Context, items []T, atOnce int, fn func(context.Context, T) error) error {
	group, working := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for _, item := range items {
		if working.Err() != nil {
			break
		}
		group.Go(func() error { return fn(working, item) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}
