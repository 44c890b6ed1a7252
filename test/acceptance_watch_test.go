package test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness"
)

func TestRoutineProbesReadThePartsAgainAndLeaveAVerdictThatHolds(t *testing.T) {
	t.Parallel()
	s := newInspectedSite(t, harness.New(t, sim.Options{Hosts: 4}))
	settings := &s.Settings.SiteExplorer
	settings.ExplorationsPerRun, settings.RunInterval.Duration = 4, time.Second
	settings.ReinspectAfter.Duration = time.Second
	settings.DPUPolicy = inventory.PolicyIgnore // or a host that is off is not created
	host, dark := s.Fleet.Hosts()[0], s.Fleet.Hosts()[3]
	dark.SetPoweredOn(false)
	s.Begin()
	s.awaitVerdict(host, inventory.VerdictAccepted)
	wantRun(t, s.Site, 1, "wait --for accepted --timeout 30s", "without you", "may hide or remember parts")

	const tried = `SELECT state ->> 'tried_at' FROM verdicts WHERE mac = $1::text::macaddr`
	before := harness.Scan[string](t, s.conn, tried, host.MAC.String())
	s.AwaitSQL(`(SELECT count(*) FROM verdicts WHERE read_at > (state ->> 'tried_at')::timestamptz) = 4`)
	if harness.Scan[string](t, s.conn, tried, host.MAC.String()) != before {
		t.Error("the inspector was called for parts that are the same, which makes the verdict pending")
	}

	narrowed := s.plant(host, sim.NarrowLink).Part // no roll-up shows it
	s.awaitVerdict(host, inventory.VerdictRejected, narrowed.Location)

	dark.SetFaults(sim.Faults{Unplugged: true})
	s.AwaitSQL(`EXISTS (SELECT FROM alerts WHERE reason = 'bmc_unreachable')`)
	wantRun(t, s.Site, 0, "export csv --include-not-ready", dark.MAC.String()+") is exported, but is not accepted")
}

// awaitLeaks waits until so many are rejected for a leak, each by one finding, and the metric agrees.
func awaitLeaks(t *testing.T, s *harness.Site, want int) {
	t.Helper()
	s.Await("the leaks are in the verdicts and the metric", func() bool {
		a, err := s.Acceptance(t.Context(), client.AcceptanceFilter{})
		s.Must(err)
		found := 0
		for _, item := range a.Items {
			for _, f := range item.Findings {
				if f.Check == inventory.CheckLeak && item.Verdict == inventory.VerdictRejected {
					found++
				}
			}
		}
		metrics := apiClient{t, s}.do(200, "GET /metrics", "")
		return found == want && strings.Contains(metrics, fmt.Sprintf("\nmuster_leaks %d\n", want))
	})
}

func TestALeakShowsBeforeItsTrayIsAMachine(t *testing.T) {
	t.Parallel()
	s := newInspectedSite(t, harness.New(t, sim.Options{Models: []string{"gb200"}}))
	host := s.Fleet.Hosts()[0]
	powerDPUs := func(faults sim.Faults) {
		for _, dpu := range host.DPUs {
			dpu.SetFaults(faults)
		}
	}
	powerDPUs(sim.Faults{Unplugged: true})
	s.plant(host, sim.Leak)
	s.Begin()
	s.AwaitReason(host, reason.DPUNotFound)
	awaitLeaks(t, s.Site, 1)
	host.Mend()
	awaitLeaks(t, s.Site, 0)
	detector := s.plant(host, sim.Leak).Part
	awaitLeaks(t, s.Site, 1)

	powerDPUs(sim.Faults{})
	s.awaitVerdict(host, inventory.VerdictRejected, detector.Location)
	s.AwaitSQL(`NOT EXISTS (SELECT FROM alerts WHERE reason = 'leak_detected')`)
	awaitLeaks(t, s.Site, 1)
}

func TestALeakHoldsAPowerOn(t *testing.T) {
	t.Parallel()
	s := newInspectedSite(t, harness.New(t, sim.Options{Models: []string{"gb200"}}))
	s.Settings.Init.Power = true
	host := s.Fleet.Hosts()[0]
	host.SetPoweredOn(false)
	detector := s.plant(host, sim.Leak).Part
	s.Begin()
	if detail := s.AwaitReason(host, reason.Leak); !strings.Contains(detail, detector.Location) {
		t.Errorf("the hold does not name %s: %s", detector.Location, detail)
	}
	askForProbes(t, s.Site, host)
	s.AwaitQuiet()
	awaitLeaks(t, s.Site, 1)
	if stats := host.Stats(); host.PoweredOn() || stats.PowerActions > 0 {
		t.Fatalf("a wet host got a power action: %+v", stats)
	}

	host.Mend()
	s.AwaitReady()
	s.awaitVerdict(host, inventory.VerdictAccepted)
	awaitLeaks(t, s.Site, 0)
	if !host.PoweredOn() {
		t.Error("the mended host is off")
	}
}
