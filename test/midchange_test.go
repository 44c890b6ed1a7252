package test

import (
	"errors"
	"net/http"
	"testing"
	"time"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/operator/command"
	"github.com/muster/muster/internal/operator/refusal"
	"github.com/muster/muster/internal/server"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness"
)

// oneAtATime returns two hosts with old firmware. The first starts; the second waits to be plugged in.
func oneAtATime(t *testing.T, flashTime time.Duration) (s *harness.Site, first, second *sim.BMC) {
	t.Helper()
	s = withAutoupdate(t, sim.Options{Hosts: 2, OldFirmware: 1, FlashTime: flashTime})
	s.Settings.Firmware.ConcurrencyLimit = 1
	first, second = s.Fleet.Hosts()[0], s.Fleet.Hosts()[1]
	second.SetFaults(sim.Faults{Unplugged: true})
	return s, first, second
}

func TestBMCThatDiesBeforeItsUploadHoldsNoOtherUp(t *testing.T) {
	s, dead, other := oneAtATime(t, 0)
	s.Start(server.RoleDHCP, server.RoleExplorer)
	s.ImportFleet()
	s.PowerOn()
	s.AwaitState(client.StateExplored, dead)
	dead.SetFaults(sim.Faults{Unplugged: true})
	s.Restart()
	s.AwaitState(client.StateBlocked, dead)
	other.Plug()
	s.AwaitState(client.StateReady, other)
}

func TestPausedMachineHoldsNoOtherUp(t *testing.T) {
	s, paused, other := oneAtATime(t, time.Second)
	s.Begin()
	s.Await("the last flash starts", func() bool { return paused.Stats().Flashes == 2 })
	_, err := s.Apply(t.Context(), paused.MAC.String(), command.ActionPause(true))
	s.Must(err)
	other.Plug()
	s.AwaitState(client.StateReady, other)
	_, err = s.Apply(t.Context(), paused.MAC.String(), command.ActionPause(false))
	s.Must(err)
	awaitHardware(s)
}

func TestTaskThatNeverEndsHoldsNoOtherUp(t *testing.T) {
	s, stuck, other := oneAtATime(t, time.Hour)
	s.Settings.Firmware.TaskTimeout.Duration = time.Second
	s.Begin()
	s.AwaitReason(stuck, reason.FirmwareLate)
	other.Plug()
	s.Await("the other is flashed", other.Flashing)
	wantCount(t, "flashes", stuck.Stats().Flashes, 1)
}

func TestUnreadableInventoryStaysLateAndIsNotFlashedAgain(t *testing.T) {
	s := withAutoupdate(t, sim.Options{Hosts: 1, DPUs: 1, FlashTime: time.Hour})
	s.Settings.Firmware.ResetTimeout.Duration = time.Second
	dpu := s.Fleet.Hosts()[0].DPUs[0]
	dpu.SetOldFirmware()
	s.Begin()
	s.Await("the flash starts", dpu.Flashing)
	dpu.SetFaults(sim.Faults{Broken: map[string]int{"FirmwareInventory": http.StatusInternalServerError}})
	dpu.FinishFlash()
	s.AwaitReason(dpu, reason.FirmwareLate)
	before := dpu.Stats().Connections
	s.Await("five more probes", func() bool {
		if why := s.Of(dpu).Reason; why != reason.FirmwareLate {
			t.Fatalf("nothing was fixed, and the reason became %s", why)
		}
		return dpu.Stats().Connections >= before+5
	})
	clearError(t, s, dpu)
	s.AwaitQuiet()
	dpu.SetFaults(sim.Faults{})
	awaitHardware(s)
	wantCount(t, "flashes", dpu.Stats().Flashes, 1)
}

func TestLostUploadReplyWaitsForATaskThatCannotBeSeen(t *testing.T) {
	s := withAutoupdate(t, sim.Options{Hosts: 1, DPUs: 1, FlashTime: time.Second})
	dpu := s.Fleet.Hosts()[0].DPUs[0]
	dpu.SetOldFirmware()
	dpu.SetFaults(sim.Faults{
		DropReplyAfterWrite: 1, Broken: map[string]int{"TaskService": http.StatusInternalServerError},
	})
	s.Begin()
	s.Await("the flash ends", func() bool { return dpu.Stats().Flashes == 1 && !dpu.Flashing() })
	wantCount(t, "resets in mid-flash", dpu.Stats().BMCResets, 0)
	dpu.SetFaults(sim.Faults{})
	awaitHardware(s)
}

func TestDPUThatLosesItsHostInMidFlashIsNotFlashedAgain(t *testing.T) {
	s := withAutoupdate(t, sim.Options{Hosts: 2, DPUs: 1, FlashTime: time.Hour})
	host := s.Fleet.Hosts()[0]
	dpu := host.DPUs[0]
	dpu.SetOldFirmware()
	s.Begin()
	s.Await("the flash starts", dpu.Flashing)
	s.ImportFleet(entryLeftOut(host))
	s.AwaitReason(host, reason.NotExpected)
	dpu.FinishFlash()
	s.AwaitReason(dpu, reason.DPUUnclaimed)
	s.ImportFleet()
	awaitHardware(s)
	wantCount(t, "flashes", dpu.Stats().Flashes, 1)
}

