package hardware

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/muster/muster/internal/bmc"
	"github.com/muster/muster/internal/reason"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/worker"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

// Decide moves each visit on, with Stand, Retry or Talk. The visits are of BMCs that have entered the phase.
type Decide[S any] func(context.Context, *store.Tx, []*Visit[S]) error

// envelope is a row of steps.
type envelope[S any] struct {
	State    S   `json:"state"`
	Failures int `json:"failures,omitempty"`
}

func (v *Visit[S]) encode() []byte { return store.JSON(envelope[S]{v.State, v.failures}) }

// States returns the stored state of each BMC that has one in the phase.
func States[S any](ctx context.Context, q *db.Queries, phase inventory.Phase, macs []inventory.MAC) (map[inventory.MAC]S, error) {
	rows, err := q.StepsOf(ctx, macs, phase)
	if err != nil {
		return nil, err
	}
	stored, err := store.Decode[envelope[S]](rows, func(r db.Step) (inventory.MAC, []byte) { return r.MAC, r.State })
	states := make(map[inventory.MAC]S, len(stored))
	for mac, e := range stored {
		states[mac] = e.State
	}
	return states, err
}

type runner[S any] struct {
	env    *worker.Env
	dialer *bmc.Dialer
	phase  inventory.Phase
	decide Decide[S]
}

// Run runs a state machine per BMC until ctx ends, with up to slots conversations at once.
func Run[S any](ctx context.Context, env *worker.Env, phase inventory.Phase, slots int, decide Decide[S]) error {
	dialer, err := bmc.NewDialer(env)
	if err != nil {
		return err
	}
	r := runner[S]{env, dialer, phase, decide}
	worker.Run(ctx, env, worker.Stage[*Visit[S]]{Phase: phase, Plan: r.plan, Record: r.record, Slots: slots})
	return nil
}

func (r runner[S]) plan(ctx context.Context, batch *worker.Batch[*Visit[S]]) error {
	visits, err := r.load(ctx, batch.Tx, batch.Keys)
	if err != nil || len(visits) == 0 {
		return err
	}
	if err := r.decide(ctx, batch.Tx, visits); err != nil {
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
		case v.Cleared || !bytes.Equal(state, v.stored):
			put, states = append(put, v.MAC), append(states, state)
		}
		if v.release && len(v.held) > 0 {
			release = append(release, v.MAC)
		}
		// A block that a conversation found stands until a conversation ends otherwise.
		if v.talk == nil || !v.blocked && v.failures == 0 || v.Cleared {
			r.conclude(batch.Tx, v)
		}
	}
	return store.WriteAll(
		store.Write{Rows: len(put), Do: func() error { return batch.StepPut(ctx, put, r.phase, states) }},
		store.Write{Rows: len(drop), Do: func() error { return batch.StepDrop(ctx, drop, r.phase) }},
		store.Write{Rows: len(release), Do: func() error { return batch.GateReleaseIn(ctx, release, r.phase) }},
	)
}

func (r runner[S]) load(ctx context.Context, tx *store.Tx, keys []inventory.MAC) (visits []*Visit[S], _ error) {
	progress, err := store.ProgressIn(ctx, tx.Queries, keys, r.phase)
	if err != nil || len(progress) == 0 {
		return nil, err
	}
	subjects, err := Load(ctx, r.env, tx.Queries, slices.Collect(maps.Keys(progress)))
	if err != nil {
		return nil, err
	}
	byMAC, read := map[inventory.MAC]*Visit[S]{}, time.Now()
	for _, mac := range keys {
		if subjects[mac] != nil {
			v := &Visit[S]{Subject: subjects[mac], Passed: progress[mac].State == reason.StateDone, phase: r.phase, release: true, clock: tx.Now, clockRead: read}
			v.blocked = progress[mac].State == reason.StateBlocked
			visits, byMAC[mac] = append(visits, v), v
		}
	}
	rows, err := tx.StepsOf(ctx, slices.Collect(maps.Keys(byMAC)), r.phase)
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		var e envelope[S]
		if err := json.Unmarshal(row.State, &e); err != nil {
			return nil, fmt.Errorf("stored %s state of %s: %w", r.phase, row.MAC, err)
		}
		v := byMAC[row.MAC]
		v.State, v.failures, v.Cleared = e.State, e.Failures, row.Cleared
		v.stored = v.encode()
	}
	if len(rows) == 0 && !r.env.Config.ChangesHardware() {
		return visits, nil
	}
	held, err := tx.GateHeld(ctx, keys, r.phase)
	for _, h := range held {
		if v := byMAC[h.Holder]; v != nil {
			v.held = append(v.held, h.Gate)
		}
	}
	return visits, err
}

func (r runner[S]) talk(ctx context.Context, job *worker.Job, v *Visit[S]) *Visit[S] {
	v.release = false
	v.Retry(v.outcome, 0)
	v.settle(r.dialer.Talk(v.Access, job, func(client *redfish.Client) error {
		s := &Session[S]{Visit: v, env: r.env, job: job, client: client}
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
	stored, err := tx.StepUpdate(ctx, macs, r.phase, states)
	if err != nil {
		return err
	}
	// An outcome must not bring back the phase of a machine that was deleted meanwhile.
	progress, err := store.ProgressIn(ctx, tx.Queries, stored, r.phase)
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
	}
	if bmc.SaveLogins(tx, all...); len(release) == 0 {
		return nil
	}
	return tx.GateReleaseIn(ctx, release, r.phase)
}

// conclude stores a visit's outcome and its timer.
func (r runner[S]) conclude(tx *store.Tx, v *Visit[S]) {
	if v.outcome.State != "" && (!v.Passed || v.Reopened) {
		tx.Progress(v.MAC, r.phase, v.outcome)
	}
	if v.again != nil {
		tx.Schedule(r.phase, v.MAC, *v.again)
	}
}

// Reopen takes BMCs back to the start of a phase. Their first visit is Cleared.
func Reopen(ctx context.Context, tx *store.Tx, phase inventory.Phase, macs []inventory.MAC, meanwhile reason.Outcome) error {
	if err := tx.DropProgress(ctx, macs, phase); err != nil {
		return err
	}
	for _, mac := range macs {
		tx.Progress(mac, phase, meanwhile)
		tx.Schedule(phase, mac, 0)
	}
	if err := tx.StepPut(ctx, macs, phase, slices.Repeat([][]byte{[]byte("{}")}, len(macs))); err != nil {
		return err
	}
	return tx.StepClear(ctx, macs)
}
