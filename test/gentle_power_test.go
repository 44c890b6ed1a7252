package test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/server"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/test/harness"
)

// wantActions checks the flashes, resets and power actions in a BMC's history.
func wantActions(t *testing.T, s *harness.Site, b *sim.BMC, want ...string) {
	t.Helper()
	actions := []string{"flash", "shutdown", "graceful_restart", "power_off", "power_on", "restart", "ac_cycle"}
	var got []string
	for _, m := range s.Of(b).Timeline {
		if slices.Contains(actions, m.What) {
			got = append(got, m.What)
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the history of %s differs (-want +got):\n%s", b.Model(), diff)
	}
}

// onlyComponent leaves one component in the table of a host's model.
func onlyComponent(s *harness.Site, host *sim.BMC, component string) {
	model := s.Settings.HostModels[host.Model()]
	model.Ordering = []string{component}
	s.Settings.HostModels[host.Model()] = model
}

func TestAHostIsAskedToRestartAndForcedOnlyIfItDoesNot(t *testing.T) {
	s := withBaselines(t, sim.Options{Hosts: 2, DPUs: 1, BootTime: 300 * time.Millisecond})
	s.Settings.Init.ApplyBIOS, s.Settings.Init.Power = true, true
	willing, deaf := s.Fleet.Hosts()[0], s.Fleet.Hosts()[1]
	deaf.SetFaults(sim.Faults{IgnoresShutdown: true})
	s.Begin()
	awaitHardware(s)
	wantActions(t, s, willing, "graceful_restart")
	wantActions(t, s, deaf, "graceful_restart", "restart")
	wantCount(t, "times that a host took its DPUs down", s.Fleet.Stats().PowerOffs, 0)
}

func TestAHostThatArrivesOffIsPoweredOnOnlyWithInitPower(t *testing.T) {
	s := withBaselines(t, sim.Options{Hosts: 1, DPUs: 2, PoweredOff: 1, BootTime: 300 * time.Millisecond})
	host := s.Fleet.Hosts()[0]
	s.Begin()
	if detail := s.AwaitReason(host, reason.HostOff); !strings.Contains(detail, "init.power") {
		t.Errorf("the detail %q does not name the setting", detail)
	}
	wantCount(t, "writes", s.Fleet.Stats().Writes, 0)
	if !host.DPUs[0].Dark() {
		t.Error("the DPU has power while its host is off")
	}

	s.Settings.Init.Power = true
	s.Restart()
	awaitHardware(s)
	wantActions(t, s, host, "power_on")
}

func TestAHostWhoseBMCWouldCutItsPowerIsShutDownFirst(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		faults sim.Faults
		state  client.State
	}{
		"the flash works": {sim.Faults{}, client.StateReady},
		"the flash fails": {sim.Faults{FlashFails: true}, client.StateBlocked},
	} {
		t.Run(name, func(t *testing.T) {
			s := withAutoupdate(t, sim.Options{Models: []string{"sys821ge"}})
			s.Settings.Firmware.MaxAttempts = 1
			host := s.Fleet.Hosts()[0]
			onlyComponent(s, host, "uefi")
			host.SetOldFirmware()
			host.SetFaults(c.faults)
			s.Begin()
			s.AwaitState(c.state, host)
			wantActions(t, s, host, "shutdown", "flash", "power_on")
			if !host.PoweredOn() {
				t.Error("the host is left off")
			}
		})
	}
}

func TestAHostThatArrivesOffGetsItsUEFIFirstWhereItsVendorAllows(t *testing.T) {
	s := withAutoupdate(t, sim.Options{Models: []string{"r750", "sys821ge", "dl385"}, PoweredOff: 1})
	s.Settings.Init.Power = true
	for _, host := range s.Fleet.Hosts() {
		onlyComponent(s, host, "uefi")
		host.SetOldFirmware()
	}
	s.Begin()
	s.AwaitReady()
	for _, host := range s.Fleet.Hosts() {
		want := []string{"flash", "power_on"}
		if host.Model() == "dl385" {
			want = []string{"power_on", "flash", "graceful_restart"}
		}
		wantActions(t, s, host, want...)
	}
}

func TestTwoOldDPUsInTheWrongModeCostAHostThatArrivesOffOneBoot(t *testing.T) {
	s := withAutoupdate(t, sim.Options{Hosts: 1, DPUs: 2, PoweredOff: 1, OldFirmware: 1, WrongMode: 1})
	s.Settings.Init.Power, s.Settings.Changes.SetDPUMode = true, true
	s.Begin()
	awaitHardware(s)
	wantCount(t, "modes set", s.Fleet.Stats().ModeSets, 2)
	wantCount(t, "boots, for UEFI and for the modes", s.Fleet.Hosts()[0].Stats().Boots, 2)
}

func TestAHostWhoseImageFailsWhileItIsOffIsPoweredOnBeforeTheNextAttempt(t *testing.T) {
	s := withAutoupdate(t, sim.Options{Models: []string{"sys821ge"}, PoweredOff: 1})
	s.Settings.Init.Power, s.Settings.Firmware.MaxAttempts = true, 2
	host := s.Fleet.Hosts()[0]
	onlyComponent(s, host, "uefi")
	host.SetOldFirmware()
	host.SetFaults(sim.Faults{FlashFails: true})
	s.Begin()
	s.AwaitReason(host, reason.FirmwareFailed)
	wantActions(t, s, host, "flash", "power_on", "shutdown", "flash", "power_on")
}

func TestALockdownCountsAgainstNoImage(t *testing.T) {
	s := withAutoupdate(t, sim.Options{Models: []string{"r750", "sys821ge"}})
	s.Settings.Firmware.MaxAttempts, s.Settings.Firmware.FailureLimit = 1, 1
	for _, host := range s.Fleet.Hosts() {
		host.SetOldFirmware()
		host.SetFaults(sim.Faults{Lockdown: true})
	}
	s.Begin()
	for _, host := range s.Fleet.Hosts() {
		s.AwaitReason(host, reason.BMCLockdown)
		s.Await("it is tried again", func() bool { return host.Stats().Writes > 2 })
		host.SetFaults(sim.Faults{})
	}
	awaitHardware(s)
}

func TestOnlyMaxUploadsImagesAreSentAtOnce(t *testing.T) {
	s := withAutoupdate(t, sim.Options{Hosts: 5, OldFirmware: 1, FlashTime: time.Hour})
	s.Settings.Firmware.MaxUploads, s.Settings.Firmware.FailureLimit = 2, 100
	for _, host := range s.Fleet.Hosts() {
		host.SetFaults(sim.Faults{MuteWrites: true}) // An upload lasts until it is answered.
	}
	s.Begin()
	s.Replica(server.RolePreingest)
	s.Await("three wait their turn", func() bool {
		return s.CountReason(reason.UploadQueue) == 3 && s.Fleet.Stats().Flashes >= 2
	})
	wantCount(t, "uploads", s.Fleet.Stats().Flashes, 2)
}

func TestAFlashThatIsBeingWrittenHoldsNoPlaceAmongTheUploads(t *testing.T) {
	s := withAutoupdate(t, sim.Options{Hosts: 3, OldFirmware: 1, FlashTime: time.Hour})
	s.Settings.Firmware.MaxUploads, s.Settings.Firmware.FailureLimit = 1, 100
	s.Begin()
	s.Await("all are flashing", func() bool { return s.Fleet.Stats().PeakFlashing == 3 })
}
