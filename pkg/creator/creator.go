// Package creator is the stage that turns identified hosts into machines, and keeps the
// machines in step when a pairing changes later. A host and its DPUs, with their interfaces,
// addresses and pool values, commit whole or not at all.
package creator

import (
	"context"
	"slices"
	"sync"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/engine/addresscheck"
	"github.com/muster/muster/internal/engine/worker"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/util/pace"
	"github.com/muster/muster/pkg/inventory"
)

const phase = inventory.PhaseCreation

// Run creates until ctx ends. It is the service's entry point; the Env cannot be built
// outside this module.
func Run(ctx context.Context, env *worker.Env) error {
	checker := addresscheck.New(env, env.Config.AdminSegments())
	var checks sync.WaitGroup
	defer checks.Wait()
	checkCtx, stopChecks := context.WithCancel(ctx)
	defer stopChecks()
	checks.Go(func() { checker.Run(checkCtx) })
	worker.Run(ctx, env, worker.Stage[struct{}]{
		Phase: phase,
		Plan: func(ctx context.Context, batch *worker.Batch[struct{}]) error {
			c := &creation{tx: batch.Tx, cfg: env.Config, checker: checker, keys: batch.Keys}
			for _, step := range []func(context.Context) error{c.load, c.match, c.supply, c.brake, c.write} {
				if err := step(ctx); err != nil || len(c.orders) == 0 {
					return err
				}
			}
			return nil
		},
	})
	return nil
}

// order is one managed host to create or bring up to date.
type order struct {
	// machines has the host first.
	machines []*machine
	pairing  *record.Pairing
	paused   bool
	values   []poolValue
	// address is the boot port's, and oldAddress that of the host's former boot port.
	address, oldAddress *db.Address
	// allocated says that this batch drew the address.
	allocated bool
}

func (o *order) host() *machine { return o.machines[0] }

// creation is one batch on its way through the stage. Each step drops the orders that it cannot serve.
type creation struct {
	tx      *store.Tx
	cfg     *config.Config
	checker *addresscheck.Checker
	keys    []inventory.MAC
	orders  []*order
	stock   stock
}

// sift keeps the orders for which check is done, and stores the outcome of the others.
func (c *creation) sift(check func(*order) reason.Outcome) {
	c.orders = slices.DeleteFunc(c.orders, func(o *order) bool {
		outcome := check(o)
		if outcome.IsDone() {
			return false
		}
		for _, m := range o.machines {
			if m.was == nil || m == o.host() {
				c.tx.Progress(m.bmc, phase, outcome)
			}
		}
		if outcome.State == reason.StateBlocked {
			c.tx.Schedule(phase, o.host().bmc, pace.Jitter(c.cfg.SiteExplorer.MaxRetryInterval.Duration))
		}
		return true
	})
}

// brake applies site_explorer.machines_created_per_run to new hosts. It comes after supply,
// so that a host which cannot be created uses up no other's turn.
func (c *creation) brake(ctx context.Context) error {
	settings := c.cfg.SiteExplorer
	if settings.MachinesCreatedPerRun == 0 {
		return nil
	}
	var hosts []inventory.MAC
	for _, o := range c.orders {
		if o.host().was == nil && o.host().kind == inventory.KindHost {
			hosts = append(hosts, o.host().bmc)
		}
	}
	gate := store.Gate{Name: "creation", Size: settings.MachinesCreatedPerRun, Period: settings.RunInterval.Duration}
	passed, err := c.tx.Pass(ctx, gate, phase, hosts)
	if err != nil {
		return err
	}
	var held []*order
	c.sift(func(o *order) reason.Outcome {
		if slices.Contains(hosts[passed:], o.host().bmc) {
			held = append(held, o)
			return reason.CreationBrake.Pending("at most %d hosts are created per %s", gate.Size, gate.Period)
		}
		return reason.Done()
	})
	return c.giveBack(ctx, held)
}
