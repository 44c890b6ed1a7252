package test

import (
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/server"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness"
)

var adminGateway = netip.MustParseAddr("127.65.0.1")

func withInit(t *testing.T, fleet sim.Options) *harness.Site {
	t.Helper()
	fleet.HostGateway = adminGateway
	s := withBaselines(t, fleet)
	steps := &s.Settings.Init
	steps.ApplyBIOS, steps.NetworkBoot, steps.Power, steps.WaitForDHCP = true, true, true, true
	return s
}

func momentOf(s *harness.Site, b *sim.BMC, phase inventory.Phase, what string) time.Time {
	for _, m := range s.Of(b).Timeline {
		if m.Phase == phase && m.What == what {
			return m.At
		}
	}
	s.Must(fmt.Errorf("the timeline of %s has no %s in %s", b.MAC, what, phase))
	return time.Time{}
}

func TestInitConfiguresDPUsAndThenTheirHost(t *testing.T) {
	s := withInit(t, sim.Options{Hosts: 2, DPUs: 2, BootTime: 300 * time.Millisecond})
	hosts := s.Fleet.Hosts()
	hosts[1].SetPoweredOn(false)
	s.Begin()
	awaitHardware(s)
	for i, host := range hosts {
		// One job, and so one restart, applies a Dell's attributes and its boot order.
		wantCount(t, "power actions", host.Stats().PowerActions, 1+i)
		for _, dpu := range host.DPUs {
			if momentOf(s, dpu, inventory.PhaseInit, "done").After(momentOf(s, host, inventory.PhaseInit, "set_bios")) {
				t.Errorf("host %s was configured before its DPU was ready", host.MAC)
			}
		}
		m, err := s.Machine(t.Context(), host.MAC.String())
		s.Must(err)
		if m.AdminIP != host.BootAddr() {
			t.Errorf("the host booted at %s, not at its admin address %s", host.BootAddr(), m.AdminIP)
		}
	}
}

func TestInitSurvivesLostReplies(t *testing.T) {
	t.Parallel()
	// A Dell does not show a staged boot order, so that write is repeated until its reply arrives.
	for lost, networkBoot := range map[int]bool{3: true, 100: false} {
		t.Run(strconv.Itoa(lost), func(t *testing.T) {
			s := withInit(t, sim.Options{Hosts: 1, DPUs: 1, BootTime: 300 * time.Millisecond})
			s.Settings.Init.NetworkBoot, s.Settings.Init.WaitForDHCP = networkBoot, networkBoot
			for _, b := range s.Fleet.BMCs() {
				b.SetFaults(sim.Faults{DropReplyAfterWrite: lost})
			}
			s.Begin()
			awaitHardware(s)
			wantCount(t, "power actions", s.Fleet.Stats().PowerActions, 2) // one for the DPU, and one for the host
		})
	}
}

func TestInitStepThatIsLateSaysSo(t *testing.T) {
	s := withInit(t, sim.Options{Hosts: 1, DPUs: 1})
	s.Settings.Init.StepTimeout.Duration, s.Settings.Init.NetworkBoot = time.Second, false
	s.Settings.Init.WaitForDHCP = false
	host := s.Fleet.Hosts()[0]
	host.SetFaults(sim.Faults{NeverBoots: true})
	s.Begin()
	if detail := s.AwaitReason(host, reason.InitLate); !strings.Contains(detail, "BIOS") {
		t.Errorf("detail %q does not name the step", detail)
	}
	wantCount(t, "power actions", host.Stats().PowerActions, 1)
	host.SetFaults(sim.Faults{})
	host.SetPoweredOn(false)
	host.SetPoweredOn(true)
	clearError(t, s, host)
	awaitHardware(s)
}

func TestInitWithoutPowerWaitsForTheOperator(t *testing.T) {
	s := withBaselines(t, sim.Options{Hosts: 1})
	s.Settings.Init.ApplyBIOS = true
	host := s.Fleet.Hosts()[0]
	s.Begin()
	s.AwaitReason(host, reason.RestartNeeded)
	host.SetPoweredOn(false)
	host.SetPoweredOn(true)
	awaitHardware(s)
	wantCount(t, "power actions", host.Stats().PowerActions, 0)
}

func TestInitRefusesAnUnknownBIOSAttribute(t *testing.T) {
	s := withInit(t, sim.Options{Hosts: 1, DPUs: 1})
	host := s.Fleet.Hosts()[0]
	name := host.Model()
	s.Settings.HostModels[name].BIOS["NoSuchThing"] = "Enabled"
	s.Begin()
	if detail := s.AwaitReason(host, reason.BIOSUnknown); !strings.Contains(detail, "NoSuchThing") {
		t.Errorf("detail %q does not name the attribute", detail)
	}
	wantCount(t, "writes", host.Stats().Writes, 0)
}

