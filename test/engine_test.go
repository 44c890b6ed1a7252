package test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"go.uber.org/zap"

	"github.com/muster/muster/internal/engine/bus"
	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/operator"
	"github.com/muster/muster/internal/server"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness"
)

// runsStarted sums a replica's muster_work_started_total by trigger, and by "phase/trigger".
func runsStarted(t *testing.T, s operator.Site) map[string]float64 {
	families, err := s.Metrics.Registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	runs := map[string]float64{}
	for _, family := range families {
		if family.GetName() != "muster_work_started_total" {
			continue
		}
		for _, m := range family.GetMetric() {
			phase, trigger := m.GetLabel()[0].GetValue(), m.GetLabel()[1].GetValue()
			runs[trigger] += m.GetCounter().GetValue()
			runs[phase+"/"+trigger] += m.GetCounter().GetValue()
		}
	}
	return runs
}

// wantCountsToMatchRows compares both in one snapshot, so it holds at any moment.
func wantCountsToMatchRows(t *testing.T, conn *pgx.Conn) {
	t.Helper()
	wrong := harness.Scan[[]string](t, conn, `SELECT ARRAY(
		SELECT concat_ws(' ', scope, name, state, reason, sum(n)) FROM (
			TABLE counts UNION ALL TABLE count_deltas
			UNION ALL SELECT 'progress', phase, state, reason, -1 FROM progress
			UNION ALL SELECT 'alerts', '', '', reason, -1 FROM alerts
			UNION ALL SELECT 'expected', kind, '', '', -1 FROM expected
			UNION ALL SELECT 'machines', kind, CASE WHEN ready_at IS NULL THEN 'created' ELSE 'ready' END, '', -1 FROM machines
			UNION ALL SELECT 'verdicts', kind, verdict, unnest(string_to_array(tallies, ',')), -1 FROM verdicts
			UNION ALL SELECT 'addresses', segment, '', '', -1 FROM addresses
			UNION ALL SELECT 'pool_values', pool, '', '', -1 FROM pool_values) c
		GROUP BY scope, name, state, reason HAVING sum(n) <> 0)`)
	if len(wrong) > 0 {
		t.Fatalf("counts that are off: %q", wrong)
	}
}

func TestCountsMatchTheRowsAcrossReplicas(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 30, DPUs: 2})
	s.Start()
	for range 2 {
		s.Replica(server.RoleExplorer, server.RolePreingest, server.RoleIdentify, server.RoleCreator,
			server.RoleInitializer, server.RoleInspector)
	}
	conn, hosts := s.SQL(), s.Fleet.Hosts()
	s.ImportFleet()
	s.PowerOn()
	s.Await("all are ready", func() bool {
		wantCountsToMatchRows(t, conn)
		return s.Now().Phases[inventory.PhaseInit].Done == 90
	})
	s.AwaitReady()

	s.ImportFleet(func(b *sim.BMC, e harness.Entry) {
		if b == hosts[0] || b == hosts[1] {
			clear(e)
		}
	})
	s.AwaitReason(hosts[0], reason.EntryRemoved)
	_, err := s.DeleteMachine(t.Context(), hosts[1].Serial, true)
	s.Must(err)
	s.AwaitQuiet()
	s.Await("the deltas are folded", func() bool {
		return harness.Scan[int](t, conn, "SELECT count(*) FROM count_deltas") == 0
	})
	wantCountsToMatchRows(t, conn)
	if now := s.Now(); now.Expected[inventory.KindHost] != 28 || now.Machines[inventory.KindHost].Ready != 29 {
		t.Errorf("%v expected and %v machines, want 28 and 29 hosts", now.Expected, now.Machines)
	}
}

// Not parallel: an event that other tests hold up for long enough is rightly taken for lost.
func TestEventsDoTheWorkAndNotTheSweep(t *testing.T) {
	s := harness.New(t, sim.Options{Hosts: 50, DPUs: 2})
	s.Begin()
	s.AwaitReady()
	s.AwaitQuiet()
	if runs := runsStarted(t, s.Site); runs["event"] < 150 || runs["sweep"] >= (runs["event"]+runs["sweep"])/100 {
		t.Errorf("the sweep started %v runs and events %v, want under 1%%", runs["sweep"], runs["event"])
	}
}

