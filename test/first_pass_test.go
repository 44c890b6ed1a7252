package test

import (
	"testing"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness"
)

func standsStill(t *testing.T, s *harness.Site) bool {
	t.Helper()
	left, err := s.Outstanding(t.Context(), inventory.PhaseInit, 1)
	s.Must(err)
	return left.Standstill != nil
}

func TestAFactoryFreshPassEndsAndNamesTheOneSettingThatIsEnough(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 3, DPUs: 2, FactoryPasswords: true})
	// The first host's password was changed by hand, so only its DPUs hold it back.
	opened := s.Fleet.Hosts()[0]
	opened.SetPassword(opened.FactoryPassword())
	s.Begin()
	s.Await("every BMC is tried", func() bool { return s.CountReason(reason.PasswordChangeRequired) == 8 })
	const note = `8 BMCs demand a new password: set credentials.rotate = "unique"`
	wait := s.Shell().Run(1, "wait")
	wait.Mentions(note)
	wait.Mentions("3 of 3 expected are not ready, and cannot go on without you")
	s.Shell().Run(0, "status").Prints(note)
	wantCount(t, "writes", s.Fleet.Stats().Writes, 0)

	// The stored reasons outlast the restart, and must not end this wait.
	s.Settings.Credentials.Rotate = config.RotateUnique
	s.Restart()
	s.Shell().Run(0, "wait").Prints("All 3 expected are ready")
	for _, b := range s.Fleet.BMCs() {
		wantBMCPassword(t, b, string(s.Key.Derive(b.MAC)), 1)
		wantFailedLogins(t, b, 0)
	}
}

func TestAPassOverHostsThatAreOffEndsAndNamesInitPower(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 2, DPUs: 1, PoweredOff: 1})
	s.Begin()
	s.Shell().Run(1, "wait").Mentions("2 hosts cannot go on while switched off: set init.power = true")
	s.Settings.Init.Power = true
	s.Restart()
	s.Shell().Run(0, "wait").Prints("All 2 expected are ready")
}

func TestASiteThatMayRecoverByItselfDoesNotStandStill(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 2, DPUs: 1, FactoryPasswords: true})
	late, opened := s.Fleet.Hosts()[0], s.Fleet.Hosts()[1]
	late.SetFaults(sim.Faults{Unplugged: true})
	late.DPUs[0].SetFaults(sim.Faults{Unplugged: true})
	opened.SetPassword(opened.FactoryPassword())
	opened.DPUs[0].SetFaults(sim.Faults{Unplugged: true})
	s.Begin()
	s.AwaitReason(opened, reason.DPUNotFound)
	late.Plug()
	s.AwaitReason(late, reason.PasswordChangeRequired)
	if standsStill(t, s) {
		t.Error("a DPU that has yet to ask for an address counts as one that demands a password")
	}
	opened.DPUs[0].Plug()
	s.Await("the site stands still", func() bool { return standsStill(t, s) })

	s.ImportFleet(func(b *sim.BMC, e harness.Entry) {
		if b == late {
			e["bmc_mac_address"], e["chassis_serial_number"] = "02:00:00:00:00:01", "ABSENT"
		}
	})
	if standsStill(t, s) {
		t.Error("an entry that has yet to ask for an address counts as waiting for the operator")
	}
}
