package preingest

import (
	"errors"
	"fmt"
	"time"

	"github.com/muster/muster/internal/bmc/change/rules"
	"github.com/muster/muster/pkg/redfish"
)

// This file decides what follows a step of a flash: the next step at once, another look later, or a missed deadline.

// afterStep reports whether the next step may follow in the same conversation, or else the conversation's error.
// before is the flash as the step found it, and stopping says that the conversation has been cancelled.
func (f flasher) afterStep(before flash, err error, stopping bool) (again bool, _ error) {
	switch {
	case errors.Is(err, rules.ErrForbidden):
		f.Error = fmt.Sprintf("%s, at step %s: %v", f.name(), f.Step, err)
		f.to(stepDropped)
		return false, nil
	case err != nil && f.Step == stepUpload:
		f.KeepSlots = false // nothing was sent, so no other BMC need wait for this one to recover
	case redfish.ClassOf(err) == redfish.ClassLockdown: // the image is not to blame, however long this lasts
		f.retainWave()
		f.Late, f.Silent = false, time.Time{}
	case err != nil && !rules.BMCFault(err): // Muster itself held the step back
		f.retainWave()
		if !stopping { // the BMC is back, and a write needs its slots
			f.Late, f.Silent = false, time.Time{}
		}
	case err != nil: // the BMC gave no good answer
		f.wait(err, before.Late)
		if expectedInFlash(err) || f.Late && !before.Late {
			return false, nil
		}
	case f.Step == before.Step, f.Step == stepConfirm, f.Step == stepTask && before.Step == stepSent:
		f.wait(nil, before.Late) // the BMC needs time before the next look
	default:
		return !before.Late, nil // a late flash has given up its slots, and must claim them again
	}
	return false, err
}

// expectedInFlash reports a fault that a BMC in mid-update is expected to show, and that needs no reason of its own.
func expectedInFlash(err error) bool {
	switch redfish.ClassOf(err) {
	case "", redfish.ClassUnauthorized, redfish.ClassPasswordChange, redfish.ClassCertificate:
		return false
	default:
		return !rules.TurnedDown(err)
	}
}

// wait sets the next look, and notes a flash that is past a deadline. Silence is timed from
// when it was first seen, so that an outage of Muster's own is not held against the BMC.
// slotless says that the flash was late, so that its next visit may have to claim its slots again.
func (f flasher) wait(silence error, slotless bool) {
	settings, now := f.Config.Firmware, f.Now
	if silence == nil {
		f.Silent = time.Time{}
	} else if f.Silent.IsZero() {
		f.Silent = now
	}
	var late string
	switch reset := settings.ResetTimeout.Duration; {
	case silence != nil && now.Sub(f.Silent) > reset:
		late = fmt.Sprintf("the BMC has given no good answer for more than %s: %v", reset, silence)
	case silence != nil:
	case f.mayBeWriting() && f.overdue() && f.Running:
		late = fmt.Sprintf("the update has run for more than %s", settings.TaskTimeout.Duration)
	case f.mayBeWriting() && f.overdue():
		late = fmt.Sprintf("after %s, the BMC has not shown whether the update is over", settings.TaskTimeout.Duration)
	case f.Step == stepActivate && f.Stuck(&f.Activation):
		late = fmt.Sprintf("%s has not taken effect", f.Activation.Actions[0])
	}
	wasLate := f.Late
	f.Late, f.Error = late != "", late
	switch {
	case f.Late && !wasLate:
		f.Retry(f.outcome(), 0) // to have it counted in the rollout
	case silence == nil && f.Step == stepActivate && f.Activation.Draining():
		f.Retry(f.outcome(), f.DrainLeft(&f.Activation))
	case slotless || f.Step == stepUpload:
		f.Retry(f.outcome(), f.Poll(f.Since, settings.RunInterval.Duration))
	default:
		f.LookAgain(f.outcome(), f.Since, settings.RunInterval.Duration, 0)
	}
}
