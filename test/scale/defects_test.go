//go:build !race

package scale

import (
	"flag"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/internal/lab/demo"
	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness"
)

var (
	racks   = flag.Int("racks", 3, "racks in the test of planted defects")
	defects = flag.Int("defects", len(sim.DefectKinds()), "defects to plant in them")
	seed    = flag.Uint64("seed", 1, "seed that places the defects, and orders the BMCs' arrival")
)

// No SKU is configured, so what is missing shows only against like machines. A tenth of the racks are sound, but
// were ordered with fewer drives. For a full site, add -args -racks 250 -defects 200.
func TestEveryPlantedDefectIsFoundAndNoSoundMachineIsRejected(t *testing.T) {
	t.Parallel()
	baselines, err := sim.WriteFirmware(t.TempDir())
	harness.Must(t, err)
	s := harness.New(t, sim.Options{
		Racks: *racks, Defects: *defects, Seed: *seed, ListPorts: true, Retransmit: 4 * time.Second,
		SecondConfiguration: float64(max(1, *racks/10)) / float64(*racks),
	}, baselines)
	bmcs, planted := s.Fleet.BMCs(), s.Fleet.Defects()
	for _, kind := range sim.DefectKinds() {
		if !slices.ContainsFunc(planted, func(d sim.Defect) bool { return d.Kind == kind }) {
			t.Fatalf("no %s was planted", kind)
		}
	}
	s.Start()
	s.ImportFleet()
	s.PowerOn()
	all := awaitVerdicts(t, s, bmcs)
	s.Must(demo.CheckVerdicts(all, bmcs, planted))

	hasDefect, rejects := map[inventory.MAC]bool{}, int64(0)
	for _, d := range planted {
		hasDefect[d.MAC] = true
		if d.Rejects {
			rejects++
		}
	}
	if all.Counts[inventory.VerdictRejected] != rejects || all.Counts[inventory.VerdictAccepted] != int64(len(bmcs))-rejects {
		t.Errorf("the verdicts on %d machines are %v, want %d rejected and the rest accepted", len(bmcs), all.Counts, rejects)
	}
	// A sound machine may have a note that it is of another configuration, and no other.
	for _, item := range all.Items {
		for _, f := range item.Findings {
			blames := f.Check == inventory.CheckHealth || f.Check == inventory.CheckPlacement || f.Location != ""
			if blames && !hasDefect[item.BMCMAC] && !strings.HasPrefix(f.Cause, "not ") {
				t.Errorf("the sound machine %s has the note: %s", item.BMCMAC, f.Detail)
			}
		}
	}
	if writes := s.Fleet.Stats().Writes; writes > 0 {
		t.Errorf("inspection made %d writes", writes)
	}
	t.Logf("%d defects in %d machines; the verdicts are %v", len(planted), len(bmcs), all.Counts)
}

// awaitVerdicts gives each step a time limit of its own, so a slow machine passes and a stall does not.
func awaitVerdicts(t *testing.T, s *harness.Site, bmcs []*sim.BMC) (judged *client.Acceptance) {
	t.Helper()
	progress := func(status *client.Status) (n int64) {
		for _, counts := range status.Phases {
			n += counts.Done
		}
		return n + status.Verdicts[inventory.VerdictAccepted] + status.Verdicts[inventory.VerdictRejected]
	}
	for judged == nil {
		before := progress(s.Now())
		s.Await("more machines have a verdict", func() bool {
			time.Sleep(time.Second / 4) // the cores are needed elsewhere
			status := s.Now()
			if progress(status) > before || status.Verdicts[inventory.VerdictPending] > 0 {
				return progress(status) > before
			}
			all, err := s.Acceptance(t.Context(), client.AcceptanceFilter{})
			s.Must(err)
			if demo.AreJudged(all, bmcs) {
				judged = all
			}
			return judged != nil
		})
	}
	return judged
}
