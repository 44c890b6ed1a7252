package preingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"time"

	"github.com/muster/muster/internal/bmc"
	hardware "github.com/muster/muster/internal/bmc/change"
	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/model/reason"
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

// maxLost bounds how often a write that may never have arrived is made up for.
const maxLost = 4

// flash is one attempt to bring one component to one version.
type flash struct {
	update

	Step  step      `json:"step"`
	Since time.Time `json:"since"`
	Task  string    `json:"task,omitempty"`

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

	Activation hardware.Sequence `json:"activation,omitzero"`
	// Retries counts the activations after the first, and Resends those that stood in for one which may have been lost.
	Retries int `json:"retries,omitempty"`
	Resends int `json:"resends,omitempty"`
	// Silent is the first of an unbroken run of looks that got no good answer.
	Silent time.Time `json:"silent,omitzero"`

	// Late says that the step is past its deadline, and Error what went wrong.
	Late     bool   `json:"late,omitempty"`
	Error    string `json:"error,omitempty"`
	BadImage bool   `json:"bad_image,omitempty"`
	// Blame says that the BMC has judged the image, so that a failure counts against it; Booked, that it has.
	Blame  bool `json:"blame,omitempty"`
	Booked bool `json:"booked,omitempty"`
}

func (f *flash) pending() reason.Outcome {
	if f.Late && f.mayBeWriting() && !f.Running && !f.gone() {
		return reason.FlashUnconfirmed.Blocked("%s %s: %s", f.Component, f.Version, f.Error)
	}
	if f.Late {
		return reason.FirmwareLate.Blocked("%s %s: %s", f.Component, f.Version, f.Error)
	}
	doing := map[step]string{
		stepSent: "waiting for a sign that the BMC has written it", stepTask: "the BMC is writing it",
		stepActivate: "restarting", stepConfirm: "waiting for the new version to show",
	}
	return reason.UpdatingFirmware.Pending("%s from %s to %s: %s", f.Component, f.From, f.Version, cmp.Or(doing[f.Step], "uploading"))
}

// flasher is a flash in conversation with its BMC.
type flasher struct {
	*session
	*flash

	images *images
	// unread has the members of the firmware inventory that current last found unreadable.
	unread []string
}

func (f *flasher) to(next step) {
	f.Step, f.Since, f.Late, f.Silent = next, f.Now(), false, time.Time{}
	f.Overruled = false
}

func (f *flasher) fail(format string, args ...any) {
	f.to(stepFailed)
	f.Error = fmt.Sprintf(format, args...)
}

// run takes the flash through as many steps as need no waiting.
func (f *flasher) run(ctx context.Context) error {
	model, _ := f.Config.Model(f.Report.Vendor, f.Report.Model)
	component := model.Components[f.Component]
	steps := map[step]func(context.Context, config.Component) error{
		stepUpload: f.upload, stepSent: f.watch, stepTask: f.watch, stepActivate: f.activate, stepConfirm: f.confirm,
	}
	for steps[f.Step] != nil {
		before, late := f.Step, f.Late
		err := steps[f.Step](ctx, component)
		switch {
		case errors.Is(err, hardware.ErrForbidden):
			f.Error = fmt.Sprintf("%s %s, at step %s: %v", f.Component, f.Version, f.Step, err)
			f.to(stepDropped)
			return nil
		case err != nil && f.Step == stepUpload:
			f.LetGo() // nothing was sent, so no one need wait for this BMC to mend
			return err
		case err != nil && !hardware.Fault(err):
			if ctx.Err() == nil { // the BMC is back, and a write needs its gates
				f.Late, f.Silent = false, time.Time{}
			}
			return err
		case err != nil:
			if f.wait(err); away(err) || f.Late && !late {
				return nil
			}
			return err
		case f.Step == before, f.Step == stepConfirm, f.Step == stepTask && before == stepSent:
			f.wait(nil)
			return nil
		case late:
			return nil // it has let go of its gates, and must pass them again
		}
	}
	return nil
}

// away reports a fault that a BMC in mid-update is expected to show, and that needs no reason of its own.
func away(err error) bool {
	switch bmc.ClassOf(err) {
	case "", redfish.ClassUnauthorized, redfish.ClassPasswordChange, redfish.ClassCertificate:
		return false
	default:
		return !hardware.TurnedDown(err)
	}
}

// wait sets the next look, and marks a flash that is past a deadline. Silence is timed from
// when it was first seen, so that an outage of Muster's own is not held against the BMC.
func (f *flasher) wait(silence error) {
	settings, now := f.Config.Firmware, f.Now()
	if silence == nil {
		f.Silent = time.Time{}
	} else if f.Silent.IsZero() {
		f.Silent = now
	}
	var late string
	switch reset := settings.ResetTimeout.Duration; {
	case silence != nil && now.Sub(f.Silent) > reset:
		late = fmt.Sprintf("the BMC has given no good answer for more than %s: %v", reset, silence)
	case silence != nil:
	case f.mayBeWriting() && f.overdue() && f.Running:
		late = fmt.Sprintf("the update has run for more than %s", settings.TaskTimeout.Duration)
	case f.mayBeWriting() && f.overdue():
		late = fmt.Sprintf("after %s, the BMC has not shown whether the update is over", settings.TaskTimeout.Duration)
	case f.Step == stepActivate && now.Sub(f.Activation.Since) > reset+f.Config.Changes.SettleTime.Duration:
		late = fmt.Sprintf("%s has not taken effect", f.Activation.Actions[0])
	}
	next := hardware.Poll(f.Since, now, settings.RunInterval.Duration)
	if late != "" && !f.Late {
		next = 0 // to have it booked
	}
	f.Late, f.Error = late != "", late
	f.Retry(f.pending(), next)
}

