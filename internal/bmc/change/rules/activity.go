package rules

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/pkg/redfish"
)

// Activity is what a BMC shows of firmware updates, whoever started them.
type Activity struct {
	Status redfish.UpdateStatus
	// Updating has the members of the firmware inventory that are being written, and Unread those that cannot be read.
	Updating, Unread []string
	Tasks            []redfish.UpdateTask
	// StatusRead says that Status and Updating were read whole, apart from Unread. TasksRead says that Tasks was.
	StatusRead, TasksRead bool
	// AwaitsBoot says that a task has been scheduled for so long that it will not begin until the host boots.
	// Until then the task is a sign, since the BMC may be about to write the image or to restart the host itself.
	AwaitsBoot bool
	// Signs describe each thing that shows an update in progress, unless the operator has overruled it.
	Signs []string
}

// Misses reports whether a member of the firmware inventory cannot be read, other than those that could not be earlier.
// That may be because it is being written.
func (a Activity) Misses(earlier []string) bool {
	return slices.ContainsFunc(a.Unread, func(id string) bool { return !slices.Contains(earlier, id) })
}

// Shown describes each sign of an update in progress.
// It quotes the BMC, so an overruled sign stays overruled while the update hangs, and not once it moves on.
func (a Activity) Shown() (signs []string) {
	if a.Status.State == redfish.UpdateRunning {
		signs = append(signs, "the update service says "+a.Status.Word)
	}
	for _, id := range a.Updating {
		signs = append(signs, id+" is updating")
	}
	for _, task := range a.Tasks {
		if task.State == redfish.TaskRunning || task.State == redfish.TaskScheduled && !a.AwaitsBoot {
			signs = append(signs, fmt.Sprintf("task %s has not ended, and says %q", task.Path, task.Message))
		}
	}
	return signs
}

// Watch is what is stored of a BMC's activity between two conversations.
type Watch struct {
	// Signs are those of the last reading, and Overruled those that the operator has declared stale.
	Signs     []string `json:"signs,omitempty"`
	Overruled []string `json:"overruled,omitempty"`
	// Waiting is when the signs first held a write back, and Last is the latest reading that did.
	Waiting time.Time `json:"waiting,omitzero"`
	Last    sighting  `json:"last,omitzero"`
	// Scheduled is the first of an unbroken run of readings that listed a scheduled task.
	Scheduled time.Time `json:"scheduled,omitzero"`
}

// Overrule accepts the operator's declaration that the signs seen so far are stale.
func (w *Watch) Overrule() { *w = Watch{Overruled: slices.Concat(w.Overruled, w.Signs)} }

// Observe notes a reading in the watch, and returns the reading with its AwaitsBoot and Signs.
func (v *Visit[S]) Observe(a Activity) Activity {
	w := &v.Watch
	if slices.ContainsFunc(a.Tasks, func(task redfish.UpdateTask) bool { return task.State == redfish.TaskScheduled }) {
		if w.Scheduled.IsZero() {
			w.Scheduled = v.Now
		}
		a.AwaitsBoot = v.Now.Sub(w.Scheduled) > v.schedulePatience()
	} else if a.TasksRead {
		w.Scheduled = time.Time{}
	}
	shown := a.Shown()
	a.Signs = slices.DeleteFunc(slices.Clone(shown), func(s string) bool { return slices.Contains(w.Overruled, s) })
	w.Signs = a.Signs
	if a.StatusRead && a.TasksRead && !a.Misses(v.Report.FirmwareUnread) {
		// A sign that goes and comes back is about another update.
		w.Overruled = slices.DeleteFunc(w.Overruled, func(s string) bool { return !slices.Contains(shown, s) })
	}
	return a
}

// schedulePatience is how long a scheduled task may yet begin by itself.
func (v *Visit[S]) schedulePatience() time.Duration {
	if v.ImageAwaitsBoot {
		return v.Config.Changes.SettleTime.Duration
	}
	return v.Config.Firmware.ResetTimeout.Duration
}

// CheckIdle is Observe before a disruptive write. It fails with ErrFlashing if the BMC shows an
// update in progress, or showed one that may not have ended.
func (v *Visit[S]) CheckIdle(a Activity) (Activity, error) {
	w, earlier := &v.Watch, v.Watch.Signs
	a = v.Observe(a)
	switch {
	case len(a.Signs) > 0:
		w.Last = sighting{At: v.Now, StatusRead: a.StatusRead, TasksRead: a.TasksRead, Unread: a.Unread}
		if w.Waiting.IsZero() {
			w.Waiting = v.Now
		}
	case !w.Waiting.IsZero() && !w.Last.isOver(a, v.Now, v.Config.Changes.SettleTime.Duration):
		w.Signs = earlier
	default:
		w.Waiting, w.Last = time.Time{}, sighting{}
		return a, nil
	}
	return a, ErrFlashing
}

// sighting is a reading that showed an update in progress, and how much of the BMC it covered.
type sighting struct {
	At         time.Time `json:"at"`
	StatusRead bool      `json:"status_read,omitempty"`
	TasksRead  bool      `json:"tasks_read,omitempty"`
	Unread     []string  `json:"unread,omitempty"`
}

// isOver reports whether a later reading with no sign ends the update. A busy BMC may fail a read
// or drop a task for a moment, so the reading must cover as much, and come after a quiet time.
func (last sighting) isOver(a Activity, now time.Time, quiet time.Duration) bool {
	coversLess := last.StatusRead && !a.StatusRead || last.TasksRead && !a.TasksRead || a.Misses(last.Unread)
	return !coversLess && now.Sub(last.At) >= quiet
}

// awaitIdle sets the next look at a BMC whose update holds a write back.
func (v *Visit[S]) awaitIdle() {
	settings, signs := v.Config.Firmware, strings.Join(v.Watch.Signs, "; ")
	outcome := reason.AwaitingFlashEnd.Pending("%s", signs)
	if v.Now.Sub(v.Watch.Waiting) > settings.TaskTimeout.Duration {
		outcome = reason.FlashUnconfirmed.Blocked("for more than %s: %s", settings.TaskTimeout.Duration, signs)
	}
	v.KeepOnlyInterlock()
	v.Retry(outcome, v.Poll(v.Watch.Waiting, settings.RunInterval.Duration))
}
