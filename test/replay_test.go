package test

import (
	"testing"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness/capturetest"
)

func TestReplayedSiteIngestsWithTheRightPairs(t *testing.T) {
	t.Parallel()
	const copies = 2
	var (
		fleet sim.Options
		dpus  int64
	)
	dpu := capturetest.Load(t, "bluefield3-dpu")
	for _, host := range []struct {
		capture string
		dpus    int64
	}{{"dell-r750-bf2", 1}, {"hpe-dl385-gen10plus", 1}, {"supermicro-sys821ge", 1}, {"nvidia-gb200", 2}} {
		fleet.Replay = append(fleet.Replay,
			sim.Replay{Host: capturetest.Load(t, host.capture), DPU: dpu, Count: copies})
		dpus += copies * host.dpus
	}
	s := readyPairingSite(t, fleet)
	if status := s.Now(); status.Machines[inventory.KindDPU].Ready != dpus || len(status.Alerts) > 0 {
		t.Errorf("machines %v with alerts %v, want %d DPUs and no alert", status.Machines, status.Alerts, dpus)
	}
}
