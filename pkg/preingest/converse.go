package preingest

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/muster/muster/internal/bmc/change"
	"github.com/muster/muster/internal/bmc/change/rules"
	"github.com/muster/muster/internal/bmc/images"
	"github.com/muster/muster/pkg/redfish"
)

type session = change.Session[state]

// converse runs the conversation that the rules have asked for.
func (st *stage) converse(ctx context.Context, s *session, v *visit) error {
	switch v.topic {
	case topicClock:
		return converseOnClock(ctx, s, v)
	case topicNTP:
		return v.afterNTP(s.Write(ctx, resumeNTP))
	case topicMode:
		return v.afterMode(s.Write(ctx, v.modeWrite()))
	case topicCycle:
		const why = "to change the mode of its DPUs"
		return v.afterCycle(s.Advance(ctx, &v.State.Cycle.Power, v.Config.Changes.SetDPUMode, why))
	case topicStart:
		return converseOnStart(ctx, s, v)
	case topicFlash: // It goes through as many steps as need no waiting.
	}
	for f := v.flasher(); flashSteps[f.Step] != nil; {
		before := *f.flash
		err := st.runStep(ctx, s, f)
		if again, err := f.afterStep(before, err, ctx.Err() != nil); !again {
			return err
		}
	}
	return nil
}

func converseOnClock(ctx context.Context, s *session, v *visit) error {
	var usesNTP bool
	err := s.Read(ctx, func(c *redfish.Client) (err error) {
		usesNTP, err = c.UsesNTP(ctx, v.Report)
		return err
	})
	if err != nil {
		return err
	}
	if err := s.Write(ctx, v.clockWrite(usesNTP)); err != nil {
		return v.clockNotSet(err)
	}
	v.State.NTPMayBeOff = false
	return s.Read(ctx, func(c *redfish.Client) (err error) {
		v.State.ClockAwaitsReset, err = c.ClockAwaitsReset(ctx, v.Report)
		return err
	})
}

func converseOnStart(ctx context.Context, s *session, v *visit) error {
	if start := v.State.Start; start.On.IsZero() {
		why := "it was found switched off"
		if start.Power.SwitchedOff {
			why = "it was shut down for a flash"
		}
		return v.afterPowerOn(s.Advance(ctx, &start.Power, v.Config.Init.Power, why))
	}
	power, err := s.ReadPower(ctx)
	if err == nil {
		v.watchPOST(power)
	}
	return err
}

// runStep calls a step's rule, and gets what the rule needs, until the step has done what it can.
func (st *stage) runStep(ctx context.Context, s *session, f flasher) (err error) {
	var read reading
	for rule := flashSteps[f.Step]; err == nil; {
		switch rule(f, read) {
		case needVersion:
			read.version, err = readVersion(ctx, s, f)
		case needEvidence:
			read.evidence, err = readEvidence(ctx, s, f)
			if err != nil {
				f.Quiet = time.Time{} // a look that fails breaks the run of quiet ones
			}
		case needUpload:
			return st.upload(ctx, s, f, *read.version)
		case needActivation:
			why := "to run " + f.name()
			return f.afterActivation(s.Advance(ctx, &f.Activation, f.mayActivate(), why))
		case needNothing:
			return nil
		}
	}
	return err
}

func readVersion(ctx context.Context, s *session, f flasher) (*installed, error) {
	if f.component.ReportedAs == nil {
		return nil, rules.ErrForbidden // the component has left the configuration
	}
	var found installed
	return &found, s.Read(ctx, func(c *redfish.Client) error {
		read, err := c.FirmwareMatching(ctx, f.component.ReportedAs.MatchString)
		found = f.installedIn(read)
		return err
	})
}

func readEvidence(ctx context.Context, s *session, f flasher) (*evidence, error) {
	task, err := readTask(ctx, s, f)
	if err != nil {
		return nil, err
	}
	// The other places are read for an overdue task too, so that the operator's declaration covers what they show.
	if task.State == redfish.TaskRunning && !f.overdue() {
		f.Quiet = time.Time{}
		return &evidence{task: task.State}, nil
	}
	activity, err := s.ReadActivity(ctx, task.State == "")
	if err != nil {
		return nil, err
	}
	e := f.weigh(task, s.Observe(activity))
	if e.task != "" && e.task != redfish.TaskStaged && !f.OutlastsTask {
		return &e, nil
	}
	found, err := readVersion(ctx, s, f)
	if rules.Unreadable(err) || errors.Is(err, rules.ErrForbidden) {
		return &e, nil
	}
	e.installed = err == nil && f.runs(found)
	return &e, err
}

// readTask returns the zero Task if the flash has none, or none that can be read now.
func readTask(ctx context.Context, s *session, f flasher) (task redfish.Task, err error) {
	if f.Task == "" {
		return task, nil
	}
	err = s.Read(ctx, func(c *redfish.Client) (err error) {
		task, err = c.Task(ctx, f.Task)
		f.Task = cmp.Or(task.Job, f.Task) // the job may outlast its task
		if rules.Unreadable(err) || task.State == redfish.TaskGone {
			task, err = redfish.Task{}, nil
		}
		return err
	})
	return task, err
}

func (st *stage) upload(ctx context.Context, s *session, f flasher, found installed) error {
	defer f.releaseUpload()
	if f.BeforeStart && f.Component == componentUEFI { // a host that may not come on must take no place in the wave
		if err := s.CheckDry(ctx, rules.Write{Action: rules.PowerOn}); err != nil {
			return err
		}
	}
	target, _ := f.component.Target()
	image := redfish.Image{Component: f.Component, Parts: found.behind, URL: target.URL}
	fetches := false
	if target.Filename == "" {
		err := s.Read(ctx, func(c *redfish.Client) (err error) {
			fetches, err = c.Fetches(ctx, f.Report, target.URL)
			return err
		})
		if err != nil {
			return err
		}
	}
	if !fetches {
		opening, cancel := context.WithTimeout(ctx, f.Config.Firmware.TaskTimeout.Duration) // it may be a download
		defer cancel()
		file, size, err := st.images.Open(opening, target)
		if err != nil {
			return f.rejectImage(err)
		}
		defer file.Close()
		image.File, image.Size, image.Name, image.URL = file, size, images.Name(target), ""
	}
	ctx, cancel := context.WithTimeout(ctx, f.Config.Firmware.UploadTimeout.Duration)
	defer cancel()
	if shutdown := f.shutdownFor(image); shutdown != nil {
		isOff, err := s.Advance(ctx, shutdown, f.Config.Firmware.Autoupdate, "to write "+f.name())
		if !isOff {
			return f.awaitShutdown(err)
		}
	}
	return f.afterUpload(s.Write(ctx, f.uploadWrite(image, found)))
}
