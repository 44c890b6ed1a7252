package bench

import (
	"encoding/json"
	"math"
	"slices"
	"testing"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/lab/demo"
	"github.com/muster/muster/internal/model/metrics"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

func TestExponent(t *testing.T) {
	for _, want := range []float64{1, 2} {
		var runs []*Result
		for _, n := range []int{300, 3000, 13500} {
			runs = append(runs, &Result{Endpoints: n, CreatedSeconds: 0.002 * math.Pow(float64(n), want)})
		}
		if got := exponent(runs); got == nil || math.Abs(*got-want) > 1e-9 {
			t.Errorf("got %v, want %v", got, want)
		}
		if got := exponent([]*Result{runs[0], runs[0]}); got != nil {
			t.Errorf("one size gave the exponent %v", *got)
		}
	}
}

func TestTheFloorMakesOneProbesRequests(t *testing.T) {
	want := []string{"/redfish/v1", "/a", "/b"}
	for _, recorded := range [][]string{want, slices.Concat(want, want[:2])} {
		if got := firstProbe(recorded); !slices.Equal(got, want) {
			t.Errorf("got %v of %v", got, recorded)
		}
	}
}

func TestPhasesMustAgreeWithMetrics(t *testing.T) {
	const phase = inventory.PhaseExploration
	var scraped scrapes
	for _, seconds := range [][]float64{{0.1, 0.2}, {3}} {
		m := metrics.New()
		for _, s := range seconds {
			m.PhaseWait.WithLabelValues(string(phase)).Observe(0)
			m.PhaseDuration.WithLabelValues(string(phase)).Observe(s)
		}
		families, err := m.Registry.Gather()
		if err != nil {
			t.Fatal(err)
		}
		scraped = append(scraped, families...)
	}
	for name, spoil := range map[string]func(*client.Timing, *phaseSum){
		"nothing":  func(*client.Timing, *phaseSum) {},
		"count":    func(t *client.Timing, _ *phaseSum) { t.Done++ },
		"work":     func(_ *client.Timing, s *phaseSum) { s.work *= 1.05 },
		"wait":     func(_ *client.Timing, s *phaseSum) { s.wait = 0.1 },
		"low p50":  func(t *client.Timing, _ *phaseSum) { t.WorkP50 = 0.1 },
		"high p99": func(t *client.Timing, _ *phaseSum) { t.WorkP99 = 5 },
	} {
		timing, sum := client.Timing{Phase: phase, Done: 3, WorkP50: 0.2, WorkP99: 2.944}, phaseSum{work: 3.3}
		spoil(&timing, &sum)
		if err := scraped.agree([]client.Timing{timing}, map[inventory.Phase]phaseSum{phase: sum}); (err == nil) != (name == "nothing") {
			t.Errorf("with %s wrong: %v", name, err)
		}
	}
}

func TestChangesAreTheDemos(t *testing.T) {
	got, err := config.Parse("test", []byte(demo.Settings), changeVariables())
	if err != nil {
		t.Fatal(err)
	}
	want := config.Default()
	demo.EnableChanges(want)
	if got.Init != want.Init || !got.Firmware.Autoupdate || got.Credentials.Rotate != want.Credentials.Rotate ||
		len(got.Credentials.SitePassword) != len(want.Credentials.SitePassword) {
		t.Errorf("got %+v", got)
	}
	// Nothing else may differ either.
	want, err = config.Parse("test", []byte(demo.Settings), nil)
	if err != nil {
		t.Fatal(err)
	}
	demo.EnableChanges(want)
	want.Credentials.SitePassword = got.Credentials.SitePassword
	exported := func(c *config.Config) string {
		data, _ := json.Marshal(c)
		return string(data)
	}
	if exported(want) == "" || exported(got) != exported(want) {
		t.Errorf("got  %s\nwant %s", exported(got), exported(want))
	}
}

func TestARunThatTimedOutIsTheSlowest(t *testing.T) {
	if got := median([]*Result{{TimedOut: true}, {CreatedSeconds: 9}, {CreatedSeconds: 5}}); got.CreatedSeconds != 9 {
		t.Errorf("the median is %+v", got)
	}
}
