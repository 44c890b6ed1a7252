package test

import (
	"net/http"
	"os"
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

// slowFlashes returns a host whose flashes last until the test ends them. Only its UEFI has a baseline,
// and its BMC writes that at once, in a task, as the standard has it.
func slowFlashes(t *testing.T, dpus int) (*harness.Site, *sim.BMC) {
	t.Helper()
	s := withAutoupdate(t, sim.Options{Hosts: 1, DPUs: dpus, FlashTime: time.Hour})
	host := s.Fleet.Hosts()[0]
	host.SetFlashStyle(sim.FlashByTask)
	delete(s.Settings.HostModels[host.Model()].Components, sim.ComponentBMC)
	onlyComponent(s, host, sim.ComponentUEFI)
	return s, host
}

// awaitLooks waits until Muster has come back to the BMC often enough to have outlasted changes.settle_time.
// It fails the test as soon as a flash is disturbed.
func awaitLooks(t *testing.T, s *harness.Site, b *sim.BMC) {
	t.Helper()
	before := b.Stats().Connections
	s.Await("six more looks", func() bool {
		wantNoFlashDisturbed(t, s)
		return b.Stats().Connections >= before+6
	})
}

func wantNoFlashDisturbed(t *testing.T, s *harness.Site) {
	t.Helper()
	stats := s.Fleet.Stats()
	if stats.PowerActionsDuringFlash+stats.BMCResetsDuringFlash+stats.UploadsDuringFlash > 0 {
		t.Fatalf("in mid-flash came %d power actions, %d BMC resets and %d uploads",
			stats.PowerActionsDuringFlash, stats.BMCResetsDuringFlash, stats.UploadsDuringFlash)
	}
}

func flashEnded(t *testing.T, s *harness.Site, b *sim.BMC) {
	t.Helper()
	_, err := s.Apply(t.Context(), b.MAC.String(), command.ActionFlashEnded)
	s.Must(err)
}

func wantNewUEFI(t *testing.T, s *harness.Site, host *sim.BMC) {
	t.Helper()
	s.AwaitReady()
	wantNoFlashDisturbed(t, s)
	want, _ := s.Settings.HostModels[host.Model()].Components[sim.ComponentUEFI].Target()
	if got := host.Firmware()[sim.ComponentUEFI]; got != want.Version || !host.PoweredOn() {
		t.Errorf("the host runs %s, not %s; it is on: %t", got, want.Version, host.PoweredOn())
	}
	wantCount(t, "flashes", host.Stats().Flashes, 1)
}

func TestHostIsRestartedOnlyAfterItsFlashShowsAnEnd(t *testing.T) {
	t.Parallel()
	for _, style := range []sim.FlashStyle{
		sim.FlashByAMI, sim.FlashByILO, sim.FlashByInventory, sim.FlashByHiddenTask,
	} {
		t.Run(string(style), func(t *testing.T) {
			s, host := slowFlashes(t, 0)
			host.SetOldFirmware()
			host.SetFlashStyle(style)
			s.Begin()
			s.Await("the flash starts", host.Flashing)
			awaitLooks(t, s, host)
			host.FinishFlash()
			wantNewUEFI(t, s, host)
		})
	}
}

func TestFlashThatShowsNoEndWaitsForTheOperator(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]func(*sim.BMC){
		"no task":       func(b *sim.BMC) { b.SetFlashStyle(sim.FlashUnseen) },
		"vanished task": func(b *sim.BMC) { b.SetFaults(sim.Faults{TaskVanishes: true}) },
	} {
		t.Run(name, func(t *testing.T) {
			s, host := slowFlashes(t, 0)
			s.Settings.Firmware.TaskTimeout.Duration = time.Second
			host.SetOldFirmware()
			prepare(host)
			s.Begin()
			s.Await("the flash starts", host.Flashing)
			awaitLooks(t, s, host)
			host.FinishFlash()
			s.AwaitReason(host, reason.FlashUnconfirmed)
			clearError(t, s, host)
			awaitLooks(t, s, host)
			wantCount(t, "power actions", host.Stats().PowerActions, 0)
			_, err := s.Apply(t.Context(), host.MAC.String(), command.ActionDelete)
			if err == nil {
				t.Fatal("a BMC that may be flashing was deleted")
			}
			flashEnded(t, s, host)
			wantNewUEFI(t, s, host)
		})
	}
}

