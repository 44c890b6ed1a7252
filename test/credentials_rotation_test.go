package test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness"
)

func TestRotateSiteTakesAFreshRackToTheSitePassword(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 1, DPUs: 1, Racks: 1, FactoryPasswords: true}, rotateToSite)
	s.Begin()
	s.AwaitReady()
	askForProbes(t, s, s.Fleet.BMCs()...)
	for _, b := range s.Fleet.BMCs() {
		changes := 1
		if b.Kind == inventory.KindDPU {
			changes = 2 // to its own password, and once claimed to the site's
		}
		wantBMCPassword(t, b, theSitePassword, changes)
		wantFailedLogins(t, b, 0)
	}
}

func TestRotateUniqueAndThenSiteReachReadyMachines(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 2, DPUs: 1})
	s.Begin()
	s.AwaitReady()
	s.Settings.Credentials.Rotate = "unique"
	s.Restart()
	awaitProbes(s)
	for _, b := range s.Fleet.BMCs() {
		wantBMCPassword(t, b, string(s.Key.Derive(b.MAC)), 1)
	}
	s.Settings.Credentials.Rotate, s.Settings.Credentials.SitePassword = "site", theSitePassword
	s.Restart()
	awaitProbes(s)
	for _, b := range s.Fleet.BMCs() {
		wantBMCPassword(t, b, theSitePassword, 2)
		wantFailedLogins(t, b, 0)
	}
}

func TestRotationSparesRetainedEntriesAndOtherRacks(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 3, DPUs: 1}, rotateToSite)
	s.Settings.Changes.Racks = []string{"canary"}
	hosts := s.Fleet.Hosts()
	s.Begin(func(b *sim.BMC, e harness.Entry) {
		e["rack_id"], e["bmc_retain_credentials"] = "canary", b == hosts[1]
		if b == hosts[2] {
			e["rack_id"] = "other"
		}
	})
	s.AwaitReady()
	askForProbes(t, s, s.Fleet.BMCs()...)
	for i, host := range hosts {
		for _, b := range []*sim.BMC{host, host.DPUs[0]} {
			if i == 0 {
				wantBMCPassword(t, b, theSitePassword, 1)
			} else if n := b.Stats().Writes; n != 0 {
				t.Errorf("the %s of entry %d got %d writes", b.Kind, i, n)
			}
		}
	}
}

func TestOutsideTheScopeNothingIsRotated(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 1, DPUs: 1, FactoryPasswords: true}, rotateToSite)
	s.Settings.Changes.Racks = []string{"canary"}
	host := s.Fleet.Hosts()[0]
	s.Begin()
	if detail := s.AwaitReason(host, reason.PasswordChangeRequired); !strings.Contains(detail, "scope") {
		t.Errorf("%q does not say why Muster leaves it", detail)
	}
	dpu := host.DPUs[0]
	s.AwaitReason(dpu, reason.DPUNotAwaited)
	wantBMCPassword(t, host, host.FactoryPassword(), 0)
	wantBMCPassword(t, dpu, dpu.FactoryPassword(), 0)
}

func TestPausedChangesHoldRotation(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 1, FactoryPasswords: true}, rotateToSite)
	host := s.Fleet.Hosts()[0]
	s.Start()
	_, err := s.Store.SettingSet(t.Context(), "changes_paused", "true")
	s.Must(err)
	s.ImportFleet()
	s.PowerOn()
	detail := s.AwaitReason(host, reason.PasswordChangeRequired)
	if !strings.Contains(detail, "paused") || host.Stats().Writes != 0 {
		t.Errorf("got %q after %d writes", detail, host.Stats().Writes)
	}
	_, err = s.Store.SettingSet(t.Context(), "changes_paused", "false")
	s.Must(err)
	s.AwaitReady()
	wantBMCPassword(t, host, theSitePassword, 1)
}

