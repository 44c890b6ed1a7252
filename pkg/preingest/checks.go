package preingest

import (
	"time"

	"github.com/muster/muster/internal/bmc/baseline"
	"github.com/muster/muster/internal/bmc/change/rules"
	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/pkg/inventory"
)

// A check returns true if it has decided the visit, and false to leave that to the next check.
type check func(*visit) bool

var (
	// beforePassing is for a BMC that has yet to pass the phase.
	beforePassing = []check{
		(*visit).restoreAfterFlash,
		(*visit).continueStart,
		(*visit).continueFlash,
		(*visit).continueCycle,
		(*visit).restoreNTP,
		(*visit).stayFailed,
		(*visit).awaitReport,
		(*visit).awaitPassword,
		(*visit).fixClockEarly,
		(*visit).startHost,
		(*visit).startFlash,
		(*visit).restoreHost,
		(*visit).fixClock,
		(*visit).pass,
	}
	// afterPassing has no clock and no flash: on a ready machine those are reported, never acted on.
	afterPassing = []check{
		(*visit).continueCycle,
		(*visit).stayFailed,
		(*visit).awaitPassword,
		(*visit).fixMode,
	}
)

// state is what is stored while a BMC is in mid-change.
type state struct {
	// Failed stays until an operator clears it.
	Failed *reason.Outcome `json:"failed,omitempty"`
	// Fresh is a moment that the next report to be believed must follow.
	Fresh time.Time `json:"fresh,omitzero"`

	PasswordAsked time.Time `json:"password_asked,omitzero"`
	// ClockTries counts the tries at the clock that ran to their end. ClockSends counts those that a crash cut short too.
	ClockTries int `json:"clock_tries,omitempty"`
	ClockSends int `json:"clock_sends,omitempty"`
	// NTPMayBeOff says that the BMC used NTP before a try at its clock, and that the try may have been cut short.
	NTPMayBeOff bool `json:"ntp_may_be_off,omitempty"`
	// ClockAwaitsReset says that the BMC has taken NTP servers which it will use only after a reset.
	ClockAwaitsReset bool `json:"clock_awaits_reset,omitempty"`

	// Start is the power-on of a host that was found off, and Started says that there has been one.
	Start   *start `json:"start,omitempty"`
	Started bool   `json:"started,omitempty"`
	// StartFirst says that the host's power-on has waited for an image in vain, and waits no longer.
	StartFirst bool `json:"start_first,omitempty"`

	// Updating says that a threshold was crossed, so that every component goes to its default.
	Updating bool `json:"updating,omitempty"`
	// Rereads counts the probes spent on a firmware inventory that lacks something. RereadAt is when the next is due.
	Rereads  int       `json:"rereads,omitempty"`
	RereadAt time.Time `json:"reread_at,omitzero"`
	// Attempts counts the failed uploads of each image.
	Attempts map[string]int `json:"attempts,omitempty"`
	// Lost counts the uploads that never arrived, which are no attempts until there are too many.
	Lost int `json:"lost,omitempty"`
	// Obstacles counts the uploads in a row that the BMC gave up through no fault of their image.
	Obstacles int    `json:"obstacles,omitempty"`
	Flash     *flash `json:"flash,omitempty"`
	// Images are those that the BMC has yet to run, the next one first.
	Images []dueImage `json:"images,omitempty"`
	// Stop is the shutdown of a host that must be off for a flash.
	Stop *rules.Sequence `json:"stop,omitempty"`

	// ModeSet is the mode that a DPU was asked for. Cycle is its host's power cycle.
	ModeSet inventory.DPUMode `json:"mode_set,omitempty"`
	Cycle   *cycle            `json:"cycle,omitempty"`
	// CardsFresh is Fresh for the reports of a host's DPUs, before another power cycle.
	CardsFresh time.Time `json:"cards_fresh,omitzero"`
}

