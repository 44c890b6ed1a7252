package preingest

import (
	"slices"
	"time"

	hardware "github.com/muster/muster/internal/bmc/change"
	"github.com/muster/muster/pkg/redfish"
)

// A reset in mid-flash can ruin a board. So a flash counts as running from the moment that its
// image may have been sent, until the BMC gives evidence of an end. The passing of time is none.

// before is what a BMC showed just before an upload, which therefore says nothing about that upload.
type before struct {
	Status    redfish.UpdateState `json:"status,omitempty"`
	Tasks     []string            `json:"tasks,omitempty"`
	TasksRead bool                `json:"tasks_read,omitempty"`
	// Unread has the members of the firmware inventory that could not be read.
	Unread []string `json:"unread,omitempty"`
}

func snapshot(a hardware.Activity, unread []string) before {
	b := before{Status: a.Status.State, TasksRead: a.TasksRead, Unread: unread}
	if !a.StatusRead {
		b.Status = statusUnknown
	}
	for _, task := range a.Tasks {
		b.Tasks = append(b.Tasks, taskKey(task))
	}
	return b
}

const statusUnknown redfish.UpdateState = "unknown"

// taskKey includes the time, since OpenBMC numbers its tasks from 0 again after a restart.
func taskKey(task redfish.UpdateTask) string {
	return task.Path + " " + task.Started.UTC().Format(time.RFC3339)
}

// clockSlack allows for a BMC's clock being known only roughly.
const clockSlack = time.Minute

// newTask returns the newest task that began with the upload or after it. The time of the
// upload, on the BMC's clock, decides only if the tasks could not be listed beforehand.
func (b before) newTask(tasks []redfish.UpdateTask, sent time.Time) (redfish.UpdateTask, bool) {
	for _, task := range slices.Backward(tasks) {
		if slices.Contains(b.Tasks, taskKey(task)) {
			continue
		}
		if b.TasksRead || task.State == redfish.TaskRunning || task.Started.After(sent.Add(-clockSlack)) {
			return task, true
		}
	}
	return redfish.UpdateTask{}, false
}

// evidence is what is known of a flash at one look.
type evidence struct {
	before before
	now    hardware.Activity
	// task is the state of the upload's task, and empty if none can be read.
	task redfish.TaskState
	// outsideTasks says that the BMC may write an image with no task for it. A task of its may cover only the download.
	outsideTasks bool
	// installed says that the component shows the new version.
	installed bool
	// sawProgress says that the update service or the firmware inventory has shown this flash in progress.
	sawProgress bool
	// settled says that nothing has shown progress for changes.settle_time, which bridges
	// the pause between a BMC's fetching an image and its writing it.
	settled bool
	// untraced says that the upload got no reply, and that nothing has shown progress for reset_timeout.
	untraced bool
}

// verdict is what the evidence allows.
type verdict string

const (
	flashRunning verdict = "running"
	flashUnknown verdict = "unknown"
	// flashStaged waits for a restart, at which the image is written.
	flashStaged  verdict = "staged"
	flashWritten verdict = "written"
	flashFailed  verdict = "failed"
	// flashLost never began.
	flashLost verdict = "lost"
)

func (e evidence) verdict() verdict {
	status := e.now.Status.State
	taskDone := e.task == redfish.TaskSucceeded || e.task == redfish.TaskDoubtful
	switch {
	case e.task == redfish.TaskRunning, e.task == redfish.TaskScheduled && !e.now.AwaitsBoot, len(e.now.Signs) > 0:
		return flashRunning
	case e.task == redfish.TaskFailed:
		return flashFailed
	case taskDone && !e.outsideTasks, e.installed:
		return flashWritten
	case e.task == redfish.TaskStaged, e.task == redfish.TaskScheduled:
		return flashStaged
	case !e.now.StatusRead || !e.settled || status == redfish.UpdateRunning:
		return flashUnknown
	}
	// An outcome stays on show until the next update, so only one that has changed is about this flash.
	newOutcome := status != redfish.UpdateIdle && status != e.before.Status && e.before.Status != statusUnknown
	switch {
	case status == redfish.UpdateFailed && (e.sawProgress || newOutcome):
		return flashFailed
	case e.sawProgress, newOutcome, taskDone:
		return flashWritten
	case e.untraced && e.wouldShowFlash():
		return flashLost
	}
	return flashUnknown
}

// wouldShowFlash reports whether the BMC lists every update as a task, or else names the state of its update service.
func (e evidence) wouldShowFlash() bool {
	return e.before.TasksRead && e.now.TasksRead && (!e.outsideTasks || e.now.Status.Word != "")
}
