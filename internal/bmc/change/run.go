package change

import (
	"bytes"
	"context"

	"github.com/muster/muster/internal/bmc"
	"github.com/muster/muster/internal/engine/worker"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

// Decide moves each visit on, with Stand, Retry or Talk. The visits are of BMCs that have entered the phase.
type Decide[S any] func(context.Context, *store.Tx, []*Visit[S]) error

// Stage is a phase that runs a state machine per BMC.
type Stage[S any] struct {
	Phase inventory.Phase
	// Slots is how many conversations run at once.
	Slots  int
	Decide Decide[S]
	// Idle says that the settings ask nothing of a machine that is not in mid-change. Its
	// visit then has the machine, and no report or entry.
	Idle bool
	// SwitchedOff reports whether a state has a Sequence that has switched its host off.
	SwitchedOff func(S) bool
}

type runner[S any] struct {
	Stage[S]

	env      *worker.Env
	dialer   *bmc.Dialer
	rereader *rereader
}

// Run runs a stage until ctx ends.
func Run[S any](ctx context.Context, env *worker.Env, stage Stage[S]) error {
	dialer, err := bmc.NewDialer(env)
	if err != nil {
		return err
	}
	r := runner[S]{stage, env, dialer, new(rereader)}
	worker.Run(ctx, env, worker.Stage[*Visit[S]]{Phase: r.Phase, Plan: r.plan, Record: r.record, Slots: r.Slots})
	return nil
}

func (r runner[S]) plan(ctx context.Context, batch *worker.Batch[*Visit[S]]) error {
	visits, err := r.load(ctx, batch.Tx, batch.Keys)
	if err != nil || len(visits) == 0 {
		return err
	}
	if err := r.Decide(ctx, batch.Tx, visits); err != nil {
		return err
	}
	var (
		put, drop, release []inventory.MAC
		states             [][]byte
		idle               = store.JSON(envelope[S]{})
	)
	for _, v := range visits {
		if v.talk == nil {
			v.failures = 0
			v.forgetWatch()
		} else {
			if err := v.countLogin(); err != nil {
				return err
			}
			batch.Start(v.MAC, func(ctx context.Context, job *worker.Job) *Visit[S] { return r.talk(ctx, job, v) })
		}
		switch state := v.encode(); {
		case v.talk == nil && bytes.Equal(state, idle):
			if v.stored != nil {
				drop = append(drop, v.MAC)
			}
		case v.Cleared || v.FlashEnded || !bytes.Equal(state, v.stored):
			put, states = append(put, v.MAC), append(states, state)
		}
		if v.release && len(v.held) > 0 {
			release = append(release, v.MAC)
		}
		// A block that a conversation found stands until a conversation ends otherwise.
		unhindered := !v.blocked && v.failures == 0 && v.watch.Waiting.IsZero()
		if v.talk == nil || unhindered || v.Cleared || v.FlashEnded {
			r.conclude(batch.Tx, v)
		}
	}
	return store.WriteAll(
		store.Write{Rows: len(put), Do: func() error { return batch.StepPut(ctx, put, r.Phase, states) }},
		store.Write{Rows: len(drop), Do: func() error { return batch.StepDrop(ctx, drop, r.Phase) }},
		store.Write{Rows: len(release), Do: func() error { return batch.GateReleaseIn(ctx, release, r.Phase) }},
	)
}

func (r runner[S]) talk(ctx context.Context, job *worker.Job, v *Visit[S]) *Visit[S] {
	v.release = false
	v.Retry(v.outcome, 0)
	v.settle(r.dialer.Talk(v.Access, job, func(client *redfish.Client) error {
		s := &Session[S]{Visit: v, env: r.env, job: job, rereader: r.rereader, client: client}
		err := v.talk(ctx, s)
		if !s.judgeLogin() {
			return errNoLogin
		}
		return err
	}))
	return v
}

func (r runner[S]) record(ctx context.Context, tx *store.Tx, visits []*Visit[S]) error {
	macs, states, all := make([]inventory.MAC, len(visits)), make([][]byte, len(visits)), make([]*bmc.Access, len(visits))
	for i, v := range visits {
		macs[i], states[i], all[i] = v.MAC, v.encode(), v.Access
	}
	stored, err := tx.StepUpdate(ctx, macs, r.Phase, states)
	if err != nil {
		return err
	}
	// An outcome must not bring back the phase of a machine that was deleted meanwhile.
	progress, err := store.ProgressIn(ctx, tx.Queries, stored, r.Phase)
	if err != nil {
		return err
	}
	var release []inventory.MAC
	for _, v := range visits {
		if progress[v.MAC] != nil {
			r.conclude(tx, v)
		}
		if v.needsProbe {
			tx.Schedule(inventory.PhaseExploration, v.MAC, v.Config.SiteExplorer.RetryInterval.Duration)
		}
		if v.release {
			release = append(release, v.MAC)
		}
		if v.stepAside {
			if err := v.StepAside(ctx, tx); err != nil {
				return err
			}
		}
	}
	bmc.SaveLogins(tx, all...)
	if err := savePower(ctx, tx, visits...); err != nil || len(release) == 0 {
		return err
	}
	return tx.GateReleaseIn(ctx, release, r.Phase)
}

// conclude stores a visit's outcome and its timer.
func (r runner[S]) conclude(tx *store.Tx, v *Visit[S]) {
	outcome, off := v.outcome, r.SwitchedOff(v.State)
	if off {
		outcome = whileOff(outcome)
	}
	leftOff := off && outcome.State == reason.StateBlocked
	if leftOff {
		tx.Alert(v.MAC, reason.HostLeftOff, outcome.Detail)
	}
	// These two block even a BMC that has passed the phase, such as a host in its DPUs' power cycle.
	reopens := v.Passed && (leftOff || outcome.Reason == reason.FlashUnconfirmed)
	if reopens {
		tx.Emit(inventory.HostAffected, v.MAC)
	}
	if outcome.State != "" && (!v.Passed || v.Reopened || reopens) {
		tx.Progress(v.MAC, r.Phase, outcome)
	}
	if v.again != nil {
		tx.Schedule(r.Phase, v.MAC, *v.again)
	}
}
