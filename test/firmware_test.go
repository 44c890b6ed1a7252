package test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/lab/demo"
	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/operator/command"
	"github.com/muster/muster/internal/server"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/test/harness"
)

// withBaselines returns a site that knows the simulator's models. It enables no change, and makes the test parallel.
func withBaselines(t *testing.T, fleet sim.Options) *harness.Site {
	t.Helper()
	t.Parallel()
	return harness.New(t, fleet, serveFirmware(t))
}

// serveFirmware returns the tables of the simulator's models, whose images last as long as the test.
func serveFirmware(t *testing.T) string {
	t.Helper()
	models, stop, err := sim.ServeFirmware(t.TempDir())
	harness.Must(t, err)
	t.Cleanup(stop)
	return models
}

func withAutoupdate(t *testing.T, fleet sim.Options) *harness.Site {
	t.Helper()
	s := withBaselines(t, fleet)
	s.Settings.Firmware.Autoupdate = true
	return s
}

// awaitHardware waits until all is ready, and checks the simulator's own state against the settings.
func awaitHardware(s *harness.Site) {
	s.AwaitReady()
	s.Must(demo.CheckHardware(s.Site, s.Fleet))
}

// editImages edits every image that is a file.
func editImages(s *harness.Site, edit func(*config.Image)) {
	for _, model := range s.Settings.HostModels {
		for _, component := range model.Components {
			if image := &component.Known[0]; image.Filename != "" {
				edit(image)
			}
		}
	}
}

func TestFactoryFreshRackBecomesReady(t *testing.T) {
	s := withBaselines(t, sim.Options{
		Racks: 1, Hosts: 4, DPUs: 2, FactoryPasswords: true, OldFirmware: 0.2, WrongClocks: 0.05, WrongMode: 0.1,
		PoweredOff: 0.2,
		FlashTime:  200 * time.Millisecond, ResetTime: 200 * time.Millisecond, BootTime: 200 * time.Millisecond,
		HostGateway: adminGateway,
	})
	demo.EnableChanges(s.Settings)
	s.Begin()
	awaitHardware(s)
	if stats := s.Fleet.Stats(); stats.Flashes == 0 || stats.ClockSets == 0 || stats.ModeSets == 0 {
		t.Errorf("the fleet had nothing to correct: %+v", stats)
	}
}

func TestDefaultsReportFaultsAndWriteNothing(t *testing.T) {
	s := withBaselines(t, sim.Options{Hosts: 2, DPUs: 1, OldFirmware: 1, WrongClocks: 1})
	s.Begin()
	s.AwaitReady()
	for _, b := range s.Fleet.BMCs() {
		detail := s.AwaitReason(b, reason.FirmwareOutdated)
		if !strings.Contains(detail, b.Firmware()[sim.ComponentBMC]) {
			t.Errorf("the alert %q does not give the version", detail)
		}
		s.AwaitReason(b, reason.ClockSkew)
	}
	wantCount(t, "writes", s.Fleet.Stats().Writes, 0)
}

func TestAClockThatStaysWrong(t *testing.T) {
	s := withBaselines(t, sim.Options{Hosts: 1, WrongClocks: 1})
	s.Settings.Changes.RepairClock = true
	host := s.Fleet.Hosts()[0]
	host.SetFaults(sim.Faults{ClockStuck: true})
	s.Begin()
	s.AwaitReason(host, reason.ClockStuck)
	_, err := s.Apply(t.Context(), host.MAC.String(), command.ActionRefresh)
	s.Must(err)
	s.AwaitQuiet()
	wantCount(t, "tries to set the clock", host.Stats().ClockSets, 2)

	host.SetFaults(sim.Faults{})
	clearError(t, s, host)
	awaitHardware(s)
	if stats := host.Stats(); stats.PowerActions+stats.BMCResets != 0 {
		t.Errorf("clock repair did more than set the time: %+v", stats)
	}
}

func TestAReadyHostWithOldFirmwareIsReportedAndNeverReset(t *testing.T) {
	s := withBaselines(t, sim.Options{Hosts: 1, DPUs: 1})
	s.Settings.Firmware.Autoupdate, s.Settings.Changes.RepairClock = true, true
	s.Begin()
	s.AwaitReady()
	for _, b := range s.Fleet.BMCs() {
		b.SetOldFirmware()
		b.SetClockSkew(time.Hour)
		clearError(t, s, b)
		s.AwaitReason(b, reason.FirmwareOutdated)
		s.AwaitReason(b, reason.ClockSkew)
	}
	s.AwaitQuiet()
	s.AwaitState(client.StateReady, s.Fleet.BMCs()...)
	wantCount(t, "writes", s.Fleet.Stats().Writes, 0)
}

