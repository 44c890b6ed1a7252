package preingest

import (
	"context"
	"errors"
	"time"

	hardware "github.com/muster/muster/internal/bmc/change"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/pkg/redfish"
)

// maxClockTries allows one try with NTP servers, which may not answer, and one with the time itself.
const maxClockTries = 2

func (b *batch) clock(_ context.Context, v *visit) (bool, error) {
	fault := clockFault(v.Report, v.Config.Changes.MaxClockSkew.Duration)
	switch {
	case fault == "" || !v.Config.Changes.RepairClock || v.ReadOnly():
		return false, nil
	case v.State.ClockTries >= maxClockTries:
		v.State.Failed = new(reason.ClockStuck.Blocked("after %d tries to set it, %s", maxClockTries, fault))
		v.Stand(*v.State.Failed)
	case v.Permitted("set its clock"):
		v.Talk(reason.SettingClock.Pending("%s", fault), func(ctx context.Context, s *session) error { return setClock(ctx, s, fault) })
	}
	return true, nil
}

func setClock(ctx context.Context, s *session, fault string) error {
	servers, before := s.Config.DHCP.NTPServers, s.State
	var settle time.Duration
	if len(servers) > 0 {
		settle = s.Config.Changes.SettleTime.Duration
	}
	err := s.Write(ctx, hardware.Write{
		Enabled: s.Config.Changes.RepairClock, What: "set_clock", Detail: fault,
		Intend:  func() { s.State.ClockTries, s.State.Fresh = s.State.ClockTries+1, s.Now().Add(settle) },
		Refused: func() { s.State = before },
		Send:    func(c *redfish.Client) error { return c.SetClock(ctx, s.Report, time.Now(), servers) },
	})
	if hardware.TurnedDown(err) {
		if s.State.ClockTries++; s.State.ClockTries >= maxClockTries {
			s.State.Failed = new(reason.ClockStuck.Blocked("%s, and it refuses a new time: %v", fault, err))
			return nil
		}
	}
	if errors.Is(err, hardware.ErrForbidden) {
		return nil
	}
	return err
}
