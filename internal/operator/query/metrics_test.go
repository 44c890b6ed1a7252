package query

import (
	"errors"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/muster/muster/internal/model/metrics"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// gathered returns the gauges whose names start with the prefix, as "rest of name/label/label".
func gathered(t *testing.T, prefix string, collect prometheus.CollectorFunc) map[string]float64 {
	t.Helper()
	registry := prometheus.NewRegistry()
	registry.MustRegister(collect)
	families, err := registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	values := map[string]float64{}
	for _, family := range families {
		for _, m := range family.GetMetric() {
			if key, ok := strings.CutPrefix(family.GetName(), prefix); ok {
				for _, label := range m.GetLabel() {
					key += "/" + label.GetValue()
				}
				values[key] = m.GetGauge().GetValue()
			}
		}
	}
	return values
}

func TestScrapeSaysWhatCanRunAndHowLongIsLeft(t *testing.T) {
	st := &client.Status{
		Phases: map[inventory.Phase]client.PhaseCounts{
			inventory.PhaseDHCP: {Pending: 3}, inventory.PhaseExploration: {}, inventory.PhaseInit: {Pending: 9, Blocked: 2},
		},
		Reasons: []client.ReasonCount{
			{Reason: reason.AwaitingDHCP, Phase: inventory.PhaseDHCP, State: reason.StatePending, Count: 3},
			{Reason: reason.Booting, Phase: inventory.PhaseInit, State: reason.StatePending, Count: 4},
			{Reason: reason.Paused, Phase: inventory.PhaseInit, State: reason.StateBlocked, Count: 2},
		},
		Pace: client.Pace{Phases: map[inventory.Phase]client.PhasePace{
			inventory.PhaseDHCP: {Remaining: 3}, inventory.PhaseInit: {Remaining: 12, SecondsLeft: new(40.0)},
		}},
	}
	for prefix, want := range map[string]map[string]float64{
		"muster_phase_runnable":          {"/dhcp": 0, "/exploration": 0, "/init": 5},
		"muster_phase_time_left_seconds": {"/exploration": 0, "/init": 40},
		"muster_time_left_seconds":       {"": 40},
	} {
		if got := gathered(t, prefix, func(out chan<- prometheus.Metric) { scrapePhases(metrics.Scrape(out), st) }); !maps.Equal(got, want) {
			t.Errorf("%s is %v, want %v", prefix, got, want)
		}
	}
}

func TestScrapeOfAReplicaThatAwaitsItsDatabase(t *testing.T) {
	got := gathered(t, "", NewCollector(Reader{}, func() bool { return false }).Collect)
	if want := map[string]float64{"muster_database_up": 0}; !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestRacksAreSurveyedOnlyAfterAChangeAndARest(t *testing.T) {
	var (
		cache   rackCache
		clock   = time.Unix(0, 0)
		surveys int64
	)
	for _, step := range []struct {
		what           string
		after          time.Duration
		ready          int64
		err            error
		surveys, tally int64
	}{
		{"a first survey that fails", 0, 1, errors.New("down"), 1, 0},
		{"too soon after a failure", time.Second, 1, nil, 1, 0},
		{"after the rest", 9 * time.Second, 1, nil, 2, 2},
		{"a site at rest", 24 * time.Hour, 1, nil, 2, 2},
		{"a change", 0, 2, nil, 3, 3},
		{"a change too soon", 9 * time.Second, 3, nil, 3, 3},
		{"a failure keeps the last tally", time.Second, 3, errors.New("down"), 4, 3},
		{"and is tried again", 10 * time.Second, 3, nil, 5, 5},
	} {
		clock = clock.Add(step.after)
		tally, ok := cache.get(rackVersion{ready: step.ready}, func() time.Time { return clock }, func() (rackTally, error) {
			surveys, clock = surveys+1, clock.Add(100*time.Millisecond)
			return rackTally{complete: surveys}, step.err
		})
		if surveys != step.surveys || tally.complete != step.tally || ok != (step.tally > 0) {
			t.Fatalf("%s: %d surveys and the tally %v, %v; want %d and %d", step.what, surveys, tally, ok, step.surveys, step.tally)
		}
	}
}
