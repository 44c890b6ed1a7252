// Package explorer is the stage that turns an address into a report. It logs in to each
// BMC, changes its password if the site wants that, and reads its inventory.
package explorer

import (
	"context"
	"sync"
	"time"

	"github.com/muster/muster/internal/bmc"
	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/engine/worker"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/util/heap"
	"github.com/muster/muster/internal/util/pace"
	"github.com/muster/muster/pkg/inventory"
)

type explorer struct {
	*worker.Env

	dialer *bmc.Dialer
}

// Run explores until ctx ends. It is the service's entry point; the Env cannot be built
// outside this module.
func Run(ctx context.Context, env *worker.Env) error {
	dialer, err := bmc.NewDialer(env)
	if err != nil {
		return err
	}
	e := &explorer{env, dialer}
	var wg sync.WaitGroup
	defer wg.Wait()
	// The cycle engine borrows the stage, and returns it while ctx goes on.
	ctx, stopChores := context.WithCancel(ctx)
	defer stopChores()
	wg.Go(func() { heap.TightenWhileLarge(ctx) }) // as it is with thousands of silent or hostile BMCs
	if env.Config.SiteExplorer.ExplorationsPerRun > 0 {
		tick := routineTick(env.Config.SiteExplorer.RunInterval.Duration)
		wg.Go(func() { pace.Every(ctx, tick, env.Log, "start routine probes", e.startRoutine) })
	}
	if env.Config.Credentials.Rotate != config.RotateOff {
		wg.Go(func() { pace.Every(ctx, freshDPUTick, env.Log, "wake factory-fresh DPUs", e.wakeFreshDPUs) })
	}
	slots := env.Config.SiteExplorer.ConcurrentExplorations
	worker.Run(ctx, env, worker.Stage[*probe]{
		Phase: inventory.PhaseExploration, Plan: e.plan, Record: e.record,
		Slots: slots, Silent: max(2*slots, 256),
	})
	return nil
}

// plan picks each BMC's login.
func (e *explorer) plan(ctx context.Context, batch *worker.Batch[*probe]) error {
	all, err := bmc.Load(ctx, e.Env, batch.Queries, batch.Keys)
	if err != nil {
		return err
	}
	if creds := e.Config.Credentials; creds.Rotate != config.RotateOff || creds.SitePassword != "" {
		if err := bmc.FindHosts(ctx, batch.Queries, all); err != nil {
			return err
		}
	}
	var addressless []inventory.MAC
	for _, mac := range batch.Keys {
		a := all[mac]
		if !a.IP.IsValid() {
			addressless = append(addressless, mac) // its next lease brings it back
			continue
		}
		candidate, retry, err := a.Next(batch.Now)
		if err != nil {
			return err
		}
		if candidate == nil {
			bmc.SaveLogins(batch.Tx, a)
			e.hold(batch.Tx, a, retry)
			continue
		}
		p := &probe{Access: a, login: *candidate, planned: batch.Now, plannedLocal: time.Now()}
		batch.Start(mac, func(ctx context.Context, job *worker.Job) *probe { return e.run(ctx, job, p) })
	}
	return batch.DropUnfinished(ctx, addressless, inventory.PhaseExploration)
}

// hold is for a BMC that may be sent no login until the given time, or ever if that has passed.
func (e *explorer) hold(tx *store.Tx, a *bmc.Access, until time.Time) {
	outcome := held(a.State.Attempts, until)
	if a.SessionIsNext() {
		outcome.Detail += "; it is then tried as a session, in case the BMC takes no Basic login"
	}
	e.fail(tx, a, outcome, tx.Now)
	if wait := until.Sub(tx.Now); wait > 0 {
		tx.Wake(inventory.PhaseExploration, a.MAC, wait)
	}
}
