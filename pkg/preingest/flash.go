package preingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/muster/muster/internal/bmc/baseline"
	"github.com/muster/muster/internal/bmc/change/rules"
	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

// step is how far a flash has come. Only stepUpload sends the image, and no step leads back to it.
type step string

const (
	stepUpload   step = "upload"
	stepSent     step = "sent" // the image may have arrived
	stepTask     step = "task" // its task is known
	stepActivate step = "activate"
	stepConfirm  step = "confirm"

	stepConfirmed step = "confirmed"
	stepFailed    step = "failed"
	stepDropped   step = "dropped" // ended without a verdict on the image
)

// flashSteps has the rule of each step that talks to the BMC. The other steps end the flash; see continueFlash.
// A rule moves the flash on by what has been read. If it asks for a reading, it is called again with that.
var flashSteps = map[step]func(flasher, reading) need{
	stepUpload:   flasher.upload,   // leads to sent or task; failed if refused; dropped if no longer wanted
	stepSent:     flasher.watch,    // leads to task once the task is found, or on as task does
	stepTask:     flasher.watch,    // leads to activate, confirmed or failed, and only on evidence
	stepActivate: flasher.activate, // leads to confirm, or back to task for an image that is written at boot
	stepConfirm:  flasher.confirm,  // leads to confirmed or failed, or back to activate for another try
}

// need is what a step's rule asks for.
type need int

const (
	needNothing need = iota
	needVersion
	needEvidence
	needUpload
	needActivation
)

// reading is what has been read from the BMC for a step. What has not is nil.
type reading struct {
	version  *installed
	evidence *evidence
}

// installed is what the firmware inventory shows of a component.
type installed struct {
	// version is that of the oldest part, and "" if that is not known.
	version string
	// parts counts the component's parts.
	parts int
	// behind has the ids of the component's parts that are older than the image.
	behind []string
	// unread has the ids of all members that could not be read.
	unread []string
}

// maxLost bounds how often a write that may never have arrived is made up for.
const maxLost = 4

// flash is one attempt to bring one component to one version.
type flash struct {
	update

	Step  step      `json:"step"`
	Since time.Time `json:"since"`
	Task  string    `json:"task,omitempty"`
	// Began is when the flash was admitted.
	Began time.Time `json:"began,omitzero"`
	// Parts counts the component's parts before the upload. A host in POST may list only some of them.
	Parts int `json:"parts,omitempty"`
	// Remaining counts the parts that need a flash of their own, on a BMC that writes one part at a time.
	Remaining int `json:"remaining,omitempty"`
	// AwaitsBoot and OutlastsTask are those of its redfish.FlashScope.
	AwaitsBoot   bool `json:"awaits_boot,omitempty"`
	OutlastsTask bool `json:"outlasts_task,omitempty"`
	// BeforeStart says that the host has yet to get its first power-on. HostOn is when the activation gave it that.
	BeforeStart bool      `json:"before_start,omitempty"`
	HostOn      time.Time `json:"host_on,omitzero"`

	// Before, SawProgress and Quiet are the evidence so far. Quiet is the first of an unbroken
	// run of looks that found no progress, and Running says that the last look found some.
	Before      before    `json:"before,omitzero"`
	SawProgress bool      `json:"saw_progress,omitempty"`
	Quiet       time.Time `json:"quiet,omitzero"`
	Running     bool      `json:"running,omitempty"`
	// Staged says that the BMC has asked for a restart at which to write the image.
	Staged bool `json:"staged,omitempty"`
	// Ended says that the writing is known to be over. Overruled says that the operator has declared so at this step.
	Ended     bool `json:"ended,omitempty"`
	Overruled bool `json:"overruled,omitempty"`

	Activation rules.Sequence `json:"activation,omitzero"`
	// Retries counts the activations after the first, and Resends those that stood in for one which may have been lost.
	Retries int `json:"retries,omitempty"`
	Resends int `json:"resends,omitempty"`
	// Silent is the first of an unbroken run of looks that got no good answer.
	Silent time.Time `json:"silent,omitzero"`

	// Late says that the step is past its deadline, and Error what went wrong.
	Late     bool   `json:"late,omitempty"`
	Error    string `json:"error,omitempty"`
	BadImage bool   `json:"bad_image,omitempty"`
	// Obstacle says that the BMC gave the image up because it was busy, or in lockdown.
	Obstacle redfish.Class `json:"obstacle,omitempty"`
	// ReachedBMC says that the image is known to have arrived, so that a failure counts against the image.
	// Counted says that the failure has been counted in the image's rollout, and Doubted that a stall has.
	ReachedBMC bool `json:"blame,omitempty"`
	Counted    bool `json:"booked,omitempty"`
	Doubted    bool `json:"doubted,omitempty"`
}

