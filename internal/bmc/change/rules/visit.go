package rules

import (
	"slices"
	"time"

	"github.com/muster/muster/internal/model/effect"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/util/pace"
	"github.com/muster/muster/pkg/inventory"
)

// State is what a stage stores of a BMC. Its zero value means that nothing is under way, and is not stored.
type State interface {
	// SwitchedOff reports whether the state has a Sequence that has switched its host off.
	SwitchedOff() bool
}

// Stored is a row of the steps table.
type Stored[S State] struct {
	State S `json:"state"`
	// Failures counts the conversations in a row that have failed.
	Failures int   `json:"failures,omitempty"`
	Watch    Watch `json:"watch,omitzero"`
	// Look is set if the last conversation found its step unfinished, and asked for another look.
	Look *Look `json:"look,omitempty"`
}

// Look has what a look would otherwise have to read from other tables.
type Look struct {
	Outcome reason.Outcome `json:"outcome"`
	Held    []string       `json:"held,omitempty"`
}

// Visit is one run of a stage for one BMC. The stage's rules read it, move its state on and fill in its Decision.
type Visit[S State] struct {
	Target
	Stored[S]
	Decision

	Phase inventory.Phase
	// Now is the database's clock. In a conversation it is an estimate, renewed after each exchange with the BMC.
	Now time.Time
	// Passed says that the BMC is done with the phase; it is looked at again only for alerts and late work.
	Passed bool
	// Looking says that only the timer of a Look has woken the BMC, so the rules must ask for the same conversation
	// again. The target then has no firmware list, host, machine or pause. A write's guard reads those that it needs.
	Looking bool
	// Cleared says that an operator has asked for failures to be forgotten.
	Cleared bool
	// FlashEnded says that an operator has declared that the BMC is writing nothing.
	FlashEnded bool
	// ImageAwaitsBoot says that Muster has asked the BMC to write an image at the system's next boot.
	ImageAwaitsBoot bool
	// Held names the limits in which the BMC has a slot.
	Held []string
	// SeenPower is the system's power as the conversation last knew it, and nil if it did not look.
	SeenPower *inventory.PowerState
}

// Decision is what the rules want done, besides storing the state.
type Decision struct {
	Effects effect.List
	Outcome reason.Outcome
	// Again is the wait before the next visit. If it is nil, something else must wake the BMC.
	Again *time.Duration
	// lookInterval is set by LookAgain, to the usual gap between looks.
	lookInterval time.Duration
	// Reopened makes the outcome count although the BMC has passed the phase.
	Reopened bool
	// NeedsProbe asks the explorer to repair a login or a certificate, or to raise its alert.
	NeedsProbe bool
	// NewDisturbedUntil, unless it is zero, replaces the target's DisturbedUntil.
	NewDisturbedUntil time.Time

	// KeepSlots keeps the slots that are not in Release. Without it, the BMC gives up all of them.
	KeepSlots bool
	Release   []string
	// Retains names a limit whose slot the BMC keeps even while it waits for an operator.
	Retains string
	// Claims are taken in order. If one is full, the BMC joins its queue and there is no conversation.
	Claims []Claim
	// Talks asks for a conversation with the BMC. OnStart, if set, runs once the Claims are taken.
	Talks   bool
	OnStart func()
}

// SetOutcome says how the BMC is doing, and sets no timer.
func (d *Decision) SetOutcome(o reason.Outcome) { d.Outcome, d.Again, d.lookInterval = o, nil, 0 }

// Retry says how the BMC is doing, and when to look again.
func (d *Decision) Retry(o reason.Outcome, after time.Duration) {
	d.SetOutcome(o)
	d.Again = &after
}

// Talk asks for a conversation, which starts once the state is stored. Unless the conversation
// fails or sets an outcome, the next visit follows at once.
func (d *Decision) Talk(meanwhile reason.Outcome) {
	d.SetOutcome(meanwhile)
	d.Talks = true
}

// Note adds a line to the BMC's history.
func (v *Visit[S]) Note(what, detail string) { v.Effects.Note(v.MAC, v.Phase, what, detail) }

// Poll returns the wait before the next look at something that began at since: short at
// first, when a quick BMC may be done, and never above longest. Each look costs a connection and a login.
func (v *Visit[S]) Poll(since time.Time, longest time.Duration) time.Duration {
	return pace.Jitter(v.gap(since, longest))
}

func (v *Visit[S]) gap(since time.Time, longest time.Duration) time.Duration {
	return min(v.Now.Sub(since)/2+time.Second, longest)
}

