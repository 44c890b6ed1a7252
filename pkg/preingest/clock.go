package preingest

import (
	"errors"
	"fmt"

	"github.com/muster/muster/internal/bmc/change/rules"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/util/text"
)

// maxClockTries allows one try with NTP servers, which may not answer, and one with the time itself.
const maxClockTries = 2

// clockFault describes a clock that is too far off. A BMC that shows no time passes.
func clockFault(t *rules.Target) string {
	if t.Report.ClockSkewSeconds == nil {
		return ""
	}
	seconds, way := *t.Report.ClockSkewSeconds, "ahead"
	if seconds < 0 {
		seconds, way = -seconds, "behind"
	}
	if float64(seconds) <= t.Config.Changes.MaxClockSkew.Seconds() {
		return ""
	}
	return fmt.Sprintf("the BMC's clock is %s %s", text.Span(seconds), way)
}

// fixClockEarly comes before the flashes, since a BMC may check an image's signature against its clock.
// Muster resets no BMC for its clock, so one that needs a reset goes on: its flash may bring one.
func (v *visit) fixClockEarly() bool { return !v.State.ClockAwaitsReset && v.fixClock() }

func (v *visit) fixClock() bool {
	switch fault := clockFault(&v.Target); {
	case fault == "" || !v.Config.Changes.RepairClock || v.ReadOnly():
		return false
	case v.State.ClockTries >= maxClockTries && v.State.ClockAwaitsReset:
		v.block(reason.ClockStuck.Blocked("%s; it has its NTP servers, and uses them once you reset the BMC", fault))
	case v.State.ClockTries >= maxClockTries, v.State.ClockSends >= maxClockTries+maxLost:
		v.block(reason.ClockStuck.Blocked("after %d tries to set it, %s", maxClockTries, fault))
	case v.Permission() != rules.Allowed:
		v.Postpone("set its clock")
	default:
		v.talk(topicClock, reason.SettingClock.Pending("%s", fault))
	}
	return true
}

func (v *visit) clockWrite(usesNTP bool) rules.Write {
	before := v.State
	return rules.Write{
		Action: rules.SetClock, NTP: v.Config.DHCP.NTPServers,
		Enabled: v.Config.Changes.RepairClock, Detail: clockFault(&v.Target),
		Intend: func(rules.Activity) {
			v.State.ClockSends++
			v.State.Fresh, v.State.NTPMayBeOff = v.Now, usesNTP
			if len(v.Config.DHCP.NTPServers) > 0 {
				v.State.Fresh = v.Now.Add(v.Config.Changes.SettleTime.Duration)
			}
		},
		Sent: func(string) { v.State.ClockTries++ },
		Undo: func() { v.State = before },
	}
}

func (v *visit) clockNotSet(err error) error {
	if errors.Is(err, rules.ErrForbidden) {
		return nil
	}
	if rules.TurnedDown(err) {
		v.State.ClockTries++
		if v.State.ClockTries >= maxClockTries {
			const detail = "%s, and it refuses a new time: %v"
			v.State.Failed = new(reason.ClockStuck.Blocked(detail, clockFault(&v.Target), err))
			return nil
		}
	}
	return err
}

var resumeNTP = rules.Write{Action: rules.ResumeNTP, Restores: true, Detail: "setting the time was interrupted"}

// restoreNTP follows a try at the clock that was cut short, perhaps while NTP was off to let the time in.
func (v *visit) restoreNTP() bool {
	switch {
	case !v.State.NTPMayBeOff:
		return false
	case v.Permission() == rules.Paused:
		v.Postpone("turn its NTP client on again")
	default:
		v.talk(topicNTP, reason.SettingClock.Pending("turning its NTP client on again"))
	}
	return true
}

func (v *visit) afterNTP(err error) error {
	if rules.TurnedDown(err) {
		v.Note("ntp_left_off", err.Error())
	} else if err != nil {
		return err
	}
	v.State.NTPMayBeOff = false
	return nil
}
