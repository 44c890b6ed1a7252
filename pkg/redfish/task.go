package redfish

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"
)

// TaskState is how far a BMC's task has come.
type TaskState string

// The states of a task.
const (
	TaskRunning   TaskState = "running"
	TaskSucceeded TaskState = "succeeded"
	TaskFailed    TaskState = "failed"
	// TaskDoubtful ran to its end, but with errors or a critical status. It may have worked.
	TaskDoubtful TaskState = "doubtful"
	// TaskGone means that the BMC no longer knows the task, as after a restart.
	TaskGone TaskState = "gone"
)

// Task is one reading of a BMC's task.
type Task struct {
	State TaskState
	// Message is the BMC's latest word on the task, or its complaint if it failed.
	Message string
}

// Task reads a task, or a task monitor, by its path.
func (c *Client) Task(ctx context.Context, task string) (Task, error) {
	ctx, cancel := c.begin(ctx)
	defer cancel()
	r, err := c.do(ctx, request{method: http.MethodGet, link: link(task)})
	if isMissing(err) {
		return Task{State: TaskGone}, nil
	}
	if err != nil {
		return Task{}, err
	}
	defer r.release()
	if state := taskState(r.body()); state != "" {
		return Task{State: state, Message: c.taskMessage(r.body(), state)}, nil
	}
	// A monitor answers 202 until it has the operation's own reply to give.
	switch {
	case r.status == http.StatusAccepted:
		return Task{State: TaskRunning}, nil
	case len(r.doc.data) > 0 && r.malformed != nil:
		return Task{}, r.checkObject()
	case c.checkApplied(r, false) != nil:
		return Task{State: TaskFailed, Message: c.explanation(r)}, nil
	}
	return Task{State: TaskSucceeded}, nil
}

// taskState reads a Task or a Job, and is "" for anything else.
func taskState(n node) TaskState {
	state := cmp.Or(n.get("TaskState").text(), n.get("JobState").text())
	status := cmp.Or(n.get("TaskStatus").text(), n.get("JobStatus").text())
	switch {
	case state == "":
		return ""
	case equalsFold(state, "Exception", "Interrupted", "Killed", "Cancelled", "Failed"):
		return TaskFailed
	case equalsFold(state, "CompletedWithErrors"):
		return TaskDoubtful
	case !equalsFold(state, "Completed"):
		return TaskRunning
	case equalsFold(status, "Critical"):
		return TaskDoubtful
	}
	return TaskSucceeded
}

func (c *Client) taskMessage(task node, state TaskState) string {
	var latest, complaint node
	for message := range task.get("Messages").items() {
		latest = message
		severity := cmp.Or(message.get("MessageSeverity").text(), message.get("Severity").text())
		if (state == TaskFailed || state == TaskDoubtful) && !complaint.exists() && equalsFold(severity, "Critical") {
			complaint = message
		}
	}
	return cmp.Or(c.quote(complaint), c.quote(latest), c.scrub(task.get("Message").raw()))
}

// taskSummary is what it takes to find the newest running task.
type taskSummary struct {
	link    link
	running bool
	started time.Time
}

var taskShape = shape[taskSummary]{
	needs: []string{"TaskState"},
	decode: func(_ string, n node) taskSummary {
		started, _ := parseTime(n.get("StartTime").text(), "")
		return taskSummary{running: taskState(n) == TaskRunning, started: started}
	},
}

// RunningTask returns the path of the newest task that has not ended, or "" if there is
// none. It settles an upload whose reply was lost.
func (c *Client) RunningTask(ctx context.Context) (task string, err error) {
	ctx, cancel := c.begin(ctx)
	defer cancel()
	root, err := c.Root(ctx)
	if err != nil {
		return "", err
	}
	members, err := taskShape.list(ctx, c, cmp.Or(root.tasks, rootPath+"TaskService").child("Tasks"))
	if root.tasks == "" && isMissing(err) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	var running []taskSummary
	for _, m := range members {
		t, err := taskShape.load(ctx, c, m)
		if err != nil && !isMissing(err) {
			return "", err
		}
		if t.link = m.link; t.running {
			running = append(running, t)
		}
	}
	if len(running) == 0 {
		return "", nil
	}
	return c.pathOf(slices.MaxFunc(running, func(a, b taskSummary) int {
		x, y := a.link.id(), b.link.id() // ids count up
		return cmp.Or(a.started.Compare(b.started), cmp.Compare(len(x), len(y)), cmp.Compare(x, y))
	}).link), nil
}
