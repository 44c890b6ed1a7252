package preingest

import (
	"context"
	"math"
	"time"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/util/pace"
	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/inventory"
)

// maxRereads is how often a BMC is probed again for a whole firmware inventory.
const maxRereads = 2

// startFlash picks the next image for a BMC, and starts on it once every gate is passed.
func (b *batch) startFlash(ctx context.Context, v *visit) (bool, error) {
	model, _ := v.Config.Model(v.Report.Vendor, v.Report.Model)
	if !v.Config.Firmware.Autoupdate || v.ReadOnly() || len(model.Components) == 0 {
		return false, nil
	}
	if mayLackPart(model, v.Report) && v.State.Rereads < maxRereads {
		v.State.Rereads++
		b.askReport(v, v.Config.SiteExplorer.RetryInterval.Duration)
		return true, nil
	}
	v.State.Updating = v.State.Updating || outdated(model, v.Report.Firmware) != ""
	todo := confirmableUpdates(model, v.Report)
	if !v.State.Updating || len(todo) == 0 {
		return b.holdUnverified(v, model), nil
	}
	next := todo[0]
	if !v.Permitted("flash " + next.Component + " " + next.Version) {
		return true, nil
	}
	if admitted, err := b.admit(ctx, v, next); err != nil || !admitted {
		return true, err
	}
	v.State.Flash = &flash{update: next, Step: stepUpload, Since: b.tx.Now}
	b.talk(v, v.State.Flash)
	return true, nil
}

// holdUnverified blocks a BMC whose firmware cannot be checked. It comes after the updates that
// are known to be due, since newer BMC firmware may list what is missing.
func (b *batch) holdUnverified(v *visit, model config.HostModel) bool {
	fault := unverified(model, v.Report)
	if fault == "" {
		return false
	}
	v.Stand(reason.FirmwareUnverified.Blocked("%s", fault))
	// A BMC that has just restarted, or whose host is booting, may list more at the next probe.
	settings := v.Config.SiteExplorer
	if !v.Endpoint.ExploredAt.Before(v.State.RereadAt) {
		v.State.Rereads++
		wait := pace.Backoff(settings.RetryInterval.Duration, settings.MaxRetryInterval.Duration, v.State.Rereads)
		v.State.RereadAt = b.tx.Now.Add(wait)
	}
	b.tx.Schedule(inventory.PhaseExploration, v.MAC, max(v.State.RereadAt.Sub(b.tx.Now), 0))
	return true
}

// admit passes the gates of a flash, always in the same order so that no two BMCs can hold each other up.
// Until an image has worked somewhere, no more BMCs get it at once than it takes to stop it.
func (b *batch) admit(ctx context.Context, v *visit, u update) (bool, error) {
	rows, err := b.tx.RolloutsOf(ctx, []string{u.ID})
	if err != nil {
		return false, err
	}
	var rollout db.Rollout
	if len(rows) > 0 {
		rollout = rows[0]
	}
	if rollout.Stopped {
		stopped := reason.RolloutStopped.Blocked("image %s (%s) failed on %d BMCs in a row; the last error: %s", u.ID, u.Description, rollout.Failures, rollout.LastError)
		v.Retry(stopped, pace.Jitter(v.Config.SiteExplorer.MaxRetryInterval.Duration))
		return false, nil
	}
	if held, err := v.HoldHost(ctx, b.tx); err != nil || !held {
		return false, err
	}
	if rollout.Successes == 0 {
		inLine := reason.FirmwareCanary.Pending("%s is being tried on a few BMCs first", u.Description)
		if held, err := v.Hold(ctx, b.tx, canaryGate(v.Config, u), inLine); err != nil || !held {
			return false, err
		}
	}
	return b.holdSite(ctx, v)
}

func canaryGate(cfg *config.Config, u update) store.Gate {
	return store.Gate{Name: "image/" + u.ID, Size: cfg.Firmware.FailureLimit}
}

// holdBoth takes, or keeps, the host's claim and a place among those being flashed or reset.
func (b *batch) holdBoth(ctx context.Context, v *visit) (bool, error) {
	if held, err := v.HoldHost(ctx, b.tx); err != nil || !held {
		return false, err
	}
	return b.holdSite(ctx, v)
}

func (b *batch) holdSite(ctx context.Context, v *visit) (bool, error) {
	gate := store.Gate{Name: "firmware", Size: v.Config.Firmware.ConcurrencyLimit}
	return v.Hold(ctx, b.tx, gate, reason.FirmwareQueue.Pending("%d BMCs are flashed or reset at a time", gate.Size))
}