func TestDeletionIsRefusedInMidFlash(t *testing.T) {
	s, flashing, waiting := oneAtATime(t, time.Hour)
	s.Begin()
	s.Await("the flash starts", flashing.Flashing)
	_, err := s.Apply(t.Context(), flashing.MAC.String(), command.ActionDelete)
	if refused, ok := errors.AsType[*refusal.Error](err); !ok || refused.Fault != refusal.Conflict {
		t.Errorf("got %v, want a conflict", err)
	}
	waiting.Plug()
	s.AwaitReason(waiting, reason.FirmwareQueue)
	_, err = s.Apply(t.Context(), waiting.MAC.String(), command.ActionDelete)
	s.Must(err)
}

func TestMachineDeletedInMidBootIsNotRestartedAgain(t *testing.T) {
	s := withBaselines(t, sim.Options{Hosts: 1, BootTime: 3 * time.Second})
	s.Settings.Init.ApplyBIOS, s.Settings.Init.Power = true, true
	host := s.Fleet.Hosts()[0]
	s.Begin()
	s.Await("it boots", func() bool { return host.Stats().PowerActions == 1 })
	s.Await("it is deleted", func() bool {
		_, err := s.DeleteMachine(t.Context(), host.MAC.String(), false)
		return err == nil
	})
	awaitHardware(s)
	wantCount(t, "power actions", host.Stats().PowerActions, 1)
}

func TestNewBMCBoardOfAReadyHostIsLeftAlone(t *testing.T) {
	s := withAutoupdate(t, sim.Options{Hosts: 1})
	host := s.Fleet.Hosts()[0]
	s.Begin()
	s.AwaitReady()
	host.SetOldFirmware()
	s.Fleet.ReplaceBMC(host)
	s.ImportFleet()
	s.AwaitState(client.StateReady, host)
	wantCount(t, "writes", host.Stats().Writes, 0)
}

func TestReprocessCorrectsAModeThatDrifted(t *testing.T) {
	s := withBaselines(t, sim.Options{Hosts: 1, DPUs: 2})
	s.Settings.Changes.SetDPUMode = true
	host := s.Fleet.Hosts()[0]
	s.Begin()
	s.AwaitReady()
	host.DPUs[1].SetMode(inventory.ModeNIC)
	_, err := s.Apply(t.Context(), host.DPUs[1].MAC.String(), command.ActionRefresh)
	s.Must(err)
	s.AwaitReason(host, reason.DPUModeWrong)
	wantCount(t, "writes to a ready machine", s.Fleet.Stats().Writes, 0)
	_, err = s.Reprocess(t.Context(), client.Selection{All: true}, false)
	s.Must(err)
	awaitHardware(s)
	wantCount(t, "power actions", host.Stats().PowerActions, 2)
}

func TestModeFixedByHandGetsNoSecondCycle(t *testing.T) {
	s := withBaselines(t, sim.Options{Hosts: 1, DPUs: 1, WrongMode: 1})
	s.Settings.Changes.SetDPUMode, s.Settings.Firmware.ResetTimeout.Duration = true, time.Second
	host := s.Fleet.Hosts()[0]
	host.DPUs[0].SetFaults(sim.Faults{ModeStuck: true})
	s.Begin()
	s.AwaitReason(host, reason.DPUModeUnchanged)
	s.AwaitSQL(`NOT EXISTS (SELECT FROM due) AND NOT EXISTS (SELECT FROM claims)`)
	host.DPUs[0].SetMode(inventory.ModeDPU)
	clearError(t, s, host)
	awaitHardware(s)
	wantCount(t, "power actions", host.Stats().PowerActions, 2)
}

func TestHostThatIsOffForItsCardsIsSwitchedOnBeforeItIsReady(t *testing.T) {
	s := withBaselines(t, sim.Options{Hosts: 1, DPUs: 1, WrongMode: 1})
	s.Settings.Changes.SetDPUMode, s.Settings.Changes.SettleTime.Duration = true, 3*time.Second
	host := s.Fleet.Hosts()[0]
	s.Begin()
	s.Await("it is off", func() bool { return host.Stats().PowerActions > 0 })
	host.DPUs[0].SetMode(inventory.ModeDPU)
	refresh(t, s, host.DPUs[0])
	s.AwaitReady()
	if !host.PoweredOn() {
		t.Error("the host is ready, and was left off")
	}
}

func TestReprocessOfASilentBMCSaysWhyItWaits(t *testing.T) {
	s := withAutoupdate(t, sim.Options{Hosts: 1, OldFirmware: 1})
	host := s.Fleet.Hosts()[0]
	s.Begin()
	awaitHardware(s)
	host.SetFaults(sim.Faults{Unplugged: true})
	_, err := s.Reprocess(t.Context(), client.Selection{All: true}, false)
	s.Must(err)
	s.AwaitReason(host, reason.BMCUnreachable)
	if why := s.Of(host).Reason; why != reason.AwaitingReport {
		t.Errorf("the reason is %q", why)
	}
	host.Plug()
	awaitHardware(s)
}

func TestInitWaitsForADPUWhoseBIOSIsStillEmpty(t *testing.T) {
	s := withInit(t, sim.Options{Hosts: 1, DPUs: 1})
	dpu := s.Fleet.Hosts()[0].DPUs[0]
	s.Start(server.RoleDHCP, server.RoleExplorer, server.RolePreingest, server.RoleIdentify, server.RoleCreator)
	s.ImportFleet()
	s.PowerOn()
	s.AwaitState(client.StateCreated, dpu)
	dpu.SetFaults(sim.Faults{BIOSMissing: true})
	s.Replica(server.RoleInitializer)
	s.AwaitReason(dpu, reason.DPUNotReady)
	dpu.SetFaults(sim.Faults{})
	awaitHardware(s)
}
