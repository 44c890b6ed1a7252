package test

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness"
)

func wantInJSON(t *testing.T, what string, value any, parts ...string) {
	t.Helper()
	encoded, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	for _, part := range parts {
		if !strings.Contains(string(encoded), part) {
			t.Errorf("%s lacks %q: %s", what, part, encoded)
		}
	}
}

func setPattern(s *harness.Site, b *sim.BMC, component, pattern string) {
	components := s.Settings.HostModels[b.Model()].Components
	edited := components[component]
	edited.ReportedAs = regexp.MustCompile(pattern)
	components[component] = edited
}

func TestBaselineThatMatchesNoComponentDoesNotPass(t *testing.T) {
	s := withAutoupdate(t, sim.Options{Hosts: 1})
	host := s.Fleet.Hosts()[0]
	setPattern(s, host, sim.ComponentUEFI, "__BOIS")
	s.Begin()
	s.Await("the host is blocked", func() bool {
		state := s.Of(host).State
		if state == client.StateReady {
			t.Fatal("the host is ready, though its UEFI was never checked")
		}
		return state == client.StateBlocked
	})
	wantInJSON(t, "status", s.Now().Reasons, string(reason.FirmwareUnverified))
	plan, err := s.Plan(t.Context(), "", 10)
	s.Must(err)
	wantInJSON(t, "the plan", plan, "__BOIS")

	// A site that only reads is told, and not held up, as it is for old firmware.
	s.Settings.Firmware.Autoupdate = false
	s.Restart()
	s.AwaitReady()
	wantInJSON(t, "the alerts", s.Of(host).Alerts, string(reason.FirmwareUnverified), "__BOIS")
	wantCount(t, "writes", host.Stats().Writes, 0)
}

func TestSettingsThatMatchNothingAreNamed(t *testing.T) {
	s := withAutoupdate(t, sim.Options{Hosts: 2})
	first := s.Fleet.Hosts()[0]
	model := s.Settings.HostModels[first.Model()]
	clear(s.Settings.HostModels)
	s.Settings.HostModels["good"] = model
	s.Begin(func(b *sim.BMC, e harness.Entry) {
		e["rack_id"] = "rack-07"
		if b == first {
			e["rack_id"] = "rack-08"
			e["metadata"] = harness.Entry{"labels": []harness.Entry{{"key": "wave", "value": "1"}}}
		}
	})
	s.AwaitReady()
	model.Model = "PowerEdge R705"
	for _, c := range []struct {
		racks []string
		wave  string
		typo  bool
		want  string
	}{
		{racks: []string{"rack-08"}, wave: "1"},
		{racks: []string{"rack-08", "rack-7"}, wave: "1", want: "rack-7"},
		{wave: "one", want: "wave=one"},
		{racks: []string{"rack-07"}, wave: "1", want: "no entry is in one of changes.racks"},
		{wave: "1", typo: true, want: "host_models.typo"},
	} {
		s.Stop()
		s.Settings.Changes.Racks, s.Settings.Changes.Labels = c.racks, map[string]string{"wave": c.wave}
		if c.typo {
			s.Settings.HostModels["typo"] = model
		}
		s.Start()
		plan, err := s.Plan(t.Context(), "", 10)
		s.Must(err)
		wantInJSON(t, "the plan", plan, c.want)
		notes := strings.Join(s.Now().Notes, "\n")
		wantInJSON(t, "status", notes, c.want)
		if c.want == "" && strings.Contains(notes, "changes.") || strings.Contains(notes, "host_models.good") {
			t.Errorf("a note is about a setting that is right: %s", notes)
		}
	}
}

func TestHostThatWasBlockedDuringARolloutDoesNotBecomeReadyOnOldFirmware(t *testing.T) {
	s := withBaselines(t, sim.Options{Hosts: 2, DPUs: 1, OldFirmware: 1})
	ready, blocked := s.Fleet.Hosts()[0], s.Fleet.Hosts()[1]
	blocked.DPUs[0].SetMode(inventory.ModeNIC)
	s.Begin()
	s.AwaitState(client.StateReady, ready)
	s.AwaitReason(blocked, reason.DPUModeWrong)
	_, err := s.PauseAll(t.Context(), true)
	s.Must(err)
	s.Settings.Firmware.Autoupdate = true
	s.Restart()
	result, err := s.Reprocess(t.Context(), client.Selection{Reason: reason.FirmwareOutdated}, false)
	s.Must(err)
	wantCount(t, "machines reprocessed", len(result.Machines), 1)
	wantInJSON(t, "the result", result, blocked.MAC.String())

	_, err = s.PauseAll(t.Context(), false)
	s.Must(err)
	blocked.DPUs[0].SetMode(inventory.ModeDPU)
	refresh(t, s, blocked.DPUs[0])
	awaitHardware(s)
}
