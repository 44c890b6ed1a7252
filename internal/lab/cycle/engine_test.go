package cycle

import (
	"math"
	"net/netip"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/muster/muster/internal/lab/demo"
	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/server"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness"
	"github.com/muster/muster/test/harness/testenv"
)

func TestMain(m *testing.M) { os.Exit(testenv.Main(m)) }

func knobs(t *testing.T, preset Preset) Knobs {
	t.Helper()
	k, err := preset.Knobs()
	if err != nil {
		t.Fatal(err)
	}
	return k
}

func run(t *testing.T, s *harness.Site, opts Options) *Result {
	t.Helper()
	s.Start(server.RoleDHCP)
	s.ImportFleet()
	s.PowerOn()
	r, err := Run(t.Context(), s.Site, s.Fleet, opts)
	s.Must(err)
	return r
}

// ingest runs to the end, and holds the result against the simulator's truth.
func ingest(t *testing.T, s *harness.Site, k Knobs) *Result {
	t.Helper()
	r := run(t, s, Options{Knobs: k, Limit: 3 * time.Minute})
	if r.Outcome != Finished {
		t.Fatalf("%s after %d cycles: %+v", r.Outcome, len(r.Cycles), s.Now().Reasons)
	}
	s.Must(demo.CheckInventory(t.Context(), s.Site, s.Fleet))
	s.Must(demo.CheckHardware(s.Site, s.Fleet))
	s.MustVerify()
	return r
}

// The times here are on the model's clock, of which a slow machine's real time is a tiny share.
func TestABindingCapSetsTheRate(t *testing.T) {
	t.Parallel()
	const hosts, bmcs = 12, 24 // every cycle probes every BMC, so the cost is the square of this
	s, k := harness.New(t, sim.Options{Hosts: hosts, DPUs: 1}), knobs(t, PresetMay)
	k.MachinesCreatedPerRun, k.ExplorationsPerRun = 3, bmcs
	r := ingest(t, s, k)
	if want := 3 * 3600 / k.RunInterval.Seconds(); math.Abs(r.HostsPerHour/want-1) > 0.1 {
		t.Errorf("%.1f hosts an hour, want %.0f", r.HostsPerHour, want)
	}
	created := 0
	for i, c := range r.Cycles {
		// Preingestion runs between cycles, so the first creates next to nothing.
		left := hosts - created
		if i > 0 && (c.PowerReads != left || c.HostsPaired != hosts || c.HostsCreated != min(3, left) || c.RepeatProbes != bmcs) {
			t.Errorf("cycle %d, with %d hosts created: %+v", i+1, created, c)
		}
		created += c.HostsCreated
	}
	// The curve is a staircase: it never climbs by more than the cap, or over a wait.
	for i, now := range r.Curve[1:] {
		was := r.Curve[i]
		if rise := now.Phases[inventory.PhaseCreation].Done - was.Phases[inventory.PhaseCreation].Done; rise > 6 || rise > 0 && now.Seconds-was.Seconds > 10 {
			t.Errorf("%d machines from %.0f s to %.0f s", rise, was.Seconds, now.Seconds)
		}
	}
	if last := r.Curve[len(r.Curve)-1].Phases[inventory.PhaseInit]; last.Done != bmcs || last.Pending != 0 {
		t.Errorf("the curve ends at %+v", last)
	}
}

func TestTheBudgetGoesToFirstProbesFirst(t *testing.T) {
	t.Parallel()
	k := knobs(t, PresetScale)
	k.ExplorationsPerRun, k.ConcurrentExplorations, k.ShelvesCreatedPerRun = 30, 5, 3
	r := ingest(t, harness.New(t, sim.Options{Racks: 1}), k)
	var got [][2]int
	for _, c := range r.Cycles[:4] {
		got = append(got, [2]int{c.FirstProbes, c.RepeatProbes})
	}
	if want := [][2]int{{30, 0}, {30, 0}, {11, 19}, {0, 30}}; !slices.Equal(got, want) {
		t.Errorf("first and repeat probes by cycle: %v, want %v", got, want)
	}
}

func TestEveryChangeToHardware(t *testing.T) {
	t.Parallel()
	for _, preset := range []Preset{PresetScale, PresetUnlimited} {
		t.Run(string(preset), func(t *testing.T) {
			t.Parallel()
			models, err := sim.WriteFirmware(t.TempDir())
			if err != nil {
				t.Fatal(err)
			}
			const delay = 100 * time.Millisecond
			s := harness.New(t, sim.Options{
				Hosts: 4, DPUs: 2, FactoryPasswords: true, OldFirmware: 0.4, WrongClocks: 0.2, WrongMode: 0.2, PoweredOff: 0.3,
				FlashTime: delay, ResetTime: delay, BootTime: delay, HostGateway: netip.MustParseAddr("127.65.0.1"),
			}, models)
			demo.EnableChanges(s.Settings)
			ingest(t, s, knobs(t, preset))
			if stats := s.Fleet.Stats(); stats.Flashes == 0 || stats.ModeSets == 0 {
				t.Errorf("there was no work to do: %+v", stats)
			}
		})
	}
}

// If the wait were skipped while a host boots, its boot would last for many iterations.
func TestNoWaitIsSkippedWhileHardwareIsBusy(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 2, PoweredOff: 1, BootTime: time.Second, HostGateway: netip.MustParseAddr("127.65.0.1")})
	s.Settings.Init.Power, s.Settings.Init.NetworkBoot, s.Settings.Init.WaitForDHCP = true, true, true
	r := ingest(t, s, knobs(t, PresetMay))
	if len(r.Cycles) > 3 || s.Fleet.Stats().PowerActions == 0 {
		t.Errorf("%d cycles for %d power actions", len(r.Cycles), s.Fleet.Stats().PowerActions)
	}
}

func TestOneSilentBMCHoldsUpTheCycle(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 3})
	s.Fleet.Hosts()[0].SetFaults(sim.Faults{Hang: true})
	r := run(t, s, Options{Knobs: knobs(t, PresetUnlimited), Limit: 2 * time.Second})
	if done := s.Now().Phases[inventory.PhaseExploration].Done; r.Outcome == Finished || done != 0 || len(r.Cycles) > 1 {
		t.Errorf("%s, with %d reports stored in %d cycles", r.Outcome, done, len(r.Cycles))
	}
}
