package qualify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/muster/muster/internal/bmc/change"
	"github.com/muster/muster/internal/bmc/change/rules"
	"github.com/muster/muster/internal/bmc/images"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/preingest"
	"github.com/muster/muster/pkg/redfish"
)

// openedImage is an image whose checksum is right.
type openedImage struct {
	component

	file *os.File
	size int64
}

func (i *openedImage) close() {
	if i != nil {
		_ = i.file.Close() // it was only read
	}
}

// openImage returns nil if the operator has named no image. A URL is downloaded even if the
// BMC will fetch it, since nothing else can verify it.
func (q *run) openImage(ctx context.Context) (_ *openedImage, err error) {
	if !q.Image.hasSource() {
		return nil, nil
	}
	image := &openedImage{component: q.component(q.Image.Component)}
	switch {
	case image.guessed:
		return nil, fmt.Errorf("the configuration has no component %s for this model: give --parts", image.name)
	case len(image.parts(q.Report.Firmware)) == 0:
		return nil, image.errNoParts()
	case image.image.Checksum == "":
		return nil, fmt.Errorf("the configuration has no checksum for %s: give --checksum", images.Name(image.image))
	}
	q.Progress(fmt.Sprintf("Verifying %s.", images.Name(image.image)))
	var store images.Store
	defer store.Close()
	image.file, image.size, err = store.Open(ctx, image.image)
	if err != nil {
		return nil, err
	}
	return image, nil
}

// checkNoStop fails if the flash would make the BMC stop a system that may be running.
func (q *run) checkNoStop(ctx context.Context, c component) error {
	if !q.scope(c).StopsSystem {
		return nil
	}
	power, err := q.client.Power(ctx, q.Report)
	if err == nil && power != inventory.PowerOff {
		return errors.New("the BMC would stop the system to write this image: shut the system down first")
	}
	return err
}

// checkIdle fails if the BMC shows an update in progress, or hides every place where one would show.
func (q *run) checkIdle(ctx context.Context) (rules.Activity, error) {
	a, err := change.ReadActivity(ctx, q.client, q.Report, true)
	switch signs := a.Shown(); {
	case err != nil:
		return a, err
	case len(signs) > 0:
		return a, fmt.Errorf("%w: %s", rules.ErrFlashing, strings.Join(signs, "; "))
	case !a.StatusRead && !a.TasksRead:
		return a, errors.New("the BMC's update service and tasks cannot be read, so an update may be in progress")
	}
	return a, nil
}

// flasher is one flash, and what it takes to watch it.
type flasher struct {
	*run
	*Flash

	image *openedImage
	watch *preingest.FlashWatch
	// scheduled is the first of an unbroken run of looks at which the task had yet to begin.
	scheduled time.Time
}

func (q *run) flash(ctx context.Context, image *openedImage) {
	q.Flash = &Flash{Component: image.name, Image: images.Name(image.image), Before: image.parts(q.Report.Firmware)}
	f := &flasher{run: q, Flash: q.Flash, image: image}
	if err := f.send(ctx); err != nil {
		f.Outcome, f.Detail = FlashRefused, err.Error()
	} else {
		f.conclude(ctx, f.await(ctx))
	}
	switch f.Outcome {
	case FlashRefused:
		q.problem("the flash of %s did not begin: %s", image.name, f.Detail)
	case FlashFailed:
		q.problem("the flash of %s failed: %s", image.name, f.Detail)
	case FlashUnknown:
		q.problem("it is not known how the flash of %s ended: %s", image.name, f.Detail)
	default:
	}
}

// send fails only if the BMC certainly did not take the image.
func (f *flasher) send(ctx context.Context) error {
	image := f.image.target(f.Report.Firmware)
	fetches := false
	if url := f.image.image.URL; url != "" {
		var err error
		fetches, err = f.client.Fetches(ctx, f.Report, url)
		if err != nil {
			return err
		}
	}
	if fetches {
		image.URL = f.image.image.URL
	} else {
		image.Name, image.File, image.Size = f.Image, f.image.file, f.image.size
	}
	if err := f.checkNoStop(ctx, f.image.component); err != nil {
		return err
	}
	before, err := f.checkIdle(ctx)
	if err != nil {
		return err
	}

	f.Progress(fmt.Sprintf("Sending %s.", f.Image))
	ctx, cancel := context.WithTimeout(ctx, f.Config.Firmware.UploadTimeout.Duration)
	defer cancel()
	start := len(f.sent)
	f.Task, err = change.Send(ctx, f.client, f.Report, rules.Write{Action: rules.Flash, Image: image})
	f.Sent = sentOf(f.sent[start:])
	if e, ok := errors.AsType[*redfish.Error](err); ok && e.Refused() {
		return err
	}
	written := f.image.Component
	if parts := f.scope(f.image.component).Parts; len(parts) < len(image.Parts) {
		written.ReportedAs = exactly(parts)
		f.Unwritten = slices.DeleteFunc(slices.Clone(image.Parts), written.ReportedAs.MatchString)
	}
	f.watch = preingest.WatchFlash(f.Config, f.Report, preingest.SentFlash{
		Component: written, Version: f.image.image.Version, OutlastsTask: f.scope(f.image.component).OutlastsTask,
		Before: before, At: time.Now(), Task: f.Task, Answered: err == nil,
	})
	if err != nil {
		f.Progress(fmt.Sprintf("The image may have arrived (%v).", err))
	}
	return nil
}

