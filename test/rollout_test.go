package test

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/muster/muster/internal/lab/demo"
	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/operator/command"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/test/harness"
)

func writesTo(host *sim.BMC) int {
	n := host.Stats().Writes
	for _, dpu := range host.DPUs {
		n += dpu.Stats().Writes
	}
	return n
}

// planned returns, for each BMC in the plan, its changes as "what/when".
func planned(t *testing.T, s *harness.Site) map[string][]string {
	t.Helper()
	plan := map[string][]string{}
	for cursor, more := "", true; more; more = cursor != "" {
		page, err := s.Plan(t.Context(), cursor, 3)
		s.Must(err)
		for _, c := range page.Items {
			plan[c.MAC.String()] = append(plan[c.MAC.String()], c.What+"/"+c.When)
		}
		cursor = page.Next
	}
	return plan
}

func machineIDs(t *testing.T, s *harness.Site) map[string]string {
	t.Helper()
	ids := map[string]string{}
	s.Must(s.EachMachine(t.Context(), func(m client.Machine) { ids[m.BMCMAC.String()] = m.ID.String() }))
	return ids
}

func TestReadOnlyPassThenCanaryThenTheRest(t *testing.T) {
	s := withBaselines(t, sim.Options{Hosts: 3, DPUs: 1, OldFirmware: 1, WrongClocks: 1, HostGateway: adminGateway})
	hosts := s.Fleet.Hosts()
	canary := hosts[0]
	s.Begin(func(b *sim.BMC, e harness.Entry) {
		e["rack_id"] = "rest"
		if b == canary {
			e["rack_id"] = "canary"
		}
	})
	s.AwaitReady()
	ids := machineIDs(t, s)
	if plan := planned(t, s); len(plan) != 0 {
		t.Errorf("with no change enabled, the plan is %v", plan)
	}

	_, err := s.PauseAll(t.Context(), true)
	s.Must(err)
	demo.EnableChanges(s.Settings)
	s.Settings.Changes.Racks = []string{"canary"}
	s.Restart()
	s.AwaitQuiet()
	const later = "/on_reprocess"
	want := map[string][]string{
		canary.MAC.String(): {"password/on_resume", "clock" + later, "firmware" + later, "firmware" +
			later, "bios" + later, "network_boot" + later, "power" + later},
		canary.DPUs[0].MAC.String(): {"password/on_resume", "clock" + later, "firmware" + later, "bios" +
			later, "power" + later},
	}
	if diff := cmp.Diff(want, planned(t, s)); diff != "" {
		t.Errorf("plan (-want +got):\n%s", diff)
	}
	wantCount(t, "writes while paused", s.Fleet.Stats().Writes, 0)

	_, err = s.PauseAll(t.Context(), false)
	s.Must(err)
	s.Await("the canary's passwords change", func() bool { return s.Fleet.Stats().PasswordChanges == 2 })
	s.AwaitQuiet()
	wantCount(t, "writes to ready machines", s.Fleet.Stats().Writes, 2)

	preview, err := s.Reprocess(t.Context(), client.Selection{Racks: []string{"canary"}}, true)
	s.Must(err)
	wantCount(t, "machines in the canary rack", len(preview.Machines), 1)
	s.AwaitState(client.StateReady, canary)
	_, err = s.Reprocess(t.Context(), client.Selection{All: true}, false)
	s.Must(err)
	s.AwaitReady()
	if !canary.FirmwareCurrent() || !canary.DPUs[0].FirmwareCurrent() || !canary.BootsFromNetwork() {
		t.Error("the canary was not brought up to date")
	}
	wantCount(t, "writes outside the scope", writesTo(hosts[1])+writesTo(hosts[2]), 0)

	s.Settings.Changes.Racks = nil
	s.Restart()
	rest, err := s.Reprocess(t.Context(), client.Selection{Reason: reason.FirmwareOutdated}, false)
	s.Must(err)
	wantCount(t, "machines with old firmware", len(rest.Machines), 2)
	awaitHardware(s)
	if got := machineIDs(t, s); !maps.Equal(got, ids) {
		t.Errorf("the ids were %v and are %v", ids, got)
	}
}

func TestChangesCanBeScopedByLabel(t *testing.T) {
	s := withAutoupdate(t, sim.Options{Hosts: 2, DPUs: 1, OldFirmware: 1})
	s.Settings.Changes.Labels = map[string]string{"wave": "1"}
	hosts := s.Fleet.Hosts()
	s.Begin(func(b *sim.BMC, e harness.Entry) {
		wave := []string{"1", "2"}[slices.Index(hosts, b)]
		e["metadata"] = harness.Entry{"labels": []harness.Entry{{"key": "wave", "value": wave}}}
	})
	s.AwaitReady()
	if !hosts[0].FirmwareCurrent() || !hosts[0].DPUs[0].FirmwareCurrent() {
		t.Error("the first wave was not updated")
	}
	wantCount(t, "writes to the second wave", writesTo(hosts[1]), 0)
}

func TestPauseHoldsAChangeInMidWay(t *testing.T) {
	s := withAutoupdate(t, sim.Options{Hosts: 1, DPUs: 1, FlashTime: time.Hour})
	dpu := s.Fleet.Hosts()[0].DPUs[0]
	dpu.SetOldFirmware()
	s.Begin()
	s.Await("the flash starts", dpu.Flashing)
	_, err := s.PauseAll(t.Context(), true)
	s.Must(err)
	dpu.FinishFlash()
	s.AwaitReason(dpu, reason.Paused)
	wantCount(t, "resets while paused", dpu.Stats().BMCResets, 0)
	_, err = s.PauseAll(t.Context(), false)
	s.Must(err)
	awaitHardware(s)
}

func TestPauseHoldsOneMachine(t *testing.T) {
	s := withAutoupdate(t, sim.Options{Hosts: 2, DPUs: 1, OldFirmware: 1})
	hosts := s.Fleet.Hosts()
	s.Start()
	s.ImportFleet()
	_, err := s.Apply(t.Context(), hosts[0].MAC.String(), command.ActionPause(true))
	s.Must(err)
	s.ImportFleet() // an import leaves the pause alone
	s.PowerOn()
	s.AwaitState(client.StateReady, hosts[1])
	s.AwaitReason(hosts[0], reason.Paused)
	s.AwaitReason(hosts[0].DPUs[0], reason.Paused)
	wantCount(t, "writes to the paused machine", writesTo(hosts[0]), 0)
	_, err = s.Apply(t.Context(), hosts[0].MAC.String(), command.ActionPause(false))
	s.Must(err)
	awaitHardware(s)
}

func TestNewDPUInAReadyHostIsLeftAlone(t *testing.T) {
	s := withInit(t, sim.Options{Hosts: 1, DPUs: 1})
	s.Settings.Firmware.Autoupdate = true
	host := s.Fleet.Hosts()[0]
	s.Begin()
	s.AwaitReady()
	before := host.Stats().Writes
	s.Stop()
	dpu := s.Fleet.ReplaceDPU(host, 0)
	dpu.SetOldFirmware()
	s.Start()
	refresh(t, s, host)
	s.AwaitState(client.StateReady, dpu)
	s.AwaitReason(dpu, reason.FirmwareOutdated)
	wantCount(t, "writes", host.Stats().Writes-before+dpu.Stats().Writes, 0)
}
