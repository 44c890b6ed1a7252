//go:build !race

// Package linear checks that the work for each endpoint does not grow with the fleet. It counts, and never times.
// These are scale tests, which `make test-linear` runs without the race detector.
package linear

import (
	"context"
	"errors"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/lab/cycle"
	"github.com/muster/muster/internal/lab/demo"
	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/server"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness"
)

const small, large = 300, 3000

// mostRows bounds the rows per endpoint of a read-only ingestion, less those that a batch would share.
const mostRows = 80

func TestMain(m *testing.M) { os.Exit(harness.Main(m)) }

// newSite takes away what would make a count depend on the machine's speed.
func newSite(t *testing.T, endpoints int) *harness.Site {
	t.Helper()
	// Both sizes fill every limit on work in flight, and so renew as many claims a second.
	const inFlight = 16
	never := config.Duration{Duration: time.Hour}
	s := harness.New(t, sim.Options{
		Hosts: endpoints / 3, DPUs: 2, Seed: 1, Outstanding: inFlight, Retransmit: 30 * time.Second,
	})
	explorer := &s.Settings.SiteExplorer
	explorer.ExplorationsPerRun, explorer.ConcurrentExplorations = 0, inFlight
	// Or a host that waits for its DPUs is probed again, the more often the slower the machine.
	explorer.RetryInterval, explorer.MaxRetryInterval = never, never
	s.Settings.Init.PollInterval = config.Default().Init.PollInterval
	return s
}

// ingestByEvents counts ingestion and inspection apart, so that neither can hide growth in the other.
func ingestByEvents(t *testing.T, endpoints int) (ingestion, inspection counts) {
	t.Helper()
	s := newSite(t, endpoints)
	s.Settings.Pipeline.BatchSize = 1 // larger batches would hide a cost per transaction that grows
	s.Start(harness.IngestionRoles()...)
	s.ImportFleet()
	s.AwaitQuiet()
	s.PowerOn()
	// The metrics show progress at no cost in rows. Each step has the harness's whole patience.
	for finished := false; !finished; {
		was := s.Finished(inventory.Phases()...)
		s.Await("more BMCs finish a phase", func() bool {
			finished = s.Finished(inventory.PhaseInit) >= float64(endpoints)
			return finished || s.Finished(inventory.Phases()...) > was
		})
	}
	s.AwaitQuiet()
	awaitSweep()
	ingestion = finish(t, s)
	return ingestion, inspect(t, s)
}

// awaitSweep lets the sweep step over each deleted due row, which it does five seconds after the row's time.
// The small fleet must pay for those reads too, and nothing signals them, so this wait is for a time.
func awaitSweep() { time.Sleep(6 * time.Second) }

// finish returns the counts of a site that is ready, and then checks that it is also right.
func finish(t *testing.T, s *harness.Site) counts {
	t.Helper()
	conn := s.SQL()
	s.Stop()
	s.AwaitDisconnected()
	c := count(t, s, conn)
	s.Start(server.RoleAPI)
	s.Must(demo.CheckInventory(t.Context(), s.Site, s.Fleet))
	s.Stop()
	return c
}

func TestWorkPerEndpointDoesNotGrow(t *testing.T) {
	t.Parallel()
	check := func(work string, few, many counts) {
		t.Logf("%s:\n%s", work, compare(few, many))
		if grown := grew(few, many); len(grown) > 0 {
			t.Errorf("in %s, per endpoint, %v grew by more than %.2f times", work, grown, allowed)
		}
	}
	fewIngested, fewInspected := ingestByEvents(t, small)
	manyIngested, manyInspected := ingestByEvents(t, large)
	check("ingestion", fewIngested, manyIngested)
	check("inspection", fewInspected, manyInspected)
	own := manyIngested.ownRows()
	t.Logf("ingestion takes %.1f rows per endpoint, less those that a batch would share", own)
	if own > mostRows {
		t.Errorf("want at most %d rows per endpoint", mostRows)
	}
}

// The check can fail: the same stages do not pass it when they are run in cycles.
func TestWorkPerEndpointGrowsInTheCycleEngine(t *testing.T) {
	t.Parallel()
	knobs, err := cycle.PresetScale.Knobs()
	if err != nil {
		t.Fatal(err)
	}
	begin := func(endpoints int) *harness.Site {
		s := newSite(t, endpoints)
		s.Start(server.RoleDHCP)
		s.ImportFleet()
		s.PowerOn()
		return s
	}
	s := begin(small)
	_, err = cycle.Run(t.Context(), s.Site, s.Fleet, cycle.Options{Knobs: knobs})
	s.Must(err)
	few := finish(t, s)

	// Counts only rise, so the large run may end as soon as it has spent what all its endpoints are allowed.
	s = begin(large)
	conn := s.SQL()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	_, err = cycle.Run(ctx, s.Site, s.Fleet, cycle.Options{Knobs: knobs, OnCycle: func(cycle.Cycle) {
		if slices.Contains(grew(few, count(t, s, conn)), rows) {
			stop()
		}
	}})
	if !errors.Is(err, context.Canceled) {
		s.Must(err)
	}
	many := count(t, s, conn)
	t.Logf("with %d of %d machines ready:\n%s", s.Now().Phases[inventory.PhaseInit].Done, large, compare(few, many))
	if grown := grew(few, many); !slices.Contains(grown, rows) {
		t.Errorf("the check let the cycle engine's rows pass; what grew: %v", grown)
	}
}