func TestTheReportedVersionDecidesWhetherAFlashWorked(t *testing.T) {
	t.Parallel()
	for name, faults := range map[string]sim.Faults{
		"critical task": {TaskCritical: true}, "lost replies": {DropReplyAfterWrite: 100},
	} {
		t.Run(name, func(t *testing.T) {
			s := withAutoupdate(t, sim.Options{
				Hosts: 1, DPUs: 1, OldFirmware: 1, FlashTime: 300 * time.Millisecond, ResetTime: 300 * time.Millisecond,
			})
			for _, b := range s.Fleet.BMCs() {
				b.SetFaults(faults)
			}
			s.Begin()
			awaitHardware(s)
			stats := s.Fleet.Stats()
			wantCount(t, "flashes", stats.Flashes, 3)
			wantCount(t, "BMC resets", stats.BMCResets, 1)
			wantCount(t, "power actions", stats.PowerActions, 1)
		})
	}
}

// A BMC that restarts into its new image forgets the task. One that loses it otherwise gives
// no evidence of an end: see TestFlashThatShowsNoEndWaitsForTheOperator.
func TestNewVersionEndsAFlashWhoseTaskHasVanished(t *testing.T) {
	s := withAutoupdate(t, sim.Options{Hosts: 1, OldFirmware: 1, FlashTime: 300 * time.Millisecond})
	host := s.Fleet.Hosts()[0]
	host.SetFaults(sim.Faults{TaskVanishes: true})
	onlyComponent(s, host, sim.ComponentBMC)
	s.Begin()
	s.AwaitReady()
	wantCount(t, "flashes", host.Stats().Flashes, 1)
	wantCount(t, "resets", host.Stats().BMCResets+host.Stats().PowerActions, 0)
}

func TestABMCThatResetsSlowlyIsNotFlashedAgain(t *testing.T) {
	s := withAutoupdate(t, sim.Options{Hosts: 1, DPUs: 1})
	s.Settings.Firmware.ResetTimeout.Duration = time.Second
	dpu := s.Fleet.Hosts()[0].DPUs[0]
	dpu.SetOldFirmware()
	dpu.SetFaults(sim.Faults{ResetTime: time.Hour})
	s.Begin()
	s.AwaitReason(dpu, reason.FirmwareLate)
	dpu.Return()
	awaitHardware(s)
	wantCount(t, "flashes", dpu.Stats().Flashes, 1)
	wantCount(t, "resets", dpu.Stats().BMCResets, 1)
}

func TestFlashResumesAfterRestarts(t *testing.T) {
	s := withAutoupdate(t, sim.Options{
		Hosts: 3, DPUs: 1, OldFirmware: 1, FlashTime: time.Second, ResetTime: 500 * time.Millisecond,
		BootTime: 500 * time.Millisecond,
	})
	s.Begin()
	for _, writes := range []int{1, 4, 8, 12} {
		s.Await("more writes", func() bool { return s.Fleet.Stats().Writes >= writes })
		s.Restart()
	}
	awaitHardware(s)
	wantCount(t, "flashes", s.Fleet.Stats().Flashes, 9)
	wantCount(t, "power actions", s.Fleet.Stats().PowerActions, 3)
}

func TestFailingImageIsBoundedAndStopsItsRollout(t *testing.T) {
	s := withAutoupdate(t, sim.Options{Hosts: 20, OldFirmware: 1})
	s.Settings.Firmware.FailureLimit = 2
	for _, b := range s.Fleet.BMCs() {
		b.SetFaults(sim.Faults{FlashFails: true})
	}
	s.Begin()
	s.Await("every host is blocked", func() bool { return s.Now().Phases["preingestion"].Blocked == 20 })
	s.AwaitQuiet()
	touched := 0
	for _, b := range s.Fleet.BMCs() {
		touched += min(b.Stats().Flashes, 1)
		if b.Stats().Flashes > s.Settings.Firmware.MaxAttempts {
			t.Errorf("%s was flashed %d times", b.MAC, b.Stats().Flashes)
		}
		b.SetFaults(sim.Faults{})
	}
	// Two at a time, and the first to fail makes room for one more before the second stops it.
	if touched < 2 || touched > 3 {
		t.Errorf("the image reached %d hosts, want 2 or 3", touched)
	}
	rollouts, err := s.Rollouts(t.Context())
	s.Must(err)
	// The second image is listed because hosts wait for it.
	if len(rollouts) != 2 || !rollouts[0].Stopped || rollouts[0].LastError == "" || rollouts[1].Allowance != 2 {
		t.Fatalf("roll-outs: %+v", rollouts)
	}
	_, err = s.ResumeRollout(t.Context(), rollouts[0].ID)
	s.Must(err)
	for _, b := range s.Fleet.BMCs() {
		if s.Of(b).Reason == reason.FirmwareFailed {
			clearError(t, s, b)
		}
	}
	s.AwaitReady()
	for _, b := range s.Fleet.BMCs() {
		if !b.FirmwareCurrent() {
			t.Errorf("%s runs %v", b.MAC, b.Firmware())
		}
	}
}

