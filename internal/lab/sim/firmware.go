package sim

import (
	"regexp"
	"slices"

	"github.com/muster/muster/internal/lab/sim/model"
)

// The components that most models have, named as in the configuration.
const (
	ComponentBMC  = "bmc"
	ComponentUEFI = "uefi"
)

const flashTaskName = "Firmware update"

// update is an image, and what the request that brought it asked for.
type update struct {
	image
	// parts are the members of the component that the image is to reach; none means all.
	parts []string
	// asked carries what a vendor took from the request to its install and written hooks.
	asked any
}

// stagedImage is in its chip, and waits for what its component needs.
type stagedImage struct {
	part, version string
	needs         model.Activation
}

// Components returns how many components its baseline has. A replayed BMC has none.
func (b *BMC) Components() int { return len(b.model.Firmware) }

// Firmware returns the running version of each component: that of a member which is not current, if any.
func (b *BMC) Firmware() map[string]string {
	defer b.lock()()
	running := map[string]string{}
	for _, f := range b.model.Firmware {
		running[f.Name] = f.Current
		for _, part := range f.Parts() {
			if version := b.versions.Of(part); version != f.Current {
				running[f.Name] = version
			}
		}
	}
	return running
}

// FirmwareCurrent reports whether every component runs its baseline's version.
func (b *BMC) FirmwareCurrent() bool {
	running := b.Firmware()
	return !slices.ContainsFunc(b.model.Firmware, func(f model.Firmware) bool { return running[f.Name] != f.Current })
}

func (b *BMC) runsOld(component string) bool {
	firmware, _ := b.model.Component(component)
	return b.versions.Of(component) == firmware.Old
}

// SetOldFirmware puts every component below its baseline's threshold, and forgets earlier flashes.
func (b *BMC) SetOldFirmware() {
	defer b.lock()()
	b.versions, b.staged, b.flashed = b.model.OldVersions(), nil, nil
}

func (b *BMC) Flashing() bool {
	defer b.lock()()
	return b.flashTask != ""
}

// beginFlash opens a task for the request and calls start, unless a flash is running.
func (b *BMC) beginFlash(r *request, start func()) answer {
	if b.flashTask != "" {
		b.stats.UploadsDuringFlash++
		return b.vendor.busy(b, r)
	}
	b.openFlash(r.path)
	a := done()
	if b.flashStyle.hasTask() {
		a = b.vendor.accepted(b, b.flashTask)
	}
	start()
	return a
}

func (b *BMC) openFlash(target string) {
	b.flashTask = b.addTask(flashTaskName, taskRunning, target)
	b.stats.Flashes++
	b.fleet.flashing.add(1)
	b.flashState, b.flashMember = taskRunning, nil
}

// componentOf returns the component that an image is for, unless it is damaged or for another model.
func (b *BMC) componentOf(img image) (model.Firmware, bool) {
	firmware, known := b.model.Component(img.component)
	return firmware, known && img.model == b.model.Name
}

// flash installs an image. As on real BMCs, a bad image is accepted and fails only in its task.
func (b *BMC) flash(u update) {
	firmware, ok := b.componentOf(u.image)
	if !ok {
		b.failFlash("The image is damaged, or is not for this device.")
		return
	}
	if len(u.parts) == 0 {
		u.parts = firmware.Parts()
	}
	if b.isBad(u.image) {
		b.stats.BadFlashes++
	} else {
		b.countRepeat(u)
	}
	b.flashMember = regexp.MustCompile(firmware.ReportedAs)
	if b.flashStyle.waitsForBoot() && firmware.Needs == model.HostBoot {
		b.stageForBoot(u)
		return
	}
	b.writeImage(u, firmware.Needs)
}

func (b *BMC) isBad(img image) bool { return img.name() == b.fleet.opts.BadImage }

// NeedsBadImage reports whether the BMC is behind on the component of [Options.BadImage].
func (b *BMC) NeedsBadImage() bool {
	defer b.lock()()
	return slices.ContainsFunc(b.model.Firmware, func(f model.Firmware) bool {
		return b.isBad(image{model: b.model.Name, component: f.Name}) && b.runsOld(f.Name)
	})
}

// countRepeat counts an update that gives no part anything new.
func (b *BMC) countRepeat(u update) {
	before := len(b.flashed)
	for _, part := range u.parts {
		if given := (stagedImage{part: part, version: u.version}); !slices.Contains(b.flashed, given) {
			b.flashed = append(b.flashed, given)
		}
	}
	if len(b.flashed) == before {
		b.stats.RepeatFlashes++
	}
}

// store leaves a written image to wait for what it needs.
func (b *BMC) store(u update, needs model.Activation) {
	for _, part := range u.parts {
		b.staged = append(b.staged, stagedImage{part, u.version, needs})
	}
	b.vendor.written(b, u)
	b.activate(b.stagedFor(model.Nothing))
	if needs == model.SelfRestart {
		b.restart()
	}
}

// stagedFor returns the images that wait for any of the events.
func (b *BMC) stagedFor(events ...model.Activation) []stagedImage {
	return slices.DeleteFunc(slices.Clone(b.staged), func(s stagedImage) bool { return !slices.Contains(events, s.needs) })
}

func (b *BMC) activate(images []stagedImage) {
	for _, s := range images {
		b.versions = b.versions.With(s.part, s.version)
	}
	b.staged = slices.DeleteFunc(b.staged, func(s stagedImage) bool { return slices.Contains(images, s) })
}

// writeImage ends the running flash after the fleet's flash time, and then stores the image unless it failed.
func (b *BMC) writeImage(u update, needs model.Activation) {
	b.writings++
	writing := b.writings
	b.finishFlash = func() {
		switch {
		case b.writings != writing:
			return
		case b.faults.FlashFails, b.isBad(u.image):
			b.failFlash("The image could not be written.")
		case b.faults.TaskCritical:
			b.endFlash(taskCompleted, "Critical", "The update ended with errors.")
			b.store(u, needs)
		default:
			b.endFlash(taskCompleted, "OK", "The image runs after the next restart.")
			b.store(u, needs)
		}
		b.writeDueImage()
	}
	b.fleet.after(b.fleet.opts.FlashTime, b.finishFlash)
}

// deferredFlash is an image that is written only when the host boots.
type deferredFlash struct {
	update
	task string
	// due is set once the boot has begun.
	due bool
}

// stageForBoot suspends the running task until the host boots, which is when the image is written.
func (b *BMC) stageForBoot(u update) {
	b.deferred = append(b.deferred, deferredFlash{update: u, task: b.flashTask})
	b.setTaskState(b.flashTask, taskStaged)
	b.flashTask = ""
	b.fleet.flashing.add(-1)
}

// writeDueImage starts the next flash that waited for a boot. They run one at a time.
func (b *BMC) writeDueImage() {
	if len(b.deferred) == 0 || !b.deferred[0].due || b.flashTask != "" {
		return
	}
	next := b.deferred[0]
	b.deferred, b.flashTask = b.deferred[1:], next.task
	b.setTaskState(next.task, taskRunning)
	b.fleet.flashing.add(1)
	b.writeImage(next.update, model.Nothing)
}

func (b *BMC) failFlash(message string) { b.endFlash(taskException, "Critical", message) }

func (b *BMC) endFlash(state taskState, status, message string) {
	b.endTask(b.flashTask, state, status, message)
	if b.faults.TaskVanishes {
		b.tasks = slices.DeleteFunc(slices.Clone(b.tasks), func(t task) bool { return t.id == b.flashTask })
	}
	b.flashTask, b.flashState = "", state
	b.writings++
	b.fleet.flashing.add(-1)
}
