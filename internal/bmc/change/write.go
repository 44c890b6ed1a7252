// Package change is the only way that a write leaves Muster. Begin with apply in write.go, which
// checks a write, records it and sends it. The checks themselves are in package rules.
// The package also has the loop that preingestion and init share, in run.go.
package change

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/muster/muster/internal/bmc"
	"github.com/muster/muster/internal/bmc/change/rules"
	"github.com/muster/muster/internal/bmc/credentials"
	"github.com/muster/muster/internal/engine/worker"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

// A guard reads afresh all that allowed a write, which may have been planned minutes ago.
// It returns why the write may not be sent, or else records the write in the same transaction.
type guard func(context.Context, *store.Tx) (refusal, err error)

// apply sends a write once its guard has committed. After a crash the stored state therefore says that
// the write may have happened. No other file calls a method of pkg/redfish that changes a BMC.
func apply(
	ctx context.Context, job *worker.Job, c *redfish.Client, t *rules.Target, w rules.Write, check guard,
) (task string, err error) {
	var unsent error
	authorize := func() error {
		var refusal error
		err := job.Commit(ctx, func(ctx context.Context, tx *store.Tx) (err error) {
			refusal, err = check(ctx, tx)
			return err
		})
		unsent = cmp.Or(err, refusal)
		return unsent
	}
	if w.Action == rules.SetPassword {
		// Finding an account takes several requests, so the client calls the guard after those.
		err = c.ChangePasswordIf(ctx, w.Password, authorize)
	} else if authorize() == nil {
		task, err = Send(ctx, c, t.Report, w)
	}
	if err != nil && unsent == nil {
		return task, &rules.SendError{Err: err}
	}
	return task, unsent
}

var powerActions = map[rules.Action]redfish.PowerAction{
	rules.PowerOn: redfish.PowerOn, rules.PowerOff: redfish.PowerOff, rules.Shutdown: redfish.PowerShutdown,
	rules.Restart: redfish.PowerRestart, rules.GracefulRestart: redfish.PowerGracefulRestart,
	rules.CycleAC: redfish.PowerACCycle,
}

// Send hands a write to the BMC's driver, with no guard and no record. The service calls it only through apply.
// `muster qualify` calls it directly, for the one BMC that an operator has named.
func Send(ctx context.Context, c *redfish.Client, r *inventory.Report, w rules.Write) (task string, err error) {
	if action, ok := powerActions[w.Action]; ok {
		return "", c.SetPower(ctx, r, action)
	}
	switch w.Action {
	case rules.SetPassword:
		return "", c.ChangePassword(ctx, w.Password)
	case rules.SetClock:
		return "", c.SetClock(ctx, r, cmp.Or(w.Time, time.Now()), w.NTP)
	case rules.ResumeNTP:
		return "", c.EnableNTP(ctx, r)
	case rules.SetDPUMode:
		return "", c.SetDPUMode(ctx, r, w.Mode)
	case rules.SetBIOS:
		if w.WithoutJob {
			return "", c.StageBIOS(ctx, r, w.BIOS)
		}
		return "", c.SetBIOS(ctx, r, w.BIOS)
	case rules.SetNetworkBoot:
		return "", c.SetNetworkBoot(ctx, r, w.BootMAC)
	case rules.Flash:
		return c.Flash(ctx, r, w.Image)
	case rules.Restore:
		return "", c.Restore(ctx, r, w.Snapshot)
	case rules.ResetBMC:
		return "", c.ResetBMC(ctx, r)
	case rules.ResetRoT:
		return "", c.ResetRootOfTrust(ctx, r)
	default:
		return "", fmt.Errorf("%q is not a write", w.Action)
	}
}

// Write makes a change for preingestion or init. If the change may not be sent, the error is one of package rules.
func (s *Session[S]) Write(ctx context.Context, w rules.Write) error {
	if err := s.logIn(ctx); err != nil {
		return err
	}
	if s.Forbids(w) {
		return rules.ErrForbidden
	}
	activity, err := s.checkIdle(ctx, w)
	if err != nil {
		return err
	}
	if err := s.CheckDry(ctx, w); err != nil {
		return err
	}
	if w.Intend != nil {
		w.Intend(activity)
	}
	s.rereader.writers.Store(s.MAC, w.Action)
	task, err := apply(ctx, s.job, s.client, &s.Target, w, s.guard(w))
	s.rereader.writers.Delete(s.MAC)
	s.tick()
	if w.Sent != nil && rules.Attempted(err) {
		w.Sent(task)
	}
	if w.Undo != nil && rules.NotApplied(err) {
		w.Undo()
	}
	return err
}

