package change

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/muster/muster/internal/bmc"
	"github.com/muster/muster/internal/bmc/change/rules"
	"github.com/muster/muster/internal/bmc/credentials"
	"github.com/muster/muster/internal/engine/worker"
	"github.com/muster/muster/internal/model/effect"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

// Stage is a phase that runs a stored state machine for each BMC.
type Stage[S rules.State] struct {
	Phase inventory.Phase
	// Slots and MostSlots bound the conversations that run at once, as in [worker.Stage].
	Slots, MostSlots int
	// Decide applies the stage's rules to a batch of BMCs that have entered the phase.
	Decide func(context.Context, *store.Tx, []*Visit[S]) error
	// Finish, if set, is given the visits whose conversations have ended, and must not change them. It takes through
	// the phase those BMCs that have nothing left to wait for, which spares each a visit. It returns them.
	Finish func(context.Context, *store.Tx, []*Visit[S]) ([]inventory.MAC, error)
	// Idle says that the settings ask nothing of a machine that is not in mid-change. Its
	// visit then has the machine, and no report or entry.
	Idle bool
	// Firmware says that the rules need each report's firmware list.
	Firmware bool
}

// Visit is a [rules.Visit], and what it takes to act on its decision.
type Visit[S rules.State] struct {
	rules.Visit[S]

	Access *bmc.Access
	// Machine is nil before creation.
	Machine *db.Machine
	// Converse is the conversation to run if the decision asks for one.
	Converse func(context.Context, *Session[S]) error

	// row, shown and power are the state, the outcome and the system's power as the database has them.
	// What a visit leaves as it is, it does not write.
	row   []byte
	shown reason.Outcome
	power inventory.PowerState
	// hasLogins says that LoadLogins has run.
	hasLogins bool
	// login is the one to send, if any is proven. loginInDebt says that earlier tries are on record.
	login       *credentials.Candidate
	loginInDebt bool
	// The database's clock showed dbClock when this process's showed ownClock.
	dbClock, ownClock time.Time
}

func (v *Visit[S]) tick() { v.Now = v.dbClock.Add(time.Since(v.ownClock)) }

type runner[S rules.State] struct {
	Stage[S]

	env      *worker.Env
	dialer   *bmc.Dialer
	rereader *rereader
}

// Run runs a stage until ctx ends.
func Run[S rules.State](ctx context.Context, env *worker.Env, stage Stage[S]) error {
	dialer, err := bmc.NewDialer(env)
	if err != nil {
		return err
	}
	r := runner[S]{stage, env, dialer, &rereader{env: env, phase: stage.Phase}}
	worker.Run(ctx, env, worker.Stage[*Visit[S]]{
		Phase: r.Phase, Plan: r.plan, Record: r.record, Slots: r.Slots, MostSlots: r.MostSlots,
	})
	return nil
}

// plan loads a batch, has the stage decide, stores the decisions and starts the conversations.
func (r runner[S]) plan(ctx context.Context, batch *worker.Batch[*Visit[S]]) error {
	visits, err := r.load(ctx, batch)
	if err != nil || len(visits) == 0 {
		return err
	}
	if err := r.Decide(ctx, batch.Tx, visits); err != nil {
		return err
	}
	talking := slices.DeleteFunc(slices.Clone(visits), func(v *Visit[S]) bool { return !v.Talks })
	if err := LoadLogins(ctx, r.env, batch.Queries, talking); err != nil {
		return err
	}
	var (
		put, drop, release []inventory.MAC
		rows               [][]byte
		idle               = store.JSON(*new(S))
	)
	for _, v := range visits {
		if err := v.carryOut(ctx, batch.Tx); err != nil {
			return err
		}
		if v.Talks {
			batch.Start(v.MAC, func(ctx context.Context, job *worker.Job) *Visit[S] { return r.talk(ctx, job, v) })
		} else {
			v.Failures, v.Look = 0, nil
		}
		if !v.Talks && bytes.Equal(store.JSON(v.State), idle) {
			if v.row != nil {
				drop = append(drop, v.MAC)
			}
		} else if row := store.JSON(v.Stored); v.Cleared || v.FlashEnded || !bytes.Equal(row, v.row) {
			put, rows = append(put, v.MAC), append(rows, row)
			v.row = row
		}
		if !v.KeepSlots && len(v.Held) > 0 {
			release = append(release, v.MAC)
		}
		if !v.Talks || v.showsMeanwhile() {
			news := v.news()
			batch.Add(news...)
			for _, p := range effect.Only[effect.Progress](news) {
				v.shown = p.Outcome
			}
		}
	}
	return store.WriteAll(
		store.Write{Rows: len(put), Do: func() error { return batch.StepPut(ctx, put, r.Phase, rows) }},
		store.Write{Rows: len(drop), Do: func() error { return batch.StepDrop(ctx, drop, r.Phase) }},
		store.Write{Rows: len(release), Do: func() error { return batch.SlotReleaseIn(ctx, release, r.Phase) }},
	)
}

