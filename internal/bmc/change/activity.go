package change

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/muster/muster/internal/bmc"
	"github.com/muster/muster/internal/config"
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
	// AwaitsBoot says that a task has been scheduled for reset_timeout, and so will not begin until the host boots.
	// Until then it is a sign, since the BMC may be about to write the image or to restart the host itself.
	AwaitsBoot bool
	// Signs describe each thing that shows an update in progress, unless the operator has overruled it.
	Signs []string
}

// Misses reports whether a member of the firmware inventory cannot be read, other than those that could not be earlier.
// That may be because it is being written.
func (a Activity) Misses(earlier []string) bool {
	return slices.ContainsFunc(a.Unread, func(id string) bool { return !slices.Contains(earlier, id) })
}

// signs quotes the BMC. So an overruled sign stays overruled while the update hangs, and not once it moves on.
func (a Activity) signs() (signs []string) {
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

// taskVendors are those whose BMCs list every update as a task.
var taskVendors = []string{"Dell", "Lenovo", "Liteon", "NVIDIA", "Supermicro"}

// ListsUpdates reports whether the BMC can be relied on to list every update as a task.
func (s *Subject) ListsUpdates() bool {
	isOwn := func(vendor string) bool { return config.SameVendor(vendor, s.Report.Vendor) }
	return slices.ContainsFunc(taskVendors, isOwn)
}

// watch is what is stored of a BMC's activity between two conversations.
type watch struct {
	// Signs are those of the last reading, and Overruled those that the operator has declared stale.
	Signs     []string `json:"signs,omitempty"`
	Overruled []string `json:"overruled,omitempty"`
	// Waiting is when a change was first held back by them.
	Waiting time.Time `json:"waiting,omitzero"`
	// Last is the latest reading that held the change back.
	Last sighting `json:"last,omitzero"`
	// Scheduled is the first of an unbroken run of readings that listed a scheduled task.
	Scheduled time.Time `json:"scheduled,omitzero"`
}

// timeScheduled notes whether a task is scheduled, and returns for how long one has been.
func (w *watch) timeScheduled(a Activity, now time.Time) time.Duration {
	isScheduled := func(task redfish.UpdateTask) bool { return task.State == redfish.TaskScheduled }
	if !slices.ContainsFunc(a.Tasks, isScheduled) {
		if a.TasksRead {
			w.Scheduled = time.Time{}
		}
		return 0
	}
	if w.Scheduled.IsZero() {
		w.Scheduled = now
	}
	return now.Sub(w.Scheduled)
}

// Activity reads the places where the BMC may show an update. The firmware inventory is slow
// to read, so unless thorough is set, it is left out on a BMC that lists every update as a task.
func (s *Session[S]) Activity(ctx context.Context, thorough bool) (Activity, error) {
	client, err := s.Client(ctx)
	if err != nil {
		return Activity{}, err
	}
	var a Activity
	a.Status, err = client.UpdateStatus(ctx)
	if err != nil && !Unreadable(err) {
		return a, err
	}
	a.StatusRead = err == nil
	if thorough || !s.ListsUpdates() {
		a.Updating, a.Unread, err = client.UpdatingFirmware(ctx)
		if err != nil && !Unreadable(err) {
			return a, err
		}
		a.StatusRead = a.StatusRead && err == nil
	}
	a.Tasks, err = client.UpdateTasks(ctx)
	if err != nil && !Unreadable(err) {
		return a, err
	}
	a.TasksRead = err == nil
	a.AwaitsBoot = s.watch.timeScheduled(a, s.Now()) > s.Config.Firmware.ResetTimeout.Duration

	shown, overruled := a.signs(), s.watch.Overruled
	a.Signs = slices.DeleteFunc(slices.Clone(shown), func(sign string) bool { return slices.Contains(overruled, sign) })
	s.watch.Signs = a.Signs
	if a.StatusRead && a.TasksRead && !a.Misses(s.Report.FirmwareUnread) {
		// A sign that goes and comes back is about another update.
		s.watch.Overruled = slices.DeleteFunc(overruled, func(sign string) bool { return !slices.Contains(shown, sign) })
	}
	return a, nil
}

// Unreadable reports an error that concerns one resource of a BMC that otherwise answers.
func Unreadable(err error) bool {
	class := bmc.ClassOf(err)
	return class == redfish.ClassRedfish || class == redfish.ClassTooLarge
}

var errFlashing = errors.New("the BMC shows an update in progress")

// checkIdle fails with errFlashing if the BMC shows an update in progress, or showed one that may not have ended.
func (s *Session[S]) checkIdle(ctx context.Context) (Activity, error) {
	earlier := s.watch.Signs
	a, err := s.Activity(ctx, false)
	if err != nil {
		return a, err
	}
	now, waiting := s.Now(), !s.watch.Waiting.IsZero()
	switch {
	case len(a.Signs) > 0:
		s.watch.Last = sighting{At: now, StatusRead: a.StatusRead, TasksRead: a.TasksRead, Unread: a.Unread}
		if !waiting {
			s.watch.Waiting = now
		}
	case waiting && !s.watch.Last.isOver(a, now, s.Config.Changes.SettleTime.Duration):
		s.watch.Signs = earlier
	default:
		s.watch.Waiting, s.watch.Last = time.Time{}, sighting{}
		return a, nil
	}
	return a, errFlashing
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

// awaitIdle sets the next look at a BMC whose update holds a change back. Meanwhile the BMC
// keeps its host's claim, and no place that another machine could use.
func (v *Visit[S]) awaitIdle() {
	settings, signs := v.Config.Firmware, strings.Join(v.watch.Signs, "; ")
	outcome := reason.AwaitingFlashEnd.Pending("%s", signs)
	if v.Now().Sub(v.watch.Waiting) > settings.TaskTimeout.Duration {
		outcome = reason.FlashUnconfirmed.Blocked("for more than %s: %s", settings.TaskTimeout.Duration, signs)
	}
	v.release, v.stepAside = false, true
	v.Retry(outcome, Poll(v.watch.Waiting, v.Now(), settings.RunInterval.Duration))
}
