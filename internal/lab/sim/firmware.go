package sim

import (
	"maps"
	"net/http"
	"regexp"
	"slices"
)

// The components that can be flashed, named as in the configuration.
const (
	ComponentBMC  = "bmc"
	ComponentUEFI = "uefi"
)

const flashTaskName = "Firmware update"

// versions are empty for a component that the model lacks.
type versions struct{ bmc, uefi string }

// Firmware returns the running version of each component. A replayed BMC has none.
func (b *BMC) Firmware() map[string]string {
	defer b.lock()()
	running := map[string]string{ComponentBMC: b.versions.bmc, ComponentUEFI: b.versions.uefi}
	maps.DeleteFunc(running, func(_, version string) bool { return version == "" })
	return running
}

// FirmwareCurrent reports whether every component runs its baseline's version.
func (b *BMC) FirmwareCurrent() bool {
	defer b.lock()()
	return b.versions == versions{b.model.BMC.Current, b.model.UEFI.Current}
}

// SetOldFirmware puts every component below its baseline's threshold, and forgets earlier flashes.
func (b *BMC) SetOldFirmware() {
	defer b.lock()()
	b.versions, b.staged, b.flashed = versions{b.model.BMC.Old, b.model.UEFI.Old}, versions{}, nil
}

func (b *BMC) Flashing() bool {
	defer b.lock()()
	return b.flashTask != ""
}

// beginFlash opens a task for a write to target and calls start, unless a flash is running.
func (b *BMC) beginFlash(target string, start func()) answer {
	if b.flashTask != "" {
		b.stats.UploadsDuringFlash++
		return refuse(http.StatusConflict, "ResourceInUse", "Another update is running.")
	}
	b.flashTask = b.addTask(flashTaskName, taskRunning, target)
	b.stats.Flashes++
	b.fleet.flashing.add(1)
	b.flashState, b.flashMember = taskRunning, nil
	a := done()
	if b.flashStyle.hasTask() {
		a = b.accepted(b.flashTask)
	}
	start()
	return a
}

// flash installs an image. As on real BMCs, a bad image is accepted and fails only in its task.
func (b *BMC) flash(img image) {
	firmware, known := b.model.Components()[img.component]
	if !known || img.model != b.model.Name {
		b.endFlash(taskException, "Critical", "The image is damaged, or is not for this device.")
		return
	}
	if slices.Contains(b.flashed, img) {
		b.stats.RepeatFlashes++
	} else {
		b.flashed = append(b.flashed, img)
	}
	b.flashMember = regexp.MustCompile(firmware.ReportedAs)
	if b.flashStyle.waitsForBoot() && img.component == ComponentUEFI {
		b.stageForBoot(img.version)
		return
	}
	b.writeImage(func() {
		if img.component == ComponentBMC {
			b.staged.bmc = img.version
		} else {
			b.staged.uefi = img.version
		}
		if firmware.SelfRestart {
			b.restart()
		}
	})
}

// writeImage ends the running flash after the fleet's flash time, and then calls written unless it failed.
func (b *BMC) writeImage(written func()) {
	epoch, flashes := b.epoch, b.stats.Flashes
	b.finishFlash = func() {
		switch {
		case b.epoch != epoch, b.stats.Flashes != flashes, b.flashTask == "":
			return
		case b.faults.FlashFails:
			b.endFlash(taskException, "Critical", "The image could not be written.")
			return
		case b.faults.TaskCritical:
			b.endFlash(taskCompleted, "Critical", "The update ended with errors.")
		default:
			b.endFlash(taskCompleted, "OK", "The image runs after the next restart.")
		}
		written()
	}
	b.fleet.after(b.fleet.opts.FlashTime, b.finishFlash)
}

// stageForBoot suspends the running task until the host boots, which is when the UEFI image is written.
func (b *BMC) stageForBoot(version string) {
	id := b.flashTask
	b.setTaskState(id, taskStaged)
	b.flashTask = ""
	b.fleet.flashing.add(-1)
	b.flashAtBoot = func() {
		b.flashAtBoot, b.flashTask = nil, id
		b.setTaskState(id, taskRunning)
		b.fleet.flashing.add(1)
		b.writeImage(func() { b.versions.uefi = version })
	}
}

func (b *BMC) endFlash(state taskState, status, message string) {
	b.endTask(b.flashTask, state, status, message)
	if b.faults.TaskVanishes {
		b.tasks = slices.DeleteFunc(slices.Clone(b.tasks), func(t task) bool { return t.id == b.flashTask })
	}
	b.flashTask, b.flashState = "", state
	b.fleet.flashing.add(-1)
}