func TestKnobMaxConcurrency(t *testing.T) {
	t.Parallel()
	for _, limit := range []int{3, 150} {
		t.Run(strconv.Itoa(limit), func(t *testing.T) {
			s := withBaselines(t, sim.Options{Hosts: limit + 10})
			s.Settings.Init.Power, s.Settings.StateController.MaxConcurrency = true, limit
			s.Start(server.RoleDHCP, server.RoleExplorer, server.RolePreingest, server.RoleIdentify,
				server.RoleCreator)
			s.ImportFleet()
			s.PowerOn()
			s.Await("all are created", func() bool {
				return s.Now().Phases[inventory.PhaseCreation].Done == int64(limit+10)
			})
			// Each init step now hangs, and so shows as one connection.
			for _, b := range s.Fleet.BMCs() {
				b.SetFaults(sim.Faults{Hang: true})
			}
			before := s.Fleet.Stats().Connections
			s.Replica(server.RoleInitializer)
			conn := s.SQL()
			s.Await("the slots are full, and more steps wait for one", func() bool {
				var claims int
				s.Must(conn.QueryRow(t.Context(), `SELECT count(*) FROM claims WHERE phase = 'init'`).Scan(&claims))
				return claims > limit && s.Fleet.Stats().Connections-before >= limit
			})
			wantCount(t, "steps in flight", s.Fleet.Stats().Connections-before, limit)
		})
	}
}

func TestPowerOnsAreSpacedPerRack(t *testing.T) {
	s := withBaselines(t, sim.Options{Hosts: 8, PoweredOff: 1})
	const interval = 400 * time.Millisecond
	s.Settings.Init.Power, s.Settings.Changes.PowerOnInterval.Duration = true, interval
	s.Begin(func(b *sim.BMC, e harness.Entry) {
		e["rack_id"] = []string{"a", "b"}[slices.Index(s.Fleet.Hosts(), b)%2]
	})
	awaitHardware(s)
	// The history's time is a little later than the turn's, by as much as its transaction took; the slots hold the
	// turn's own.
	rows, err := s.SQL().Query(t.Context(), `
		SELECT s.free_at - min(p.started_at) FROM gate_slots s JOIN machines m ON s.gate = 'power/' || m.rack
		JOIN progress p ON p.mac = m.bmc_mac AND p.phase = 'preingestion' GROUP BY s.gate, s.free_at`)
	s.Must(err)
	spans, err := pgx.CollectRows(rows, pgx.RowTo[time.Duration])
	s.Must(err)
	if len(spans) != 2 || slices.Min(spans) < 4*interval {
		t.Errorf("four turns in each of two racks span %v", spans)
	}
}

func TestDPUModeBlocksUnlessEnabled(t *testing.T) {
	s := withBaselines(t, sim.Options{Hosts: 1, DPUs: 2, WrongMode: 1})
	host := s.Fleet.Hosts()[0]
	s.Begin()
	s.AwaitReason(host, reason.DPUModeWrong)
	s.AwaitState(client.StateBlocked, host)
	wantCount(t, "writes", s.Fleet.Stats().Writes, 0)

	s.Settings.Changes.SetDPUMode = true
	s.Restart()
	awaitHardware(s)
	wantCount(t, "modes set", s.Fleet.Stats().ModeSets, 2)
	wantCount(t, "power actions, for one cycle", s.Fleet.Stats().PowerActions, 2)
}

func TestNICPolicyPutsCardsInNICMode(t *testing.T) {
	s := withBaselines(t, sim.Options{Hosts: 1, DPUs: 2})
	s.Settings.Changes.SetDPUMode, s.Settings.SiteExplorer.DPUPolicy = true, inventory.PolicyNIC
	host := s.Fleet.Hosts()[0]
	s.Begin()
	s.AwaitState(client.StateReady, host)
	s.AwaitState(client.StateUnmanaged, host.DPUs...)
	for _, dpu := range host.DPUs {
		if dpu.Mode() != inventory.ModeNIC {
			t.Errorf("%s is in %s mode", dpu.MAC, dpu.Mode())
		}
	}
}

func TestModeThatDoesNotChangeGetsOneCycle(t *testing.T) {
	s := withBaselines(t, sim.Options{Hosts: 1, DPUs: 1, WrongMode: 1})
	s.Settings.Changes.SetDPUMode, s.Settings.Firmware.ResetTimeout.Duration = true, 3*time.Second
	host := s.Fleet.Hosts()[0]
	host.DPUs[0].SetFaults(sim.Faults{ModeStuck: true})
	s.Begin()
	s.AwaitReason(host, reason.DPUModeUnchanged)
	wantCount(t, "power actions", host.Stats().PowerActions, 2)
	host.DPUs[0].SetFaults(sim.Faults{})
	clearError(t, s, host)
	awaitHardware(s)
}