// await watches the flash until it has ended, or cannot be watched any longer.
func (f *flasher) await(ctx context.Context) preingest.FlashState {
	limit := f.Config.Firmware.TaskTimeout.Duration
	deadline, said := time.Now().Add(limit), ""
	for try := 1; ; try++ {
		state, err := f.look(ctx)
		state, f.Task = f.orStaged(state), f.watch.Task()
		now := "The BMC does not show whether it is writing."
		switch {
		case ctx.Err() != nil:
			return unwatched("the run was interrupted, which does not stop the BMC")
		case err != nil && !f.recover(ctx, err):
			return unwatched("it could be watched no longer: " + err.Error())
		case err != nil:
			f.watch.Missed()
			now = fmt.Sprintf("The BMC gives no good answer, and may be restarting (%v).", err)
		case state.Ended():
			return state
		case state.Task == redfish.TaskScheduled:
			now = "The BMC has scheduled it, and may begin by itself."
		case state.Verdict == preingest.FlashRunning:
			now = strings.TrimSpace("The BMC is writing it. " + state.Message)
		}
		if time.Now().After(deadline) {
			return unwatched(fmt.Sprintf("no end showed within %s. %s", limit, now))
		}
		if now != said {
			f.Progress(now)
			said = now
		}
		f.pause(ctx, try)
	}
}

func unwatched(why string) preingest.FlashState {
	return preingest.FlashState{Verdict: preingest.FlashUnknown, Message: why}
}

// look reads what the service reads of a flash, and judges it by the service's rules.
func (f *flasher) look(ctx context.Context) (state preingest.FlashState, err error) {
	var task redfish.Task
	if path := f.watch.Task(); path != "" {
		task, err = f.client.Task(ctx, path)
		if err != nil && !rules.Unreadable(err) {
			return state, err
		}
	}
	if task.State == redfish.TaskRunning {
		return f.watch.Judge(time.Now(), task, rules.Activity{}, nil), nil // a busy BMC is spared the other reads
	}
	activity, err := change.ReadActivity(ctx, f.client, f.Report, true)
	if err != nil {
		return state, err
	}
	firmware, err := f.readFirmware(ctx)
	if err != nil && !rules.Unreadable(err) {
		return state, err
	}
	return f.watch.Judge(time.Now(), task, activity, firmware), nil
}

// orStaged takes a task that stays scheduled to be waiting for the host's next boot. The service waits far
// longer before it says so, because it then restarts the host. Here the operator is only told.
func (f *flasher) orStaged(state preingest.FlashState) preingest.FlashState {
	const settleTimes = 4
	switch {
	case state.Task != redfish.TaskScheduled:
		f.scheduled = time.Time{}
	case f.scheduled.IsZero():
		f.scheduled = time.Now()
	case time.Since(f.scheduled) >= settleTimes*f.Config.Changes.SettleTime.Duration:
		state.Verdict = preingest.FlashStaged
	}
	return state
}

// readFirmware returns nothing if a part of the component may be missing.
func (f *flasher) readFirmware(ctx context.Context) ([]inventory.Firmware, error) {
	read, err := f.client.FirmwareMatching(ctx, f.image.ReportedAs.MatchString)
	if err != nil {
		return nil, err
	}
	return read.Firmware, nil
}

// conclude reads the versions, and says what is left to do.
func (f *flasher) conclude(ctx context.Context, state preingest.FlashState) {
	var firmware []inventory.Firmware
	_ = f.retry(ctx, func() (err error) { // versions that cannot be read are shown as not known
		firmware, err = f.readFirmware(ctx)
		return err
	})
	f.After = f.image.parts(firmware)
	switch written := state.Verdict == preingest.FlashWritten; {
	case written && f.watch.Installed(firmware):
		f.Outcome, f.Detail = FlashRunning, "the BMC shows the new version"
		if f.image.image.PowerDrains > 0 {
			f.Next = "the image also needs: " + f.activation(f.image.component)
		}
	case written && state.Task == redfish.TaskDoubtful:
		f.Outcome, f.Detail = FlashUnknown, "its task ended with errors, and may have worked: "+state.Message
		f.Next = f.activation(f.image.component) + "; only the version will then tell"
	case written && len(f.After) == 0:
		f.Outcome, f.Detail = FlashWritten, "the BMC has written the image; its versions could not be read"
		f.Next = f.activation(f.image.component) + "; then check the version"
	case written:
		f.Outcome, f.Detail = FlashWritten, "the BMC has written the image; no new version shows yet"
		f.Next = f.activation(f.image.component) + "; then check the version"
	case state.Verdict == preingest.FlashStaged:
		f.Outcome, f.Detail = FlashStaged, "the BMC holds the image, and has not begun to write it"
		f.Next = "unless the task has begun by itself, restart the host, and leave it on until the task has ended"
	case state.Verdict == preingest.FlashFailed:
		f.Outcome, f.Detail = FlashFailed, "the BMC says: "+cmp.Or(state.Message, "nothing more")
	case state.Verdict == preingest.FlashLost:
		f.Outcome, f.Detail = FlashFailed, "the upload got no reply, and the BMC shows no trace of it"
	default:
		f.Outcome, f.Detail = FlashUnknown, state.Message
		f.Next = "the BMC may still be writing: do not reset it or cut the power until its own interface shows the end"
	}
}