// showsMeanwhile reports whether to store the outcome of a visit before its conversation. That is not worth
// a write while the reason stays the same, and a block that a conversation found stays until another ends otherwise.
func (v *Visit[S]) showsMeanwhile() bool {
	unhindered := v.shown.State != reason.StateBlocked && v.Failures == 0 && v.Watch.Waiting.IsZero()
	differs := v.Outcome.State != v.shown.State || v.Outcome.Reason != v.shown.Reason
	return unhindered && differs || v.Cleared || v.FlashEnded
}

// news is the visit's conclusion, less a pending outcome that is stored already.
func (v *Visit[S]) news() effect.List {
	return slices.DeleteFunc(v.Conclusion(), func(e effect.Effect) bool {
		p, ok := e.(effect.Progress)
		return ok && p.Outcome == v.shown && v.shown.State == reason.StatePending
	})
}

// carryOut does what a decision asks of the database. It calls the conversation off if a limit is full.
func (v *Visit[S]) carryOut(ctx context.Context, tx *store.Tx) error {
	tx.Add(v.Effects...)
	if err := v.releaseSlots(ctx, tx); err != nil {
		return err
	}
	v.Held = slices.DeleteFunc(v.Held, func(name string) bool { return slices.Contains(v.Release, name) })
	v.Release = nil
	for _, claim := range v.Claims {
		taken, err := tx.TakeSlots(ctx, claim.Limit, v.Phase, []inventory.MAC{v.MAC})
		if err != nil || taken == 0 {
			v.Talks = false
			v.KeepSlots = v.KeepSlots && !claim.WaitsWithoutSlots
			v.SetOutcome(claim.Queued)
			return err
		}
		v.Held = append(v.Held, claim.Limit.Name)
	}
	if v.OnStart != nil {
		v.OnStart()
	}
	if v.Talks {
		if err := v.countLogin(); err != nil {
			return err
		}
	}
	if v.NewDisturbedUntil.IsZero() {
		return nil
	}
	return tx.EndpointMoveDisturbance(ctx, v.NewDisturbedUntil, v.MAC)
}

func (v *Visit[S]) releaseSlots(ctx context.Context, tx *store.Tx) error {
	if len(v.Release) == 0 {
		return nil
	}
	return tx.SlotReleaseOf(ctx, []inventory.MAC{v.MAC}, v.Release)
}

func (r runner[S]) talk(ctx context.Context, job *worker.Job, v *Visit[S]) *Visit[S] {
	v.tick()
	v.KeepSlots, v.Look = true, nil
	v.Retry(v.Outcome, 0)
	err := r.dialer.Talk(v.Access, job, func(client *redfish.Client) error {
		s := &Session[S]{Visit: v, job: job, rereader: r.rereader, client: client}
		err := v.Converse(ctx, s)
		s.judgeLogin()
		if client.LoginState() == redfish.LoginRejected {
			return rules.ErrNoLogin
		}
		return err
	})
	if errors.Is(err, worker.ErrClaimLost) || store.Unavailable(err) && redfish.ClassOf(err) == "" {
		err = rules.ErrStale
	}
	v.tick()
	v.EndConversation(err)
	return v
}

