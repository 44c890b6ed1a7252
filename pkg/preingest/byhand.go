package preingest

import (
	"cmp"
	"time"

	"github.com/muster/muster/internal/bmc/baseline"
	"github.com/muster/muster/internal/bmc/change/rules"
	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

// This file lends the rules of evidence.go to `muster qualify`, so that a flash by hand is judged as the
// service would judge it. Its arguments cannot be built outside this module.

// SentFlash is an image that has been sent, or may have been.
type SentFlash struct {
	Component config.Component
	// Version is the image's, or "" if that is not known.
	Version string
	// OutlastsTask is that of the flash's [redfish.FlashScope].
	OutlastsTask bool
	// Before is what the BMC showed just before the upload.
	Before rules.Activity
	At     time.Time
	// Answered says that the BMC accepted the upload, and Task is the task that it named, if any.
	Answered bool
	Task     string
}

// FlashWatch gathers the evidence of one flash.
type FlashWatch struct{ flasher flasher }

// WatchFlash starts to watch a flash. The report must be from before it.
func WatchFlash(cfg *config.Config, r *inventory.Report, sent SentFlash) *FlashWatch {
	return &FlashWatch{flasher{
		visit:     &visit{Visit: &rules.Visit[state]{Target: rules.Target{Config: cfg, Report: r}}},
		component: sent.Component,
		flash: &flash{
			update: update{From: baseline.Running(sent.Component, r.Firmware), Version: sent.Version},
			Since:  sent.At, Task: sent.Task, ReachedBMC: sent.Answered, OutlastsTask: sent.OutlastsTask,
			Before: snapshot(sent.Before, sent.Before.Unread),
		},
	}}
}

// Task returns the path of the flash's task, or "" while none is known.
func (w *FlashWatch) Task() string { return w.flasher.Task }

// Missed notes a look that failed, which breaks a run of quiet ones.
func (w *FlashWatch) Missed() { w.flasher.Quiet = time.Time{} }

// Installed reports whether an inventory shows the component at a new version, and at the image's if that is known.
func (w *FlashWatch) Installed(firmware []inventory.Firmware) bool {
	f := w.flasher
	now := baseline.Running(f.component, firmware)
	if now == "" || f.From == "" || baseline.SameVersion(now, f.From) {
		return false
	}
	return f.Version == "" || baseline.SameVersion(now, f.Version)
}

// FlashVerdict is what the evidence of a flash allows.
type FlashVerdict string

// The verdicts. A staged image waits for a restart, and a lost one never arrived.
const (
	FlashRunning = FlashVerdict(flashRunning)
	FlashUnknown = FlashVerdict(flashUnknown)
	FlashStaged  = FlashVerdict(flashStaged)
	FlashWritten = FlashVerdict(flashWritten)
	FlashFailed  = FlashVerdict(flashFailed)
	FlashLost    = FlashVerdict(flashLost)
)

// FlashState is the verdict after one look.
type FlashState struct {
	Verdict FlashVerdict
	// Task is the state of the flash's task, and Message the BMC's own words.
	Task    redfish.TaskState
	Message string
}

// Ended reports whether another look could add nothing.
func (s FlashState) Ended() bool { return s.Verdict != FlashRunning && s.Verdict != FlashUnknown }

// Judge weighs one look at the BMC. The task is the zero value if none could be read.
func (w *FlashWatch) Judge(now time.Time, task redfish.Task, a rules.Activity, shown []inventory.Firmware) FlashState {
	f := w.flasher
	f.Now, f.Task = now, cmp.Or(task.Job, f.Task)
	if task.State == redfish.TaskGone {
		task = redfish.Task{}
	}
	e := f.weigh(task, f.Observe(a))
	e.installed = w.Installed(shown)
	return FlashState{FlashVerdict(e.verdict()), e.task, e.message}
}
