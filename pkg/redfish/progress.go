package redfish

import (
	"cmp"
	"context"
	"time"
)

// UpdateState is how a BMC's update service says that its latest update stands.
type UpdateState string

// The states of an update service. The last two stay until the next update, so they may be about an earlier one.
const (
	// UpdateIdle is also the state of a service that never says.
	UpdateIdle      UpdateState = ""
	UpdateRunning   UpdateState = "running"
	UpdateSucceeded UpdateState = "succeeded"
	UpdateFailed    UpdateState = "failed"
)

// UpdateStatus is one reading of an update service.
type UpdateStatus struct {
	State UpdateState
	// Word is the BMC's own name for the state.
	Word string
}

// UpdateStatus reads the progress that iLO and AMI firmware show in the update service rather than in a task.
func (c *Client) UpdateStatus(ctx context.Context) (UpdateStatus, error) {
	ctx, cancel := c.begin(ctx)
	defer cancel()
	_, service, err := c.updateService(ctx)
	if isMissing(err) {
		return UpdateStatus{}, nil
	}
	if err != nil {
		return UpdateStatus{}, err
	}
	if isUpdating(service) {
		return UpdateStatus{State: UpdateRunning, Word: "Updating"}, nil
	}
	var word string
	for _, v := range vendors {
		for _, keys := range v.updateStatusAt {
			word = cmp.Or(word, service.get(keys...).text())
		}
	}
	return UpdateStatus{State: updateState(word), Word: word}, nil
}

// updateState takes a word that it does not know for progress, since that is the safe reading.
func updateState(word string) UpdateState {
	switch {
	case equalsFold(word, "", "Idle", "None", "NA", "N/A", "Ready"):
		return UpdateIdle
	case containsFold(word, "error", "fail", "abort", "cancel"):
		return UpdateFailed
	case equalsFold(word, "Complete", "Completed", "Success", "Done"):
		return UpdateSucceeded
	}
	return UpdateRunning
}

// isUpdating reads a resource's status. A Cray EX marks its State, and HPE's emulator its Health.
func isUpdating(resource node) bool {
	status := resource.get("Status")
	return equalsFold("Updating", status.get("State").text(), status.get("Health").text())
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
		if t.update {
			tasks = append(tasks, UpdateTask{Task: t.Task, Path: c.pathOf(t.link), Started: t.started})
		}
	}
	return tasks, err
}

// isUpdateTask tells a flash from a BMC's other tasks, such as resets and the sending of events.
// Some BMCs name a task for its purpose. OpenBMC gives only the request's target, and Lenovo its messages.
func isUpdateTask(task node) bool {
	_, purpose := vendorTaskDetails(task)
	clues := []string{task.get("Name").text(), task.get("Payload", "TargetUri").text(), purpose}
	for message := range task.get("Messages").items() {
		clues = append(clues, message.get("MessageId").text())
	}
	for _, clue := range clues {
		if containsFold(clue, "update", "firmware", "flash", "bios verify", "bmc verify") {
			return true
		}
	}
	return false
}