// LookAgain is Retry after a Poll, or after atLeast if that is longer, for a conversation that is simply to be
// repeated. The next visit may then be Looking.
func (v *Visit[S]) LookAgain(o reason.Outcome, since time.Time, longest, atLeast time.Duration) {
	gap := v.gap(since, longest)
	v.Retry(o, max(gap, atLeast))
	v.lookInterval = gap
}

// noteLook follows a conversation that went well. Whatever needs an operator, or a host that is off, gets full visits.
func (v *Visit[S]) noteLook() {
	if v.lookInterval == 0 || v.Outcome.State != reason.StatePending || v.Passed || v.State.SwitchedOff() ||
		!v.Watch.Waiting.IsZero() {
		return
	}
	released := func(name string) bool { return !v.KeepSlots || slices.Contains(v.Release, name) }
	v.Look = &Look{Outcome: v.Outcome, Held: slices.DeleteFunc(slices.Clone(v.Held), released)}
}

// timer brings a look forward to one of four moments in each interval, so that BMCs which wait together share batches.
func (v *Visit[S]) timer() time.Duration {
	if v.lookInterval == 0 {
		return *v.Again
	}
	return v.Now.Add(*v.Again).Truncate(v.lookInterval / 4).Sub(v.Now)
}

// Backoff returns the wait before the next try at something that has failed so many times in a row.
func (v *Visit[S]) Backoff(failures int) time.Duration {
	settings := v.Config.SiteExplorer
	return pace.Backoff(settings.RetryInterval.Duration, settings.MaxRetryInterval.Duration, failures)
}

// LongWait returns the wait before the next look at something that is unlikely to change soon.
func (v *Visit[S]) LongWait() time.Duration {
	return pace.Jitter(v.Config.SiteExplorer.MaxRetryInterval.Duration)
}

// heldPoll catches the end of a hold that wakes nothing, such as an import that ends a DPU's pause.
const heldPoll = time.Minute

// Postpone sets the outcome of a BMC that is Paused or HostUnknown. next completes "next is to".
func (v *Visit[S]) Postpone(next string) {
	if v.Permission() != HostUnknown {
		v.awaitResume(next)
		return
	}
	const detail = "no one expected host lists serial %s; once one does, next is to %s"
	wait := max(heldPoll, v.Config.SiteExplorer.MaxRetryInterval.Duration)
	v.Retry(reason.DPUUnclaimed.Blocked(detail, v.Serial, next), pace.Jitter(wait))
}

func (v *Visit[S]) awaitResume(next string) {
	v.Retry(reason.Paused.Blocked("changes are paused; next is to %s", next), pace.Jitter(heldPoll))
}

// Suspended reports whether a Sequence must wait for a resume, or for its DPU's host to be known again.
func (v *Visit[S]) Suspended(seq *Sequence) bool {
	return v.pauses(seq) || v.Permission() == HostUnknown
}

// pauses holds even for a host that has left the scope, if it is yet to be switched on again.
func (v *Visit[S]) pauses(seq *Sequence) bool {
	return v.Permission() == Paused || seq.SwitchedOff && v.paused()
}

// Suspend is Postpone for a Sequence that is Suspended.
func (v *Visit[S]) Suspend(seq *Sequence, next string) {
	if !v.pauses(seq) {
		v.Postpone(next)
		return
	}
	v.awaitResume(next)
	v.KeepOnlyInterlock() // the host may be off, and then its DPUs must wait
}

// Conclusion returns the effects that store the visit's outcome and its timer.
func (v *Visit[S]) Conclusion() (effects effect.List) {
	outcome, off := v.Outcome, v.State.SwitchedOff()
	if off && outcome.Reason == reason.AwaitingLogin {
		outcome = reason.HostLeftOff.Blocked("%s", outcome.Detail) // without an entry, no login will come
	}
	leftOff := off && outcome.State == reason.StateBlocked
	if leftOff {
		outcome.Detail = "Muster switched the host off, and has not seen it on again: " + outcome.Detail
		effects.Alert(v.MAC, reason.HostLeftOff, outcome.Detail)
	}
	// These two block even a BMC that has passed the phase, such as a host in its DPUs' power cycle.
	reopens := v.Passed && (leftOff || outcome.Reason == reason.FlashUnconfirmed)
	if reopens {
		effects.Emit(inventory.HostAffected, v.MAC)
	}
	if outcome.State != "" && (!v.Passed || v.Reopened || reopens) {
		effects.Progress(v.MAC, v.Phase, outcome)
	}
	if v.Again != nil {
		effects.Wake(v.Phase, v.MAC, v.timer())
	}
	return effects
}
