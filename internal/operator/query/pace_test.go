package query

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// steadyFlow has n samples, a gap apart, that each add step and end at last.
func steadyFlow(last sample, n int, gap time.Duration, step int64) (samples []sample) {
	for i := int64(n - 1); i >= 0; i-- {
		samples = append(samples, sample{last.age + time.Duration(i)*gap, last.passed - i*step, last.pending + i*step})
	}
	return samples
}

func TestRateFollowsWhatThePhaseDidLately(t *testing.T) {
	const second, minute = time.Second, time.Minute
	for name, c := range map[string]struct {
		samples           []sample
		passed, remaining int64
		want              float64
	}{
		"no samples":             {nil, 0, 100, 0},
		"one sample":             {[]sample{{second, 50, 50}}, 50, 50, 0},
		"steady":                 {steadyFlow(sample{0, 5000, 5000}, 30, 2*second, 100), 5000, 5000, 50},
		"sped up":                {append(steadyFlow(sample{22 * second, 1000, 9000}, 30, 2*second, 2), steadyFlow(sample{0, 3200, 6800}, 11, 2*second, 200)...), 3200, 6800, 100},
		"a burst after a rest":   {append([]sample{{time.Hour, 900, 3}}, steadyFlow(sample{0, 1300, 50_000}, 4, 2*second, 100)...), 1300, 50_000, 50},
		"between firmware waves": {steadyFlow(sample{10 * minute, 160, 4000}, 10, 20*minute, 16), 160, 4000, 128.0 / (170 * 60)},
		"waves that stopped":     {steadyFlow(sample{70 * minute, 160, 4000}, 10, 20*minute, 16), 160, 4000, 0},
		"only stragglers left":   {steadyFlow(sample{minute, 5000, 3}, 30, 2*second, 100), 5000, 3, 0},
		"after a reprocess":      {append([]sample{{8 * second, 9000, 0}}, steadyFlow(sample{0, 300, 8700}, 4, 2*second, 100)...), 300, 8700, 50},
	} {
		if got := (flow{samples: c.samples}).rate(c.passed, c.remaining); math.Abs(got-c.want) > c.want/100 {
			t.Errorf("%s: %v a second, want %v", name, got, c.want)
		}
	}
}

func TestTimeLeftIsThatOfTheSlowestPhaseAhead(t *testing.T) {
	counts := map[inventory.Phase]client.PhaseCounts{
		// Five never come, ten are no BMCs, and twenty are blocked.
		inventory.PhaseDHCP:           {Done: 1030, Pending: 5},
		inventory.PhaseExploration:    {Done: 400, Pending: 600, Skipped: 10, Blocked: 20},
		inventory.PhasePreingestion:   {Done: 400},
		inventory.PhaseIdentification: {Done: 400},
		inventory.PhaseCreation:       {Done: 200, Pending: 200},
		inventory.PhaseInit:           {Done: 200},
	}
	flows := map[inventory.Phase]flow{
		inventory.PhaseExploration: {samples: steadyFlow(sample{0, 410, 600}, 20, 2*time.Second, 20)},
		inventory.PhaseCreation:    {samples: steadyFlow(sample{0, 200, 200}, 20, 2*time.Second, 4)},
	}
	pace := paceOf(counts, flows)
	for i, want := range []float64{0, 60, 60, 60, 400, 400} {
		phase := inventory.Phases()[i]
		if got := pace.Phases[phase].SecondsLeft; (got == nil) != (want == 0) || got != nil && *got != want {
			t.Errorf("%s has %+v, want %v seconds left", phase, pace.Phases[phase], want)
		}
	}
	if last := pace.Phases[inventory.PhaseInit]; last.Total != 1025 || last.Remaining != 805 || pace.SecondsLeft != last.SecondsLeft {
		t.Errorf("init has %+v, want 805 of 1025 remaining, and the site's time left", last)
	}
	delete(flows, inventory.PhaseCreation)
	if left := paceOf(counts, flows).SecondsLeft; left != nil {
		t.Errorf("%v seconds left, though creation stands still", *left)
	}
}

func TestNoTimeLeftIsGivenForABMCThatIsOverdue(t *testing.T) {
	for name, c := range map[string]struct {
		pending int64
		silence time.Duration
		told    bool
	}{
		"one mistyped MAC, just after the rest": {1, 0, false},
		"one mistyped MAC, a little later":      {1, 20 * time.Second, false},
		"a rack that is dark":                   {71, 20 * time.Second, false},
		"more racks to come":                    {5000, 20 * time.Second, true},
	} {
		counts := map[inventory.Phase]client.PhaseCounts{}
		for _, phase := range inventory.Phases() {
			counts[phase] = client.PhaseCounts{Done: 700}
		}
		counts[inventory.PhaseDHCP] = client.PhaseCounts{Done: 700, Pending: c.pending}
		arrivals := flow{samples: steadyFlow(sample{c.silence, 700, c.pending}, 4, 2*time.Second, 200)}
		pace := paceOf(counts, map[inventory.Phase]flow{inventory.PhaseDHCP: arrivals})
		if (pace.SecondsLeft != nil) != c.told || (pace.Phases[inventory.PhaseDHCP].SecondsLeft != nil) != c.told {
			t.Errorf("%s: a time left is given: %v", name, !c.told)
		}
	}
}