func (s state) SwitchedOff() bool {
	return s.Flash != nil && s.Flash.Activation.SwitchedOff || s.Cycle != nil && s.Cycle.Power.SwitchedOff ||
		s.Stop != nil && s.Stop.SwitchedOff || s.Start != nil && s.Start.Power.SwitchedOff
}

// visit is a [rules.Visit], and what else preingestion's rules read and decide.
type visit struct {
	*rules.Visit[state]

	// pairing is that of the BMC's host, if a mode may be set.
	pairing *record.Pairing
	// passwordDue says that the next probe changes the BMC's password.
	passwordDue bool

	// topic is that of the conversation that the rules ask for, and toCount what a flash has shown of its image.
	topic   topic
	toCount *finding
	// wantsUpdate leaves the rest of the decision to admit, and wantsCycle to startCycle. Each needs more rows.
	wantsUpdate *update
	wantsCycle  bool
}

type topic string

const (
	topicClock topic = "clock"
	topicNTP   topic = "ntp"
	topicMode  topic = "mode"
	topicCycle topic = "cycle"
	topicStart topic = "start"
	topicFlash topic = "flash"
)

func (v *visit) talk(t topic, meanwhile reason.Outcome) {
	v.topic = t
	v.Talk(meanwhile)
}

// decide takes in what the operator has said, raises the alerts, and goes down a table of checks.
func (v *visit) decide() {
	if v.Looking {
		v.lookAgain()
		return
	}
	if v.Cleared {
		v.clearFailures()
	}
	if f := v.State.Flash; v.FlashEnded && f != nil && f.Step != stepUpload {
		f.Ended, f.Overruled = true, true
	}
	if v.Passed && v.Created {
		v.State.Started = false // from here on, the host's power is left to init
	}
	if v.Passed && !v.ReadOnly() && !v.State.Cycle.underWay() && v.hasWorkLeft() {
		// The BMC passed under other settings or on another report, and must not become ready as it is.
		v.Passed, v.State.Fresh = false, v.Now
		v.Effects.Emit(inventory.HostAffected, v.MAC)
		if v.Created {
			v.Effects.Wake(inventory.PhaseInit, v.MAC, 0) // its looks would go on, and verify what a flash may undo
		}
	}
	model := v.Model()
	v.Effects.Alert(v.MAC, reason.ClockSkew, clockFault(&v.Target))
	if fault := baseline.Outdated(model, v.Report.Firmware); fault != "" || !baseline.MayLackPart(model, v.Report) {
		v.Effects.Alert(v.MAC, reason.FirmwareOutdated, fault)
	}
	v.Effects.Alert(v.MAC, reason.FirmwareUnverified, baseline.Unverified(model, v.Report))

	checks := beforePassing
	if v.Passed {
		checks = afterPassing
	}
	for _, c := range checks {
		if decided := c(v); decided {
			break
		}
	}
	v.State.updateImages()
}

// lookAgain repeats the last conversation, which waited for the end of a self-test or for a step of a flash.
func (v *visit) lookAgain() {
	v.KeepSlots = true
	if v.State.Start != nil {
		v.talk(topicStart, inPOST)
	} else {
		v.talkOnFlash(v.State.Flash)
	}
}

func (v *visit) hasWorkLeft() bool { return len(Plan(&v.Target)) > 0 || !v.Created && v.needsStart() }

// clearFailures leaves a flash to finish, however late it is, and so too a power cycle that has begun.
func (v *visit) clearFailures() {
	s := &v.State
	if s.Flash != nil && s.Flash.Late {
		s.Flash.Activation.Retry()
	}
	if s.Failed != nil && s.Cycle.underWay() {
		s.Cycle.Power.Retry()
	} else if s.Failed != nil && s.Cycle != nil {
		s.Cycle, s.CardsFresh = nil, v.Now
	}
	if s.Start != nil {
		s.Start.Power.Retry()
	}
	s.Started, s.Obstacles, s.ClockSends = false, 0, 0
	s.Failed, s.ClockTries, s.Rereads, s.Lost, s.Attempts = nil, 0, 0, 0, nil
	if !v.Passed {
		s.Fresh = v.Now // the operator may have fixed things by hand
	}
}

