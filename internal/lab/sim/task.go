package sim

import (
	"net/http"
	"path"
	"slices"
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
	number           int
	id, name, target string
	state            taskState
	status, message  string
	start, end       time.Time
}

// addTask returns the new task's id. A BMC that has forgotten its tasks counts from 0 again.
func (b *BMC) addTask(name string, state taskState, target string) string {
	n := 0
	if len(b.tasks) > 0 {
		n = b.tasks[len(b.tasks)-1].number + 1
	}
	id := b.vendor.taskID(n)
	t := task{number: n, id: id, name: name, target: target, state: state, start: b.now()}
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

// shownTask finds a task that the BMC admits to having.
func (s *state) shownTask(id string) (task, bool) {
	i := s.taskIndex(id)
	if i < 0 || s.flashStyle.hides(s.tasks[i]) {
		return task{}, false
	}
	return s.tasks[i], true
}

// taskPaths returns the path of each shown task under a collection.
func (s *state) taskPaths(collection string) []string {
	var paths []string
	for _, t := range s.tasks {
		if !s.flashStyle.hides(t) {
			paths = append(paths, collection+"/"+t.id)
		}
	}
	return paths
}

func (b *BMC) monitor(id string) answer {
	t, ok := b.shownTask(id)
	if !ok {
		return notFound(taskMonitors + "/" + id)
	}
	a := answer{status: http.StatusOK, body: b.vendor.describeTask(&b.state, t)}
	if t.end.IsZero() {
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

// taskBody returns the collection of tasks, or one of its members, or nil.
func (v *view) taskBody(uri string) object {
	if uri == model.Tasks {
		return model.Collection(uri, "Task", v.taskPaths(uri)...)
	}
	if len(v.tasks) == 0 || path.Dir(uri) != model.Tasks {
		return nil
	}
	t, ok := v.shownTask(path.Base(uri))
	if !ok {
		return nil
	}
	return v.vendor.describeTask(&v.state, t)
}
