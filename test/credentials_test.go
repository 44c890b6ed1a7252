package test

import (
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/operator/command"
	"github.com/muster/muster/internal/server"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/test/harness"
)

const (
	theSitePassword = "Site-Secret-4711"
	rotateToSite    = "[credentials]\nrotate = 'site'\nsite_password = '" + theSitePassword + "'"
	rotateToUnique  = "[credentials]\nrotate = 'unique'"
)

func wantBMCPassword(t *testing.T, b *sim.BMC, want string, changes int) {
	t.Helper()
	if got, n := b.Password(), b.Stats().PasswordChanges; got != want || n != changes {
		t.Errorf("%s %s has %q after %d changes, want %q after %d", b.Kind, b.MAC, got, n, want, changes)
	}
}

func importedPassword(password string) func(*sim.BMC, harness.Entry) {
	return func(_ *sim.BMC, e harness.Entry) { e["bmc_password"] = password }
}

// dieMidProbe leaves what a replica that is killed does: a claim that runs out, and no result.
func dieMidProbe(t *testing.T, s *harness.Site, b *sim.BMC) {
	t.Helper()
	conn := s.SQL()
	_, err := conn.Exec(t.Context(), "UPDATE claims SET token = gen_random_uuid(), expires_at = 'infinity'")
	s.Must(err)
	b.SetFaults(sim.Faults{Unplugged: true})
	s.Stop()
	_, err = conn.Exec(t.Context(), "UPDATE claims SET expires_at = now()")
	s.Must(err)
}

func TestACrashAfterAPasswordChangeLosesNothing(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 1}, rotateToSite)
	host := s.Fleet.Hosts()[0]
	host.SetFaults(sim.Faults{MuteWrites: true})
	s.Begin()
	s.Await("the password is changed", func() bool { return host.Password() == theSitePassword })
	revealed, err := s.RevealLogin(t.Context(), host.MAC.String(), "test")
	s.Must(err)
	if revealed.Password != host.FactoryPassword() || revealed.PendingPassword != theSitePassword {
		t.Errorf("revealed %+v, want both passwords", revealed)
	}
	dieMidProbe(t, s, host)

	// Now the pending password is the only record of what the BMC has.
	s.Settings.Credentials.SitePassword = "Another-Secret-12"
	s.Start()
	host.SetFaults(sim.Faults{})
	s.AwaitReady()
	wantBMCPassword(t, host, "Another-Secret-12", 2)
	wantFailedLogins(t, host, 0)
}

func TestAChangeWhoseReplyIsLostIsSettledByLoggingIn(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 1}, rotateToSite)
	host := s.Fleet.Hosts()[0]
	host.SetFaults(sim.Faults{DropReplyAfterWrite: 1})
	s.Begin()
	s.AwaitReady()
	wantBMCPassword(t, host, theSitePassword, 1)
	wantFailedLogins(t, host, 0)
	if n := timelineCount(s, host, "password_changed"); n != 1 {
		t.Errorf("the history shows %d changes, want 1", n)
	}
}

func TestAnEmptyDatabaseFindsOurOwnPassword(t *testing.T) {
	t.Parallel()
	for name, settings := range map[string]string{
		"site": rotateToSite + "\nsite_password_on_unclaimed_dpus = true", "unique": rotateToUnique,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := harness.New(t, sim.Options{Hosts: 1, DPUs: 1}, settings)
			s.Start()
			for _, b := range s.Fleet.BMCs() {
				b.SetPassword(map[string]string{"site": theSitePassword, "unique": string(s.Key.Derive(b.MAC))}[name])
			}
			s.ImportFleet()
			s.PowerOn()
			s.AwaitReady()
			for _, b := range s.Fleet.BMCs() {
				wantFailedLogins(t, b, 1)
			}
			if n := s.Fleet.Stats().Writes; n != 0 {
				t.Errorf("%d writes, want none", n)
			}
		})
	}
}

func TestAFactoryResetIsFoundAfterACoolDown(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 1, DPUs: 1, FactoryPasswords: true}, rotateToUnique)
	s.Begin()
	s.AwaitReady()
	s.AwaitQuiet()
	for _, b := range s.Fleet.BMCs() {
		b.FactoryReset()
		askForProbes(t, s, b)
	}
	for _, b := range s.Fleet.BMCs() {
		s.Await("its logins are held", func() bool {
			return strings.Contains(s.AwaitReason(b, reason.Unauthorized), "again before")
		})
		wantBMCPassword(t, b, b.FactoryPassword(), 1)
	}
	s.Settings.Credentials.Cooldown.Duration = time.Second
	s.Restart()
	for _, b := range s.Fleet.BMCs() {
		awaitAlertsGone(s, b)
		wantBMCPassword(t, b, string(s.Key.Derive(b.MAC)), 2)
		wantFailedLogins(t, b, 2)
	}
}

