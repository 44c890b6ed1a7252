package preingest

import (
	"testing"
	"time"

	"github.com/muster/muster/internal/bmc/change/rules"
	"github.com/muster/muster/pkg/redfish"
)

func TestOnlyEvidenceEndsAFlash(t *testing.T) {
	showing := func(state redfish.UpdateState, signs ...string) rules.Activity {
		status := redfish.UpdateStatus{State: state}
		return rules.Activity{Status: status, StatusRead: true, TasksRead: true, Signs: signs}
	}
	idle := showing(redfish.UpdateIdle)
	succeeded, failed := showing(redfish.UpdateSucceeded), showing(redfish.UpdateFailed)
	busy := showing(redfish.UpdateRunning, "writing")
	listed := before{TasksRead: true}
	saysIdle, awaitsBoot := idle, idle
	saysIdle.Status.HasState = true
	awaitsBoot.AwaitsBoot = true
	for name, c := range map[string]struct {
		evidence evidence
		want     verdict
	}{
		"nothing shows":            {evidence{now: idle, settled: true}, flashUnknown},
		"the task runs":            {evidence{task: redfish.TaskRunning, installed: true}, flashRunning},
		"the task is done":         {evidence{task: redfish.TaskSucceeded, now: idle}, flashWritten},
		"writing outlasts a task":  {evidence{task: redfish.TaskSucceeded, now: busy}, flashRunning},
		"the task failed":          {evidence{task: redfish.TaskFailed, now: idle}, flashFailed},
		"the image is staged":      {evidence{task: redfish.TaskStaged, now: idle}, flashStaged},
		"a staged image runs":      {evidence{task: redfish.TaskStaged, now: idle, installed: true}, flashWritten},
		"the new version shows":    {evidence{now: idle, installed: true}, flashWritten},
		"it shows in mid-flash":    {evidence{now: busy, installed: true}, flashRunning},
		"progress has ended":       {evidence{now: idle, sawProgress: true, settled: true}, flashWritten},
		"progress has just paused": {evidence{now: idle, sawProgress: true}, flashUnknown},
		"progress cannot be read":  {evidence{sawProgress: true, settled: true}, flashUnknown},
		"progress ends in error":   {evidence{now: failed, sawProgress: true, settled: true}, flashFailed},
		"a new success":            {evidence{now: succeeded, settled: true}, flashWritten},
		"an earlier success": {
			evidence{before: before{Status: redfish.UpdateSucceeded}, now: succeeded, settled: true}, flashUnknown,
		},
		"a success that may have come unseen is not sent again": {
			evidence{
				before: before{Status: redfish.UpdateSucceeded, TasksRead: true}, now: succeeded,
				settled: true, rested: true, untraced: true,
			},
			flashWritten,
		},
		"a success that may be earlier": {
			evidence{before: before{Status: statusUnknown}, now: succeeded, settled: true}, flashUnknown,
		},
		"no reply and no task":      {evidence{before: listed, now: idle, settled: true, untraced: true}, flashLost},
		"no reply and no task list": {evidence{now: idle, settled: true, untraced: true}, flashUnknown},
		"no reply, and the update service says that it is idle": {
			evidence{before: listed, now: saysIdle, outsideTasks: true, settled: true, untraced: true}, flashLost,
		},
		"no reply from a BMC that may show nothing": {
			evidence{before: listed, now: idle, outsideTasks: true, settled: true, untraced: true}, flashUnknown,
		},
		"a job has just been scheduled": {evidence{task: redfish.TaskScheduled, now: idle}, flashRunning},
		"a scheduled job has rested":    {evidence{task: redfish.TaskScheduled, now: awaitsBoot}, flashStaged},
		"a download's task has just ended": {
			evidence{task: redfish.TaskSucceeded, now: idle, outsideTasks: true}, flashUnknown,
		},
		"nothing follows a download's task": {
			evidence{task: redfish.TaskSucceeded, now: idle, outsideTasks: true, settled: true}, flashWritten,
		},
		"an error follows a download's task": {
			evidence{task: redfish.TaskSucceeded, now: failed, outsideTasks: true, settled: true}, flashFailed,
		},
	} {
		if got := c.evidence.verdict(); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestAnEarlierTaskIsNotTakenForTheUploads(t *testing.T) {
	sent := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	done := redfish.Task{State: redfish.TaskSucceeded}
	earlier := redfish.UpdateTask{Task: done, Path: "/0", Started: sent.Add(-time.Hour)}
	reused := redfish.UpdateTask{Task: done, Path: "/0", Started: sent}
	listed := snapshot(rules.Activity{Tasks: []redfish.UpdateTask{earlier}, TasksRead: true}, nil)
	for _, b := range []before{listed, {}} {
		if _, found := b.newTask([]redfish.UpdateTask{earlier}, sent); found {
			t.Errorf("after %+v, an earlier task is taken", b)
		}
		if _, found := b.newTask([]redfish.UpdateTask{reused}, sent); !found {
			t.Errorf("after %+v, a new task with an old number is missed", b)
		}
	}
}
