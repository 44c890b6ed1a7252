package preingest

import (
	"slices"
	"time"

	"github.com/muster/muster/internal/bmc/change/rules"
	"github.com/muster/muster/internal/model/effect"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/model/rollout"
	"github.com/muster/muster/internal/util/text"
)

// This file gives a flash its place in its image's roll-out, and reports back to that roll-out.
//
// Slots are always claimed in one order, so that no two BMCs can hold each other up:
// the interlock, the image's wave, the operator's limit on the site, the uploads.

const (
	siteLimit   = "firmware"
	uploadLimit = "uploads"
)

// waveLimit names the limit of an image. The query WaiterCall finds the image's roll-out by this name.
func waveLimit(id string) string { return "image/" + id }

// admit starts a flash, once it has its slots.
func (v *visit) admit(u update, r rollout.Rollout) {
	if r.Stopped && v.restoreHost() {
		return
	}
	if r.Stopped && v.needsStart() {
		v.State.StartFirst = true
		v.startHost()
		return
	}
	if r.Stopped {
		const detail = "image %s (%s) failed on %d BMCs in a row; the last error: %s"
		v.Retry(reason.RolloutStopped.Blocked(detail, u.ID, u.Description, r.Failures, r.LastError), v.LongWait())
		return
	}
	// A BMC keeps its machine to itself once its host is being shut down, or while someone else may be flashing it.
	begun := v.State.Stop != nil || !v.Watch.Waiting.IsZero()
	if r.Narrowed() && !begun {
		v.Release, v.Held = v.Held, nil // it may have had its place from a wider wave, and waited for an upload since
	}
	v.ClaimInterlock()
	v.claimWave(u, r, begun)
	v.claimSite()
	uploads := effect.Limit{Name: uploadLimit, Size: v.Config.Firmware.MaxUploads}
	v.Claim(rules.Claim{Limit: uploads, Queued: reason.UploadQueue.Pending("%d images are sent at a time", uploads.Size)})
	f := &flash{update: u, Step: stepUpload, Since: v.Now, Began: v.Now, BeforeStart: v.needsStart()}
	v.talk(topicFlash, f.outcome())
	v.OnStart = func() {
		v.State.Flash = f
		v.State.updateImages()
	}
}

// claimWave asks for a place among the BMCs that have an image at once. There are as many canaries as it takes
// to stop the image. A BMC waits without its interlock, since the rest of its machine may need other images.
func (v *visit) claimWave(u update, r rollout.Rollout, begun bool) {
	limit := effect.Limit{Name: waveLimit(u.ID), Size: v.Config.Firmware.FailureLimit, Extra: r.Extra}
	queued := reason.FirmwareCanary.Pending("%s goes to more BMCs each time that it works on one", u.Description)
	v.Claim(rules.Claim{Limit: limit, Queued: queued, WaitsWithoutSlots: !begun})
}

// claimSite asks for a place among the BMCs that are being flashed or reset, if the operator has limited those.
func (v *visit) claimSite() {
	if size := v.Config.Firmware.ConcurrencyLimit; size > 0 {
		queued := reason.FirmwareQueue.Pending("%d BMCs are flashed or reset at a time", size)
		v.Claim(rules.Claim{Limit: effect.Limit{Name: siteLimit, Size: size}, Queued: queued})
	}
}

func (v *visit) claimInterlockAndSite() {
	v.ClaimInterlock()
	v.claimSite()
}

// releaseUpload gives up the place among the uploads, which the rest of a flash does not need.
func (v *visit) releaseUpload() {
	if slices.Contains(v.Held, uploadLimit) {
		v.Release = append(v.Release, uploadLimit)
	}
}

// suspendFlash holds an activation back. Under the site's pause the BMC keeps its place in the wave, which
// no other could use. Otherwise each resume would start a whole wave more of an image that has yet to run.
func (v *visit) suspendFlash(f *flash) {
	if v.SitePaused {
		v.Retains = waveLimit(f.ID)
	}
	v.Suspend(&f.Activation, "make "+f.name()+" run")
	f.Began = time.Time{} // its time is no measure of the others
}

// retainWave keeps the place of a BMC that has the image and is held up through no fault of it. A model that
// is held up everywhere, as by a leak detector that cannot be read, would otherwise all get an image that has never run.
func (f flasher) retainWave() { f.Retains = waveLimit(f.ID) }

// implicatesImage reports whether the flash's trouble may be the image's doing. A BMC that has been silent
// since an upload counts even if it never answered that, since the image may have killed it first.
func (f *flash) implicatesImage() bool { return f.ReachedBMC || !f.Silent.IsZero() }

// finding is a result for the roll-out of an image.
type finding struct {
	update
	rollout.Result
}

func (v *visit) countSuccess(f *flash) {
	v.toCount = &finding{f.update, rollout.Result{Kind: rollout.Success}}
	if !f.Began.IsZero() && !f.Counted { // a late flash is no measure of the others
		v.toCount.Took = v.Now.Sub(f.Began)
	}
}

func (v *visit) countFailure(f *flash) {
	v.toCount = &finding{f.update, rollout.Result{Kind: rollout.Failure, Error: text.Clean(f.Error, 500)}}
}

// doubt narrows the wave of an image whose BMC is overlong in answering, or in showing the new version.
// As with a failure, a BMC counts once.
func (v *visit) doubt(r rollout.Rollout) {
	f := v.State.Flash
	if f.implicatesImage() && !f.Counted && !f.Doubted && v.State.Attempts[f.ID] == 0 && r.Doubts(f.stalledFor(v.Now)) {
		f.Doubted = true
		v.toCount = &finding{f.update, rollout.Result{Kind: rollout.Doubt}}
	}
}

// stalledFor returns for how long a flash has shown no sign of progress.
func (f *flash) stalledFor(now time.Time) time.Duration {
	switch {
	case f == nil:
		return 0
	case f.Step == stepConfirm:
		return now.Sub(f.Since)
	case !f.Silent.IsZero():
		return now.Sub(f.Silent)
	}
	return 0
}

// dueImage is an image that a BMC has yet to run. The database counts these for each roll-out.
type dueImage struct {
	ID          string        `json:"id"`
	Description string        `json:"description"`
	State       rollout.State `json:"state"`
}

func dueImageOf(u update) dueImage { return dueImage{u.ID, u.Description, rollout.Waiting} }

// updateImages brings the state of the BMC's next image up to date.
// A BMC that is blocked on one image is not waiting for those after it.
func (s *state) updateImages() {
	if f := s.Flash; f != nil && (len(s.Images) == 0 || s.Images[0].ID != f.ID) {
		s.Images = []dueImage{dueImageOf(f.update)}
	}
	switch {
	case len(s.Images) == 0:
	case s.Flash != nil && s.Flash.Late, s.Failed != nil && s.Failed.Reason == reason.FirmwareFailed:
		s.Images = s.Images[:1]
		s.Images[0].State = rollout.Failed
	case s.Flash != nil:
		s.Images[0].State = rollout.Running
	default:
		s.Images[0].State = rollout.Waiting
	}
}
