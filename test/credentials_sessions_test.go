package test

import (
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/operator/adopt"
	"github.com/muster/muster/test/harness"
)

func wantNoOpenSessions(t *testing.T, s *harness.Site) {
	t.Helper()
	wantCount(t, "open sessions", s.Fleet.Stats().OpenSessions, 0)
}

func TestBMCsThatTakeOnlySessionsAreIngestedAndChanged(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 1, DPUs: 1, FactoryPasswords: true, WrongClocks: 1}, rotateToSite)
	s.Settings.Changes.RepairClock = true
	for _, b := range s.Fleet.BMCs() {
		b.SetFaults(sim.Faults{SessionsOnly: true, SessionLimit: 1})
	}
	s.Begin()
	s.AwaitReady()
	s.Restart()
	askForProbes(t, s, s.Fleet.BMCs()...)
	s.Stop()
	for _, b := range s.Fleet.BMCs() {
		wantFailedLogins(t, b, 1)
		if b.Password() != theSitePassword || b.Stats().ClockSets == 0 {
			t.Errorf("the %s was not changed: %+v", b.Kind, b.Stats())
		}
	}
	wantNoOpenSessions(t, s)
}

func TestAWrongPasswordDoesNotLockABMCThatTakesOnlySessions(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 1}, rotateToSite)
	host := s.Fleet.Hosts()[0]
	host.SetFaults(sim.Faults{SessionsOnly: true})
	s.Begin(importedPassword("wrong"))
	s.Await("it is held", func() bool { return strings.Contains(s.Of(host).Detail, "again before") })
	askForProbes(t, s, host)
	wantFailedLogins(t, host, 2)
}

func TestABMCThatFalselyOffersBasicGetsASessionAfterTheCoolDown(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 1})
	s.Settings.Credentials.Cooldown.Duration = time.Second
	host := s.Fleet.Hosts()[0]
	host.SetFaults(sim.Faults{SessionsOnly: true, FalseChallenge: true})
	s.Begin()
	s.AwaitReady()
	wantFailedLogins(t, host, 1)
}

func TestShutdownInMidProbeEndsTheSession(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 1})
	host := s.Fleet.Hosts()[0]
	host.SetFaults(sim.Faults{SessionsOnly: true, SlowFirmware: time.Hour})
	s.Begin()
	s.Await("a session is open", func() bool { return host.Stats().OpenSessions == 1 })
	if why := s.Of(host).Reason; why == reason.Unauthorized {
		t.Errorf("the first try left it %s", why)
	}
	s.Stop()
	wantNoOpenSessions(t, s)
}

func TestProbeAndAdoptTurnToASession(t *testing.T) {
	t.Parallel()
	s, sh := adoptSite(t, sim.Options{Hosts: 2})
	honest, misleading := s.Fleet.Hosts()[0], s.Fleet.Hosts()[1]
	honest.SetFaults(sim.Faults{SessionsOnly: true})
	misleading.SetFaults(sim.Faults{SessionsOnly: true, FalseChallenge: true})
	s.PowerOn()
	for b, flag := range map[*sim.BMC]string{honest: "", misleading: " --session"} {
		s.AwaitReason(b, reason.MissingCredentials)
		url := "https://" + netip.AddrPortFrom(b.Addr(), s.Fleet.Port()).String()
		sh.Run(0, "probe --username root "+url+flag).Prints(b.MAC.String())
		items, _ := adoptRun(sh, 0, "--dry-run"+flag+adoptAt(b))
		adoptWants(t, items[b.Addr()], adopt.Adopted, "")
	}
	wantFailedLogins(t, honest, 2)
	wantFailedLogins(t, misleading, 0)
	wantNoOpenSessions(t, s)
}
