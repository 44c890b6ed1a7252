package qualify

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/muster/muster/internal/bmc/change"
	"github.com/muster/muster/internal/bmc/change/rules"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/redfish"
)

// experiment is a harmless change that is ready to be sent.
type experiment struct {
	write    rules.Write
	snapshot *redfish.Snapshot
	// what names the change, and check fails unless the BMC shows it.
	what  string
	check func(context.Context) error
}

// unsafeError says why a change is not tried.
type unsafeError string

func (e unsafeError) Error() string { return string(e) }

// experiments has the changes that are ever tried. Each function sends no write.
var experiments = map[Kind]func(*run, context.Context, Change) (experiment, error){
	Clock: (*run).prepareClock, NTP: (*run).prepareNTP, BIOS: (*run).prepareBIOS, BootOrder: (*run).prepareBoot,
}

// tryAll stops once a trial has left a change behind, since the next could then make it worse.
func (q *run) tryAll(ctx context.Context) {
	for _, c := range q.Changes {
		if experiments[c.Kind] == nil || c.Support == NotApplicable {
			continue
		}
		t := Trial{Kind: c.Kind, Outcome: Skipped}
		switch {
		case ctx.Err() != nil:
			t.Detail = "the run was interrupted"
		case q.leftChanged():
			t.Detail = "an earlier trial could not be undone"
		case len(c.Requests) == 0:
			t.Detail = c.Reason
		case c.untried != "":
			t.Detail = c.untried
		default:
			t = q.try(ctx, c)
		}
		q.Trials = append(q.Trials, t)
		if t.Outcome == Failed {
			q.problem("%s: %s", t.Kind, t.Detail)
		}
		for _, left := range t.LeftChanged {
			q.problem("%s was left changed: %s", t.Kind, left)
		}
	}
}

func (q *run) leftChanged() bool {
	return slices.ContainsFunc(q.Trials, func(t Trial) bool { return len(t.LeftChanged) > 0 })
}

func (q *run) try(ctx context.Context, c Change) Trial {
	q.Progress(fmt.Sprintf("Trying %s.", c.Kind))
	e, err := experiments[c.Kind](q, ctx, c)
	_, unsafe := errors.AsType[unsafeError](err)
	switch {
	case ctx.Err() != nil:
		return Trial{Kind: c.Kind, Outcome: Skipped, Detail: "the run was interrupted"}
	case unsafe, isFinal(err):
		return Trial{Kind: c.Kind, Outcome: Skipped, Detail: err.Error()}
	case err != nil:
		return Trial{Kind: c.Kind, Outcome: Failed, Detail: "nothing was sent, because a read failed: " + err.Error()}
	}

	// From here on an interrupt is put off. A write that was abandoned could take effect after its undo.
	ctx = context.WithoutCancel(ctx)
	t := Trial{Kind: c.Kind, Outcome: Passed, Detail: e.what + ", read it back, and undid it"}
	start := len(q.sent)
	_, err = change.Send(ctx, q.client, q.Report, e.write)
	t.Sent = sentOf(q.sent[start:])
	if err == nil {
		err = q.retry(ctx, func() error { return e.check(ctx) })
		if err != nil {
			err = fmt.Errorf("the BMC accepted the change, but: %w", err)
		}
	}
	if err != nil {
		t.Outcome, t.Detail = Failed, err.Error()
	}
	// If all was refused, whatever differs now is somebody else's doing.
	if slices.ContainsFunc(t.Sent, Sent.mayHaveWorked) {
		start = len(q.sent)
		t.LeftChanged = q.undo(ctx, e.snapshot, t.Sent)
		t.Undo = sentOf(q.sent[start:])
	}
	if t.Outcome == Passed && len(t.LeftChanged) > 0 {
		t.Outcome, t.Detail = Failed, e.what+" and read it back, but the undo failed"
	}
	return t
}

func (s Sent) mayHaveWorked() bool {
	return s.Status < http.StatusBadRequest || s.Status >= http.StatusInternalServerError
}

// undo restores a snapshot, and returns what is not as it was, or is not known to be.
func (q *run) undo(ctx context.Context, snapshot *redfish.Snapshot, sent []Sent) (left []string) {
	var restoreErr, readErr error
	_ = q.retry(ctx, func() error { // the variables keep the last try's findings
		_, restoreErr = change.Send(ctx, q.client, q.Report, rules.Write{Action: rules.Restore, Snapshot: snapshot})
		left, readErr = q.client.Changes(ctx, q.Report, snapshot)
		if readErr == nil && len(left) > 0 {
			return errors.New("not undone")
		}
		return readErr
	})
	if len(left) > 0 && restoreErr != nil {
		left[0] += fmt.Sprintf(" (the undo failed: %v)", restoreErr)
	}
	if readErr != nil {
		left = append(left, fmt.Sprintf("it is not known whether the undo worked (%v); before, %s", readErr, snapshot))
	}
	for _, s := range sent {
		if s.mayHaveWorked() && !q.client.Covers(q.Report, snapshot, redfish.Request(s.Request)) {
			left = append(left, fmt.Sprintf("%s %s %s was not foreseen, and is not undone", s.Method, s.Path, s.Body))
		}
	}
	return left
}

