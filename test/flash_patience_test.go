package test

import (
	"net/http"
	"testing"
	"time"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness"
)

func TestScheduledJobGetsOneRestartOnceItHasRested(t *testing.T) {
	s, host := slowFlashes(t, 0)
	s.Settings.Changes.SettleTime.Duration = time.Hour
	host.SetOldFirmware()
	host.SetFlashStyle(sim.FlashByScheduledTask)
	s.Begin()
	s.Await("the image is sent", func() bool { return host.Stats().Flashes == 1 })
	awaitLooks(t, s, host)
	wantCount(t, "power actions while the BMC may begin by itself", host.Stats().PowerActions, 0)

	s.Stop()
	s.Settings.Changes.SettleTime.Duration = 300 * time.Millisecond
	s.Start()
	s.Await("the image is being written", host.Flashing)
	awaitLooks(t, s, host)
	host.FinishFlash()
	wantNewUEFI(t, s, host)
	wantCount(t, "power actions", host.Stats().PowerActions, 1)
}

func TestInitGoesOnPastAJobThatAnotherToolLeftScheduled(t *testing.T) {
	s, host := slowFlashes(t, 0)
	s.Settings.Firmware.ResetTimeout.Duration = 300 * time.Millisecond
	s.Settings.Init.ApplyBIOS, s.Settings.Init.Power = true, true
	host.SetFlashStyle(sim.FlashByScheduledTask)
	host.BeginOtherFlash()
	s.Begin()
	s.Await("the image is being written", host.Flashing)
	host.FinishFlash()
	s.AwaitReady()
	wantNoFlashDisturbed(t, s)
}

func TestAnotherToolsFlashIsNotOverBecauseItsTaskCannotBeRead(t *testing.T) {
	s, host := slowFlashes(t, 0)
	s.Settings.Init.ApplyBIOS, s.Settings.Init.Power = true, true
	host.BeginOtherFlash()
	s.Begin()
	s.AwaitReason(host, reason.AwaitingFlashEnd)
	host.SetFaults(sim.Faults{Broken: map[string]int{"TaskService": http.StatusInternalServerError}})
	awaitLooks(t, s, host)
	host.SetFaults(sim.Faults{})
	host.FinishFlash()
	s.AwaitReady()
}

// withUnreadableMember returns a host with an old UEFI, whose iDRAC's members of the firmware inventory cannot be read.
func withUnreadableMember(t *testing.T) (*harness.Site, *sim.BMC) {
	t.Helper()
	s, host := slowFlashes(t, 0)
	host.SetOldFirmware()
	host.SetFaults(sim.Faults{Broken: map[string]int{"__iDRAC": http.StatusInternalServerError}})
	return s, host
}

func TestUnreadableMemberThatNoPatternMatchesHoldsNothingUp(t *testing.T) {
	s, host := withUnreadableMember(t)
	host.SetFlashStyle(sim.FlashByILO)
	s.Begin()
	s.Await("the flash starts", func() bool {
		if x := s.Of(host); x.State == client.StateBlocked {
			t.Fatalf("the host is blocked as %s: %s", x.Reason, x.Detail)
		}
		return host.Flashing()
	})
	awaitLooks(t, s, host)
	host.FinishFlash()
	wantNewUEFI(t, s, host)
	detail, err := s.Endpoint(t.Context(), host.MAC.String())
	s.Must(err)
	if !detail.Report.FirmwareIncomplete || len(detail.Alerts) > 0 {
		t.Errorf("the inventory is incomplete: %t; the alerts are %v", detail.Report.FirmwareIncomplete, detail.Alerts)
	}
}

func TestUnreadableMemberThatAPatternMatchesBlocksItsBMC(t *testing.T) {
	s, host := withUnreadableMember(t)
	setPattern(s, host, sim.ComponentUEFI, "^Installed-.*__(BIOS|iDRAC)")
	s.Begin()
	s.AwaitReason(host, reason.FirmwareUnverified)
	wantCount(t, "writes", host.Stats().Writes, 0)
}

func TestExportShowsThePowerThatMusterLastSaw(t *testing.T) {
	s, host := switchedOff(t, "init")
	exported := func() inventory.PowerState {
		handoff, err := s.Export(t.Context(), client.ExportFilter{NotReady: true})
		s.Must(err)
		for _, asset := range handoff.Items {
			if asset.BMCMAC == host.MAC {
				return asset.Power
			}
		}
		t.Fatal("the export lacks the host")
		return ""
	}
	if !harness.Scan[bool](t, s.SQL(), `SELECT report ->> 'power' = 'on' FROM endpoints WHERE kind = 'host'`) {
		t.Fatal("the stored report is not from before the power action")
	}
	if power := exported(); power != inventory.PowerOff {
		t.Errorf("Muster switched the host off, and the export says %q", power)
	}

	// A later probe wins.
	host.SetPoweredOn(true)
	refresh(t, s, host)
	s.Await("the export says on", func() bool { return exported() == inventory.PowerOn })
}

// Status runs this query whenever changes.labels is set.
func TestLabelsThatMatchNothingAreFoundWithoutAScan(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 1})
	s.Start()
	conn := s.SQL()
	harness.Exec(t, conn, store.SessionSettings)
	harness.Exec(t, conn, "VACUUM ANALYZE expected")
	harness.Exec(t, conn, "BEGIN")
	const scans = `SELECT pg_stat_get_xact_numscans('expected'::regclass)`
	before := harness.Scan[int](t, conn, scans)
	if harness.Scan[bool](t, conn, compiledQueries(t)["SurveyScopeHasEntry"], `{"wave":"1"}`, []string{}) {
		t.Error("an entry has the label")
	}
	wantCount(t, "scans of the entries", harness.Scan[int](t, conn, scans)-before, 0)
	harness.Exec(t, conn, "ROLLBACK")
}
