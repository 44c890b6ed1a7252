package preingest

import (
	"errors"
	"time"

	"github.com/muster/muster/internal/bmc/change/rules"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/pkg/inventory"
)

// Which cards are in the wrong mode is known only once a host's DPUs are all found, so the
// host's pairing names them. Each such DPU is asked for its mode; when all have been, the
// host is power-cycled, once for them all.

// cycle is a host's power cycle.
type cycle struct {
	Power rules.Sequence `json:"power,omitzero"`
	Since time.Time      `json:"since"`
}

func (c *cycle) underWay() bool { return c != nil && len(c.Power.Actions) > 0 }

var cycling = reason.ChangingDPUMode.Pending("power-cycling the host")

func (v *visit) fixMode() bool {
	switch p := v.pairing; {
	case p == nil || v.ReadOnly() || p.Outcome.IsDone():
		v.State.ModeSet, v.State.Cycle, v.State.CardsFresh = "", nil, time.Time{}
	case v.Report.Kind == inventory.KindDPU:
		v.setMode()
	case len(p.WrongMode) == 0:
	case v.State.Cycle != nil:
		v.awaitMode(p.WrongMode)
	default:
		v.wantsCycle = true
	}
	return true
}

// wantedMode returns the mode that a DPU should be put in, or "" if its mode is right.
func (v *visit) wantedMode() inventory.DPUMode {
	for _, c := range v.pairing.WrongMode {
		if c.BMCMAC == v.MAC {
			return c.Want
		}
	}
	return ""
}

func (v *visit) setMode() {
	switch want := v.wantedMode(); {
	case want == "":
	case v.State.ModeSet == want:
		v.Effects.Wake(phase, v.Host.BMCMAC, 0)
	case v.Permission() != rules.Allowed:
		v.Postpone("set its mode")
	default:
		v.talk(topicMode, reason.Outcome{})
	}
}

// modeWrite records no intent: asking twice does no harm, so an unknown outcome is simply tried again.
func (v *visit) modeWrite() rules.Write {
	want, enabled := v.wantedMode(), v.Config.Changes.SetDPUMode
	return rules.Write{Action: rules.SetDPUMode, Mode: want, Enabled: enabled, Detail: "to " + string(want)}
}

func (v *visit) afterMode(err error) error {
	switch {
	case err == nil:
		v.State.ModeSet = v.wantedMode()
	case rules.TurnedDown(err):
		v.State.Failed = new(reason.DPUModeUnchanged.Blocked("the DPU refuses %s mode: %v", v.wantedMode(), err))
	case !errors.Is(err, rules.ErrForbidden):
		return err
	}
	return nil
}

// startCycle power-cycles a host once that is all that its cards lack.
// It wakes the cards that lack more, and they wake the host in turn.
func (v *visit) startCycle(cards map[inventory.MAC]*rules.Target, steps map[inventory.MAC]*rules.Stored[state]) {
	lacking := len(v.pairing.WrongMode)
	for _, c := range v.pairing.WrongMode {
		switch card, fresh := cards[c.BMCMAC], v.State.CardsFresh; {
		case card == nil || card.Report.DPU == nil || card.ExploredAt.IsZero(): // the pairing is about to change
		case card.Permission() == rules.Ready:
			const detail = "DPU %s is a ready machine, and so is not put in %s mode until you delete that machine"
			v.failMode(detail, c.BMCMAC, c.Want)
		case card.ExploredAt.Before(fresh):
			v.Effects.Wake(inventory.PhaseExploration, c.BMCMAC, 0)
		case !fresh.IsZero() && card.Report.DPU.Mode == c.Want: // the pairing is about to change
		case steps[c.BMCMAC] == nil || steps[c.BMCMAC].State.ModeSet != c.Want:
			v.Effects.Wake(phase, c.BMCMAC, 0)
		default:
			lacking--
		}
	}
	switch {
	case lacking > 0:
	case v.Permission() != rules.Allowed:
		v.Postpone("power-cycle it")
	default:
		v.claimInterlockAndSite()
		v.talk(topicCycle, cycling)
		// The cycle is stored only once it has its slots, since its cause may pass while the host is queued.
		v.OnStart = func() { v.State.Cycle = &cycle{rules.Sequence{Actions: rules.ColdBoot()}, v.Now} }
	}
}

// failMode blocks a host through its next visit, whose stayFailed reopens the phase.
func (v *visit) failMode(format string, args ...any) {
	v.State.Failed = new(reason.DPUModeUnchanged.Blocked(format, args...))
	v.Retry(reason.Outcome{}, 0)
}

// continueCycle finishes a power cycle whatever has become of its cause, so that the host is not left off.
func (v *visit) continueCycle() bool {
	switch c := v.State.Cycle; {
	case !c.underWay() || v.State.Failed != nil:
		return false
	case v.Suspended(&c.Power):
		v.Suspend(&c.Power, "finish its power cycle")
	default:
		v.claimInterlockAndSite()
		v.talk(topicCycle, cycling)
	}
	return true
}

func (v *visit) afterCycle(done bool, err error) error {
	switch c := v.State.Cycle; {
	case errors.Is(err, rules.ErrForbidden):
		v.State.Cycle = nil
	case done:
		c.Since = v.Now
	case (err == nil || rules.BMCFault(err) && v.Failing()) && v.Stuck(&c.Power):
		stuck := reason.DPUModeUnchanged.Blocked("the host's power cycle is stuck at %s", c.Power.Actions[0])
		v.State.Failed = &stuck
	case err == nil && c.Power.Draining():
		v.Retry(cycling, v.DrainLeft(&c.Power))
	case err == nil:
		v.Retry(cycling, v.Poll(c.Power.Since, v.Config.Firmware.RunInterval.Duration))
	default:
		return err
	}
	return nil
}

// awaitMode has the cards probed until they show their new mode.
func (v *visit) awaitMode(wrong []record.ModeChange) {
	since, settings := v.State.Cycle.Since, v.Config.Firmware
	if timeout := settings.ResetTimeout.Duration; v.Now.Sub(since) > timeout {
		v.failMode("DPU %s is still not in %s mode, %s after a power cycle", wrong[0].BMCMAC, wrong[0].Want, timeout)
		return
	}
	wait := v.Poll(since, settings.RunInterval.Duration)
	for _, c := range wrong {
		v.Effects.Wake(inventory.PhaseExploration, c.BMCMAC, wait)
	}
	v.Retry(reason.Outcome{}, settings.RunInterval.Duration)
}