// block fails the BMC until an operator clears it.
func (v *visit) block(o reason.Outcome) {
	v.State.Failed = &o
	v.SetOutcome(o)
}

func (v *visit) stayFailed() bool {
	if v.State.Failed == nil {
		return false
	}
	if v.State.Failed.Reason == reason.ClockStuck && clockFault(&v.Target) == "" {
		v.State.Failed = nil // NTP has caught up, or the operator has set it
		return false
	}
	v.Reopened = true
	if v.Passed {
		v.Effects.Emit(inventory.HostAffected, v.MAC)
	}
	v.SetOutcome(*v.State.Failed)
	return true
}

// askReport has the BMC probed after a wait, and believes no report from before then.
func (v *visit) askReport(after time.Duration) {
	v.State.Fresh = v.Now.Add(after)
	v.Effects.Wake(inventory.PhaseExploration, v.MAC, after)
	v.SetOutcome(reason.AwaitingReport.Pending("the next step needs a fresh report"))
}

func (v *visit) awaitReport() bool {
	if !v.ExploredAt.Before(v.State.Fresh) {
		v.State.Fresh = time.Time{}
		return false
	}
	// An earlier probe, such as the one for a new lease, has used up the timer.
	v.askReport(max(v.State.Fresh.Sub(v.Now), 0))
	return true
}

func (v *visit) rotatesDPU() bool {
	return v.Report.Kind == inventory.KindDPU && v.Config.Credentials.Rotate != config.RotateOff
}

// mayAwaitPassword reports whether the rules need passwordDue, and so the BMC's logins.
func (v *visit) mayAwaitPassword() bool {
	return v.rotatesDPU() && !v.Looking && !v.SitePaused && (v.Passed || v.Permission() != rules.HostUnknown)
}

// awaitPassword holds a DPU until it has the password that its host's claim entitles it to.
// A host's password is set by its first probe; a DPU's serial is known only after that.
func (v *visit) awaitPassword() bool {
	switch {
	case !v.rotatesDPU():
		return false
	case !v.Passed && v.Permission() == rules.HostUnknown:
		v.Postpone("set its password")
		return true
	case !v.passwordDue:
		v.State.PasswordAsked = time.Time{}
		return false
	}
	wait := v.Config.SiteExplorer.MaxRetryInterval.Duration
	if v.Now.Sub(v.State.PasswordAsked) >= wait {
		v.State.PasswordAsked = v.Now
		v.Effects.Emit(inventory.EndpointRequested, v.MAC)
	}
	v.Retry(reason.AwaitingLogin.Pending("the next probe changes its password"), wait)
	return true
}

func (v *visit) pass() bool {
	s := v.State
	v.State = state{Started: s.Started && !v.Created, ModeSet: s.ModeSet, Cycle: s.Cycle, CardsFresh: s.CardsFresh}
	v.SetOutcome(reason.Done())
	if v.pairing != nil && len(v.pairing.WrongMode) > 0 || s.ModeSet != "" || s.Cycle != nil || !s.CardsFresh.IsZero() {
		v.Retry(reason.Done(), 0) // on a second pass, a wrong mode is known already
	}
	v.Effects.Enter(v.MAC, inventory.PhaseIdentification)
	v.Effects.Emit(inventory.EndpointPreingested, v.MAC)
	if v.Created {
		v.Effects.Wake(inventory.PhaseInit, v.MAC, 0)
	}
	if v.DisturbedUntil.After(v.Now) {
		v.NewDisturbedUntil = v.Now // from here on, silence or a new certificate is no longer Muster's doing
	}
	return true
}