// gone reports a BMC that has been silent past its deadline.
func (f *flash) gone() bool { return f.Late && !f.Silent.IsZero() }

// current reads whether the oldest of the component's parts runs the wanted version.
func (f *flasher) current(ctx context.Context, c config.Component) (have string, ok bool, _ error) {
	if c.ReportedAs == nil {
		return "", false, hardware.ErrForbidden // it has left the configuration
	}
	client, err := f.Client(ctx)
	if err != nil {
		return "", false, err
	}
	firmware, unread, err := client.FirmwareMatching(ctx, c.ReportedAs.MatchString)
	f.unread = unread
	have = running(c, firmware)
	return have, err == nil && sameVersion(have, f.Version), err
}

func (f *flasher) upload(ctx context.Context, c config.Component) error {
	image, _ := c.Target()
	have, _, err := f.current(ctx, c)
	if err != nil {
		return err
	}
	if image.Version != f.Version || !older(have, f.Version) {
		f.to(stepDropped) // the report, or the configuration, is out of date
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, f.Config.Firmware.UploadTimeout.Duration)
	defer cancel()
	send := func(c *redfish.Client) (string, error) { return c.SimpleUpdate(ctx, image.URL) }
	if image.Filename != "" {
		file, size, err := f.images.open(image)
		if err != nil {
			f.to(stepDropped)
			f.BadImage, f.Error = true, err.Error()
			return nil
		}
		defer file.Close()
		send = func(c *redfish.Client) (string, error) {
			return c.Upload(ctx, filepath.Base(image.Filename), file, size)
		}
	}
	settings := f.Config.Firmware
	err = f.Write(ctx, hardware.Write{
		Enabled: settings.Autoupdate, What: "flash", Detail: fmt.Sprintf("%s from %s to %s", f.Component, have, f.Version),
		Disruptive: true, Away: settings.TaskTimeout.Duration + settings.ResetTimeout.Duration,
		Idle:   func(a hardware.Activity) { f.Before = snapshot(a, f.unread) },
		Intend: func() { f.to(stepSent) }, Refused: func() { f.to(stepUpload) },
		Send: func(c *redfish.Client) (err error) {
			f.Task, err = send(c)
			f.Since = f.Now()
			return err
		},
	})
	if e, ok := errors.AsType[*redfish.Error](err); ok && hardware.TurnedDown(err) && e.Status != http.StatusConflict {
		f.Blame = true
		f.fail("the BMC refused the upload: %v", err)
		return nil
	}
	if f.Blame = err == nil; f.Blame && f.Task != "" {
		f.to(stepTask)
	}
	return err
}

// written starts what makes the image run, unless it runs already.
func (f *flasher) written(ctx context.Context, c config.Component) error {
	if len(f.Activation.Actions) > 0 {
		f.to(stepActivate) // it was broken off to look for the end of the flash
		return nil
	}
	image, _ := c.Target()
	_, ok, err := f.current(ctx, c)
	switch {
	case err != nil:
	case ok && image.PowerDrains == 0:
		f.to(stepConfirmed)
	default:
		f.Activation = hardware.Sequence{Actions: activation(f.Report, f.Component, image.PowerDrains, f.Retries > 0)}
		f.to(stepActivate)
	}
	return err
}

func (f *flasher) activate(ctx context.Context, _ config.Component) error {
	if !f.Ended && !f.Staged {
		f.watchAgain() // a stored step may have been reached without evidence
		return nil
	}
	done, err := f.Advance(ctx, &f.Activation, f.Config.Firmware.Autoupdate, "to run "+f.Component+" "+f.Version)
	switch {
	case done && f.Ended:
		f.to(stepConfirm)
	case done:
		f.watchAgain() // a staged image is written as the host boots
	}
	return err
}

// confirm gives the verdict. A BMC that does not answer gets none, however long it takes.
func (f *flasher) confirm(ctx context.Context, c config.Component) error {
	have, ok, err := f.current(ctx, c)
	settings := f.Config.Firmware
	switch {
	case ok:
		f.to(stepConfirmed)
	case err != nil || f.Now().Sub(f.Since) <= settings.ResetTimeout.Duration:
	case !f.Ended:
		f.watchAgain()
	case f.Activation.Unsure && f.Resends < maxLost && !settings.NoResetRetries:
		f.Resends++
		return f.written(ctx, c)
	case f.Retries > 0 || settings.NoResetRetries:
		f.fail("it still shows %q, %s after the restart", have, settings.ResetTimeout.Duration)
	default:
		f.Retries++
		return f.written(ctx, c)
	}
	return err
}