// gone reports a BMC that has been silent past its deadline.
func (f *flash) gone() bool { return f.Late && !f.Silent.IsZero() }

// mayBeWriting reports a flash that may be running, as far as Muster knows. A BMC that is silent
// after its reset counts, since a root of trust copies an image while the BMC is down.
func (f *flash) mayBeWriting() bool {
	if f == nil || f.Overruled {
		return false
	}
	watching := f.Step == stepSent || f.Step == stepTask
	return watching && !f.Ended || f.gone()
}

func (f *flash) outcome() reason.Outcome {
	if f.Late && f.mayBeWriting() && !f.Running && !f.gone() {
		return reason.FlashUnconfirmed.Blocked("%s: %s", f.name(), f.Error)
	}
	if f.Late {
		return reason.FirmwareLate.Blocked("%s: %s", f.name(), f.Error)
	}
	doing := cmp.Or(map[step]string{
		stepSent: "waiting for a sign that the BMC has written it", stepTask: "the BMC is writing it",
		stepActivate: "restarting", stepConfirm: "waiting for the new version to show",
	}[f.Step], "uploading")
	return reason.UpdatingFirmware.Pending("%s from %s to %s: %s", f.Component, f.From, f.Version, doing)
}

// flasher joins a visit (the BMC, the time and the settings) with its flash (all that is stored).
type flasher struct {
	*visit
	*flash

	component config.Component
}

func (v *visit) flasher() flasher {
	return flasher{v, v.State.Flash, v.Model().Components[v.State.Flash.Component]}
}

func (f flasher) to(next step) {
	f.Step, f.Since = next, f.Now
	f.Late, f.Silent, f.Overruled = false, time.Time{}, false
}

func (f flasher) fail(format string, args ...any) {
	f.to(stepFailed)
	f.Error = fmt.Sprintf(format, args...)
}

func (f flasher) installedIn(read redfish.FirmwareReading) installed {
	found := installed{version: baseline.Running(f.component, read.Firmware), unread: read.Unread}
	for _, part := range baseline.Parts(f.component, read.Firmware) {
		found.parts++
		if baseline.Older(part.Version, f.Version) {
			found.behind = append(found.behind, part.ID)
		}
	}
	return found
}

// runs reports whether the flash has had its effect on every part that it writes.
func (f flasher) runs(found *installed) bool { return found.parts >= f.Parts && f.shows(found) }

// shows is runs for the parts that are listed now. It counts them, since an id may change with the version.
func (f flasher) shows(found *installed) bool {
	if f.Remaining > 0 && found.version != "" {
		return len(found.behind) <= f.Remaining
	}
	return baseline.SameVersion(found.version, f.Version)
}

func (f flasher) overdue() bool { return f.Now.Sub(f.Since) > f.Config.Firmware.TaskTimeout.Duration }

func (f flasher) upload(read reading) need {
	if read.version == nil {
		return needVersion
	}
	if read.version.version == "" && f.State.Stop != nil {
		f.fail("its version cannot be read while the host is off, as it must be for this image")
		return needNothing
	}
	image, _ := f.component.Target()
	if image.Version != f.Version || !baseline.Older(read.version.version, f.Version) {
		f.to(stepDropped) // the report, or the configuration, is out of date
		return needNothing
	}
	return needUpload
}

// rejectImage drops a flash whose file cannot be read or has the wrong checksum.
func (f flasher) rejectImage(err error) error {
	if errors.Is(err, context.Canceled) {
		return err
	}
	f.to(stepDropped)
	f.BadImage, f.Error = true, err.Error()
	return nil
}

func (f flasher) uploadWrite(image redfish.Image, found installed) rules.Write {
	scope := redfish.ScopeOf(f.Report, image)
	return rules.Write{
		Action: rules.Flash, Image: image, Enabled: f.Config.Firmware.Autoupdate,
		Detail: fmt.Sprintf("%s from %s to %s", f.Component, found.version, f.Version),
		Intend: func(a rules.Activity) {
			f.Before = snapshot(a, found.unread)
			f.Parts, f.Remaining = found.parts, len(image.Parts)-len(scope.Parts)
			f.AwaitsBoot, f.OutlastsTask = scope.AwaitsBoot, scope.OutlastsTask
			f.to(stepSent)
		},
		Sent: func(task string) { f.Task, f.Since = task, f.Now },
		Undo: func() { f.to(stepUpload) },
	}
}