// continueFlash carries on with a flash that is under way, and books one that has ended.
func (b *batch) continueFlash(ctx context.Context, v *visit) (bool, error) {
	f := v.State.Flash
	if f == nil {
		return false, nil
	}
	// A BMC that stays away may be dead of this image, so it counts against it, once.
	if (f.Step == stepFailed || f.Late) && f.Blame && !f.Booked {
		if err := b.bookFailure(ctx, v, f); err != nil {
			return true, err
		}
	}
	if f.Step == stepConfirmed || f.Step == stepFailed || f.Step == stepDropped {
		return true, b.endFlash(ctx, v, f)
	}
	if f.Step == stepUpload {
		v.State.Flash = nil // nothing was sent, so all is decided afresh
		return false, nil
	}
	if ok, err := b.keepGates(ctx, v, f); err != nil || !ok {
		return true, err
	}
	b.talk(v, f)
	return true, b.explainAbsence(ctx, v, f)
}

// keepGates holds what a flash needs at its step. One that is late keeps no other machine
// waiting. It keeps its own host's claim, even if its BMC is silent, until the operator says that it is over.
func (b *batch) keepGates(ctx context.Context, v *visit, f *flash) (bool, error) {
	if f.Step == stepActivate && (v.Config.Firmware.Autoupdate || f.Activation.SwitchedOff) {
		suspended, err := v.Suspended(ctx, b.tx, &f.Activation, "make "+f.Component+" "+f.Version+" run")
		if err != nil || suspended {
			return false, err
		}
	}
	switch {
	case f.gone() && f.Overruled:
		return true, nil
	case f.Late:
		return true, v.StepAside(ctx, b.tx)
	}
	return b.holdBoth(ctx, v)
}

func (b *batch) talk(v *visit, f *flash) {
	v.Talk(f.pending(), func(ctx context.Context, s *session) error {
		return (&flasher{session: s, flash: f, images: b.images}).run(ctx)
	})
}

func (b *batch) bookFailure(ctx context.Context, v *visit, f *flash) error {
	if f.Booked = true; v.State.Attempts[f.ID] > 0 {
		return nil // one sick BMC must not stop the roll-out by itself
	}
	rollout, err := b.tx.RolloutFail(ctx, db.RolloutFailParams{
		ID: f.ID, Description: f.Description, LastError: text.Clean(f.Error, 500), FailureLimit: int32(min(v.Config.Firmware.FailureLimit, math.MaxInt32)),
	})
	if err != nil || !rollout.Stopped {
		return err
	}
	return b.callAll(ctx, canaryGate(v.Config, f.update))
}

func (b *batch) endFlash(ctx context.Context, v *visit, f *flash) error {
	v.State.Flash = nil
	switch f.Step {
	case stepConfirmed:
		b.tx.Note(v.MAC, phase, "firmware_updated", f.Component+" is at "+f.Version)
		rollout, err := b.tx.RolloutSucceed(ctx, f.ID, f.Description)
		if err == nil && rollout.Successes == 1 {
			err = b.callAll(ctx, canaryGate(v.Config, f.update))
		}
		if err != nil {
			return err
		}
	case stepFailed:
		b.tx.Note(v.MAC, phase, "firmware_attempt_failed", f.Component+" "+f.Version+": "+f.Error)
		if !f.Blame && v.State.Lost < maxLost {
			v.State.Lost++
			break
		}
		if v.State.Attempts == nil {
			v.State.Attempts = map[string]int{}
		}
		if v.State.Attempts[f.ID]++; v.State.Attempts[f.ID] >= v.Config.Firmware.MaxAttempts {
			v.State.Failed = new(reason.FirmwareFailed.Blocked("%s %s failed %d times; the last error: %s", f.Component, f.Version, v.State.Attempts[f.ID], f.Error))
			v.Stand(*v.State.Failed)
			return nil
		}
	default:
		if f.BadImage {
			v.Retry(reason.FirmwareImageBad.Blocked("%s", f.Error), pace.Jitter(v.Config.SiteExplorer.MaxRetryInterval.Duration))
			return nil
		}
		if f.Error != "" {
			b.tx.Note(v.MAC, phase, "firmware_given_up", f.Error)
		}
	}
	var wait time.Duration
	if f.Step != stepConfirmed {
		wait = v.Config.SiteExplorer.RetryInterval.Duration
	}
	b.askReport(v, wait)
	return nil
}

func (b *batch) callAll(ctx context.Context, gate store.Gate) error {
	waiters, err := b.tx.GateCallAll(ctx, gate.Name)
	for _, w := range waiters {
		b.tx.Schedule(w.Phase, w.MAC, 0)
	}
	return err
}