func TestFlashEndedIsRefusedWhileAllGoesWell(t *testing.T) {
	s, host := slowFlashes(t, 0)
	host.SetOldFirmware()
	s.Begin()
	s.Await("the flash starts", host.Flashing)
	_, err := s.Apply(t.Context(), host.MAC.String(), command.ActionFlashEnded)
	if err == nil {
		t.Error("a flash that is not overdue was declared over")
	}
}

func TestClearErrorDoesNotUploadOverAnOverdueTask(t *testing.T) {
	s, host := slowFlashes(t, 0)
	s.Settings.Firmware.TaskTimeout.Duration = time.Second
	host.SetOldFirmware()
	s.Begin()
	s.AwaitReason(host, reason.FirmwareLate)
	clearError(t, s, host)
	awaitLooks(t, s, host)

	// The operator's word overrules a task that hangs.
	flashEnded(t, s, host)
	s.Await("the host is restarted", func() bool { return host.Stats().PowerActions == 1 })
}

func TestBMCIsNotResetWhileItsTaskAnswers404(t *testing.T) {
	s, host := slowFlashes(t, 1)
	dpu := host.DPUs[0]
	dpu.SetOldFirmware()
	dpu.SetFlashStyle(sim.FlashByHiddenTask)
	s.Begin()
	s.Await("the flash starts", dpu.Flashing)
	awaitLooks(t, s, dpu)
	dpu.FinishFlash()
	awaitHardware(s)
}

func TestStagedImageGetsOneRestartAndIsThenLeftToBeWritten(t *testing.T) {
	s, host := slowFlashes(t, 0)
	s.Settings.Firmware.ResetTimeout.Duration = 300 * time.Millisecond
	host.SetOldFirmware()
	host.SetFlashStyle(sim.FlashByStagedTask)
	s.Begin()
	s.Await("the host is restarted", func() bool { return host.Stats().PowerActions == 1 })
	awaitLooks(t, s, host)
	host.FinishFlash()
	wantNewUEFI(t, s, host)
	wantCount(t, "power actions", host.Stats().PowerActions, 1)
}

func TestChangesWaitForAFlashThatMusterDidNotStart(t *testing.T) {
	t.Parallel()
	for name, prepare := range map[string]func(*harness.Site, *sim.BMC){
		"upload": func(_ *harness.Site, host *sim.BMC) { host.SetOldFirmware() },
		"init": func(s *harness.Site, _ *sim.BMC) {
			s.Settings.Init.ApplyBIOS, s.Settings.Init.Power = true, true
		},
		"mode": func(s *harness.Site, host *sim.BMC) {
			s.Settings.Changes.SetDPUMode = true
			host.DPUs[0].SetMode("nic")
		},
	} {
		t.Run(name, func(t *testing.T) {
			s, host := slowFlashes(t, 1)
			s.Settings.Firmware.TaskTimeout.Duration = time.Second
			prepare(s, host)
			host.BeginOtherFlash()
			s.Begin()
			s.Await("the host is blocked", func() bool {
				wantNoFlashDisturbed(t, s)
				return s.Of(host).Reason == reason.FlashUnconfirmed
			})
			s.Await("all is ready", func() bool {
				host.FinishFlash()
				return s.Of(host).State == client.StateReady
			})
			wantNoFlashDisturbed(t, s)
		})
	}
}

