package inspector

import (
	"cmp"
	"slices"
	"strings"

	"github.com/muster/muster/internal/model/effect"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/pkg/inventory"
)

// judgement is what the checks make of a machine.
type judgement struct {
	verdict  inventory.Verdict
	findings []inventory.Finding
	// unchecked are the checks that had nothing to go by.
	unchecked []inventory.Check
	// tallies are what the machine is counted under.
	tallies []string
	// endedWaivers are those whose findings have gone.
	endedWaivers []int64
}

// judge runs every check. hardware and placement are what the comparison found of the machine's two configurations.
func (m *machine) judge(hardware, placement result) judgement {
	j := judgement{findings: []inventory.Finding{}, unchecked: []inventory.Check{}}
	for _, c := range []struct {
		check inventory.Check
		run   func() (_ []finding, ran bool)
	}{
		{inventory.CheckLeak, m.checkLeaks},
		{inventory.CheckHealth, m.checkHealth},
		{inventory.CheckOutlier, func() ([]finding, bool) { return m.checkOutlier(hardware) }},
		{inventory.CheckSKU, m.checkSKU},
		{inventory.CheckIdentity, m.checkIdentity},
		{inventory.CheckPlacement, func() ([]finding, bool) { return m.checkPlacement(placement) }},
		{inventory.CheckFirmware, m.checkFirmware},
		{inventory.CheckReading, func() ([]finding, bool) { return m.checkReading(), true }},
	} {
		found, ran := c.run()
		for _, f := range found {
			j.findings = append(j.findings, inventory.Finding(f))
		}
		if !ran {
			j.unchecked = append(j.unchecked, c.check)
		}
	}
	j.findings = m.withLosses(j.findings)
	j.endedWaivers = m.applyWaivers(j.findings)
	j.verdict = inventory.VerdictOf(j.findings)
	j.tallies = talliesOf(j.findings)
	if slices.ContainsFunc(j.findings, m.isLastingDoubt) {
		j.tallies = append(j.tallies, record.TallyLastingDoubt)
	}
	m.announce(j)
	return j
}

func talliesOf(findings []inventory.Finding) []string {
	tallies := []string{record.TallyMachine}
	for _, f := range findings {
		switch {
		case f.Waiver != nil:
			tallies = append(tallies, record.FindingTally(f.Check, record.SeverityWaived))
		case f.Severity != pending:
			tallies = append(tallies, record.FindingTally(f.Check, f.Severity))
		case f.Check == inventory.CheckReading:
			tallies = append(tallies, record.TallyAwaitsReading)
		}
		if f.Check == inventory.CheckLeak && f.Severity == reject {
			tallies = append(tallies, record.TallyWet)
		}
	}
	slices.Sort(tallies)
	return slices.Compact(tallies)
}

var announcements = map[inventory.Verdict]struct {
	subject inventory.Subject
	// grounds is the severity of the findings that give the verdict.
	grounds inventory.Severity
}{
	inventory.VerdictAccepted:   {subject: inventory.MachineAccepted},
	inventory.VerdictRejected:   {inventory.MachineRejected, reject},
	inventory.VerdictUnverified: {inventory.MachineUnverified, unverified},
}

// announce publishes a verdict that is new, or that now rests on other findings.
func (m *machine) announce(j judgement) {
	a, final := announcements[j.verdict]
	if !final {
		return
	}
	keys, details := []string{string(j.verdict)}, []string(nil)
	for _, f := range j.findings {
		if f.Severity == a.grounds && f.Waiver == nil {
			keys, details = append(keys, f.Key()), append(details, f.Detail)
		}
	}
	before := m.state.Announced
	m.state.Announced = digest(keys)
	if m.state.Announced == before {
		return
	}
	m.effects.Add(effect.Event{Subject: a.subject, MAC: m.mac, Machine: m.id})
	if before != 0 || j.verdict != inventory.VerdictAccepted { // as with the phases, the usual course leaves no line
		grounds := cmp.Or(strings.Join(details, "; "), "no finding stands against it")
		m.effects.Note(m.mac, phase, "verdict", string(j.verdict)+": "+grounds)
	}
}
