package inspector

import (
	"slices"

	"github.com/muster/muster/pkg/inventory"
)

const (
	missing     = "missing"
	disabled    = "disabled"
	notCompared = "not compared"
)

// checkOutlier puts the machine's own parts into what the comparison found of its configuration: see compare.go.
func (m *machine) checkOutlier(r result) (findings []finding, ran bool) {
	if !m.wasReadRunning() {
		return nil, false
	}
	if r.revision == 0 {
		f := newFinding(inventory.CheckOutlier, pending, "awaiting like machines")
		return []finding{f.says("it is compared with like machines once they have been read")}, false
	}
	for _, f := range r.findings {
		switch {
		case f.Part != "" && f.Location != "":
			findings = append(findings, m.nameThePart(f))
		case f.Part != "" && f.Detail == "":
			findings = append(findings, m.nameTheHolders(f)...)
		default:
			findings = append(findings, f)
		}
	}
	return findings, !slices.ContainsFunc(findings, func(f finding) bool { return f.Cause == notCompared })
}

// nameThePart completes a finding about a location. What counts as missing there may be fitted, and disabled.
func (m *machine) nameThePart(f finding) finding {
	p := byPlace(m.certainParts().Components)[place{f.Part, f.Location}]
	if p == nil {
		return f.about(inventory.Part{Kind: f.Part, Location: f.Location})
	}
	if f.Found == missing {
		f.Cause, f.Found, f.Detail = "disabled "+noun(f.Part), disabled, "is fitted, but disabled"
	}
	return f.about(*p)
}

// nameTheHolders repeats a finding about a trait for each part that has the trait.
func (m *machine) nameTheHolders(f finding) (findings []finding) {
	for _, p := range m.workingParts(f.Part) {
		for _, t := range traitsOf(p) {
			if t.Value == f.Found && t.Topic.cause() == f.Cause {
				findings = append(findings, f.says("%s", t.differsFrom(f.Expected)).about(p))
			}
		}
	}
	return findings
}

func (t topic) cause() string { return "other " + t.What }

func (t trait) differsFrom(usual string) string {
	return "has " + t.Topic.What + " " + t.Value + ", where most like machines have " + usual
}