func TestFlashIsWatchedToItsEndAfterItsBaselineIsRemoved(t *testing.T) {
	s, host := slowFlashes(t, 0)
	host.SetOldFirmware()
	host.SetFlashStyle(sim.FlashByILO)
	s.Begin()
	s.AwaitReason(host, reason.UpdatingFirmware)
	s.Await("the flash starts", host.Flashing)
	s.Stop()
	clear(s.Settings.HostModels)
	s.Start()
	before := host.Stats().Connections
	s.Await("six more looks", func() bool {
		if s.Of(host).State == client.StateReady {
			t.Fatal("the host is ready in mid-flash")
		}
		return host.Stats().Connections >= before+6
	})
	host.FinishFlash()
	s.AwaitReady()
}

// silentDPU returns a host with old firmware that arrives after its DPU has fallen silent in mid-flash.
func silentDPU(t *testing.T) (*harness.Site, *sim.BMC) {
	t.Helper()
	s, host := slowFlashes(t, 1)
	s.Settings.Firmware.ResetTimeout.Duration = 500 * time.Millisecond
	dpu := host.DPUs[0]
	dpu.SetOldFirmware()
	s.Begin()
	s.Await("the flash starts", dpu.Flashing)
	dpu.SetFaults(sim.Faults{Broken: map[string]int{"/redfish": http.StatusServiceUnavailable}})
	s.AwaitReason(dpu, reason.FirmwareLate)
	awaitLooks(t, s, dpu)
	return s, host
}

// wantHostHeld gives the host old firmware, and wants its flash to wait for its DPU's.
func wantHostHeld(t *testing.T, s *harness.Site, host *sim.BMC) {
	t.Helper()
	host.SetOldFirmware()
	clearError(t, s, host)
	s.Await("the host waits for its DPU", func() bool {
		if host.Stats().Writes > 0 {
			t.Fatal("the host was changed while its DPU may be flashing")
		}
		return s.Of(host).Reason == reason.HostBusy
	})
}

func TestSilentDPUKeepsItsHostFromBeingChanged(t *testing.T) {
	s, host := silentDPU(t)
	wantHostHeld(t, s, host)
	flashEnded(t, s, host.DPUs[0])
	s.Await("the host is flashed", host.Flashing)
}

func TestFlashKeepsExplainingItsBMCsAbsenceWhileItLasts(t *testing.T) {
	s, host := slowFlashes(t, 0)
	host.SetOldFirmware()
	s.Begin()
	s.Await("the flash starts", host.Flashing)
	harness.Exec(t, s.SQL(), `UPDATE endpoints SET disturbed_until = now()`)
	awaitLooks(t, s, host)
	if !harness.Scan[bool](t, s.SQL(), `SELECT disturbed_until > now() FROM endpoints`) {
		t.Error("the flash has outlasted the time for which it explains a restart of the BMC")
	}
}

func TestALongFlashExplainsOnlyOneCertificate(t *testing.T) {
	s, host := slowFlashes(t, 0)
	host.SetOldFirmware()
	s.Begin()
	s.Await("the flash starts", host.Flashing)
	awaitLooks(t, s, host)
	// The flash has explained a certificate already, and its time is about to be extended.
	harness.Exec(t, s.SQL(), `UPDATE endpoints SET disturbed_until = now(), renewed_under = now()`)
	s.Await("the time is extended", func() bool {
		return harness.Scan[bool](t, s.SQL(), `SELECT disturbed_until > now() FROM endpoints`)
	})
	if !harness.Scan[bool](t, s.SQL(), `SELECT renewed_under IS NOT DISTINCT FROM disturbed_until FROM endpoints`) {
		t.Error("the same flash would explain a second certificate")
	}
}

