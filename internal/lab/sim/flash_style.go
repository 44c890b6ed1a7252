package sim

import (
	"path"

	"github.com/muster/muster/internal/lab/sim/model"
)

// FlashStyle is where a BMC shows that it is writing an image.
type FlashStyle string

// The styles. All but those named for a task answer an upload with no task, and list none.
const (
	// FlashByTask is the default: the upload's reply names a task.
	FlashByTask FlashStyle = ""
	// FlashByHiddenTask names a task that answers 404, and is not listed, until it has ended.
	FlashByHiddenTask FlashStyle = "hidden_task"
	// FlashByStagedTask leaves a UEFI image's task in UserIntervention, and writes the image at the next boot.
	FlashByStagedTask FlashStyle = "staged_task"
	// FlashByScheduledTask does the same, with a Dell's job that waits in Scheduled.
	FlashByScheduledTask FlashStyle = "scheduled_task"
	// FlashByAMI and FlashByILO use those vendors' properties of the update service.
	FlashByAMI FlashStyle = "ami"
	FlashByILO FlashStyle = "ilo"
	// FlashByInventory marks the component's member of the firmware inventory, as a Cray EX does.
	FlashByInventory FlashStyle = "inventory"
	// FlashUnseen shows nothing.
	FlashUnseen FlashStyle = "unseen"
)

func (b *BMC) SetFlashStyle(style FlashStyle) {
	defer b.lock()()
	b.flashStyle = style
}

// FinishFlash ends the running flash now, however long it was to take.
func (b *BMC) FinishFlash() {
	defer b.lock()()
	if b.finishFlash != nil {
		b.finishFlash()
	}
}

// BeginOtherFlash starts a flash of the current UEFI image, as a tool other than Muster would.
func (b *BMC) BeginOtherFlash() {
	defer b.lock()()
	if b.flashTask != "" {
		return
	}
	uefi, _ := b.model.Component(ComponentUEFI)
	b.openFlash(updateService)
	b.flash(update{image: image{b.model.Name, uefi.Name, uefi.Current}})
}

const updateService = model.Root + "/UpdateService"

func (s FlashStyle) hasTask() bool {
	return s == FlashByTask || s == FlashByHiddenTask || s.waitsForBoot()
}

func (s FlashStyle) waitsForBoot() bool { return s == FlashByStagedTask || s == FlashByScheduledTask }

// hides reports whether the BMC denies having the task.
func (s FlashStyle) hides(t task) bool {
	return t.name == flashTaskName && (!s.hasTask() || s == FlashByHiddenTask && t.end.IsZero())
}

var (
	amiStatuses = map[taskState]string{taskRunning: "Flashing", taskCompleted: "Completed", taskException: "Failed"}
	iloStates   = map[taskState]string{
		"": "Idle", taskInterrupted: "Idle", taskRunning: "Writing", taskCompleted: "Complete", taskException: "Error",
	}
)

// flashBody returns a resource that shows the progress of a flash, or nil for any other.
func (v *view) flashBody(uri string) object {
	switch {
	case v.flashStyle == FlashByAMI && uri == updateService:
		information := object{"UpdateStatus": amiStatuses[v.flashState]}
		return v.bodyWith(uri, "Oem", object{"AMIUpdateService": object{"UpdateInformation": information}})
	case v.flashStyle == FlashByILO && uri == updateService:
		return v.bodyWith(uri, "Oem", object{"Hpe": object{"State": iloStates[v.flashState]}})
	case v.flashStyle == FlashByInventory && v.flashState == taskRunning && v.flashMember != nil:
		if path.Dir(uri) == updateService+"/FirmwareInventory" && v.flashMember.MatchString(path.Base(uri)) {
			return v.bodyWith(uri, "Status", object{"State": "Updating", "Health": "OK"})
		}
	}
	return nil
}

// bodyWith returns the model's resource with one property merged in, or nil if there is no such resource.
func (v *view) bodyWith(uri, key string, value object) object {
	body := v.decoded(v.site.Resource(uri))
	if body == nil {
		return nil
	}
	return overlay(body, object{key: value})
}
