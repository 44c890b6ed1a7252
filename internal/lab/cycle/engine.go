// Package cycle is a benchmark's baseline, and no part of the service: a model of a controller
// that ingests in cycles, with a barrier, caps and a rebuild in each. It runs the stages' real
// code on PostgreSQL against the simulator, and replaces only their scheduling.
// Its work is timed; its idle waits are skipped, and added to its clock.
//
// Begin with Run in engine.go, which starts three loops. Two are in that file; cycle.go lists the main loop's steps.
package cycle

import (
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/bmc"
	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/operator"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/util/pace"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

type Options struct {
	Knobs Knobs
	// Limit ends the run after so much real time; 0 is never.
	Limit time.Duration
	// OnCycle, if set, is told of each cycle as it ends.
	OnCycle func(Cycle)
}

type engine struct {
	operator.Site
	Options
	stages

	fleet  *sim.Fleet
	dialer *bmc.Dialer
	clock  clock

	// Only the exploration loop uses the rest. probed has the last cycle that tried to probe each endpoint.
	cycles []Cycle
	probed map[inventory.MAC]int
	rand   *rand.Rand
	// phases has not changed since movedAt, which is stillCycles ago.
	phases      map[inventory.Phase]client.PhaseCounts
	movedAt     time.Time
	stillCycles int
}

var errLimit = errors.New("the limit on real time has passed")

// Run ingests a fleet that has just been started, and returns when all of it is ready, nothing
// moves any more, or the limit has passed. The site must have the fleet's inventory, and run the
// dhcp role and no other.
func Run(ctx context.Context, s operator.Site, fleet *sim.Fleet, opts Options) (*Result, error) {
	env := *s.Env
	env.Config = withoutWaits(*env.Config)
	dialer, err := bmc.NewDialer(&env)
	if err != nil {
		return nil, err
	}
	e := &engine{
		Site: operator.NewSite(&env), Options: opts, fleet: fleet, dialer: dialer,
		probed: map[inventory.MAC]int{}, rand: rand.New(rand.NewPCG(1, 1)),
	}
	running := ctx
	if opts.Limit > 0 {
		var cancel context.CancelFunc
		running, cancel = context.WithTimeoutCause(ctx, opts.Limit, errLimit)
		defer cancel()
	}
	err = e.borrow(running, env, e.ingest)
	stalled := errors.Is(err, errStalled)
	if err != nil && !stalled && !errors.Is(context.Cause(running), errLimit) {
		return nil, err
	}
	return e.result(ctx, stalled)
}

func (e *engine) ingest(ctx context.Context) error {
	// A first cycle that found only some leases would cost the model an interval, by mere chance.
	for e.fleet.FirstPacket().IsZero() || !e.fleet.Settled() {
		if !pace.Sleep(ctx, settlePoll) {
			return ctx.Err()
		}
	}
	return e.schedule(ctx,
		&loop{name: "exploration", interval: e.Knobs.RunInterval, turn: e.cycle},
		&loop{name: "preingestion", interval: e.Knobs.PreingestionInterval, turn: e.preingestionPass},
		&loop{name: "state controller", interval: e.Knobs.IterationTime, turn: e.controllerIteration},
	)
}

// shuffled is the model's "arbitrary order". Its seed is fixed, so that runs can be compared.
func (e *engine) shuffled(macs []inventory.MAC) []inventory.MAC {
	macs = slices.Clone(macs)
	e.rand.Shuffle(len(macs), func(i, j int) { macs[i], macs[j] = macs[j], macs[i] })
	return macs
}

// errStalled ends a run that would otherwise skip waits for ever.
var errStalled = errors.New("nothing moves")

// A BMC may need a few fresh reports to finish one phase, and each report waits until every other BMC has been
// probed. A run is stuck when nothing has changed for stillRotations such rotations, and for stillTime in real time.
const (
	stillRotations = 20
	stillTime      = time.Minute
)

func (e *engine) checkStall(ctx context.Context, endpoints int) error {
	status, err := e.Status(ctx)
	if err != nil {
		return err
	}
	if !maps.Equal(status.Phases, e.phases) || !e.fleet.Settled() {
		e.phases, e.movedAt, e.stillCycles = status.Phases, time.Now(), 0
	}
	rotation := 1 + endpoints/e.Knobs.ExplorationsPerRun
	e.stillCycles++
	if e.stillCycles > stillRotations*rotation && time.Since(e.movedAt) > stillTime {
		return errStalled
	}
	return nil
}

// preingestionPass gives every eligible endpoint one step, with no cap on their number.
func (e *engine) preingestionPass(ctx context.Context) error {
	macs, err := survey(ctx, e.Store, (*db.Queries).SurveyCyclePreingesting)
	if err != nil {
		return err
	}
	return each(ctx, macs, e.Knobs.PreingestionConcurrency, func(ctx context.Context, mac inventory.MAC) error {
		return e.step(ctx, e.preingest, mac)
	})
}

// controllerIteration handles every managed host, ready or not. With no interval it leaves out
// the ready hosts, because reading them without pause would take the CPU from creation.
func (e *engine) controllerIteration(ctx context.Context) error {
	ids, err := survey(ctx, e.Store, func(q *db.Queries, ctx context.Context) ([]uuid.UUID, error) {
		return q.SurveyCycleManagedHosts(ctx, e.Knobs.IterationTime > 0)
	})
	if err != nil {
		return err
	}
	if err := each(ctx, ids, e.Knobs.MaxConcurrency, e.handle); err != nil {
		return err
	}
	status, err := e.Status(ctx)
	if err == nil && status.Phases[inventory.PhaseInit].Done == int64(len(e.fleet.BMCs())) {
		return errAllReady
	}
	return err
}

// handle moves a host and its DPUs on until they must wait. A ready host costs one query.
func (e *engine) handle(ctx context.Context, id uuid.UUID) error {
	for {
		machines, err := e.Store.SurveyCycleManagedHost(ctx, id)
		var macs []inventory.MAC
		for _, m := range machines {
			if m.ReadyAt == nil {
				macs = append(macs, m.BMCMAC)
			}
		}
		if err != nil || len(macs) == 0 {
			return err
		}
		if err := e.step(ctx, e.initializer, macs...); err != nil {
			return err
		}
		atOnce, err := e.Store.SurveyCycleTakeInit(ctx, macs)
		if err != nil || !slices.Contains(atOnce, true) {
			return err
		}
	}
}