func TestRotationMeetsABMCsPreconditions(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 2}, rotateToSite)
	hosts := s.Fleet.Hosts()
	hosts[0].SetFaults(sim.Faults{RequireIfMatch: true})
	hosts[1].SetFaults(sim.Faults{RequireIfMatch: true, AlwaysStaleETag: true})
	s.Begin()
	s.AwaitReady()
	// The ETag as given; and for the second, the wildcard after it.
	for i, writes := range []int{1, 2} {
		wantBMCPassword(t, hosts[i], theSitePassword, 1)
		if got := hosts[i].Stats().Writes; got != writes {
			t.Errorf("host %d got %d writes, want %d", i, got, writes)
		}
	}
}

func TestABusyAnswerDuringRotationIsNotBlamedOnThePassword(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 1}, rotateToSite)
	host := s.Fleet.Hosts()[0]
	host.SetFaults(sim.Faults{Broken: map[string]int{"/Accounts": http.StatusServiceUnavailable}})
	s.Begin()
	s.AwaitReason(host, reason.BMCBusy)
	host.SetFaults(sim.Faults{})
	s.AwaitReady()
	wantBMCPassword(t, host, theSitePassword, 1)
}

func TestAPasswordThatDoesNotFitBlocksWithNoWrite(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 2}, rotateToSite)
	hosts := s.Fleet.Hosts()
	hosts[0].SetPasswordLimits(1, len(theSitePassword)-1)
	hosts[1].SetPasswordLimits(len(theSitePassword)+1, 40)
	s.Begin()
	for i, want := range []string{"too long", "too short"} {
		detail := s.AwaitReason(hosts[i], reason.PasswordDoesNotFit)
		if !strings.Contains(detail, want) || s.Of(hosts[i]).State != client.StateBlocked {
			t.Errorf("got %q, want a block that says %q", detail, want)
		}
	}
	s.ImportFleet(func(_ *sim.BMC, e harness.Entry) { e["bmc_retain_credentials"] = true })
	s.AwaitReady()
	if n := s.Fleet.Stats().Writes; n != 0 {
		t.Errorf("%d writes, want none", n)
	}
}

func TestARefusedPasswordLeavesTheOldOneInUse(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 1, FactoryPasswords: true}, rotateToSite)
	host := s.Fleet.Hosts()[0]
	host.SetPasswordLimits(1, 8) // which it hides until its password is changed
	s.Begin()
	s.Await("a third try", func() bool { return host.Stats().Writes >= 3 })
	s.AwaitReason(host, reason.PasswordNotChanged)
	host.SetPasswordLimits(1, 40)
	s.AwaitReady()
	wantFailedLogins(t, host, 0)
}

func TestAnUnclaimedDPUNeverReceivesTheSitePasswordWithoutItsSetting(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 3, DPUs: 1, FactoryPasswords: true}, rotateToSite)
	fresh, used := s.Fleet.Hosts()[0].DPUs[0], s.Fleet.Hosts()[1].DPUs[0]
	used.SetPassword(theSitePassword) // so it would be explored if it were ever sent that
	// Neither DPU's host has an entry. A third host waits for a DPU that never comes.
	waiting := s.Fleet.Hosts()[2]
	waiting.DPUs[0].SetFaults(sim.Faults{Unplugged: true})
	s.Begin(func(b *sim.BMC, e harness.Entry) {
		if b != waiting {
			clear(e)
		}
	})
	s.Await("the fresh DPU is explored", func() bool { return s.Of(fresh).ExploredAt != nil })
	s.Await("the used one is held", func() bool { return strings.Contains(s.Of(used).Detail, "again before") })
	s.AwaitQuiet()
	askForProbes(t, s, fresh, used)
	wantBMCPassword(t, fresh, string(s.Key.Derive(fresh.MAC)), 1)
	wantFailedLogins(t, used, 2)

	// The setting allows trying it, and still not setting it.
	s.Settings.Credentials.SitePasswordOnUnclaimedDPUs, s.Settings.Credentials.Cooldown.Duration = true, time.Second
	s.Restart()
	s.Await("the used DPU is explored", func() bool { return s.Of(used).ExploredAt != nil })
	awaitProbes(s)
	wantBMCPassword(t, fresh, string(s.Key.Derive(fresh.MAC)), 1)
	wantFailedLogins(t, used, 2)
}
