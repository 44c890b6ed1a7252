package redfish

import (
	"context"
	"net/http"
	"slices"
	"strings"
)

// This file tells a write that the BMC may take later from one that is wrong in itself.

// busyIDs and busyPhrases are how BMCs say "not now". Vendors add ids of their own.
var (
	busyIDs     = []string{"ResourceInUse", "ServiceTemporarilyUnavailable", "UpdateInProgress"}
	busyPhrases = []string{
		"update is in progress", "update in progress", "already in progress", "another update",
		"another firmware update", "device is already present", "wait for background copy",
	}
)

// obstacleIn returns [ClassBusy] or [ClassLockdown] if a message names either, and otherwise "".
func obstacleIn(message node) Class {
	name := messageName(message.get("MessageId"))
	switch {
	case isBusyID(name):
		return ClassBusy
	case strings.HasPrefix(name, "PropertyValue"), name == "PropertyUnknown":
		return "" // these quote the request, which may have an attribute with any name
	}
	return obstacleInText(name + "\n" + message.get("Message").text() + "\n" + message.get("Resolution").text())
}

func isBusyID(name string) bool {
	ownID := func(v Vendor) bool { return equalsFold(name, v.busyIDs...) }
	return equalsFold(name, busyIDs...) || slices.ContainsFunc(vendors, ownID)
}

func obstacleInText(text string) Class {
	switch {
	case containsFold(text, "lockdown", "locked down"):
		return ClassLockdown
	case containsFold(text, busyPhrases...):
		return ClassBusy
	}
	return ""
}

// obstacle returns what stood in the way of a refused write, or "" if the reply names nothing.
func (r *reply) obstacle() Class {
	messages := r.messages()
	var found []Class
	for _, message := range messages {
		found = append(found, obstacleIn(message))
	}
	summary := r.body().get("error")
	if len(messages) == 0 {
		found = append(found, obstacleInText(summary.get("message").text()))
	}
	switch {
	case slices.Contains(found, ClassLockdown):
		return ClassLockdown
	case slices.Contains(found, ClassBusy), isBusyID(messageName(summary.get("code"))), r.status == http.StatusConflict:
		return ClassBusy
	}
	return ""
}

// taskObstacle returns what stood in the way of a task that failed, or "". Only the task's complaints count,
// since any update may have said along the way that it was in progress.
func taskObstacle(task node) Class {
	messages := slices.Collect(task.get("Messages").items())
	for i, message := range messages {
		lastWord := i == len(messages)-1 && !hasSeverity(message, "OK") &&
			messageName(message.get("MessageId")) != "UpdateInProgress"
		if class := obstacleIn(message); class != "" && (lastWord || hasSeverity(message, "Warning", "Critical")) {
			return class
		}
	}
	return obstacleIn(task) // a Dell's job has its one message among its own properties
}

// blameLockdown looks for a lockdown behind a refusal that names none.
func (c *Client) blameLockdown(ctx context.Context, refusal *Error) *Error {
	unexplained := wasTurnedDown(refusal) &&
		!hasStatus(refusal, http.StatusNotFound, http.StatusPreconditionFailed, http.StatusPreconditionRequired)
	if !unexplained || !c.isLockedDown(ctx) {
		return refusal
	}
	e := failure(ClassLockdown, "the BMC is in lockdown: %v", refusal)
	e.Status = refusal.Status
	return e
}

// isLockedDown is false where the state cannot be read.
func (c *Client) isLockedDown(ctx context.Context) bool {
	read := c.root.driver().lockedDown
	if read == nil {
		return false
	}
	managers, err := c.get(ctx, c.root.managers)
	if err != nil {
		return false
	}
	members := managers.body().get("Members").links()
	return len(members) > 0 && read(ctx, c, members[0])
}