func TestDeletingTheStreamLosesNoMachine(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 30, DPUs: 2})
	js := s.JetStream()
	hosts := s.Fleet.Hosts()
	late := append([]*sim.BMC{hosts[0]}, hosts[0].DPUs...)
	for _, b := range late {
		b.SetFaults(sim.Faults{Unplugged: true})
	}

	// With no creator yet, the stream holds events that no one has seen.
	s.Start(server.RoleDHCP, server.RoleExplorer, server.RoleIdentify, server.RoleInitializer)
	preingester, _ := s.Replica(server.RolePreingest) // apart, so that the explorer takes no shortcut
	s.ImportFleet()
	s.PowerOn()
	s.Await("some are identified", func() bool { return s.Now().Phases[inventory.PhaseIdentification].Done > 0 })
	s.Must(js.DeleteStream(t.Context(), bus.Stream))
	s.AwaitState(client.StateIdentified, hosts[1:]...)
	sql := s.SQL()
	s.Await("all is published", func() bool { return harness.Scan[int](t, sql, "SELECT count(*) FROM outbox") == 0 })
	s.Await("the stream is deleted again", func() bool { return js.DeleteStream(t.Context(), bus.Stream) == nil })
	creator, _ := s.Replica(server.RoleCreator)
	s.AwaitState(client.StateReady, hosts[1:]...)
	if swept := runsStarted(t, creator.Site)["creation/sweep"]; swept < 29 {
		t.Errorf("the sweep started %v creations, want all 29", swept)
	}

	s.AwaitQuiet()
	before, preingestedBefore := runsStarted(t, s.Site), runsStarted(t, preingester.Site)
	for _, b := range late {
		b.SetFaults(sim.Faults{})
		b.Plug()
	}
	s.AwaitReady()
	s.AwaitQuiet()
	after := runsStarted(t, s.Site)
	const preingested = "preingestion/event"
	before[preingested], after[preingested] = preingestedBefore[preingested], runsStarted(t, preingester.Site)[preingested]
	for _, phase := range []string{"exploration", "preingestion", "identification", "init"} {
		if after[phase+"/event"] == before[phase+"/event"] {
			t.Errorf("no event started work in %s after the stream came back", phase)
		}
	}
}

func TestClearErrorRecoversFromAnInternalError(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 10, DPUs: 1})
	s.Logger = zap.NewNop()
	s.Start()
	conn, hosts := s.SQL(), s.Fleet.Hosts()
	harness.Exec(t, conn,
		fmt.Sprintf("ALTER TABLE machines ADD CONSTRAINT broken CHECK (bmc_mac <> '%s')", hosts[0].MAC))
	s.ImportFleet()
	s.PowerOn()
	if detail := s.AwaitReason(hosts[0], reason.InternalError); !strings.Contains(detail, "broken") {
		t.Errorf("the detail is %q, want the cause", detail)
	}
	s.AwaitState(client.StateReady, hosts[1:]...)

	harness.Exec(t, conn, "ALTER TABLE machines DROP CONSTRAINT broken")
	apiClient{t, s}.do(200, "POST /api/v1/endpoints/"+hosts[0].Serial+"/clear-error", "")
	s.AwaitReady()

	// A host that is past the phase gets an alert instead, which must go too.
	its := fmt.Sprintf(" WHERE mac = '%s'", hosts[1].MAC)
	harness.Exec(t, conn, "UPDATE pairing_facts SET facts = '[]'"+its)
	apiClient{t, s}.do(200, "POST /api/v1/endpoints/"+hosts[1].Serial+"/clear-error", "")
	s.AwaitReason(hosts[1], reason.InternalError)
	harness.Exec(t, conn, "DELETE FROM pairing_facts"+its)
	apiClient{t, s}.do(200, "POST /api/v1/endpoints/"+hosts[1].Serial+"/clear-error", "")
	s.Await("the alert is gone", func() bool { return len(s.Of(hosts[1]).Alerts) == 0 })
}

func TestManyArrivalsOnTwoConnections(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 150, DPUs: 2, Outstanding: -1})
	s.Settings.Database.MaxConnections = 2
	s.Begin()
	s.AwaitReady()
}
