package preingest

import (
	"cmp"
	"slices"
	"time"

	"github.com/muster/muster/internal/bmc/change/rules"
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

func snapshot(a rules.Activity, unread []string) before {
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
	now    rules.Activity
	// task is the state of the upload's task, and empty if none can be read.
	task redfish.TaskState
	// outsideTasks says that the BMC may write an image with no task, or with a task for the download alone.
	outsideTasks bool
	// needsVersion says that the installation outlasts its task, so that only the new version shows its end.
	needsVersion bool
	// installed says that the component shows the new version.
	installed bool
	// sawProgress says that the update service or the firmware inventory has shown this flash in progress.
	sawProgress bool
	// settled says that nothing has shown progress for changes.settle_time, which bridges
	// the pause between a BMC's fetching an image and its writing it.
	settled bool
	// rested says that nothing has shown progress for reset_timeout, and untraced that the upload also got no reply.
	rested, untraced bool
	// message is the BMC's own words on the flash.
	message string
	// obstacle is set if the task failed for a cause other than its image.
	obstacle redfish.Class
}

// weigh makes evidence of a look at the BMC, and notes in the flash what later looks must know.
func (f flasher) weigh(task redfish.Task, a rules.Activity) evidence {
	if a.Misses(f.Before.Unread) {
		a.StatusRead = false
	}
	if task.State == "" {
		task = f.adoptTask(a)
	}
	quiet := f.trackProgress(a)
	rested := quiet >= f.Config.Firmware.ResetTimeout.Duration
	return evidence{
		before: f.Before, now: a, task: task.State, sawProgress: f.SawProgress,
		outsideTasks: !redfish.VendorOf(f.Report).ListsUpdates,
		settled:      quiet >= f.Config.Changes.SettleTime.Duration,
		rested:       rested,
		untraced:     rested && !f.ReachedBMC,
		message:      cmp.Or(task.Message, a.Status.Word),
		needsVersion: f.OutlastsTask,
		obstacle:     task.Obstacle,
	}
}

// adoptTask finds the flash's task in the BMC's list, and returns the zero Task if it is not there.
func (f flasher) adoptTask(a rules.Activity) redfish.Task {
	sent := f.Since
	if skew := f.Report.ClockSkewSeconds; skew != nil {
		sent = sent.Add(time.Duration(*skew) * time.Second)
	}
	task, found := f.Before.newTask(a.Tasks, sent)
	if found {
		f.Task, f.Step, f.ReachedBMC = cmp.Or(task.Job, task.Path), stepTask, true
	}
	if task.State == redfish.TaskGone {
		return redfish.Task{}
	}
	return task.Task
}

// trackProgress notes whether the BMC shows progress, and returns for how long it has shown none.
func (f flasher) trackProgress(a rules.Activity) time.Duration {
	busy := a.Status.State == redfish.UpdateRunning || len(a.Updating) > 0
	if busy && len(a.Signs) > 0 {
		f.SawProgress, f.ReachedBMC = true, true
	}
	if busy || len(a.Signs) > 0 || !a.StatusRead {
		f.Quiet = time.Time{}
		return 0
	}
	if f.Quiet.IsZero() {
		f.Quiet = f.Now
	}
	return f.Now.Sub(f.Quiet)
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
	taskRuns := e.task == redfish.TaskRunning || e.task == redfish.TaskScheduled && !e.now.AwaitsBoot
	taskProvesWritten := taskDone && !e.outsideTasks
	quietLongEnough := e.now.StatusRead && e.settled && status != redfish.UpdateRunning
	switch {
	case taskRuns, len(e.now.Signs) > 0:
		return flashRunning
	case e.task == redfish.TaskFailed:
		return flashFailed
	case e.needsVersion && taskDone && !e.installed:
		return flashUnknown
	case taskProvesWritten, e.installed:
		return flashWritten
	case e.task == redfish.TaskStaged, e.task == redfish.TaskScheduled:
		return flashStaged
	case !quietLongEnough:
		return flashUnknown
	}
	// An outcome stays on show until the next update, so only one that has changed is about this flash.
	newOutcome := status != redfish.UpdateIdle && status != e.before.Status && e.before.Status != statusUnknown
	switch {
	case status == redfish.UpdateFailed && (e.sawProgress || newOutcome):
		return flashFailed
	case e.sawProgress, newOutcome, taskDone:
		return flashWritten
	case e.rested && status == redfish.UpdateSucceeded:
		// This success may be the flash before, or one that Muster was not there to see. Either way the BMC
		// says that it is writing nothing, so the image is activated, and its version decides.
		return flashWritten
	case e.untraced && e.wouldShowFlash():
		return flashLost
	}
	return flashUnknown
}

// wouldShowFlash reports whether the BMC lists every update as a task, or else names the state of its update service.
func (e evidence) wouldShowFlash() bool {
	return e.before.TasksRead && e.now.TasksRead && (!e.outsideTasks || e.now.Status.HasState)
}
