package change

import (
	"context"
	"errors"
	"time"

	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

// Action is one step of a Sequence.
type Action string

// The actions.
const (
	PowerOff Action = "power_off"
	// Drain leaves the machine off for a while.
	Drain    Action = "drain"
	PowerOn  Action = "power_on"
	Restart  Action = "restart"
	ResetBMC Action = "reset_bmc"
	ResetRoT Action = "reset_root_of_trust"
)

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

// Retry lets a power action that has not taken effect be sent again. Nothing that was done is repeated.
func (seq *Sequence) Retry() {
	if len(seq.Actions) > 0 && (seq.Actions[0] == PowerOff || seq.Actions[0] == PowerOn) {
		seq.Sends, seq.Since = 0, time.Time{}
	}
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

// Advance carries a sequence as far as it can go now, and reports whether it is finished.
// If the sequence is no longer allowed, it still switches on a host that it has switched off.
func (s *Session[S]) Advance(ctx context.Context, seq *Sequence, enabled bool, why string) (bool, error) {
	for len(seq.Actions) > 0 {
		if seq.Since.IsZero() {
			seq.Since = s.Now()
		}
		action := seq.Actions[0]
		done, err := s.act(ctx, seq, enabled, why)
		if errors.Is(err, ErrForbidden) && seq.SwitchedOff && action == PowerOff {
			*seq = Sequence{Actions: []Action{PowerOn}, SwitchedOff: true} // an earlier try may still take effect
			continue
		}
		if err != nil || !done {
			return false, err
		}
		*seq = Sequence{Actions: seq.Actions[1:], Unsure: seq.Unsure, SwitchedOff: seq.SwitchedOff && action != PowerOn}
	}
	return true, nil
}

func (s *Session[S]) act(ctx context.Context, seq *Sequence, enabled bool, why string) (done bool, _ error) {
	action, before := seq.Actions[0], *seq
	w := Write{
		Enabled: enabled, What: string(action), Detail: why, Disruptive: true,
		Intend:  func() { seq.Sends, seq.Since = seq.Sends+1, s.Now() },
		Refused: func() { *seq = before },
	}
	switch action {
	case Drain:
		return s.Now().Sub(seq.Since) >= s.Config.Changes.SettleTime.Duration, nil
	case PowerOff, PowerOn:
		return s.power(ctx, seq, w)
	case Restart:
		w.Send = func(c *redfish.Client) error { return c.SetPower(ctx, s.Report, redfish.PowerRestart) }
	case ResetBMC:
		w.Away, w.Send = s.Config.Firmware.ResetTimeout.Duration, func(c *redfish.Client) error { return c.ResetBMC(ctx, s.Report) }
	case ResetRoT:
		w.Away, w.Send = s.Config.Firmware.ResetTimeout.Duration, func(c *redfish.Client) error { return c.ResetRootOfTrust(ctx, s.Report) }
	}
	// These leave no trace to read. One that may have gone out is not repeated: its effect decides.
	if seq.Sends == 0 {
		if err := s.Write(ctx, w); err == nil || seq.Sends == 0 {
			return err == nil, err
		}
	}
	seq.Unsure = true
	return true, nil
}
