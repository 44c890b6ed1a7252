package redfish

import (
	"cmp"
	"context"
	"net/http"
	"path"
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
	// TaskStaged has its image in place, and waits for the host to be restarted.
	TaskStaged TaskState = "staged"
	// TaskGone means that the BMC does not show the task. It may have restarted, or only be busy,
	// so this says nothing of whether the work has ended.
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
	case r.body().link() != "", equalsFold(path.Base(path.Dir(task)), "Tasks", "Jobs"):
		return Task{State: TaskGone}, nil // this is no monitor, so the lack of a state is no success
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
	case equalsFold("UserIntervention", state, n.get("Oem", "Dell", "JobState").text()):
		return TaskStaged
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

// taskSummary is a member of the task collection.
type taskSummary struct {
	Task

	link    link
	started time.Time
	update  bool
}

// listTasks returns the BMC's tasks, oldest first. With an error, it still returns those that it saw.
func (c *Client) listTasks(ctx context.Context) (tasks []taskSummary, _ error) {
	ctx, cancel := c.begin(ctx)
	defer cancel()
	root, err := c.Root(ctx)
	if err != nil {
		return nil, err
	}
	taskShape := shape[taskSummary]{
		needs: []string{"TaskState"},
		decode: func(_ string, n node) taskSummary {
			state := taskState(n)
			started, _ := parseTime(n.get("StartTime").text(), "")
			return taskSummary{Task: Task{state, c.taskMessage(n, state)}, started: started, update: isUpdateTask(n)}
		},
	}
	members, gap := taskShape.list(ctx, c, cmp.Or(root.tasks, rootPath+"TaskService").child("Tasks"))
	if root.tasks == "" && isMissing(gap) {
		return nil, nil
	}
	if gap != nil && !isLocal(gap) {
		return nil, gap
	}
	for _, m := range members {
		t, err := taskShape.load(ctx, c, m)
		switch {
		case err == nil:
			t.link = m.link
			tasks = append(tasks, t)
		case isMissing(err):
		case isLocal(err):
			gap = err
		default:
			return tasks, err
		}
	}
	slices.SortFunc(tasks, func(a, b taskSummary) int {
		x, y := a.link.id(), b.link.id() // ids count up
		return cmp.Or(a.started.Compare(b.started), cmp.Compare(len(x), len(y)), cmp.Compare(x, y))
	})
	return tasks, gap
}

// RunningTask returns the path of the newest task that has not ended, whatever it is about,
// or "" if there is none.
func (c *Client) RunningTask(ctx context.Context) (task string, err error) {
	tasks, err := c.listTasks(ctx)
	if err != nil {
		return "", err
	}
	for _, t := range slices.Backward(tasks) {
		if t.State == TaskRunning || t.State == TaskStaged {
			return c.pathOf(t.link), nil
		}
	}
	return "", nil
}
