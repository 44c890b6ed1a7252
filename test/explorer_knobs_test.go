package test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/server"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness"
)

func TestKnobConcurrentExplorations(t *testing.T) {
	t.Parallel()
	for _, limit := range []int{1, 4} {
		t.Run(fmt.Sprint(limit), func(t *testing.T) {
			t.Parallel()
			s := harness.New(t, sim.Options{Hosts: 4 * limit, Latency: 30 * time.Millisecond})
			s.Settings.SiteExplorer.ConcurrentExplorations = limit
			beginExploring(s)
			peak := 0
			s.Await("all are explored", func() bool {
				peak = max(peak, probesInFlight(s))
				return s.Now().Phases[inventory.PhaseExploration].Done == int64(4*limit)
			})
			// The simulator may see a slot's next connection before the end of its last.
			if conns := s.Fleet.Stats().PeakConnections; peak > limit || conns < limit || conns > 2*limit {
				t.Errorf("up to %d probes and %d connections at once, want %d", peak, conns, limit)
			}
		})
	}
}

func probesInFlight(s *harness.Site) int {
	families, err := s.Metrics.Registry.Gather()
	s.Must(err)
	for _, family := range families {
		if family.GetName() == "muster_jobs_in_flight" {
			return int(family.GetMetric()[0].GetGauge().GetValue()) // no other stage runs
		}
	}
	return 0
}

func TestKnobExplorationsPerRunIsSharedByReplicasAndSpreadEvenly(t *testing.T) {
	t.Parallel()
	const hosts, perRun, interval = 30, 2, time.Second
	s := harness.New(t, sim.Options{Hosts: hosts})
	beginExploring(s)
	s.AwaitState(client.StateExplored, s.Fleet.BMCs()...)
	s.Settings.SiteExplorer.ExplorationsPerRun, s.Settings.SiteExplorer.RunInterval.Duration = perRun, interval
	var began time.Time
	s.Must(s.SQL().QueryRow(t.Context(), "SELECT now()").Scan(&began))
	s.Replica(server.RoleExplorer)
	s.Replica(server.RoleExplorer)
	s.Await("twelve routine probes", func() bool { return s.Fleet.Stats().Connections >= hosts+12 })
	awaitProbes(s)

	var routine []time.Time
	probes := probeTimes(t, s)
	for _, at := range probes {
		routine = append(routine, at[1:]...)
	}
	for mac, at := range probes {
		if len(at) > 2 && len(routine) <= hosts {
			t.Errorf("%s had a second turn before others had their first", mac)
		}
	}
	slices.SortFunc(routine, time.Time.Compare)
	// An idle budget holds one probe and two seconds' worth more.
	const saved = 1 + 2*perRun
	for i, at := range routine {
		if allowed := saved + int(at.Sub(began)*perRun/interval); i+1 > allowed {
			t.Fatalf("%d routine probes within %v, want at most %d", i+1, at.Sub(began), allowed)
		}
	}
}

func TestKnobExplorationsPerRunHoldsBackNoOtherProbe(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 4})
	s.Settings.SiteExplorer.ExplorationsPerRun, s.Settings.SiteExplorer.RunInterval.Duration = 1, time.Hour
	hosts := s.Fleet.Hosts()
	hosts[0].SetFaults(sim.Faults{Busy: 1})
	beginExploring(s)
	s.AwaitState(client.StateExplored, hosts...)
	askForProbes(t, s, hosts...)
	if got, want := s.Fleet.Stats().Connections, 4+1+4; got != want {
		t.Errorf("%d probes, want %d: the new, the retried and the requested", got, want)
	}
}

func TestKnobExplorationsPerRunYieldsWhileTheSiteIsIngesting(t *testing.T) {
	t.Parallel()
	const hosts, perSecond = 120, 20
	s := harness.New(t, sim.Options{Hosts: hosts})
	beginExploring(s) // and no more, so every host stays pending
	s.AwaitState(client.StateExplored, s.Fleet.BMCs()...)
	s.Settings.SiteExplorer.ExplorationsPerRun, s.Settings.SiteExplorer.RunInterval.Duration = 1_000_000, time.Second
	conn := s.SQL()
	began := harness.Scan[time.Time](t, conn, "SELECT now()")
	harness.Exec(t, conn, "UPDATE endpoints SET routine_at = now() - interval '1 hour'")
	s.Replica(server.RoleExplorer)
	s.Await("routine probes", func() bool { return s.Fleet.Stats().Connections > hosts })
	// Each share of the budget has one routine_at, and what is unused lapses after two seconds.
	most := harness.Scan[int](t, conn,
		"SELECT max(n) FROM (SELECT count(*) AS n FROM endpoints WHERE routine_at > $1 GROUP BY routine_at) shares", began)
	if most > 1+2*perSecond {
		t.Errorf("%d routine probes began at once", most)
	}
}

func TestKnobRunIntervalIsTheLeastTimeBetweenRoutineProbes(t *testing.T) {
	t.Parallel()
	const interval = 2 * time.Second
	s := harness.New(t, sim.Options{Hosts: 1})
	s.Settings.SiteExplorer.ExplorationsPerRun, s.Settings.SiteExplorer.RunInterval.Duration = 1000, interval
	host := s.Fleet.Hosts()[0]
	// A routine probe is due an interval after the last probe ended, or after it began if it has not ended yet.
	// So a busy machine may end two probes close together, and only the database sees when each began.
	conn := s.SQL()
	harness.Exec(t, conn, `CREATE TABLE routine_starts (gap interval);
		CREATE FUNCTION note_start() RETURNS trigger LANGUAGE plpgsql AS
			'BEGIN INSERT INTO routine_starts VALUES (NEW.routine_at - OLD.routine_at); RETURN NULL; END';
		CREATE TRIGGER note_start AFTER UPDATE OF routine_at ON endpoints FOR EACH ROW
			WHEN (NEW.explored_at = OLD.explored_at) EXECUTE FUNCTION note_start()`)
	probeEnds := watchProbeEnds(t, s)
	beginExploring(s)
	s.AwaitState(client.StateExplored, host)

	s.Await("two routine probes", func() bool { return len(probeEnds()) >= 3 })
	gaps := harness.Scan[[]time.Duration](t, conn, `SELECT ARRAY(TABLE routine_starts)`)
	if len(gaps) < 2 || slices.Min(gaps) < interval {
		t.Errorf("routine probes began %v after the probes before them, want two, each after %v or more", gaps, interval)
	}
	if at := probeEnds(); at[1].Sub(at[0]) < interval || at[2].Sub(at[0]) < 2*interval {
		t.Errorf("probes ended at %v, want no more than one in each %v", at, interval)
	}
}

func TestKnobsBeyondWhatPostgreSQLAllowsAreLowered(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 20, DPUs: 1})
	conn := s.SQL()
	harness.Exec(t, conn, `ALTER DATABASE `+conn.Config().Database+` CONNECTION LIMIT 12`)
	s.Settings.Database.MaxConnections, s.Settings.DHCP.Shards = 10_000, 1024
	s.Begin()
	s.AwaitReady()
	wantCount(t, "shards", s.Config.DHCP.Shards, 3)
	n := harness.Scan[int](t, conn,
		`SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'muster'`)
	if n > 6 {
		t.Errorf("it holds %d connections", n)
	}
}
