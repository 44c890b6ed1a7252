package inspector

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/internal/model/effect"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/pkg/inventory"
)

func TestWhenAMachineIsReadAgain(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*machine)
		want   bool
	}{
		"nothing":      {func(*machine) {}, false},
		"its clock":    {func(m *machine) { m.report.ClockSkewSeconds = new(int64(20)) }, false},
		"its entry":    {func(m *machine) { m.entry.Serial = "HOST-2" }, false},
		"its firmware": {func(m *machine) { m.report.BMCFirmware = "2" }, true},
		"its serial":   {func(m *machine) { m.report.Serial = "HOST-2" }, true},
		"its power":    {func(m *machine) { m.report.Power = inventory.PowerOff }, true},
		"its BMC":      {func(m *machine) { m.mac[5] = 1 }, true},
		"a refresh":    {func(m *machine) { m.rereadAfter = m.now }, true},
		"init is over": {func(m *machine) { m.cfg.Init.Power, m.readyAt = true, m.now }, true},
		"it is back":   {func(m *machine) { m.state.WasAway = true }, true},
		"it is away":   {func(m *machine) { m.rereadAfter, m.endpoint.Failures = m.now, 1 }, false},
		"in init":      {func(m *machine) { m.rereadAfter, m.initSince = m.now, m.now }, false},
		"init is long": {func(m *machine) { m.rereadAfter, m.initSince = m.now, m.now.Add(-longestInit) }, true},
		"it just failed": {func(m *machine) {
			m.rereadAfter = m.now
			m.readingFailed("no answer")
		}, false},
	} {
		m := host()
		m.now = m.now.Add(time.Minute)
		c.change(m)
		if got := m.wantsReading(); got != c.want {
			t.Errorf("%s: %t", name, got)
		}
	}
}

func TestWhatASeriesOfReadingsIsWorth(t *testing.T) {
	type step struct {
		edits   []edit
		verdict inventory.Verdict
		history string
	}
	const accepted, waiting, unknown = inventory.VerdictAccepted, inventory.VerdictPending, inventory.VerdictUnverified
	const rejected = inventory.VerdictRejected
	noGPU, swapped := without("gpu2"), at("gpu2", func(p *inventory.Part) { p.Serial = "NEW" })
	for name, steps := range map[string][]step{
		"a part goes and comes": {
			{nil, accepted, ""}, {[]edit{noGPU}, rejected, "part_removed"}, {nil, accepted, "part_added"},
		},
		"it is swapped while the host is off": {
			{nil, accepted, ""}, {[]edit{off, noGPU}, accepted, ""}, {[]edit{inPOST, noGPU}, waiting, ""},
			{[]edit{swapped}, accepted, "part_replaced"},
		},
		"the first reading hides it": {{[]edit{off, noGPU}, unknown, ""}, {nil, accepted, ""}},
		"it is swapped while unread": {
			{nil, accepted, ""}, {[]edit{noGPU, unread(inventory.PartGPU)}, unknown, ""},
			{[]edit{swapped}, accepted, "part_replaced"},
		},
		"a BMC that says nothing of its self-test": {
			{[]edit{quiet}, accepted, ""}, {[]edit{quiet, noGPU}, waiting, ""}, {[]edit{quiet}, waiting, ""},
			{[]edit{quiet}, accepted, ""},
		},
		"such a BMC has really lost a part": {
			{[]edit{quiet}, accepted, ""}, {[]edit{quiet, noGPU}, waiting, ""},
			{[]edit{quiet, noGPU}, rejected, "part_removed"},
		},
	} {
		m := unreadHost()
		for i, s := range steps {
			m.now, m.effects = m.now.Add(time.Minute), nil
			m.takeReading(reading(s.edits...))
			var history []string
			for _, n := range effect.Only[effect.Note](m.effects) {
				history = append(history, n.What)
			}
			// The comparison is left out: accepted stands for a reading that counts.
			j := m.judge(agreed, result{})
			if j.verdict != s.verdict || strings.Join(history, " ") != s.history {
				t.Errorf("%s, reading %d: %s, and the history has %q", name, i, summary(j), history)
			}
			if s.verdict == waiting && m.state.RetryAt.IsZero() {
				t.Errorf("%s, reading %d: it is pending, and no reading is planned", name, i)
			}
			if s.history == "" && i > 0 && s.verdict != accepted && !slices.Contains(m.partSerials(), "SN-GPU2") {
				t.Errorf("%s, reading %d: the hidden part cannot be found by its serial", name, i)
			}
		}
	}
}

func TestASelfTestThatNeverEndsIsUnverified(t *testing.T) {
	m := host(inPOST)
	m.now = m.now.Add(m.intervals(longestStart))
	m.takeReading(reading(inPOST))
	wantSummary(t, "", m.judge(agreed, result{}), "unverified; unverified stuck starting")
}

func TestInspectionGivesWayOnlyToACrowdThatMoves(t *testing.T) {
	counts := func(pending, done, read int) []count {
		return []count{
			{"progress", "exploration", "pending", "", pending}, {"progress", "exploration", "done", "", done},
			{"progress", "preingestion", "pending", "flashing", 500}, {"machines", "host", "ready", "", 10},
			{"verdicts", "host", "accepted", record.TallyMachine, read},
		}
	}
	var l lookout
	for i, c := range []struct {
		at              time.Duration
		counts          []count
		admits, settled bool
	}{
		{0, counts(900, 10, 0), false, false},
		{time.Second, counts(800, 110, 0), false, false},
		{time.Second + ingestionStall, counts(800, 110, 0), true, false}, // the rest are silent
		{5 * time.Second, counts(crowd, 894, 9), true, false},
		{8 * time.Second, counts(crowd, 894, 9), true, false},
		{5*time.Second + readingStall, counts(crowd, 894, 9), true, true}, // so is the last machine
		{time.Minute, counts(0, 910, 10), true, true},
	} {
		s := l.observe(c.counts, false, epoch.Add(c.at))
		if s.admits(0) != c.admits || s.settled != c.settled || !s.admits(longestYield) {
			t.Errorf("step %d: %+v", i, s)
		}
	}
}
