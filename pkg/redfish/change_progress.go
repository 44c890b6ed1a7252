package redfish

import (
	"context"
	"slices"
)

// UpdateState is the state of the latest update, as a BMC's update service shows it.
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
	// HasState says that the service has a property for its state. AMI's is blank until the first update.
	HasState bool
}

// UpdateStatus reads the progress that iLO and AMI firmware show in the update service rather than in a task.
func (c *Client) UpdateStatus(ctx context.Context) (UpdateStatus, error) {
	ctx, cancel := c.begin(ctx)
	defer cancel()
	_, service, err := c.updateService(ctx)
	if err != nil && !isMissing(err) { // a missing service reads as idle
		return UpdateStatus{}, err
	}
	if isUpdating(service) {
		return UpdateStatus{State: UpdateRunning, Word: "Updating", HasState: true}, nil
	}
	word := vendorText(service, func(v Vendor) []keyPath { return v.updateStatusAt })
	hasState := slices.ContainsFunc(vendors, func(v Vendor) bool {
		return slices.ContainsFunc(v.updateStatusAt, func(keys keyPath) bool { return service.get(keys...).exists() })
	})
	return UpdateStatus{State: updateState(word), Word: word, HasState: hasState}, nil
}

// updateState treats an unknown word as a running update, because waiting is always safe.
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
