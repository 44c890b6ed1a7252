package rules

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/muster/muster/internal/model/effect"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/pkg/redfish"
)

func TestTheHostsClaimComesBeforeOtherSlots(t *testing.T) {
	holding := func(names ...string) edit { return func(v *visit) { v.Held = names } }
	for name, c := range map[string]struct {
		edits            []edit
		claims, releases int
	}{
		"it has none":             {[]edit{noSlots}, 1, 0},
		"it has the claim":        {[]edit{asDPU, holding(hostClaim, "firmware")}, 0, 0},
		"a DPU has changed hosts": {[]edit{asDPU, holding("host/other", "firmware")}, 1, 2},
		"a DPU has lost its host": {[]edit{asDPU, unlisted}, 0, 0},
	} {
		v := hostVisit(c.edits...)
		v.ClaimInterlock()
		if len(v.Claims) != c.claims || len(v.Release) != c.releases || !v.KeepSlots {
			t.Errorf("%s: got %+v", name, v.Decision)
		}
	}
}

func TestASuspendedSequenceKeepsOnlyItsHostsClaim(t *testing.T) {
	for name, c := range map[string]struct {
		edits []edit
		off   bool
		want  reason.Reason
	}{
		"allowed":                      {nil, true, ""},
		"paused":                       {[]edit{sitePaused}, false, reason.Paused},
		"out of scope and paused":      {[]edit{otherRacks, sitePaused}, false, ""},
		"out of scope, paused and off": {[]edit{otherRacks, sitePaused}, true, reason.Paused},
		"a DPU with no host":           {[]edit{asDPU, unlisted}, false, reason.DPUUnclaimed},
	} {
		v, seq := hostVisit(c.edits...), &Sequence{SwitchedOff: c.off}
		v.Held = append(v.Held, "firmware")
		if v.Suspended(seq) {
			v.Suspend(seq, "go on")
		}
		keepsHost := v.KeepSlots && slices.Equal(v.Release, []string{"firmware"})
		if v.Outcome.Reason != c.want || keepsHost != (c.want == reason.Paused) {
			t.Errorf("%s: got %+v", name, v.Decision)
		}
	}
}

func TestAConversationsErrorBecomesAnOutcome(t *testing.T) {
	const pending, blocked = reason.StatePending, reason.StateBlocked
	silence, refusal := &redfish.Error{Class: redfish.ClassTimeout}, &redfish.Error{Class: redfish.ClassRedfish}
	for name, c := range map[string]struct {
		err           error
		before, after int
		state         reason.State
		why           reason.Reason
		probe         bool
	}{
		"success":          {nil, 2, 0, "", "", false},
		"a stale plan":     {ErrStale, 2, 2, "", "", false},
		"the rack's turn":  {ErrPowerQueue, 2, 2, pending, reason.PowerQueue, false},
		"a running update": {ErrFlashing, 2, 0, pending, reason.AwaitingFlashEnd, false},
		"no login":         {ErrNoLogin, 0, 1, pending, reason.AwaitingLogin, true},
		"a first silence":  {silence, 0, 1, pending, reason.Reason(silence.Class), false},
		"a third silence":  {silence, 2, 3, blocked, reason.Reason(silence.Class), false},
		"a failed read":    {refusal, 0, 1, pending, reason.Reason(refusal.Class), false},
		"a refused write":  {&SendError{refusal}, 0, 1, pending, reason.ChangeRefused, false},
		"lockdown":         {&SendError{&redfish.Error{Class: redfish.ClassLockdown}}, 0, 1, blocked, reason.BMCLockdown, false},
		"Muster's own":     {errors.New("broken"), 0, 1, pending, reason.InternalError, false},
	} {
		v := hostVisit()
		v.Failures, v.Watch.Waiting = c.before, noon
		v.EndConversation(c.err)
		if v.Failures != c.after || v.Outcome.State != c.state || v.Outcome.Reason != c.why || v.NeedsProbe != c.probe {
			t.Errorf("%s: got %d failures and %+v", name, v.Failures, v.Decision)
		}
	}
}

func TestAHostThatIsLeftOffSaysSo(t *testing.T) {
	for name, c := range map[string]struct {
		outcome                  reason.Outcome
		off, passed              bool
		alerts, events, progress int
	}{
		"off for a moment":            {reason.Booting.Pending(""), true, false, 0, 0, 1},
		"off and blocked":             {reason.Paused.Blocked(""), true, false, 1, 0, 1},
		"off with no login":           {reason.AwaitingLogin.Pending(""), true, false, 1, 0, 1},
		"passed, and blocked":         {reason.Paused.Blocked(""), false, true, 0, 0, 0},
		"passed, off and blocked":     {reason.Paused.Blocked(""), true, true, 1, 1, 1},
		"passed, and may be flashing": {reason.FlashUnconfirmed.Blocked(""), false, true, 0, 1, 1},
	} {
		v := hostVisit()
		v.Outcome, v.State.off, v.Passed = c.outcome, c.off, c.passed
		got := v.Conclusion()
		if len(effect.Only[effect.Alert](got)) != c.alerts || len(effect.Only[effect.Event](got)) != c.events ||
			len(effect.Only[effect.Progress](got)) != c.progress {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestASignOfAnUpdateHoldsAWriteBackUntilItEndsOrIsOverruled(t *testing.T) {
	idle := Activity{StatusRead: true, TasksRead: true}
	busy := Activity{StatusRead: true, TasksRead: true, Updating: []string{"BIOS"}}
	v := hostVisit()
	for i, c := range []struct {
		reading  Activity
		after    time.Duration
		overrule bool
		want     error
	}{
		{idle, 0, false, nil},
		{busy, 0, false, ErrFlashing},
		{idle, time.Second, false, ErrFlashing},
		{Activity{}, time.Hour, false, ErrFlashing},
		{busy, 0, true, nil},
		{idle, 0, false, nil},
		{busy, 0, false, ErrFlashing}, // the sign has gone and come back
		{idle, time.Hour, false, nil},
	} {
		v.Now = v.Now.Add(c.after)
		if c.overrule {
			v.Watch.Overrule()
		}
		if _, got := v.CheckIdle(c.reading); !errors.Is(got, c.want) {
			t.Errorf("reading %d: got %v, want %v", i, got, c.want)
		}
	}
}
