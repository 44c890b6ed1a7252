package test

import (
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/operator/command"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/test/harness"
)

func plannedPasswordOf(t *testing.T, s *harness.Site, b *sim.BMC) (when string) {
	t.Helper()
	plan, err := s.Plan(t.Context(), "", 100)
	s.Must(err)
	for _, item := range plan.Items {
		if item.MAC == b.MAC && item.What == "password" {
			when = item.When
		}
	}
	return when
}

func TestAFreshDPUKeepsItsPasswordUntilAHostInScopeWaitsForOne(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 2, DPUs: 1, FactoryPasswords: true}, rotateToSite)
	s.Settings.Changes.Racks = []string{"canary"}
	// No retry may stand in for the wake-up.
	s.Settings.SiteExplorer.RetryInterval.Duration = time.Hour
	s.Settings.SiteExplorer.MaxRetryInterval.Duration = time.Hour
	canary, other := s.Fleet.Hosts()[0], s.Fleet.Hosts()[1]
	for _, host := range s.Fleet.Hosts() {
		host.SetPassword(host.FactoryPassword()) // so that it can be read unchanged
	}
	other.DPUs[0].SetFaults(sim.Faults{Unplugged: true})
	importCanary := func(retain bool) {
		s.ImportFleet(func(b *sim.BMC, e harness.Entry) {
			e["rack_id"] = "other"
			if b == canary {
				e["rack_id"], e["bmc_retain_credentials"] = "canary", retain
			}
		})
	}
	wantHeld := func(dpu *sim.BMC) {
		t.Helper()
		s.Await("the DPU is probed", func() bool {
			return s.Of(dpu).Reason == reason.DPUNotAwaited || dpu.Stats().Writes > 0
		})
		askForProbes(t, s, dpu)
		wantBMCPassword(t, dpu, dpu.FactoryPassword(), 0)
		if when := plannedPasswordOf(t, s, dpu); when != "once_awaited" {
			t.Fatalf("the plan changes its password %q", when)
		}
	}
	s.Start()
	importCanary(true)
	s.PowerOn()
	s.AwaitReason(canary, reason.DPUNotFound)
	s.AwaitReason(other, reason.DPUNotFound)
	wantHeld(canary.DPUs[0])

	importCanary(false)
	s.AwaitState(client.StateReady, canary)
	other.DPUs[0].Plug()
	wantHeld(other.DPUs[0])
}

func TestAPasswordChangeRechecksItsEntryJustBeforeItIsSent(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 4}, rotateToSite)
	s.Settings.Changes.Racks = []string{"canary"}
	hosts := s.Fleet.Hosts()
	paused, moved, retained, removed := hosts[0], hosts[1], hosts[2], hosts[3]
	s.Start()
	s.ImportFleet(func(_ *sim.BMC, e harness.Entry) { e["rack_id"] = "canary" })
	for _, host := range hosts {
		host.SetFaults(sim.Faults{Latency: 2 * time.Second})
	}
	s.PowerOn()
	s.Await("every probe is under way", func() bool { return s.Fleet.Stats().Connections >= len(hosts) })
	_, err := s.Apply(t.Context(), paused.MAC.String(), command.ActionPause(true))
	s.Must(err)
	s.ImportFleet(func(b *sim.BMC, e harness.Entry) {
		e["rack_id"], e["bmc_retain_credentials"] = "canary", b == retained
		switch b {
		case moved:
			e["rack_id"] = "other"
		case removed:
			clear(e)
		}
	})
	for _, host := range hosts {
		host.SetFaults(sim.Faults{})
	}
	awaitProbes(s)
	wantCount(t, "writes", s.Fleet.Stats().Writes, 0)
}

func TestABMCAtItsNeighboursAddressIsNeitherStoredNorChanged(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 2}, rotateToSite)
	owner, squatter := s.Fleet.Hosts()[0], s.Fleet.Hosts()[1]
	address := netip.MustParseAddr("127.64.9.9")
	owner.SetFaults(sim.Faults{Unplugged: true})
	squatter.NewCertificate()
	squatter.SetPassword(owner.FactoryPassword())
	squatter.SetAddr(address)
	s.Begin(func(b *sim.BMC, e harness.Entry) {
		if b == owner {
			e["bmc_ip_address"] = address.String()
		}
	})
	s.Await("it is probed", func() bool {
		return s.Of(owner).Reason == reason.WrongDevice || s.Of(owner).ExploredAt != nil
	})
	x := s.Of(owner)
	namesBoth := strings.Contains(x.Detail, owner.MAC.String()) && strings.Contains(x.Detail, squatter.MAC.String())
	if x.ExploredAt != nil || !namesBoth {
		t.Fatalf("explored at %v, with %q; want no report, and both MACs named", x.ExploredAt, x.Detail)
	}
	wantCount(t, "writes", squatter.Stats().Writes, 0)

	squatter.SetAddr(address.Next())
	owner.Plug()
	s.AwaitState(client.StateReady, owner)
}

func TestABMCWhoseMACBelongsToNobodyIsIngested(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 1})
	host, address := s.Fleet.Hosts()[0], netip.MustParseAddr("127.64.9.9")
	host.SetAddr(address)
	s.Begin(func(_ *sim.BMC, e harness.Entry) {
		e["bmc_mac_address"], e["bmc_ip_address"] = "02:00:5e:00:53:77", address.String() // as of a shared port
	})
	s.Await("it is ready", func() bool { return s.Now().Phases["init"].Done == 1 })
}

func TestAFreshDPUThatAnEntryListsFollowsThatEntry(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 2, DPUs: 1, FactoryPasswords: true}, rotateToSite)
	s.Settings.Changes.Racks = []string{"canary"}
	canary, other := s.Fleet.Hosts()[0], s.Fleet.Hosts()[1]
	canary.DPUs[0].SetFaults(sim.Faults{Unplugged: true}) // so the canary waits throughout
	dpu := other.DPUs[0]
	dpu.SetFaults(sim.Faults{Unplugged: true})
	s.Begin(func(b *sim.BMC, e harness.Entry) {
		e["rack_id"] = "canary"
		if b == other {
			e["rack_id"] = "other"
			e["host_nics"] = harness.Entry{"mac_address": dpu.MAC, "nic_type": "bmc", "bmc_password": dpu.Password()}
		}
	})
	s.AwaitReason(canary, reason.DPUNotFound)
	dpu.Plug()
	if detail := s.AwaitReason(dpu, reason.PasswordChangeRequired); !strings.Contains(detail, "scope") {
		t.Errorf("%q does not say why Muster leaves it", detail)
	}
	wantBMCPassword(t, dpu, dpu.FactoryPassword(), 0)
	if when := plannedPasswordOf(t, s, dpu); when != "" {
		t.Errorf("the plan changes its password %q", when)
	}
}