func TestOneSickBMCDoesNotStopARollout(t *testing.T) {
	s := withAutoupdate(t, sim.Options{Hosts: 3, OldFirmware: 1})
	s.Settings.Firmware.FailureLimit = 2
	hosts := s.Fleet.Hosts()
	hosts[0].SetFaults(sim.Faults{FlashFails: true})
	s.Begin()
	s.AwaitReason(hosts[0], reason.FirmwareFailed)
	s.AwaitState(client.StateReady, hosts[1:]...)
	wantCount(t, "attempts", hosts[0].Stats().Flashes, s.Settings.Firmware.MaxAttempts)
}

func TestWrongChecksumSendsNothing(t *testing.T) {
	s := withAutoupdate(t, sim.Options{Hosts: 1, OldFirmware: 1})
	good := map[string][]byte{}
	editImages(s, func(image *config.Image) {
		var err error
		good[image.Filename], err = os.ReadFile(image.Filename)
		s.Must(err)
		s.Must(os.WriteFile(image.Filename, []byte("a broken download"), 0o600))
	})
	s.Begin()
	if detail := s.AwaitReason(s.Fleet.Hosts()[0], reason.FirmwareImageBad); !strings.Contains(detail, "checksum") {
		t.Errorf("detail %q does not name the cause", detail)
	}
	wantCount(t, "writes", s.Fleet.Stats().Writes, 0)
	for path, data := range good {
		s.Must(os.WriteFile(path, data, 0o600))
	}
	awaitHardware(s)
}

// An iDRAC fetches its images. An XCC cannot over HTTP, so Muster fetches those and pushes them.
func TestAnImageWithOnlyAURLIsFetchedByTheBMCOrElseByMuster(t *testing.T) {
	s := withAutoupdate(t, sim.Options{Models: []string{"r750", "sr670v2"}, OldFirmware: 1})
	var dir string
	editImages(s, func(image *config.Image) { dir = filepath.Dir(image.Filename) })
	server := httptest.NewServer(http.FileServer(http.Dir(dir)))
	t.Cleanup(server.Close)
	editImages(s, func(image *config.Image) {
		image.URL, image.Filename = server.URL+"/"+filepath.Base(image.Filename), ""
	})
	s.Begin()
	awaitHardware(s)
}

func TestDPUIsFlashedOnlyOnceItsHostIsKnown(t *testing.T) {
	s := withAutoupdate(t, sim.Options{Hosts: 1, DPUs: 1, OldFirmware: 1})
	host := s.Fleet.Hosts()[0]
	host.SetFaults(sim.Faults{Unplugged: true})
	s.Begin()
	s.AwaitReason(host.DPUs[0], reason.DPUUnclaimed)
	s.AwaitQuiet()
	wantCount(t, "writes", s.Fleet.Stats().Writes, 0)
	host.Plug()
	awaitHardware(s)
}

func TestKnobFirmwareConcurrencyLimit(t *testing.T) {
	s := withAutoupdate(t, sim.Options{Hosts: 12, FlashTime: time.Hour})
	s.Settings.Firmware.ConcurrencyLimit, s.Settings.Firmware.FailureLimit = 3, 100
	hosts := s.Fleet.Hosts()
	for _, b := range hosts[:8] {
		b.SetOldFirmware()
	}
	s.Begin()
	s.Replica(server.RolePreingest)
	// Checks that need no change are not held up by those that fill the limit.
	s.AwaitState(client.StateReady, hosts[8:]...)
	s.Await("five wait their turn", func() bool {
		return s.CountReason(reason.FirmwareQueue) == 5 && s.Fleet.Stats().Flashes >= 3
	})
	wantCount(t, "flashing at once", s.Fleet.Stats().PeakFlashing, 3)
}

func TestKnobFirmwareRunInterval(t *testing.T) {
	s := withAutoupdate(t, sim.Options{Hosts: 1, OldFirmware: 1, FlashTime: time.Hour})
	const interval = 300 * time.Millisecond
	s.Settings.Firmware.RunInterval.Duration = interval
	host := s.Fleet.Hosts()[0]
	s.Begin()
	s.Await("the task runs", host.Flashing)
	// Left to itself, the gap would grow with the task's age. No stored timer may lie further ahead than the knob.
	conn, polls := s.SQL(), map[time.Time]bool{}
	s.Await("ten polls", func() bool {
		var at *time.Time
		var now time.Time
		s.Must(conn.QueryRow(t.Context(), `SELECT max(at), clock_timestamp() FROM due WHERE phase = 'preingestion' AND cause = 'timer'`).Scan(&at, &now))
		if at != nil {
			polls[*at] = true
			if at.Sub(now) > interval {
				t.Fatalf("the next poll is set %s ahead", at.Sub(now))
			}
		}
		return len(polls) >= 10
	})
}
