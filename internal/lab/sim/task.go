package sim

import (
	"cmp"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/muster/muster/internal/lab/sim/model"
)

const (
	taskMonitors = model.Root + "/TaskService/TaskMonitors"
	// maxTasks is how many a BMC remembers.
	maxTasks = 100
)

type taskState string

const (
	taskPending     taskState = "Pending"
	taskRunning     taskState = "Running"
	taskStaged      taskState = "UserIntervention"
	taskCompleted   taskState = "Completed"
	taskException   taskState = "Exception"
	taskInterrupted taskState = "Interrupted"
)

type task struct {
	id, name, target string
	state            taskState
	status, message  string
	start, end       time.Time
}

// addTask returns the new task's id. OpenBMC counts from 0 again after a restart.
func (b *BMC) addTask(name string, state taskState, target string) string {
	n := 0
	if len(b.tasks) > 0 {
		n, _ = strconv.Atoi(strings.TrimPrefix(b.tasks[len(b.tasks)-1].id, "JID_"))
		n++
	}
	id := strconv.Itoa(n)
	if b.model.IDRAC {
		id = "JID_" + strconv.Itoa(max(n, 100_000_000))
	}
	t := task{id: id, name: name, target: target, state: state, start: b.now()}
	t.status, t.message = "OK", "The task was accepted."
	b.tasks = slices.Concat(b.tasks[max(0, len(b.tasks)+1-maxTasks):], []task{t})
	return id
}

func (s *state) taskIndex(id string) int {
	return slices.IndexFunc(s.tasks, func(t task) bool { return t.id == id })
}

func (b *BMC) setTaskState(id string, state taskState) {
	if i := b.taskIndex(id); i >= 0 {
		b.tasks = slices.Clone(b.tasks)
		b.tasks[i].state = state
	}
}

func (b *BMC) endTask(id string, state taskState, status, message string) {
	if i := b.taskIndex(id); i >= 0 {
		b.tasks = slices.Clone(b.tasks)
		t := &b.tasks[i]
		t.state, t.status, t.message, t.end = state, status, message, b.now()
	}
}

// accepted answers the write that began a task. An iDRAC sends no body.
func (b *BMC) accepted(id string) answer {
	a := answer{status: http.StatusAccepted}
	if b.model.IDRAC {
		return a.with("Location", model.Tasks+"/"+id)
	}
	a.body = b.describe(b.tasks[b.taskIndex(id)])
	return a.with("Location", taskMonitors+"/"+id)
}

func (b *BMC) monitor(id string) answer {
	i := b.taskIndex(id)
	if i < 0 || b.flashStyle.hides(b.tasks[i]) {
		return notFound(taskMonitors + "/" + id)
	}
	a := answer{status: http.StatusOK, body: b.describe(b.tasks[i])}
	if b.tasks[i].end.IsZero() {
		a.status = http.StatusAccepted
		return a.with("Location", taskMonitors+"/"+id)
	}
	return a
}

func (s *state) describe(t task) object {
	progress := object{"MessageId": "TaskEvent.1.0.3.TaskProgressChanged", "Message": t.message, "Severity": t.status}
	body := object{
		"@odata.id": model.Tasks + "/" + t.id, "@odata.type": "#Task.v1_5_1.Task", "Id": t.id, "Name": t.name,
		"TaskState": string(t.state), "TaskStatus": t.status, "TaskMonitor": taskMonitors + "/" + t.id,
		"StartTime": string(s.appendTime(nil, t.start)), "PercentComplete": 0,
		"Messages": []any{progress}, "Payload": object{"TargetUri": t.target},
	}
	if t.state == taskStaged && s.flashStyle == FlashByScheduledTask {
		body["TaskState"] = "Starting"
		body["Oem"] = object{"Dell": object{"JobState": "Scheduled"}}
	}
	if !t.end.IsZero() {
		body["EndTime"], body["PercentComplete"] = string(s.appendTime(nil, t.end)), 100
	}
	return body
}

// describeJob shows a task as an iDRAC's own job list does.
func describeJob(uri string, t task) object {
	states := map[taskState]string{taskPending: "Scheduled", taskException: "Failed", taskInterrupted: "Failed"}
	jobType := "BIOSConfiguration"
	if t.name == flashTaskName {
		jobType = "FirmwareUpdate"
	}
	return object{
		"@odata.id": uri, "@odata.type": "#DellJob.v1_2_0.DellJob", "Id": t.id, "Name": t.name,
		"JobState": cmp.Or(states[t.state], string(t.state)), "JobType": jobType, "Message": t.message,
	}
}

// taskBody returns a collection of tasks or jobs, or one of their members, or nil.
func (v *view) taskBody(uri string) object {
	if uri == model.Tasks || slices.Contains(v.site.Jobs, uri) {
		var members []string
		for _, t := range v.tasks {
			if !v.flashStyle.hides(t) {
				members = append(members, uri+"/"+t.id)
			}
		}
		if uri == model.Tasks {
			return model.Collection(uri, "Task", members...)
		}
		return model.Collection(uri, "DellJob", members...)
	}
	if len(v.tasks) == 0 {
		return nil
	}
	switch i, parent := v.taskIndex(path.Base(uri)), path.Dir(uri); {
	case i < 0, v.flashStyle.hides(v.tasks[i]):
	case parent == model.Tasks:
		return v.describe(v.tasks[i])
	case slices.Contains(v.site.Jobs, parent):
		return describeJob(uri, v.tasks[i])
	}
	return nil
}
