package test

import (
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness"
)

// powerCycles are the reasons for which Muster switches a host off, each with a model and what sets it up.
var powerCycles = map[string]struct {
	fleet sim.Options
	setUp func(*harness.Site, *sim.BMC)
}{
	"firmware": {sim.Options{Models: []string{"gh200"}}, func(s *harness.Site, host *sim.BMC) {
		s.Settings.Firmware.Autoupdate = true
		onlyComponent(s, host, "gpu")
		host.SetOldFirmware()
	}},
	"mode": {sim.Options{Hosts: 1, DPUs: 1}, func(s *harness.Site, host *sim.BMC) {
		s.Settings.Changes.SetDPUMode = true
		host.DPUs[0].SetMode(inventory.ModeNIC)
	}},
	// An iDRAC 8 shows no sign of a restart, so its host is switched off and on.
	"init": {sim.Options{Models: []string{"r630"}}, func(s *harness.Site, _ *sim.BMC) {
		s.Settings.Init.ApplyBIOS, s.Settings.Init.Power = true, true
	}},
}

// switchedOff returns a host that Muster has switched off, and that waits in line until letPowerOn is called.
func switchedOff(t *testing.T, cycle string) (s *harness.Site, host *sim.BMC) {
	t.Helper()
	s = withBaselines(t, powerCycles[cycle].fleet)
	host = s.Fleet.Hosts()[0]
	powerCycles[cycle].setUp(s, host)
	s.Settings.Changes.PowerOnInterval.Duration = time.Millisecond
	s.Start()
	harness.Exec(t, s.SQL(),
		`INSERT INTO gate_slots (gate, slot, free_at) VALUES ('power/r1', 0, now() + interval '1 hour')`)
	s.ImportFleet(func(_ *sim.BMC, e harness.Entry) { e["rack_id"] = "r1" })
	s.PowerOn()
	s.AwaitSQL(`EXISTS (SELECT FROM gate_waiters WHERE gate = 'power/r1')`)
	s.Await("the host is off", func() bool { return !host.PoweredOn() })
	s.AwaitQuiet()
	return s, host
}

func letPowerOn(t *testing.T, s *harness.Site) {
	t.Helper()
	harness.Exec(t, s.SQL(), `UPDATE gate_slots SET free_at = now() WHERE gate = 'power/r1'`)
}

func shownPower(t *testing.T, s *harness.Site, host *sim.BMC) inventory.PowerState {
	t.Helper()
	detail, err := s.Endpoint(t.Context(), host.MAC.String())
	s.Must(err)
	return detail.Report.Power
}

func turnChangesOff(s *harness.Site) {
	s.Settings.Firmware.Autoupdate, s.Settings.Changes.SetDPUMode = false, false
	s.Settings.Init.ApplyBIOS, s.Settings.Init.Power = false, false
}

func TestHostThatMusterSwitchedOffIsSwitchedOnAgain(t *testing.T) {
	t.Parallel()
	for cycle := range powerCycles {
		for name, takeAway := range map[string]func(*testing.T, *harness.Site){
			"setting": func(_ *testing.T, s *harness.Site) { turnChangesOff(s) },
			"scope":   func(_ *testing.T, s *harness.Site) { s.Settings.Changes.Racks = []string{"r2"} },
			"setting after an upgrade": func(t *testing.T, s *harness.Site) {
				t.Helper()
				turnChangesOff(s)
				harness.Exec(t, s.SQL(),
					`UPDATE steps SET state = replace(state::text, 'switched_off', 'unknown')::jsonb`)
				migrateStepsAgain(t, s)
			},
		} {
			t.Run(cycle+" loses its "+name, func(t *testing.T) {
				s, host := switchedOff(t, cycle)
				if power := shownPower(t, s, host); power != inventory.PowerOff {
					t.Errorf("the host is off, and its power shows as %q", power)
				}
				s.Stop()
				takeAway(t, s)
				letPowerOn(t, s)
				s.Start()
				s.Await("the host is on", host.PoweredOn)
				s.Await("it shows as on", func() bool { return shownPower(t, s, host) == inventory.PowerOn })
				wantCount(t, "power actions", host.Stats().PowerActions, 2)
			})
		}
	}
}

func TestHostThatCannotBeSwitchedOnAgainSaysThatItIsOff(t *testing.T) {
	t.Parallel()
	for cycle := range powerCycles {
		for name, hold := range map[string]func(s *harness.Site, host *sim.BMC, held bool){
			"pause": func(s *harness.Site, _ *sim.BMC, held bool) {
				_, err := s.PauseAll(t.Context(), held)
				s.Must(err)
			},
			"no entry": func(s *harness.Site, host *sim.BMC, held bool) {
				s.ImportFleet(func(_ *sim.BMC, e harness.Entry) {
					if held {
						e["bmc_mac_address"] = "02:00:00:00:00:99"
					}
				})
			},
		} {
			t.Run(cycle+" and "+name, func(t *testing.T) {
				s, host := switchedOff(t, cycle)
				hold(s, host, true)
				letPowerOn(t, s)
				s.AwaitReason(host, reason.HostLeftOff)
				if x := s.Of(host); x.State != client.StateBlocked || host.PoweredOn() {
					t.Errorf("the host is %s (%s), and on: %t", x.State, x.Detail, host.PoweredOn())
				}
				hold(s, host, false)
				s.AwaitReady()
				if x := s.Of(host); !host.PoweredOn() || len(x.Alerts) > 0 {
					t.Errorf("the host has the alerts %v, and is on: %t", x.Alerts, host.PoweredOn())
				}
			})
		}
	}
}

func TestHostsWithNoRackArePoweredOnInTurn(t *testing.T) {
	s := withBaselines(t, sim.Options{Hosts: 3, PoweredOff: 1})
	s.Settings.Init.Power = true
	s.Settings.Changes.PowerOnInterval.Duration = time.Hour
	s.Begin()
	s.Await("two hosts wait their turn", func() bool {
		if done := s.Now().Machines[inventory.KindHost].Ready; done > 1 {
			t.Fatalf("%d hosts were powered on within one interval", done)
		}
		return s.CountReason(reason.PowerQueue) == 2
	})
	for _, host := range s.Fleet.Hosts() {
		if x := s.Of(host); x.Reason == reason.PowerQueue && !strings.Contains(x.Detail, "no rack") {
			t.Errorf("the detail %q does not say why the host is in line", x.Detail)
		}
	}
}