// record stores what the conversations came to. A look that has found nothing new stores only its next timer.
func (r runner[S]) record(ctx context.Context, tx *store.Tx, visits []*Visit[S]) (err error) {
	var macs, finished []inventory.MAC
	if r.Finish != nil {
		finished, err = r.Finish(ctx, tx, visits)
		if err != nil {
			return err
		}
	}
	var rows [][]byte
	news := map[inventory.MAC]effect.List{}
	for _, v := range visits {
		if slices.Contains(finished, v.MAC) {
			continue
		}
		v.Now = tx.Now // its timer counts from here
		news[v.MAC] = v.news()
		reports := len(effect.Only[effect.Wake](news[v.MAC])) < len(news[v.MAC])
		if row := store.JSON(v.Stored); reports || !bytes.Equal(row, v.row) {
			macs, rows = append(macs, v.MAC), append(rows, row)
		}
	}
	gone, err := r.saveStates(ctx, tx, macs, rows)
	if err != nil {
		return err
	}
	var release []inventory.MAC
	for _, v := range visits {
		if !slices.Contains(gone, v.MAC) {
			tx.Add(news[v.MAC]...)
		}
		if v.NeedsProbe {
			tx.Wake(inventory.PhaseExploration, v.MAC, v.Config.SiteExplorer.RetryInterval.Duration)
		}
		if (!v.KeepSlots || slices.Contains(finished, v.MAC)) && len(v.Held) > 0 {
			release = append(release, v.MAC)
		}
		if err := v.releaseSlots(ctx, tx); err != nil {
			return err
		}
		bmc.SaveLogins(tx, v.Access)
	}
	if err := savePower(ctx, tx, visits...); err != nil || len(release) == 0 {
		return err
	}
	return tx.SlotReleaseIn(ctx, release, r.Phase)
}

// saveStates stores some BMCs' states. It returns those that have left the phase meanwhile,
// since an outcome must not bring back the phase of a machine that was deleted.
func (r runner[S]) saveStates(
	ctx context.Context, tx *store.Tx, macs []inventory.MAC, rows [][]byte,
) (gone []inventory.MAC, _ error) {
	if len(macs) == 0 {
		return nil, nil
	}
	stored, err := tx.StepUpdate(ctx, macs, r.Phase, rows)
	if err != nil {
		return nil, err
	}
	remains := make(map[inventory.MAC]bool, len(stored))
	var cleared []inventory.MAC // whatever takes a BMC out of a phase deletes its step or clears it
	for _, row := range stored {
		remains[row.MAC] = !row.Cleared
		if row.Cleared {
			cleared = append(cleared, row.MAC)
		}
	}
	if len(cleared) > 0 {
		progress, err := store.ProgressIn(ctx, tx.Queries, cleared, r.Phase)
		if err != nil {
			return nil, err
		}
		for mac := range progress {
			remains[mac] = true
		}
	}
	return slices.DeleteFunc(macs, func(mac inventory.MAC) bool { return remains[mac] }), nil
}

// powerUnsure equals no reading. It stands for a write that may or may not have been committed.
const powerUnsure inventory.PowerState = "unsure"

// savePower stores what conversations learnt of their systems' power, which their reports do not have.
// A report is left as it is: what it lists depends on the power at the time of its probe.
func savePower[S rules.State](ctx context.Context, tx *store.Tx, visits ...*Visit[S]) error {
	var macs []inventory.MAC
	var powers []string
	for _, v := range visits {
		if v.SeenPower == nil {
			continue
		}
		seen := *v.SeenPower
		if seen == inventory.PowerOn && (seen != v.power || !v.Looking) {
			tx.Alert(v.MAC, reason.HostLeftOff, "")
		}
		if seen != v.power {
			macs, powers = append(macs, v.MAC), append(powers, string(seen))
			v.power = powerUnsure
			tx.OnCommit(func() { v.power = seen })
		}
	}
	if len(macs) == 0 {
		return nil
	}
	return tx.PowerPut(ctx, tx.Now, macs, powers)
}

// Reopen takes BMCs back to the start of a phase. Their first visit is Cleared.
func Reopen(ctx context.Context, tx *store.Tx, phase inventory.Phase, macs []inventory.MAC, o reason.Outcome) error {
	if err := tx.DropProgress(ctx, macs, phase); err != nil {
		return err
	}
	for _, mac := range macs {
		tx.Progress(mac, phase, o)
		tx.Wake(phase, mac, 0)
	}
	if err := tx.StepPut(ctx, macs, phase, slices.Repeat([][]byte{[]byte("{}")}, len(macs))); err != nil {
		return err
	}
	return tx.StepClear(ctx, macs)
}
