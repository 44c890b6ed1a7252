package change

import (
	"context"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

const maxPowerSends = 3

// power takes a system to the state that the sequence's first action asks for, and reports whether it is there.
func (s *Session[S]) power(ctx context.Context, seq *Sequence, w Write) (done bool, _ error) {
	want, action := inventory.PowerOff, redfish.PowerOff
	if seq.Actions[0] == PowerOn {
		want, action = inventory.PowerOn, redfish.PowerOn
		w.PowerOn, w.Restores = true, seq.SwitchedOff
	}
	state, err := s.readPower(ctx)
	if err != nil || state == want {
		return err == nil, err
	}
	settling := s.Now().Sub(seq.Since) < s.Config.Changes.SettleTime.Duration
	if seq.Sends >= maxPowerSends || seq.Sends > 0 && settling {
		return false, nil
	}
	intend, refused := w.Intend, w.Refused
	w.Intend = func() {
		intend()
		seq.SwitchedOff = seq.SwitchedOff || want == inventory.PowerOff
		s.seenPower = new(inventory.PowerState) // not known, until it is read again
	}
	w.Refused = func() {
		refused()
		s.seenPower = new(state)
	}
	w.Send = func(c *redfish.Client) error { return c.SetPower(ctx, s.Report, action) }
	if err := s.Write(ctx, w); err != nil {
		return false, err
	}
	after, err := s.readPower(ctx)
	if after != want {
		s.seenPower = new(inventory.PowerState) // the action may yet take effect
	}
	return after == want, err
}

func (s *Session[S]) readPower(ctx context.Context) (inventory.PowerState, error) {
	client, err := s.Client(ctx)
	if err != nil {
		return "", err
	}
	state, err := client.Power(ctx, s.Report)
	if err == nil {
		s.seenPower = &state
	}
	return state, err
}

// savePower stores what conversations learnt of their systems' power, which their reports do not have.
// A report is left as it is: what it lists depends on the power at the time of its probe.
func savePower[S any](ctx context.Context, tx *store.Tx, visits ...*Visit[S]) error {
	var (
		macs   []inventory.MAC
		powers []string
	)
	for _, v := range visits {
		if v.seenPower == nil {
			continue
		}
		macs = append(macs, v.MAC)
		powers = append(powers, string(*v.seenPower))
		if *v.seenPower == inventory.PowerOn {
			tx.Alert(v.MAC, reason.HostLeftOff, "")
		}
	}
	if len(macs) == 0 {
		return nil
	}
	return tx.PowerPut(ctx, tx.Now, macs, powers)
}

// whileOff returns the outcome of a host that Muster has switched off. If it is blocked, it says that the host is off.
func whileOff(o reason.Outcome) reason.Outcome {
	if o.Reason == reason.AwaitingLogin {
		o = reason.HostLeftOff.Blocked("%s", o.Detail) // without an entry, no login will come
	}
	if o.State == reason.StateBlocked {
		o.Detail = "Muster switched the host off, and has not seen it on again: " + o.Detail
	}
	return o
}