func (c Change) plan() []redfish.Request {
	return column.Of(c.Requests, func(r Request) redfish.Request { return redfish.Request(r) })
}

const (
	// clockStep is enough to read back, and too little to expire a session, a password or a certificate.
	clockStep = time.Minute
	// maxClockJump is the most by which a trial lets NTP move a clock.
	maxClockJump = 24 * time.Hour
)

// prepareClock moves the clock from where it is. Setting the right time could be a jump of years.
func (q *run) prepareClock(ctx context.Context, c Change) (e experiment, _ error) {
	clock, err := q.client.Clock(ctx, q.Report)
	switch {
	case err != nil:
		return e, err
	case clock.Skew == nil:
		return e, unsafeError("the BMC shows no time, so none could be read back")
	case clock.NTPEnabled && len(clock.NTPServers) > 0:
		return e, unsafeError("NTP keeps the clock, by " + strings.Join(clock.NTPServers, ", "))
	case clock.NTPEnabled && clock.Skew.Abs() <= q.Config.Changes.MaxClockSkew.Duration:
		return e, unsafeError("NTP is on and the clock is right, so a server named by DHCP may be keeping it")
	}
	e.snapshot, err = q.client.SnapshotClock(ctx, q.Report, c.plan())
	want := *clock.Skew + clockStep
	e.what = "moved the clock on by a minute"
	e.write = rules.Write{Action: rules.SetClock, Time: time.Now().Add(want)}
	e.check = func(ctx context.Context) error {
		now, err := q.client.Clock(ctx, q.Report)
		if err == nil && (now.Skew == nil || (*now.Skew-want).Abs() > redfish.ClockTolerance) {
			return errors.New("it does not show the time that was set")
		}
		return err
	}
	return e, err
}

func (q *run) prepareNTP(ctx context.Context, c Change) (e experiment, _ error) {
	clock, err := q.client.Clock(ctx, q.Report)
	canSetTime := slices.ContainsFunc(q.Trials, func(t Trial) bool { return t.Kind == Clock && t.Outcome == Passed })
	switch {
	case err != nil:
		return e, err
	case len(clock.NTPServers) > 0:
		return e, unsafeError("the BMC has NTP servers, which are not put at risk: " + strings.Join(clock.NTPServers, ", "))
	case clock.Skew != nil && clock.Skew.Abs() > maxClockJump:
		return e, unsafeError("NTP would move the clock by more than a day, which can expire a password")
	case clock.Skew != nil && clock.Skew.Abs() > redfish.ClockTolerance && !canSetTime:
		return e, unsafeError("NTP would move the clock, which is not known to be settable back")
	}
	e.snapshot, err = q.client.SnapshotClock(ctx, q.Report, c.plan())
	first := c.write.NTP[0].String()
	e.what, e.write = "switched NTP on with "+first, c.write
	e.check = func(ctx context.Context) error {
		now, err := q.client.Clock(ctx, q.Report)
		if err == nil && (!now.NTPEnabled || !slices.Contains(now.NTPServers, first)) {
			return fmt.Errorf("it does not show NTP on with %s", first)
		}
		return err
	}
	return e, err
}

func (q *run) prepareBIOS(ctx context.Context, c Change) (experiment, error) {
	e, err := q.prepareStaged(ctx, c)
	e.what = "staged " + names(c.write.BIOS)
	e.check = func(ctx context.Context) error {
		current, pending, err := q.client.BIOS(ctx, q.Report)
		for name, value := range c.write.BIOS {
			if err == nil && pending[name] != value && current[name] != value {
				return fmt.Errorf("it does not show %s as staged", name)
			}
		}
		return err
	}
	return e, err
}

func (q *run) prepareBoot(ctx context.Context, c Change) (experiment, error) {
	e, err := q.prepareStaged(ctx, c)
	mac := c.write.BootMAC
	e.what = fmt.Sprintf("staged a boot from %s", mac)
	e.check = func(ctx context.Context) error {
		state, err := q.client.NetworkBoot(ctx, q.Report, mac)
		if err == nil && (state == redfish.BootOther || state == redfish.BootNoOption) {
			return fmt.Errorf("it does not show %s as first", mac)
		}
		return err
	}
	// Such a BMC may show the new order only once the job has run.
	if err == nil && e.snapshot.UsesJob() {
		e.what = fmt.Sprintf("queued a job for a boot from %s", mac)
		e.check = func(ctx context.Context) error {
			waits, err := q.client.JobWaits(ctx, q.Report)
			if err == nil && !waits {
				return errors.New("it shows no job that would apply it")
			}
			return err
		}
	}
	return e, err
}

// prepareStaged keeps away from a host that is starting, which could apply the change before it is withdrawn.
func (q *run) prepareStaged(ctx context.Context, c Change) (e experiment, _ error) {
	power, err := q.client.PowerStatus(ctx, q.Report)
	if err != nil {
		return e, err
	}
	if power.InPOST || power.State == "" {
		return e, unsafeError("the system may be starting, and could apply the change before it is withdrawn")
	}
	e.write = c.write
	e.snapshot, err = q.client.SnapshotStaged(ctx, q.Report, c.plan())
	return e, err
}
