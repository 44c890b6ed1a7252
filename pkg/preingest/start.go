package preingest

import (
	"errors"
	"time"

	"github.com/muster/muster/internal/bmc/change/rules"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

// Hosts are usually delivered off. Such a host hides its cards and their firmware, and its DPUs have no power.
// So with init.power it is powered on before its firmware is checked. That is done once: whoever
// switches it off again may have their hands in it. firstboot.go has the case in which a flash comes first.

// start is a host's power-on, up to the end of its power-on self-test (POST).
type start struct {
	Power rules.Sequence `json:"power,omitzero"`
	// On is when the host was first seen on, and SawPOST says that its BMC has since shown the POST running.
	On      time.Time `json:"on,omitzero"`
	SawPOST bool      `json:"saw_post,omitempty"`
}

var (
	poweringOn = reason.Booting.Pending("it is off, and is being powered on")
	inPOST     = reason.HostStarting.Pending("Muster has powered it on, and waits for the end of its self-test")
)

func (v *visit) hostIsOff() bool {
	return v.Report.Kind == inventory.KindHost && v.Report.Power == inventory.PowerOff
}

func (v *visit) needsStart() bool {
	return v.hostIsOff() && v.Config.Init.Power && !v.ReadOnly() && !v.State.Started && v.State.Stop == nil
}

func (v *visit) startHost() bool {
	if !v.needsStart() || v.flashesBeforeStart() {
		return false
	}
	v.State.Start = &start{Power: rules.Sequence{Actions: []rules.Action{rules.PowerOn}}}
	return v.continueStart()
}

// continueStart holds the interlock until POST is over, so that no DPU is restarted while its host looks for it.
func (v *visit) continueStart() bool {
	switch s := v.State.Start; {
	case s == nil:
		return false
	case !s.On.IsZero():
		v.ClaimInterlock()
		v.talk(topicStart, inPOST)
	case !s.Power.SwitchedOff && (!v.Config.Init.Power || v.ReadOnly()):
		v.State.Start = nil
		return false
	case v.Suspended(&s.Power):
		v.Postpone("power it on")
	default:
		v.ClaimInterlock()
		v.talk(topicStart, poweringOn)
	}
	return true
}

func (v *visit) afterPowerOn(done bool, err error) error {
	switch s := v.State.Start; {
	case errors.Is(err, rules.ErrForbidden):
		v.State.Start = nil
	case err != nil:
		return err
	case done:
		s.On = v.Now
		v.LookAgain(inPOST, s.On, v.Config.Init.PollInterval.Duration, 0)
	case v.Stuck(&s.Power):
		v.KeepSlots = false
		v.Retry(reason.HostStaysOff.Blocked("it was asked %d times to power on", s.Power.Sends), v.LongWait())
	default:
		v.Retry(poweringOn, v.Poll(s.Power.Since, v.Config.Init.PollInterval.Duration))
	}
	return nil
}

// watchPOST ends the start once POST is over. A POST that hangs is left to identification.
func (v *visit) watchPOST(power redfish.PowerStatus) {
	s, settings := v.State.Start, v.Config.Init
	s.SawPOST = s.SawPOST || power.InPOST
	var wait time.Duration
	switch {
	case power.InPOST:
		wait = settings.StepTimeout.Duration
	case !power.PastPOST:
		wait = settings.POSTTime.Duration // the BMC does not say
	case !s.SawPOST:
		wait = v.Config.Changes.SettleTime.Duration // it may still show the end of the boot before
	}
	if v.Now.Sub(s.On) < wait {
		v.LookAgain(inPOST, s.On, settings.PollInterval.Duration, 0)
		return
	}
	v.State.Start, v.State.Started, v.State.Fresh = nil, true, v.Now
}
