package bench

import (
	"testing"
	"time"

	"github.com/muster/muster/internal/config"
)

func TestTheFloorGetsTheSlotsThatItsLatencyCallsFor(t *testing.T) {
	for _, c := range []struct {
		setting int
		latency time.Duration
		want    int
	}{
		{0, 0, 1024},
		{0, 80 * time.Millisecond, 2048},
		{0, 250 * time.Millisecond, 4096},
		{100, 250 * time.Millisecond, 100},
		{3000, 0, 3000},
	} {
		probes := config.SiteExplorer{ConcurrentExplorations: c.setting}.Probes()
		if got := floorConcurrency(probes, c.latency); got != c.want {
			t.Errorf("with the knob at %d and %s of latency: got %d, want %d", c.setting, c.latency, got, c.want)
		}
	}
}
