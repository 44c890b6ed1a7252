package preingest

import (
	"fmt"
	"slices"

	"github.com/muster/muster/internal/bmc/baseline"
	"github.com/muster/muster/internal/bmc/change/rules"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

// This file picks a flash, and deals with its end. wave.go admits it, and flash.go has the steps between.

// maxRereads is how often a BMC is probed again for a whole firmware inventory.
const maxRereads = 2

// startFlash picks the next image for a BMC.
func (v *visit) startFlash() bool {
	model := v.Model()
	v.State.Images = nil
	if !v.Config.Firmware.Autoupdate || v.ReadOnly() || len(model.Components) == 0 {
		return false
	}
	if baseline.MayLackPart(model, v.Report) && v.State.Rereads < maxRereads {
		v.State.Rereads++
		v.askReport(v.Config.SiteExplorer.RetryInterval.Duration)
		return true
	}
	v.State.Updating = v.State.Updating || baseline.Outdated(model, v.Report.Firmware) != ""
	todo := updates(model, v.Report)
	if v.State.Updating {
		v.State.Images = column.Of(todo, dueImageOf)
	}
	switch {
	case !v.State.Updating || len(todo) == 0:
		return v.holdUnverified(baseline.Unverified(model, v.Report))
	case v.Permission() != rules.Allowed:
		v.Postpone("flash " + todo[0].name())
	case v.mustStayOff(todo[0]):
		why := v.Config.WhyHostStaysOff(v.Entry)
		v.SetOutcome(reason.HostOff.Blocked("it is switched off, and must run for %s; %s", todo[0].name(), why))
		v.probeAgain()
	default:
		v.wantsUpdate = &todo[0]
	}
	return true
}

// mustStayOff reports an update that would power on a host which Muster did not switch off, and may not start.
func (v *visit) mustStayOff(u update) bool {
	image, _ := v.Model().Components[u.Component].Target()
	leftOff := v.hostIsOff() && v.State.Stop == nil && !v.needsStart()
	return leftOff && needsHostPower(v.Report, u.Component, image.PowerDrains)
}

// holdUnverified blocks a BMC whose firmware cannot be checked. It comes after the updates that
// are known to be due, since newer BMC firmware may list what is missing.
func (v *visit) holdUnverified(fault string) bool {
	if fault == "" {
		return false
	}
	v.SetOutcome(reason.FirmwareUnverified.Blocked("%s", fault))
	if v.hostIsOff() {
		why := v.Config.WhyHostStaysOff(v.Entry)
		v.SetOutcome(reason.HostOff.Blocked("it is switched off, and %s; its firmware may not show: %s", why, fault))
	}
	v.probeAgain() // a BMC that has just restarted, or whose host is booting, may list more next time
	return true
}

// probeAgain has a blocked BMC probed at growing intervals.
func (v *visit) probeAgain() {
	if !v.ExploredAt.Before(v.State.RereadAt) {
		v.State.Rereads++
		v.State.RereadAt = v.Now.Add(v.Backoff(v.State.Rereads))
	}
	v.Effects.Wake(inventory.PhaseExploration, v.MAC, max(v.State.RereadAt.Sub(v.Now), 0))
}

// continueFlash carries on with a flash that is under way, and deals with a flash that has ended.
func (v *visit) continueFlash() bool {
	f := v.State.Flash
	if f == nil {
		return false
	}
	// A BMC that stays away may have died of this image, so a late flash counts against the image too.
	if (f.Step == stepFailed || f.Late) && f.implicatesImage() && !f.Counted {
		f.Counted = true
		if v.State.Attempts[f.ID] == 0 { // one faulty BMC must not stop the roll-out by itself
			v.countFailure(f)
		}
	}
	v.startIfSetBack(f)
	switch f.Step {
	case stepUpload:
		v.State.Flash = nil // nothing was sent, so all is decided afresh
		return false
	case stepConfirmed:
		v.countSuccess(f)
		v.State.Flash, v.State.Obstacles = nil, 0
		v.State.Images = slices.DeleteFunc(v.State.Images, func(due dueImage) bool { return due.ID == f.ID })
		v.Note("firmware_updated", f.Component+" is at "+f.Version+f.partsLeft()+f.missedDrain())
		v.afterConfirmed(f)
	case stepFailed:
		v.endFailed(f)
	case stepDropped:
		v.endDropped(f)
	default:
		v.resumeFlash(f)
	}
	return true
}

// resumeFlash claims what a flash needs at its step. A late flash keeps no other machine waiting.
// It keeps its host's interlock, even if its BMC is silent, until the operator says that it is over.
func (v *visit) resumeFlash(f *flash) {
	v.releaseUpload() // it is still held after a crash
	activates := f.Step == stepActivate && (v.Config.Firmware.Autoupdate || f.Activation.SwitchedOff)
	switch {
	case activates && v.Suspended(&f.Activation):
		v.suspendFlash(f)
		return
	case f.gone() && f.Overruled:
	case f.Late:
		v.KeepOnlyInterlock()
	default:
		v.claimInterlockAndSite()
	}
	v.talkOnFlash(f)
}

func (v *visit) talkOnFlash(f *flash) {
	v.ImageAwaitsBoot = f.AwaitsBoot
	v.talk(topicFlash, f.outcome())
	v.OnStart = func() { v.explainAbsence(f) }
}

// explainAbsence extends DisturbedUntil for as long as its flash lasts, so that a
// restart and a new certificate count as Muster's doing. A BMC that has been silent past its
// deadline gets no more time: by then another device may be the one that answers.
func (v *visit) explainAbsence(f *flash) {
	span := max(v.Config.Firmware.ResetTimeout.Duration, 2*v.Config.Firmware.RunInterval.Duration)
	if !f.gone() && !v.DisturbedUntil.After(v.Now.Add(span)) {
		v.NewDisturbedUntil = v.Now.Add(span + span/4) // the margin spares most looks a write
	}
}

func (v *visit) endFailed(f *flash) {
	s := &v.State
	s.Flash = nil
	v.Note("firmware_attempt_failed", f.name()+": "+f.Error)
	if !f.ReachedBMC && !f.Counted && s.Lost < maxLost {
		s.Lost++
	} else {
		if s.Attempts == nil {
			s.Attempts = map[string]int{}
		}
		s.Attempts[f.ID]++
		if n := s.Attempts[f.ID]; n >= v.Config.Firmware.MaxAttempts {
			v.block(reason.FirmwareFailed.Blocked("%s failed %d times; the last error: %s", f.name(), n, f.Error))
			return
		}
	}
	v.askReport(v.Config.SiteExplorer.RetryInterval.Duration)
}

func (v *visit) endDropped(f *flash) {
	v.State.Flash = nil
	if f.BadImage {
		v.Retry(reason.FirmwareImageBad.Blocked("%s", f.Error), v.LongWait())
		return
	}
	if f.Obstacle != "" {
		v.awaitObstacle(f)
		return
	}
	if f.Error != "" {
		v.Note("firmware_given_up", f.Error)
	}
	v.askReport(v.Config.SiteExplorer.RetryInterval.Duration)
}

// maxObstacles bounds the uploads that a BMC may take and then give up.
const maxObstacles = 6

// awaitObstacle sends the image again after a pause that grows, and counts nothing against the image.
func (v *visit) awaitObstacle(f *flash) {
	v.State.Obstacles++
	if n := v.State.Obstacles; n >= maxObstacles {
		v.block(reason.FirmwareFailed.Blocked("the BMC put %s off %d times, as %s: %s", f.name(), n, f.Obstacle, f.Error))
		return
	}
	v.askReport(v.Backoff(v.State.Obstacles))
	v.Note("firmware_put_off", f.name()+": "+f.Error)
	v.SetOutcome(reason.Reason(f.Obstacle).Pending("it did not write %s: %s", f.name(), f.Error))
	if f.Obstacle == redfish.ClassLockdown {
		v.Outcome.State = reason.StateBlocked
	}
}

// partsLeft completes a sentence on a flash that wrote only some of its component's parts.
func (f *flash) partsLeft() string {
	if f.Remaining == 0 {
		return ""
	}
	return fmt.Sprintf(" on all but %d of its parts", f.Remaining)
}
