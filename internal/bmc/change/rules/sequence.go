package rules

import (
	"slices"
	"time"

	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

const maxPowerSends = 3

// Sequence is the stored progress of some resets and power actions. The zero value is finished.
// Its PowerOff and Restart ask the operating system first, and force it only after changes.shutdown_timeout.
type Sequence struct {
	// Actions are those still to do.
	Actions []Action `json:"actions,omitempty"`
	// Sends is how often the first may have been sent, and Since when that or its request last was,
	// or else when its turn came.
	Sends int       `json:"sends,omitempty"`
	Since time.Time `json:"since,omitzero"`
	// Asked is the graceful request for the first action.
	Asked request `json:"asked,omitzero"`
	// Unsure says that a restart or reset may never have reached the BMC.
	Unsure bool `json:"unsure,omitempty"`
	// SwitchedOff says that the sequence may have switched its host off, and has not seen it on since.
	SwitchedOff bool `json:"switched_off,omitempty"`
	// Stopping is when a shutdown was asked for that has since been given up, and may yet take effect.
	Stopping time.Time `json:"stopping,omitzero"`
	// NoACCycle says that an AC cycle was left out, because the BMC offers none or has refused it.
	NoACCycle bool `json:"no_ac_cycle,omitempty"`
}

// request is a graceful shutdown or restart, which an operating system is free to ignore.
type request struct {
	Sends int `json:"sends,omitempty"`
	// Answered says that the BMC took the request or turned it down, so that it need not be sent again.
	Answered bool `json:"answered,omitempty"`
	// LastReset and InPOST are what the system showed beforehand. A change in either is the sign of a restart.
	LastReset string `json:"last_reset,omitempty"`
	InPOST    bool   `json:"in_post,omitempty"`
}

// Reboot returns the actions that make a machine of this kind boot afresh, while its cards keep their power.
func Reboot(kind inventory.Kind) []Action {
	if kind != inventory.KindHost && kind != inventory.KindDPU {
		return nil // switches and shelves never get a power action
	}
	return []Action{Restart}
}

// ColdBoot returns the actions that take the power from a host and its cards.
func ColdBoot() []Action { return []Action{PowerOff, Drain, PowerOn} }

// PowerDrain returns the actions that take a host's standby power too, on which CPLDs and roots of trust run.
func PowerDrain() []Action { return []Action{PowerOff, CycleAC, Drain, PowerOn} }

// Restoring returns the sequence that switches on again what this one may have switched off.
func (seq *Sequence) Restoring() Sequence {
	restore := Sequence{Actions: []Action{PowerOn}, SwitchedOff: true}
	if len(seq.Actions) > 0 && seq.Actions[0] == PowerOff && seq.Sends+seq.Asked.Sends > 0 {
		restore.Stopping = seq.Since
	}
	return restore
}

// OnSystem reports whether the action is on the system's power, which must then be read first.
func (a Action) OnSystem() bool {
	return slices.Contains([]Action{PowerOff, PowerOn, Restart, CycleAC}, a)
}

// Move is what the first action of a Sequence needs.
type Move string

const (
	Wait Move = "wait"
	// Ask sends the graceful form of the action, and Send the action itself.
	Ask  Move = "ask"
	Send Move = "send"
	Done Move = "done"
)

// NextMove returns the move for a sequence's first action, which it may first replace with others.
// power is what the system shows, if the action is OnSystem.
func (v *Visit[S]) NextMove(seq *Sequence, power redfish.PowerStatus) Move {
	switch seq.Actions[0] {
	case Drain:
		if v.settled(seq) {
			return Done
		}
		return Wait
	case PowerOn:
		return v.powerOn(seq, power)
	case PowerOff:
		if power.State == inventory.PowerOff {
			return Done
		}
		if seq.Sends == 0 && slices.Contains(power.Offers, redfish.PowerShutdown) {
			return v.askFirst(seq, power)
		}
		return v.sendOrRepeat(seq)
	case Restart:
		return v.restart(seq, power)
	case CycleAC:
		return v.cycleAC(seq, power)
	default:
		return seq.sendOnce()
	}
}

func (v *Visit[S]) settled(seq *Sequence) bool {
	return v.Now.Sub(seq.Since) >= v.Config.Changes.SettleTime.Duration
}

// Draining reports whether the sequence only waits for its host to have been off for long enough.
func (seq *Sequence) Draining() bool { return len(seq.Actions) > 0 && seq.Actions[0] == Drain }

// DrainLeft returns the wait until a sequence that is Draining can go on. Its BMC has nothing to tell before then.
func (v *Visit[S]) DrainLeft(seq *Sequence) time.Duration {
	return max(seq.Since.Add(v.Config.Changes.SettleTime.Duration).Sub(v.Now), 0)
}

func (v *Visit[S]) powerOn(seq *Sequence, power redfish.PowerStatus) Move {
	switch {
	case power.State != inventory.PowerOn:
		return v.sendOrRepeat(seq)
	case seq.Sends == 0 && v.Now.Sub(seq.Stopping) < v.Config.Changes.ShutdownTimeout.Duration:
		return Wait // it is on only because it has not finished shutting down
	}
	return Done
}

// sendOrRepeat is for an action that does no harm if it arrives twice.
func (v *Visit[S]) sendOrRepeat(seq *Sequence) Move {
	if seq.Sends == 0 || v.settled(seq) && seq.Sends < maxPowerSends {
		return Send
	}
	return Wait
}

// sendOnce is for an action that leaves no trace to read. If it may have gone out, its effect decides.
func (seq *Sequence) sendOnce() Move {
	if seq.Sends == 0 {
		return Send
	}
	seq.Unsure = true
	return Done
}

// askFirst gives the operating system its time, and only then lets the action be forced.
func (v *Visit[S]) askFirst(seq *Sequence, power redfish.PowerStatus) Move {
	waited := v.Now.Sub(seq.Since)
	switch asked := seq.Asked; {
	case power.InPOST && !asked.InPOST && waited < v.Config.Init.StepTimeout.Duration:
		return Wait // no operating system would hear, and the firmware may be applying settings
	case asked.Sends == 0, !asked.Answered && asked.Sends < maxPowerSends && v.settled(seq):
		return Ask
	case waited < v.Config.Changes.ShutdownTimeout.Duration:
		return Wait
	}
	return Send
}

func (v *Visit[S]) restart(seq *Sequence, power redfish.PowerStatus) Move {
	offers := func(action redfish.PowerAction) bool { return slices.Contains(power.Offers, action) }
	isHost, asked := v.Report.Kind == inventory.KindHost, seq.Asked.Sends > 0
	// Without a sign of the restart, a request that was ignored would look like a host in mid-boot.
	showsRestart := power.LastReset != "" || power.InPOST || power.PastPOST
	switch {
	case seq.Sends > 0:
		return seq.sendOnce()
	case isHost && power.State == inventory.PowerOff:
		seq.replaceFirst(PowerOn)
		seq.SwitchedOff = seq.SwitchedOff || asked
		return v.NextMove(seq, power)
	case asked && seq.Asked.obeyed(power):
		return Done
	case asked, showsRestart && offers(redfish.PowerGracefulRestart):
		seq.Asked.InPOST = seq.Asked.InPOST && power.InPOST // once that POST is over, the next one is a sign
		return v.askFirst(seq, power)
	case isHost && (offers(redfish.PowerShutdown) || !offers(redfish.PowerRestart)):
		seq.replaceFirst(PowerOff, PowerOn)
		return v.NextMove(seq, power)
	}
	return Send
}

func (r request) obeyed(power redfish.PowerStatus) bool {
	return power.InPOST && !r.InPOST || r.LastReset != "" && power.LastReset != "" && power.LastReset != r.LastReset
}

// cycleAC repeats a cycle that a crash may have kept from being sent. That cannot harm a host which is off,
// while a missed cycle would leave old images running.
func (v *Visit[S]) cycleAC(seq *Sequence, power redfish.PowerStatus) Move {
	switch {
	case !slices.Contains(power.Offers, redfish.PowerACCycle):
		seq.NoACCycle = true
		return Done
	case seq.Sends > 0 && (power.State == inventory.PowerOn || seq.Sends >= maxPowerSends):
		return seq.sendOnce()
	case power.State == inventory.PowerOn: // somebody has switched it on meanwhile
		seq.replaceFirst(PowerOff, CycleAC)
		return v.NextMove(seq, power)
	}
	return v.sendOrRepeat(seq)
}

func (seq *Sequence) replaceFirst(actions ...Action) {
	seq.Actions, seq.Asked = slices.Concat(actions, seq.Actions[1:]), request{}
}

// MayMissRestart reports that the sequence waits for a restart whose only sign may be the POST, which could
// pass between two looks: OpenBMC's time of the last reset ignores a warm one.
// If the caller sees the restart's effect, it should Shift the sequence.
func (seq *Sequence) MayMissRestart() bool {
	return len(seq.Actions) > 0 && seq.Actions[0] == Restart && seq.Asked.Sends > 0
}

// ShowsRestart reports whether a system that is on shows the restart that the sequence has asked for.
func (seq *Sequence) ShowsRestart(power redfish.PowerStatus) bool {
	return seq.Sends == 0 && power.State != inventory.PowerOff && seq.Asked.obeyed(power)
}

// Shift drops the first action, which is done.
func (seq *Sequence) Shift() {
	off := seq.SwitchedOff && seq.Actions[0] != PowerOn
	*seq = Sequence{Actions: seq.Actions[1:], Unsure: seq.Unsure, SwitchedOff: off, NoACCycle: seq.NoACCycle}
}

// Retry lets a power action that has not taken effect be sent again. Nothing that was done is repeated.
func (seq *Sequence) Retry() {
	if len(seq.Actions) > 0 && (seq.Actions[0] == PowerOff || seq.Actions[0] == PowerOn) {
		seq.Sends, seq.Since = 0, time.Time{}
	}
}

var gracefulForms = map[Action]Action{PowerOff: Shutdown, Restart: GracefulRestart}

// SequenceWrite returns the write for a sequence's first action, whose move is Ask or Send.
func (v *Visit[S]) SequenceWrite(seq *Sequence, move Move, power redfish.PowerStatus, enabled bool, why string) Write {
	action, before, seen := seq.Actions[0], *seq, v.SeenPower
	w := Write{Action: action, Enabled: enabled, Detail: why, Restores: action == PowerOn && seq.SwitchedOff}
	if move == Ask {
		w.Action = gracefulForms[action]
	}
	w.Intend = func(Activity) {
		if move == Ask {
			seq.Asked = request{Sends: seq.Asked.Sends + 1, LastReset: power.LastReset, InPOST: power.InPOST}
		} else {
			seq.Sends++
		}
		seq.Since = v.Now
		seq.SwitchedOff = seq.SwitchedOff || action == PowerOff
		if action == PowerOff || action == PowerOn {
			v.SeenPower = new(inventory.PowerState) // not known, until it is read again
		}
	}
	w.Undo = func() { *seq, v.SeenPower = before, seen }
	return w
}

// AfterAsking takes in the BMC's answer to a graceful request. One that is turned down counts as ignored.
func (v *Visit[S]) AfterAsking(seq *Sequence, power redfish.PowerStatus, err error) error {
	if err != nil && !TurnedDown(err) {
		return err
	}
	if err != nil {
		seq.Asked, seq.Since = request{Sends: 1, LastReset: power.LastReset, InPOST: power.InPOST}, v.Now
	}
	seq.Asked.Answered = true
	return nil
}

// Stuck reports whether a sequence's first action has had all the time that it should need.
func (v *Visit[S]) Stuck(seq *Sequence) bool {
	limit := v.Config.Firmware.ResetTimeout.Duration + v.Config.Changes.SettleTime.Duration
	mayBeAsked := len(seq.Actions) > 0 && gracefulForms[seq.Actions[0]] != ""
	if seq.Sends == 0 && (mayBeAsked || !seq.Stopping.IsZero()) {
		limit += max(v.Config.Changes.ShutdownTimeout.Duration, v.Config.Init.StepTimeout.Duration)
	}
	return v.Now.Sub(seq.Since) > limit
}
