package redfish

import (
	"cmp"
	"context"
	"net/http"
	"path"
	"slices"
	"strings"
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
	// TaskScheduled is a Dell's job that has yet to begin. It may begin by itself, or wait for the host's next boot.
	TaskScheduled TaskState = "scheduled"
	// TaskGone means that the BMC does not show the task. It may have restarted, or only be busy,
	// so this says nothing of whether the work has ended.
	TaskGone TaskState = "gone"
)

// Task is one reading of a BMC's task.
type Task struct {
	State TaskState
	// Message is the task's latest message, or its first critical message if it failed.
	Message string
	// Job is the path of the job that the task has handed its work to, as on a Lenovo.
	// State and Message are then the job's.
	Job string
	// Obstacle is [ClassBusy] or [ClassLockdown] if that is why the task failed, which is no fault of its image.
	Obstacle Class
}

// Task reads a task, or a task monitor, by its path.
func (c *Client) Task(ctx context.Context, task string) (Task, error) {
	ctx, cancel := c.begin(ctx)
	defer cancel()
	t, err := c.readTask(ctx, task)
	if err != nil {
		return t, err
	}
	if t == (Task{State: TaskGone}) {
		return c.readPurgedTask(ctx, link(task))
	}
	t, err = c.followJob(ctx, t)
	if t.State == TaskFailed && t.Obstacle == "" && c.isLockedDown(ctx) {
		t.Obstacle = ClassLockdown
	}
	return t, err
}

// readPurgedTask looks for the record that some BMCs keep of a task that they no longer show.
func (c *Client) readPurgedTask(ctx context.Context, task link) (Task, error) {
	if find := c.root.driver().taskRecords; find != nil {
		for _, record := range find(c.root, task) {
			t, err := c.readTask(ctx, string(record))
			if t.State != TaskGone && !isLocal(err) {
				return t, err
			}
		}
	}
	return Task{State: TaskGone}, nil
}

// followJob returns the state of the job that a task has handed its work to, if it has.
// Such a task says Completed while the job is still writing the image.
func (c *Client) followJob(ctx context.Context, t Task) (Task, error) {
	if t.Job == "" {
		return t, nil
	}
	job, err := c.readTask(ctx, t.Job)
	if err != nil {
		job.State = TaskGone
	}
	job.Job = t.Job
	return job, err
}

func (c *Client) readTask(ctx context.Context, task string) (Task, error) {
	r, err := c.do(ctx, request{method: http.MethodGet, link: link(task)})
	if isMissing(err) {
		return Task{State: TaskGone}, nil
	}
	if err != nil {
		return Task{}, err
	}
	defer r.release()
	if t := c.decodeTask(r.body()); t.State != "" {
		return t, nil
	}
	// A monitor answers 202 until it has the operation's own reply to give.
	switch {
	case r.status == http.StatusAccepted:
		return Task{State: TaskRunning}, nil
	case len(r.doc.data) > 0 && r.malformed != nil:
		return Task{}, r.checkObject()
	case r.body().link() != "", equalsFold(path.Base(path.Dir(task)), "Tasks", "Jobs"):
		return Task{State: TaskGone}, nil // only a task monitor reports success without a state
	case c.checkApplied(r, false) != nil:
		return Task{State: TaskFailed, Message: c.explanation(r), Obstacle: r.obstacle()}, nil
	}
	return Task{State: TaskSucceeded}, nil
}

func (c *Client) decodeTask(n node) Task {
	state := taskState(n)
	t := Task{State: state, Message: c.taskMessage(n, state)}
	if state == TaskFailed {
		t.Obstacle = taskObstacle(n)
	}
	for message := range n.get("Messages").items() {
		if !containsFold(message.get("MessageId").text(), "operationtransitionedtojob") {
			continue
		}
		args := message.get("MessageArgs").links()
		if len(args) == 0 {
			continue
		}
		t.Job = c.pathOf(args[0])
		if t.Job == "" {
			t.State = TaskGone // the work goes on where it cannot be watched
		}
	}
	return t
}

// taskState reads a Task or a Job, and is "" for anything else.
func taskState(n node) TaskState {
	state := cmp.Or(n.get("TaskState").text(), n.get("JobState").text())
	status := cmp.Or(n.get("TaskStatus").text(), n.get("JobStatus").text())
	var vendorState string
	for _, v := range vendors {
		if v.jobState != nil {
			vendorState = cmp.Or(vendorState, v.jobState(n))
		}
	}
	switch {
	case state == "":
		return ""
	case equalsFold(state, "Exception", "Killed", "Cancelled", "Failed"), equalsFold(vendorState, "Failed"):
		return TaskFailed
	case equalsFold(state, "Interrupted") && equalsFold(status, "Critical"):
		return TaskFailed // any other interrupted task is expected to go on
	case equalsFold("UserIntervention", state, vendorState):
		return TaskStaged
	case equalsFold("Scheduled", state, vendorState):
		return TaskScheduled
	case equalsFold(state, "CompletedWithErrors", "Completed with Errors"):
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
		if (state == TaskFailed || state == TaskDoubtful) && !complaint.exists() && hasSeverity(message, "Critical") {
			complaint = message
		}
	}
	return cmp.Or(c.quote(complaint), c.quote(latest), c.scrub(task.get("Message").raw()))
}

// taskSummary is a member of the task collection.
type taskSummary struct {
	UpdateTask

	link     link
	isUpdate bool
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
			started, _ := parseTime(n.get("StartTime").text(), "")
			task := UpdateTask{Task: c.decodeTask(n), Started: started}
			return taskSummary{UpdateTask: task, isUpdate: isUpdateTask(n)}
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
		if err == nil {
			t.link, t.Path = m.link, c.pathOf(m.link)
			t.Task, err = c.followJob(ctx, t.Task)
			tasks = append(tasks, t)
		}
		switch {
		case err == nil, isMissing(err):
		case isLocal(err):
			gap = err
		default:
			return tasks, err
		}
	}
	slices.SortFunc(tasks, func(a, b taskSummary) int {
		x, y := a.link.id(), b.link.id() // ids count up
		return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(len(x), len(y)), cmp.Compare(x, y))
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
		if t.State == TaskRunning || t.State == TaskStaged || t.State == TaskScheduled {
			return t.Path, nil
		}
	}
	return "", nil
}

// UpdateTask is a task that is about firmware.
type UpdateTask struct {
	Task

	Path string
	// Started is on the BMC's clock, and zero if the BMC does not say.
	Started time.Time
}

// UpdateTasks returns the tasks that are about firmware, ended or not, oldest first.
// With an error, it still returns those that it saw.
func (c *Client) UpdateTasks(ctx context.Context) (tasks []UpdateTask, _ error) {
	all, err := c.listTasks(ctx)
	for _, t := range all {
		if t.isUpdate {
			tasks = append(tasks, t.UpdateTask)
		}
	}
	return tasks, err
}

// isUpdateTask tells a flash from a BMC's other tasks, such as resets and the sending of events.
// Some BMCs name a task for its purpose. OpenBMC gives only the request's target, and Lenovo its messages.
func isUpdateTask(task node) bool {
	purpose := vendorText(task, func(v Vendor) []keyPath { return v.taskPurposeAt })
	clues := []string{task.get("Name").text(), task.get("Payload", "TargetUri").text(), purpose}
	for message := range task.get("Messages").items() {
		clues = append(clues, message.get("MessageId").text())
	}
	return containsFold(strings.Join(clues, "\n"), "update", "firmware", "flash", "bios verify", "bmc verify")
}