// afterUpload blames the image only for a plain refusal. A BMC that is busy or in lockdown is tried again.
func (f flasher) afterUpload(err error) error {
	if rules.TurnedDown(err) {
		f.ReachedBMC = true
		f.fail("the BMC refused the upload: %v", err)
		return nil
	}
	f.ReachedBMC = err == nil
	if err == nil && f.Task != "" {
		f.to(stepTask)
	}
	return err
}

// watch looks for the end of a flash, and moves on only once there is evidence of it.
func (f flasher) watch(read reading) need {
	if f.Ended {
		return f.startActivation(read)
	}
	if read.evidence == nil {
		return needEvidence
	}
	verdict := read.evidence.verdict()
	f.Running = verdict == flashRunning
	switch {
	// After a failure, a host that is off must still be switched on again. The version then decides.
	case verdict == flashWritten, verdict == flashFailed && f.Activation.SwitchedOff:
		f.Ended = true
		return f.startActivation(read)
	case verdict == flashFailed && read.version == nil:
		return needVersion
	case verdict == flashFailed && f.runs(read.version):
		f.to(stepConfirmed)
	case verdict == flashFailed && read.evidence.obstacle != "":
		f.to(stepDropped)
		f.Obstacle, f.Error = read.evidence.obstacle, read.evidence.message
	case verdict == flashFailed:
		f.fail("the BMC says that the update failed: %s", read.evidence.message) // no reset follows
	case verdict == flashLost:
		f.fail("the upload got no reply, and the BMC shows no trace of it")
	case verdict == flashStaged && !f.Staged:
		f.Staged = true
		f.Activation = rules.Sequence{Actions: rules.Reboot(f.Report.Kind)}
		f.to(stepActivate)
	}
	return needNothing
}

// watchAgain goes back to looking for the end of the flash.
func (f flasher) watchAgain() {
	f.to(stepSent)
	if f.Task != "" {
		f.Step = stepTask
	}
}

// startActivation starts what makes a written image run, unless it runs already.
func (f flasher) startActivation(read reading) need {
	switch image, _ := f.component.Target(); {
	case len(f.Activation.Actions) > 0:
		f.to(stepActivate) // the activation was broken off to look for the end of the flash
	case read.version == nil:
		return needVersion
	case f.runs(read.version) && drainsFor(f.Component, image.PowerDrains) == 0:
		f.to(stepConfirmed)
	default:
		f.Activation = rules.Sequence{Actions: activation(f.Report, f.Component, image.PowerDrains, f.Retries > 0)}
		f.to(stepActivate)
	}
	return needNothing
}

func (f flasher) activate(read reading) need {
	switch {
	case !f.Ended && !f.Staged:
		f.watchAgain() // a stored step may have been reached without evidence
		return needNothing
	case !f.Activation.MayMissRestart():
	case read.version == nil:
		return needVersion
	case f.runs(read.version):
		f.Activation.Shift()
	}
	return needActivation
}

func (f flasher) afterActivation(done bool, err error) error {
	if done && f.SeenPower != nil && *f.SeenPower == inventory.PowerOn {
		f.State.Stop = nil
		f.noteFirstBoot()
	}
	switch {
	case done && f.Ended:
		f.to(stepConfirm)
	case done:
		f.watchAgain() // a staged image is written as the host boots
	}
	return err
}

// confirm gives the verdict. A BMC that does not answer gets none, however long it takes.
func (f flasher) confirm(read reading) need {
	switch settings := f.Config.Firmware; {
	case read.version == nil:
		return needVersion
	case f.runs(read.version):
		f.to(stepConfirmed)
	case f.Now.Sub(f.Since) <= settings.ResetTimeout.Duration:
	case f.shows(read.version):
		f.to(stepConfirmed) // the new firmware lists fewer parts for good
	case !f.Ended:
		f.watchAgain()
	case f.Activation.Unsure && f.Resends < maxLost && !settings.NoResetRetries:
		f.Resends++
		return f.startActivation(read)
	case f.Retries > 0 || settings.NoResetRetries:
		f.fail("it still shows %q, %s after the restart%s",
			read.version.version, settings.ResetTimeout.Duration, f.missedDrain())
	default:
		f.Retries++
		return f.startActivation(read)
	}
	return needNothing
}

// missedDrain completes a sentence on a flash whose host got an off and on in place of an AC cycle.
func (f *flash) missedDrain() string {
	if !f.Activation.NoACCycle {
		return ""
	}
	return "; the BMC takes no AC cycle, so the host kept its standby power"
}
