package rules

import (
	"time"

	"github.com/muster/muster/pkg/inventory"
)

const maxPowerSends = 3

// Sequence is the stored progress of some resets and power actions. The zero value is finished.
type Sequence struct {
	// Actions are those still to do.
	Actions []Action `json:"actions,omitempty"`
	// Sends is how often the first may have been sent, and Since when that last was, or else when its turn came.
	Sends int       `json:"sends,omitempty"`
	Since time.Time `json:"since,omitzero"`
	// Unsure says that a restart or reset may never have reached the BMC.
	Unsure bool `json:"unsure,omitempty"`
	// SwitchedOff says that the sequence may have switched its host off, and has not seen it on since.
	SwitchedOff bool `json:"switched_off,omitempty"`
}

// Reboot returns the actions that make a machine of this kind boot afresh. A host goes off and on:
// unlike a restart, each of those can be read back, so a crash neither loses nor repeats it.
func Reboot(kind inventory.Kind) []Action {
	switch kind {
	case inventory.KindHost:
		return []Action{PowerOff, PowerOn}
	case inventory.KindDPU:
		return []Action{Restart}
	default:
		return nil // switches and shelves never get a power action
	}
}

// Power returns the state to which the action takes a system, or "" if its effect cannot be read back.
func (a Action) Power() inventory.PowerState {
	return map[Action]inventory.PowerState{PowerOff: inventory.PowerOff, PowerOn: inventory.PowerOn}[a]
}

// Move is what the first action of a Sequence needs.
type Move string

const (
	Wait Move = "wait"
	Send Move = "send"
	Done Move = "done"
)

// Next returns the move for the first action. power is what the system shows, if the action has a Power.
func (seq *Sequence) Next(power inventory.PowerState, now time.Time, settle time.Duration) Move {
	action, settled := seq.Actions[0], now.Sub(seq.Since) >= settle
	switch want := action.Power(); {
	case action == Drain && settled, want != "" && power == want:
		return Done
	case action == Drain:
		return Wait
	case seq.Sends == 0:
		return Send
	case want == "":
		// A restart or reset leaves no trace to read. If it may have gone out, it is not repeated: its effect decides.
		seq.Unsure = true
		return Done
	case settled && seq.Sends < maxPowerSends:
		return Send
	}
	return Wait
}

// Shift drops the first action, which is done.
func (seq *Sequence) Shift() {
	off := seq.SwitchedOff && seq.Actions[0] != PowerOn
	*seq = Sequence{Actions: seq.Actions[1:], Unsure: seq.Unsure, SwitchedOff: off}
}

// Retry lets a power action that has not taken effect be sent again. Nothing that was done is repeated.
func (seq *Sequence) Retry() {
	if len(seq.Actions) > 0 && seq.Actions[0].Power() != "" {
		seq.Sends, seq.Since = 0, time.Time{}
	}
}

// SequenceWrite returns the write for a sequence's first action.
func (v *Visit[S]) SequenceWrite(seq *Sequence, enabled bool, why string) Write {
	action, before, power := seq.Actions[0], *seq, v.SeenPower
	return Write{
		Action: action, Enabled: enabled, Detail: why, Restores: action == PowerOn && seq.SwitchedOff,
		Intend: func(Activity) {
			seq.Sends++
			seq.Since = v.Now
			seq.SwitchedOff = seq.SwitchedOff || action == PowerOff
			if action.Power() != "" {
				v.SeenPower = new(inventory.PowerState) // not known, until it is read again
			}
		},
		Undo: func() { *seq, v.SeenPower = before, power },
	}
}

// Stuck reports whether a sequence's first action has had all the time that it should need.
func (v *Visit[S]) Stuck(seq *Sequence) bool {
	return v.Now.Sub(seq.Since) > v.Config.Firmware.ResetTimeout.Duration+v.Config.Changes.SettleTime.Duration
}