// checkIdle keeps a disruptive write from a BMC that may be flashing, whoever started the flash.
func (s *Session[S]) checkIdle(ctx context.Context, w rules.Write) (rules.Activity, error) {
	if !w.Action.Disruptive() {
		return rules.Activity{}, nil
	}
	activity, err := s.ReadActivity(ctx, false)
	if err != nil {
		return activity, err
	}
	return s.CheckIdle(activity)
}

// CheckDry keeps the power from a host that has a leak. It comes last, so that its reading is fresh.
func (s *Session[S]) CheckDry(ctx context.Context, w rules.Write) error {
	hold := w.LeakHold(s.Report)
	if hold == (rules.LeakHold{}) {
		return nil
	}
	return s.Read(ctx, func(c *redfish.Client) error { return hold.Check(c.Leaks(ctx, s.Report)) })
}

// guard checks the pause, the scope, the host's claim and the rack's turn, and then records the state and the history.
func (s *Session[S]) guard(w rules.Write) guard {
	return func(ctx context.Context, tx *store.Tx) (refusal, _ error) {
		current, held, err := s.rereader.read(ctx, tx, s.MAC)
		if err != nil {
			return nil, err
		}
		if refusal := rules.CheckWrite(w, s.IP, current, held); refusal != nil {
			return refusal, nil
		}
		macs := []inventory.MAC{s.MAC}
		powersOn := w.Action == rules.PowerOn || w.Action == rules.CycleAC // by the host's own restore policy
		if limit := current.PowerLimit(); powersOn && limit.Period > 0 {
			taken, err := tx.TakeSlots(ctx, limit, s.Phase, macs)
			if err != nil || taken == 0 {
				return rules.ErrPowerQueue, err
			}
		}
		bmc.SaveLogins(tx, s.Access)
		s.row = nil // the conversation's end must store the state, even if it goes back to what it was
		stored, err := tx.StepUpdate(ctx, macs, s.Phase, [][]byte{store.JSON(s.Stored)})
		if err != nil || len(stored) == 0 {
			return rules.ErrForbidden, err // the BMC was deleted meanwhile
		}
		tx.Note(s.MAC, s.Phase, string(w.Action), w.Detail)
		if away := w.Action.Away(s.Config.Firmware); away > 0 {
			return nil, tx.EndpointDisturb(ctx, tx.Now.Add(away), s.MAC)
		}
		return nil, savePower(ctx, tx, s.Visit)
	}
}

type Password struct {
	Current inventory.Login
	New     credentials.Candidate
	// Demanded says that the BMC shows nothing until its password is changed.
	Demanded bool
}

// WritePassword changes a password, or returns a *rules.HeldError if that is no longer allowed. It stores
// the new password as pending before sending it, so a crash at any point leaves both passwords on record.
func WritePassword(ctx context.Context, job *worker.Job, client *redfish.Client, a *bmc.Access, p Password) error {
	w := rules.Write{Action: rules.SetPassword, Password: p.New.Password}
	_, err := apply(ctx, job, client, nil, w, func(ctx context.Context, tx *store.Tx) (refusal, _ error) {
		facts, err := passwordFacts(ctx, tx, a, p)
		refusal = rules.CheckPassword(facts)
		if err == nil && refusal == nil {
			a.Changing(p.New)
			bmc.SaveLogins(tx, a)
		}
		return refusal, err
	})
	switch {
	case err == nil:
		a.Accepted(p.New)
	case rules.NotApplied(err):
		a.Unchanged()
	}
	return err
}

func passwordFacts(ctx context.Context, tx *store.Tx, a *bmc.Access, p Password) (f rules.PasswordFacts, err error) {
	f.SitePaused, err = store.ChangesPaused(ctx, tx.Queries)
	if err != nil {
		return f, err
	}
	current, err := a.WithCurrentOwners(ctx, tx.Queries)
	if err != nil {
		return f, err
	}
	wanted := current.Target(p.Current, p.Demanded)
	entryRemoved := a.Entry != nil && current.Entry == nil
	f.Wanted = wanted != nil && wanted.Password == p.New.Password && !entryRemoved
	f.Exemption, f.Ownerless = current.Exempt(), current.Ownerless()
	if f.Ownerless && f.Wanted && !f.SitePaused { // only then does the search matter
		f.Awaited, _, err = bmc.TakeWaitingHost(ctx, tx, a.Config)
	}
	return f, err
}
