// Package cycle is a benchmark's baseline, and no part of the service: a model of a controller
// that ingests in cycles, with a barrier, caps and a rebuild in each. It runs the stages' real
// code on PostgreSQL against the simulator, and replaces only what decides when, and on whom.
// Its work is timed; its idle waits are skipped, and added to its clock.
package cycle

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/muster/muster/internal/bmc"
	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/operator"
	"github.com/muster/muster/internal/util/pace"
	"github.com/muster/muster/pkg/inventory"
)

// Options describes a run.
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

	// The rest is the explorer's own. probed has the last cycle that probed each endpoint, well or not.
	cycles []Cycle
	probed map[inventory.MAC]int
	rand   *rand.Rand
	still  stillness
}

var errLimit = errors.New("the limit on real time has passed")

// Run ingests a fleet that has just been started, and returns when all of it is ready, nothing
// moves any more, or the limit has passed. The site must have the fleet's inventory, and run the
// dhcp role and no other.
func Run(ctx context.Context, s operator.Site, fleet *sim.Fleet, opts Options) (_ *Result, err error) {
	env := *s.Env
	env.Config = withoutWaits(*env.Config)
	e := &engine{Site: operator.NewSite(&env), Options: opts, fleet: fleet, probed: map[inventory.MAC]int{}, rand: rand.New(rand.NewPCG(1, 1))}
	if e.dialer, err = bmc.NewDialer(&env); err != nil {
		return nil, err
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
