package preingest

import (
	"cmp"
	"context"
	"errors"
	"time"

	hardware "github.com/muster/muster/internal/bmc/change"
	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

// watch looks for the end of a flash, and moves on only once there is evidence of it.
func (f *flasher) watch(ctx context.Context, c config.Component) error {
	if f.Ended {
		return f.written(ctx, c)
	}
	e, message, err := f.look(ctx, c)
	if err != nil {
		f.Quiet = time.Time{}
		return err
	}
	v := e.verdict()
	f.Running = v == flashRunning
	if v == flashFailed && f.Activation.SwitchedOff {
		v = flashWritten // the host must be switched on again; the version then decides
	}
	switch v {
	case flashWritten:
		f.Ended = true
		return f.written(ctx, c)
	case flashFailed:
		return f.failUnlessInstalled(ctx, c, message)
	case flashLost:
		f.fail("the upload got no reply, and the BMC shows no trace of it")
	case flashStaged:
		if !f.Staged {
			f.Staged = true
			f.Activation = hardware.Sequence{Actions: hardware.Reboot(f.Report.Kind)}
			f.to(stepActivate)
		}
	case flashRunning, flashUnknown:
	}
	return nil
}

// look gathers the evidence, and the BMC's own words on the flash.
func (f *flasher) look(ctx context.Context, c config.Component) (e evidence, message string, _ error) {
	task, err := f.readTask(ctx)
	if err != nil {
		return e, "", err
	}
	// The other places are read for an overdue task too, so that the operator's word covers what they show.
	if task.State == redfish.TaskRunning && !f.overdue() {
		f.Quiet = time.Time{}
		return evidence{task: task.State}, "", nil
	}
	activity, err := f.Activity(ctx, task.State == "")
	if err != nil {
		return e, "", err
	}
	if activity.Misses(f.Before.Unread) {
		activity.StatusRead = false
	}
	if task.State == "" {
		task = f.adoptTask(activity)
	}
	quiet := f.trackProgress(activity)
	e = evidence{
		before: f.Before, now: activity, task: task.State, outsideTasks: !f.ListsUpdates(), sawProgress: f.SawProgress,
		settled:  quiet >= f.Config.Changes.SettleTime.Duration,
		untraced: !f.Blame && quiet >= f.Config.Firmware.ResetTimeout.Duration,
	}
	if task.State == "" || task.State == redfish.TaskStaged {
		_, e.installed, err = f.current(ctx, c)
		if err != nil && !hardware.Unreadable(err) && !errors.Is(err, hardware.ErrForbidden) {
			return e, "", err
		}
	}
	return e, cmp.Or(task.Message, activity.Status.Word), nil
}

func (f *flasher) overdue() bool {
	return f.Now().Sub(f.Since) > f.Config.Firmware.TaskTimeout.Duration
}

// readTask returns the zero Task if the flash has none, or none that can be read now.
func (f *flasher) readTask(ctx context.Context) (redfish.Task, error) {
	client, err := f.Client(ctx)
	if err != nil || f.Task == "" {
		return redfish.Task{}, err
	}
	task, err := client.Task(ctx, f.Task)
	f.Task = cmp.Or(task.Job, f.Task) // the job may outlast its task
	if hardware.Unreadable(err) || task.State == redfish.TaskGone {
		return redfish.Task{}, nil
	}
	return task, err
}

// adoptTask finds the flash's task in the BMC's list, and returns the zero Task if it is not there.
func (f *flasher) adoptTask(a hardware.Activity) redfish.Task {
	sent := f.Since
	if skew := f.Report.ClockSkewSeconds; skew != nil {
		sent = sent.Add(time.Duration(*skew) * time.Second)
	}
	task, found := f.Before.newTask(a.Tasks, sent)
	if found {
		f.Task, f.Step, f.Blame = cmp.Or(task.Job, task.Path), stepTask, true
	}
	if task.State == redfish.TaskGone {
		return redfish.Task{}
	}
	return task.Task
}

// trackProgress notes whether the BMC shows progress, and returns for how long it has shown none.
func (f *flasher) trackProgress(a hardware.Activity) time.Duration {
	busy := a.Status.State == redfish.UpdateRunning || len(a.Updating) > 0
	if busy && len(a.Signs) > 0 {
		f.SawProgress, f.Blame = true, true
	}
	if busy || len(a.Signs) > 0 || !a.StatusRead {
		f.Quiet = time.Time{}
		return 0
	}
	if f.Quiet.IsZero() {
		f.Quiet = f.Now()
	}
	return f.Now().Sub(f.Quiet)
}

// failUnlessInstalled ends a flash that the BMC says has failed. No reset follows.
func (f *flasher) failUnlessInstalled(ctx context.Context, c config.Component, message string) error {
	_, installed, err := f.current(ctx, c)
	switch {
	case err != nil:
		return err
	case installed:
		f.to(stepConfirmed)
	default:
		f.fail("the BMC says that the update failed: %s", message)
	}
	return nil
}

// watchAgain goes back to looking for the end of the flash.
func (f *flasher) watchAgain() {
	f.to(stepSent)
	if f.Task != "" {
		f.Step = stepTask
	}
}

// mayBeWriting reports a flash that may be running, as far as Muster knows. A BMC that is silent
// after its reset counts, since a root of trust copies an image while the BMC is down.
func (f *flash) mayBeWriting() bool {
	if f == nil || f.Overruled {
		return false
	}
	watching := f.Step == stepSent || f.Step == stepTask
	return watching && !f.Ended || f.gone()
}

// overrule takes the operator's word that nothing is being written.
func (f *flash) overrule() {
	if f == nil || f.Step == stepUpload {
		return
	}
	f.Ended, f.Overruled = true, true
}

// MayBeFlashing says which of the BMCs may be writing an image that Muster sent.
// It is for the service's own use; Queries cannot be built outside this module.
func MayBeFlashing(ctx context.Context, q *db.Queries, macs []inventory.MAC) (map[inventory.MAC]bool, error) {
	states, err := hardware.States[state](ctx, q, phase, macs)
	flashing := map[inventory.MAC]bool{}
	for mac, s := range states {
		flashing[mac] = s.Flash.mayBeWriting()
	}
	return flashing, err
}

// explainAbsence keeps the BMC marked as disturbed for as long as its flash lasts, so that a
// restart and a new certificate count as Muster's doing. A BMC that has been silent past its
// deadline gets no more time: by then another device may be the one that answers.
func (b *batch) explainAbsence(ctx context.Context, v *visit, f *flash) error {
	span := max(v.Config.Firmware.ResetTimeout.Duration, 2*v.Config.Firmware.RunInterval.Duration)
	until := v.Endpoint.DisturbedUntil
	if f.gone() || until != nil && until.After(b.tx.Now.Add(span)) {
		return nil
	}
	// The margin spares most looks a write.
	return b.tx.EndpointDisturb(ctx, b.tx.Now.Add(span+span/4), v.MAC)
}
