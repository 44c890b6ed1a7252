package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/inventory"
)

// finding is a finding with its machine.
type finding struct {
	inventory.Finding

	Machine *machine
}

// section is where a report lists a finding.
type section int

const (
	sectionDefects section = iota
	sectionOpen
	sectionSkipped
	sectionNotes
	sectionWaivers
)

func sectionOf(f inventory.Finding) section {
	switch {
	case f.Waiver != nil:
		return sectionWaivers
	case f.Severity == inventory.SeverityReject:
		return sectionDefects
	case f.Severity != inventory.SeverityNote:
		return sectionOpen
	case strings.HasPrefix(f.Cause, "not "):
		return sectionSkipped
	}
	return sectionNotes
}

// cause is the findings of one fault, in any machine.
type cause struct {
	Name     string
	Check    inventory.Check
	Severity inventory.Severity
	Findings []finding
	Machines int
}

// Verdict is what the cause makes of a machine.
func (c *cause) Verdict() inventory.Verdict {
	return inventory.VerdictOf([]inventory.Finding{{Severity: c.Severity}})
}

// Sign stands for that verdict.
func (c *cause) Sign() string { return signs[c.Verdict()] }

// statement is one sentence, and all the machines of which it is said.
type statement struct {
	Detail   string
	Machines []*machine
}

// Statements say each sentence once. A check that was not made gives the same one for thousands of machines.
func (c *cause) Statements() []*statement {
	var list []*statement
	byDetail := map[string]*statement{}
	for _, f := range c.Findings {
		if byDetail[f.Detail] == nil {
			byDetail[f.Detail] = &statement{Detail: f.Detail}
			list = append(list, byDetail[f.Detail])
		}
		byDetail[f.Detail].Machines = append(byDetail[f.Detail].Machines, f.Machine)
	}
	return list
}

// findings are a site's findings, by section.
type findings struct {
	// Defects reject a machine, and Open keep it unverified or pending.
	Defects, Open []*cause
	// Skipped are checks that were not made. Like Notes, they change no verdict.
	Skipped, Notes []*cause
	Waivers        []finding
	// partlyChecked counts the accepted machines on which a check was skipped.
	partlyChecked int
}

// accountFor returns a machine's findings, with one more if none of them explains its verdict.
// No machine that is not accepted may be missing from the punch list.
func accountFor(m *machine) []inventory.Finding {
	if worse(m.Verdict, inventory.VerdictOf(m.Findings)) == inventory.VerdictOf(m.Findings) {
		return m.Findings
	}
	f := inventory.Finding{
		Check: inventory.CheckReading, Severity: inventory.SeverityUnverified,
		Cause: "no reason given", Detail: "the service gave no finding for this verdict",
	}
	switch m.Verdict {
	case inventory.VerdictPending:
		f.Severity, f.Cause, f.Detail = inventory.SeverityPending, "not judged yet", "its inspection has not finished"
	case inventory.VerdictRejected:
		f.Severity = inventory.SeverityReject
	default:
	}
	return append(slices.Clone(m.Findings), f)
}

func groupFindings(machines []*machine) findings {
	type key struct {
		section  section
		severity inventory.Severity
		check    inventory.Check
		name     string
	}
	var all findings
	sections := map[section]*[]*cause{
		sectionDefects: &all.Defects, sectionOpen: &all.Open, sectionSkipped: &all.Skipped, sectionNotes: &all.Notes,
	}
	causes := map[key]*cause{}
	for _, m := range machines {
		skipped := false
		for _, f := range accountFor(m) {
			k := key{sectionOf(f), f.Severity, f.Check, cmp.Or(f.Cause, string(f.Check))}
			skipped = skipped || k.section == sectionSkipped
			if k.section == sectionWaivers {
				all.Waivers = append(all.Waivers, finding{f, m})
				continue
			}
			c := causes[k]
			if c == nil {
				c = &cause{Name: k.name, Check: f.Check, Severity: f.Severity}
				causes[k] = c
				*sections[k.section] = append(*sections[k.section], c)
			}
			if len(c.Findings) == 0 || c.Findings[len(c.Findings)-1].Machine != m {
				c.Machines++
			}
			c.Findings = append(c.Findings, finding{f, m})
		}
		if skipped && m.Verdict == inventory.VerdictAccepted {
			all.partlyChecked++
		}
	}
	for _, list := range sections {
		slices.SortStableFunc(*list, compareCauses)
	}
	return all
}

// compareCauses puts leaks first, since they cannot wait, and then the worst and the most common.
func compareCauses(a, b *cause) int {
	urgency := func(c *cause) int {
		if c.Check == inventory.CheckLeak {
			return -1
		}
		return slices.Index(worstFirst, c.Verdict())
	}
	return cmp.Or(urgency(a)-urgency(b), b.Machines-a.Machines, cmp.Compare(a.Name, b.Name))
}

// blindSpot is machines of one model whose BMCs list no part of some kinds.
type blindSpot struct {
	Group, Kinds string
	Machines     int
}

// BlindSpots are the kinds of part that no check has seen. The machines may have none, or their BMCs may not show them.
func (o *outline) BlindSpots() []blindSpot {
	counts := map[blindSpot]int{}
	for _, m := range o.Machines {
		if len(m.NotShown) > 0 {
			counts[blindSpot{Group: m.group(), Kinds: strings.Join(column.Of(m.NotShown, partName), ", ")}]++
		}
	}
	spots := slices.SortedFunc(maps.Keys(counts), func(a, b blindSpot) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Kinds, b.Kinds))
	})
	for i, spot := range spots {
		spots[i].Machines = counts[spot]
	}
	return spots
}

// checkNeeds say what each check goes by.
var checkNeeds = map[inventory.Check]string{
	inventory.CheckLeak:      "a leak detector",
	inventory.CheckHealth:    "a reading of health",
	inventory.CheckOutlier:   "like machines to compare with",
	inventory.CheckSKU:       "a SKU",
	inventory.CheckIdentity:  "an entry to compare with",
	inventory.CheckPlacement: "a slot or switch port to compare",
	inventory.CheckFirmware:  "a firmware baseline",
}

// ChecksNotMade has a sentence for each check that had nothing to go by on some machines.
// It passes over machines that have not been read, whose findings give the true cause.
func (o *outline) ChecksNotMade() (sentences []string) {
	unread := func(f inventory.Finding) bool { return f.Check == inventory.CheckReading && f.Part == "" }
	for _, check := range inventory.Checks() {
		byKind := make([]int, len(kindNames))
		for _, m := range o.Machines {
			if slices.Contains(m.Unchecked, check) && !slices.ContainsFunc(m.Open(), unread) {
				byKind[kindRank(m.Kind)]++
			}
		}
		var counts []string
		for i, n := range byKind {
			if n > 0 {
				counts = append(counts, kindNames[i].many+": "+number(n))
			}
		}
		if len(counts) > 0 {
			sentences = append(sentences, fmt.Sprintf("The %s check was not made, for lack of %s (%s).",
				check, cmp.Or(checkNeeds[check], "anything to go by"), strings.Join(counts, ", ")))
		}
	}
	return sentences
}