func TestLimitNamesAKnobOnlyWhereOneHelps(t *testing.T) {
	const (
		dhcp, explore, check = inventory.PhaseDHCP, inventory.PhaseExploration, inventory.PhasePreingestion
		pair, create, start  = inventory.PhaseIdentification, inventory.PhaseCreation, inventory.PhaseInit
	)
	type waits = []client.ReasonCount
	wait := func(phase inventory.Phase, why reason.Reason, n int64) client.ReasonCount {
		return client.ReasonCount{Phase: phase, Reason: why, State: reason.StatePending, Count: n}
	}
	long := 10 * time.Second
	for name, c := range map[string]struct {
		waits waits
		load  load
		want  client.Limit
	}{
		"nothing pending":        {nil, load{}, client.Limit{}},
		"slots full":             {waits{wait(explore, "", 5000), wait(dhcp, reason.AwaitingDHCP, 9000)}, load{overdue: long, here: 1024}, client.Limit{Phase: explore, Cause: client.LimitSetting, Knob: "site_explorer.concurrent_explorations", Detail: "all 1024 slots"}},
		"slots full, and no CPU": {waits{wait(explore, "", 5000)}, load{overdue: long, here: 1024, starved: true}, client.Limit{Phase: explore, Cause: client.LimitCapacity, Knob: "", Detail: "short of CPU"}},
		"slots free, and a line": {waits{wait(explore, "", 5000)}, load{overdue: long, here: 100}, client.Limit{Phase: explore, Cause: client.LimitCapacity, Knob: "", Detail: "PostgreSQL"}},
		"three replicas, roomy":  {waits{wait(explore, "", 2100)}, load{here: 700}, client.Limit{Phase: explore, Cause: client.LimitHardware, Knob: "", Detail: "own time"}},
		"seen from the API":      {waits{wait(explore, "", 5000)}, load{overdue: long, anywhere: 1024}, client.Limit{Phase: explore, Cause: client.LimitSetting, Knob: "site_explorer.concurrent_explorations", Detail: "CPU to spare"}},
		"init's slots":           {waits{wait(start, reason.Configuring, 900), wait(start, reason.Booting, 3000)}, load{overdue: long, here: 256}, client.Limit{Phase: start, Cause: client.LimitSetting, Knob: "state_controller.max_concurrency", Detail: "900 BMCs"}},
		"booting":                {waits{wait(start, reason.Booting, 30), wait(start, reason.AwaitingDPUs, 90), wait(dhcp, reason.AwaitingDHCP, 50)}, load{}, client.Limit{Phase: start, Cause: client.LimitHardware, Knob: "", Detail: "booting"}},
		"firmware":               {waits{wait(check, reason.FirmwareQueue, 40), wait(pair, reason.AwaitingPreingestion, 900), wait(start, reason.Booting, 3000)}, load{}, client.Limit{Phase: check, Cause: client.LimitSetting, Knob: "firmware_global.concurrency_limit", Detail: "16 get"}},
		"the last flashes":       {waits{wait(check, reason.UpdatingFirmware, 9)}, load{}, client.Limit{Phase: check, Cause: client.LimitHardware, Knob: "", Detail: "own time"}},
		"second probes":          {waits{wait(explore, "", 1), wait(check, reason.AwaitingLogin, 4000)}, load{overdue: long, here: 1024}, client.Limit{Phase: explore, Cause: client.LimitSetting, Knob: "site_explorer.concurrent_explorations", Detail: "4001 BMCs"}},
		"the brake":              {waits{wait(create, reason.CreationBrake, 40)}, load{}, client.Limit{Phase: create, Cause: client.LimitSetting, Knob: "site_explorer.machines_created_per_run", Detail: "site-wide"}},
		"power":                  {waits{wait(start, reason.PowerQueue, 40)}, load{}, client.Limit{Phase: start, Cause: client.LimitSetting, Knob: "changes.power_on_interval", Detail: "Lower"}},
		"a missing role":         {waits{wait(create, "", 4), wait(check, reason.FirmwareQueue, 40)}, load{overdue: time.Minute}, client.Limit{Phase: create, Cause: client.LimitStalled, Knob: "", Detail: "--roles"}},
		"they arrive":            {waits{wait(dhcp, reason.AwaitingDHCP, 900), wait(explore, "", 30)}, load{moving: true}, client.Limit{Phase: dhcp, Cause: client.LimitArrivals, Knob: "", Detail: "as they come up"}},
		"one never came":         {waits{wait(dhcp, reason.AwaitingDHCP, 1)}, load{}, client.Limit{Phase: dhcp, Cause: client.LimitArrivals, Knob: "", Detail: "none has lately"}},
	} {
		st, loads := &client.Status{Phases: map[inventory.Phase]client.PhaseCounts{}}, map[inventory.Phase]load{}
		for _, w := range c.waits {
			st.Phases[w.Phase], loads[w.Phase] = client.PhaseCounts{Pending: st.Phases[w.Phase].Pending + w.Count}, c.load
			if w.Reason != "" {
				st.Reasons = append(st.Reasons, w)
			}
		}
		var got client.Limit
		cfg := config.Default()
		cfg.Firmware.ConcurrencyLimit = 16
		cfg.SiteExplorer.ConcurrentExplorations, cfg.StateController.MaxConcurrency = 1024, 256
		if limit := limitOf(cfg, st, loads); limit != nil {
			got = *limit
		}
		if got.Phase != c.want.Phase || got.Cause != c.want.Cause || got.Knob != c.want.Knob || !strings.Contains(got.Detail, c.want.Detail) {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}