func TestADemandForANewPasswordIsNoFailedLogin(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 1, DPUs: 1, FactoryPasswords: true})
	s.Begin()
	for _, b := range s.Fleet.BMCs() {
		s.Await("a fourth probe", func() bool { return b.Stats().Connections >= 4 })
		detail := s.AwaitReason(b, reason.PasswordChangeRequired)
		if !strings.Contains(detail, "credentials.rotate is off") {
			t.Errorf("%q does not say why Muster leaves it", detail)
		}
	}
	if n := s.Fleet.Stats().Writes; n != 0 {
		t.Errorf("%d writes with rotation off", n)
	}
	s.Settings.Credentials.Rotate = "unique"
	s.Restart()
	s.AwaitReady()
	for _, b := range s.Fleet.BMCs() {
		wantBMCPassword(t, b, string(s.Key.Derive(b.MAC)), 1)
		wantFailedLogins(t, b, 0)
	}
}

func TestAWrongPasswordIsSentOnceAndItsCorrectionAtOnce(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 1})
	host := s.Fleet.Hosts()[0]
	s.Begin(importedPassword("Wrong-1"))
	s.AwaitReason(host, reason.Unauthorized)
	for range 3 {
		askForProbes(t, s, host)
	}
	s.ImportFleet()
	s.AwaitReady()
	wantFailedLogins(t, host, 1)
}

func TestNoLockoutAcrossRestartsAndReplicas(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 8})
	s.Begin(importedPassword("Wrong-0"))
	s.Replica(server.RoleExplorer)
	s.AwaitState(client.StateBlocked, s.Fleet.Hosts()...)
	for _, password := range []string{"Wrong-1", "Wrong-2", "Wrong-0"} {
		s.ImportFleet(importedPassword(password))
		for _, host := range s.Fleet.Hosts() {
			clearError(t, s, host)
		}
		s.Restart()
		askForProbes(t, s, s.Fleet.Hosts()...)
	}
	// Nor does forgetting an endpoint refill its budget.
	forgotten := s.Fleet.Hosts()[0]
	_, err := s.Apply(t.Context(), forgotten.MAC.String(), command.ActionDelete)
	s.Must(err)
	forgotten.Plug()
	for _, host := range s.Fleet.Hosts() {
		s.AwaitReason(host, reason.Unauthorized)
		wantFailedLogins(t, host, 2)
	}
}

func TestALoginIsCountedBeforeItIsSent(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 1})
	host := s.Fleet.Hosts()[0]
	beginExploring(s)
	s.AwaitState(client.StateExplored, host)
	host.SetPassword("Changed-At-The-Console")
	host.SetFaults(sim.Faults{MuteRejections: true})
	refresh(t, s, host)
	s.Await("a login has failed unheard", func() bool { return host.Stats().FailedLogins == 1 })
	dieMidProbe(t, s, host)

	// For all that Muster knows the lost login failed, which leaves one.
	s.Start()
	host.SetFaults(sim.Faults{})
	s.Await("its logins are held", func() bool {
		return strings.Contains(s.AwaitReason(host, reason.Unauthorized), "again before")
	})
	wantFailedLogins(t, host, 2)
}

func TestAStray401ClearsUnaided(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		proven   bool
		strays   int
		cooldown time.Duration
	}{
		"at once for a proven login":      {true, 1, time.Hour},
		"after a cool-down for a new one": {false, 1, time.Second},
		"after cool-downs for a run":      {true, 3, time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := harness.New(t, sim.Options{Hosts: 1})
			s.Settings.Credentials.Cooldown.Duration = c.cooldown
			host := s.Fleet.Hosts()[0]
			if !c.proven {
				host.SetFaults(sim.Faults{Stray401: c.strays})
			}
			s.Begin()
			s.AwaitReady()
			if c.proven {
				host.SetFaults(sim.Faults{Stray401: c.strays})
				askForProbes(t, s, host)
				awaitAlertsGone(s, host)
			}
			if left := host.Faults().Stray401; left != 0 {
				t.Errorf("%d of the 401s never came", left)
			}
		})
	}
}
