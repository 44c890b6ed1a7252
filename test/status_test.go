package test

import (
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/operator"
	"github.com/muster/muster/internal/server"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness"
)

func TestStatusGivesPaceAndKnobOnEveryReplica(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 400, Latency: 30 * time.Millisecond})
	s.Settings.SiteExplorer.ConcurrentExplorations, s.Settings.Pipeline.BatchSize = 2, 4
	s.Begin()
	s.Replica(server.RoleExplorer)
	front, _ := s.Replica(server.RoleAPI)
	for name, replica := range map[string]operator.Site{
		"a worker": s.Site, "one that only serves the API": front.Site,
	} {
		s.Await(name+" gives a rate, a time left and the knob", func() bool {
			st, err := replica.Status(t.Context())
			s.Must(err)
			pace, limit := st.Pace.Phases[inventory.PhaseExploration], st.Pace.Limit
			if pace.Total != 400 || pace.PerSecond == 0 || pace.SecondsLeft == nil || limit == nil ||
				limit.Phase != inventory.PhaseExploration {
				return false
			}
			// Other tests may really leave this process without CPU, which only a worker can see.
			return limit.Knob == "site_explorer.concurrent_explorations" ||
				name == "a worker" && strings.Contains(limit.Detail, "short of CPU")
		})
	}
}

func TestStatusNamesTheBrakeAndExamples(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 7})
	s.Settings.SiteExplorer.MachinesCreatedPerRun, s.Settings.SiteExplorer.RunInterval.Duration = 1, time.Hour
	absent := s.Fleet.Hosts()[0]
	absent.SetFaults(sim.Faults{Unplugged: true})
	s.Begin()
	groups := map[reason.Reason]client.ReasonCount{}
	s.Await("five wait at the brake", func() bool {
		for _, r := range s.Now().Reasons {
			groups[r.Reason] = r
		}
		return groups[reason.CreationBrake].Count == 5
	})
	limit := s.Now().Pace.Limit
	if limit.Phase != inventory.PhaseCreation || limit.Knob != "site_explorer.machines_created_per_run" {
		t.Errorf("the limit is %+v, want the brake", limit)
	}
	s.AwaitQuiet()
	for _, r := range s.Now().Reasons {
		if int64(len(r.Examples)) != min(r.Count, 3) ||
			(r.Examples[0] == absent.MAC) != (r.Reason == reason.AwaitingDHCP) {
			t.Errorf("%d have %s, and the examples are %v", r.Count, r.Reason, r.Examples)
		}
	}
}

func TestAdviceAsksForNoSettingThatIsOn(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 1, WrongClocks: 1})
	s.Begin()
	s.AwaitReady()
	host := s.Fleet.Hosts()[0]
	for _, on := range []bool{false, true} {
		s.Settings.Changes.RepairClock = on
		s.Restart(server.RoleAPI)
		x := s.Of(host)
		for _, action := range []string{x.Action, x.Alerts[0].Action, s.Now().Alerts[0].NextStep.String()} {
			if strings.Contains(action, "repair_clock = true") == on || !strings.Contains(action, "`muster machines reprocess ") {
				t.Errorf("with repair_clock = %t, the advice is %q", on, action)
			}
		}
	}
}