func TestUploadThatNeverArrivedIsSentAgainWithoutARestart(t *testing.T) {
	s, host := slowFlashes(t, 0)
	s.Settings.Firmware.ResetTimeout.Duration = 500 * time.Millisecond
	host.SetOldFirmware()
	s.Start(server.RoleDHCP, server.RoleExplorer)
	s.ImportFleet()
	s.PowerOn()
	s.AwaitState(client.StateExplored, host)
	// This is what a replica leaves that dies between recording an upload and sending it.
	const sent = `{"state":{"flash":{"component":"uefi","version":"1.14.1","step":"sent","before":{"tasks_read":true}}}}`
	harness.Exec(t, s.SQL(),
		`INSERT INTO steps (mac, phase, state) SELECT mac, 'preingestion', $1 FROM endpoints`, sent)
	s.Restart()
	s.Await("the flash starts", host.Flashing)
	wantCount(t, "power actions", host.Stats().PowerActions, 0)
}

// An AMI BMC lists no task for an update, and its update service's state is blank until the first.
func TestUploadThatNeverArrivedAtAnAMIIsSentAgain(t *testing.T) {
	s := withAutoupdate(t, sim.Options{Models: []string{"h262", "dgx-h100"}, FlashTime: time.Hour})
	s.Settings.Firmware.ResetTimeout.Duration = 500 * time.Millisecond
	for _, host := range s.Fleet.Hosts() {
		host.SetOldFirmware()
	}
	s.Start(server.RoleDHCP, server.RoleExplorer)
	s.ImportFleet()
	s.PowerOn()
	s.AwaitState(client.StateExplored, s.Fleet.Hosts()...)
	const sent = `{"state":{"flash":{"component":"bmc","version":"99","step":"sent","before":{"tasks_read":true}}}}`
	harness.Exec(t, s.SQL(),
		`INSERT INTO steps (mac, phase, state) SELECT mac, 'preingestion', $1 FROM endpoints WHERE kind = 'host'`, sent)
	s.Restart()
	for _, host := range s.Fleet.Hosts() {
		s.Await("the flash starts", host.Flashing)
	}
}

// The first release went on to a restart on no more than a timeout, and stored no evidence of an end.
func TestRestartStoredWithoutEvidenceOfAnEndWaitsForSome(t *testing.T) {
	s, host := slowFlashes(t, 0)
	host.SetOldFirmware()
	host.SetFlashStyle(sim.FlashByHiddenTask)
	s.Begin()
	s.Await("the flash starts", host.Flashing)
	s.AwaitSQL(`EXISTS (SELECT FROM steps WHERE state #>> '{state,flash,step}' = 'task')`)
	s.Stop()
	harness.Exec(t, s.SQL(), `UPDATE steps SET state = jsonb_set(state, '{state,flash}', (state #> '{state,flash}') - 'before' ||
		'{"step":"activate","activation":{"actions":["power_off","power_on"]}}')`)
	s.Start()
	awaitLooks(t, s, host)
	host.FinishFlash()
	wantNewUEFI(t, s, host)
}

// migrateStepsAgain repeats what the migration does to the changes that the first release left under way.
func migrateStepsAgain(t *testing.T, s *harness.Site) {
	t.Helper()
	migration, err := os.ReadFile("../db/migrations/00005_flashes_and_power.sql")
	s.Must(err)
	_, rewrites, _ := strings.Cut(string(migration), "\nUPDATE steps")
	harness.Exec(t, s.SQL(), "UPDATE steps"+rewrites)
}

func TestUpgradeGivesASilentDPUItsHostsClaimBack(t *testing.T) {
	s, host := silentDPU(t)
	s.Stop()
	harness.Exec(t, s.SQL(), `UPDATE gate_slots SET holder = NULL, free_at = now()`)
	migrateStepsAgain(t, s)
	if !harness.Scan[bool](t, s.SQL(), `SELECT count(*) = 1 FROM gate_slots WHERE holder IS NOT NULL`) {
		t.Fatal("the DPU holds no claim")
	}
	s.Start()
	wantHostHeld(t, s, host)
}
