package inspector

import (
	"slices"

	"github.com/muster/muster/pkg/inventory"
)

// A fault counts whatever the machine's power, and until a later reading shows the part without it.
// Only a leak can be seen to end while the machine is off.

func (m *machine) checkLeaks() (findings []finding, ran bool) {
	if m.inspection == nil {
		return nil, false
	}
	for _, p := range m.knownParts() {
		if p.Kind != inventory.PartLeakDetector {
			continue
		}
		ran = true
		switch {
		case p.Health.IsFault():
			f := newFinding(inventory.CheckLeak, reject, "leak").comparing("dry", string(p.Health))
			findings = append(findings, f.says("reports a leak").about(p))
		case p.Health != inventory.HealthOK:
			f := newFinding(inventory.CheckLeak, unverified, "leak detector gives no reading")
			findings = append(findings, f.comparing("dry", "unknown").says("does not say whether it is dry").about(p))
		}
	}
	return findings, ran
}

func (m *machine) checkHealth() (findings []finding, ran bool) {
	in := m.inspection
	if in == nil {
		return nil, false
	}
	certain := m.certainParts()
	running := byPlace(certain.Components)
	for _, p := range m.knownParts() {
		if was := running[placeOf(p)]; was != nil && was.Health.IsFault() && was.Health.Worse(p.Health) == was.Health {
			p = *was
		}
		if p.Health.IsFault() && p.Kind != inventory.PartLeakDetector {
			findings = append(findings, faultOf(noun(p.Kind), p.Health).says("has %s health", p.Health).about(p))
		}
	}
	if health := in.UnexplainedHealth().Worse(m.state.LastRun.UnexplainedHealth); health.IsFault() {
		f := faultOf("machine", health)
		findings = append(findings, f.says("the machine has %s health, and its BMC names no part for that", health))
	}
	ran = statesHealth(in) || statesHealth(certain)
	if m.wasReadRunning() && !statesHealth(certain) {
		f := newFinding(inventory.CheckHealth, unverified, "health not stated").comparing("ok", "unknown")
		findings = append(findings, f.says("its BMC states no health, of the machine or of any part"))
	}
	return findings, ran
}

func statesHealth(in *inventory.Inspection) bool {
	isStated := func(h inventory.Health) bool { return h == inventory.HealthOK || h.IsFault() }
	return isStated(in.MachineHealth) ||
		slices.ContainsFunc(in.Components, func(p inventory.Part) bool { return isStated(p.Health) })
}

func faultOf(what string, health inventory.Health) finding {
	f := newFinding(inventory.CheckHealth, reject, what+" critical")
	if health == inventory.HealthWarning {
		f = newFinding(inventory.CheckHealth, note, what+" warning")
	}
	return f.comparing(string(inventory.HealthOK), string(health))
}
