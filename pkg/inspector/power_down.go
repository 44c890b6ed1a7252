package inspector

import (
	"time"

	"github.com/muster/muster/pkg/inventory"
)

// Sites power halls down before the hand-off. This file lets a host that is off, and its DPUs, keep their verdicts.

// lastRun is what the last reading of the running machine showed, apart from its parts. It is stored as JSON.
type lastRun struct {
	At                time.Time            `json:"at,omitzero"`
	Unread            []inventory.PartKind `json:"unread,omitempty"`
	UnexplainedHealth inventory.Health     `json:"unexplained_health,omitempty"`
	Cards             cards                `json:"cards,omitzero"`
}

// hostState is what the explorer last saw of a DPU's host.
type hostState struct {
	mac        inventory.MAC
	off        bool
	failing    bool
	exploredAt time.Time
}

// noteRun records a reading that shows all parts.
func (m *machine) noteRun() {
	run, in := &m.state.LastRun, m.inspection
	run.At, run.Unread, run.UnexplainedHealth = m.now, in.Unread, in.UnexplainedHealth()
	if isRunning(m.kind, m.report.Power, m.report.InPOST) {
		run.Cards = m.reportedCards()
	}
	m.state.FailedToStart = false
}

func (m *machine) wasReadRunning() bool { return !m.state.LastRun.At.IsZero() }

// isPoweredDown reports whether a machine is off, and its last run stands for it. A switch or shelf is never meant
// to be off.
func (m *machine) isPoweredDown() bool {
	return (m.kind == inventory.KindHost || m.kind == inventory.KindDPU) && m.wasReadRunning() &&
		m.inspection.Power == inventory.PowerOff && !m.state.FailedToStart
}

// isDarkWithHost reports whether a DPU's BMC is silent only because its host is off.
func (m *machine) isDarkWithHost() bool {
	// One reading may have been cut short by the loss of power.
	readable := m.state.Error == "" || m.state.Retries <= 1
	return m.isAway() && m.host != nil && m.host.off && !m.state.SilentAlone && readable &&
		m.wasReadRunning() && !m.state.FailedToStart
}

// followHost finds out whether a silent DPU's host is running, for then switching it off later excuses nothing.
func (m *machine) followHost() {
	s := &m.state
	switch {
	case !m.isAway():
		s.SilentSince, s.SilentAlone = time.Time{}, false
	case m.host == nil, m.host.off, m.host.failing, s.SilentAlone:
	case s.SilentSince.IsZero():
		s.SilentSince = m.now
		m.effects.Wake(inventory.PhaseExploration, m.host.mac, 0)
		m.effects.Wake(phase, m.mac, m.intervals(startGap))
	case m.host.exploredAt.After(s.SilentSince):
		s.SilentAlone = true
	default:
		m.effects.Wake(phase, m.mac, m.intervals(startGap))
	}
}

// checkPoweredDown says that a verdict rests on an earlier reading, and names the parts that were swapped since.
func (m *machine) checkPoweredDown() (findings []finding) {
	const check = inventory.CheckReading
	readAt := timeOf(m.state.LastRun.At)
	switch {
	case m.isDarkWithHost():
		f := newFinding(check, note, "host switched off")
		return []finding{f.says("its BMC is silent while its host is switched off; its parts were read at %s", readAt)}
	case !m.isPoweredDown():
		return nil
	}
	had := byPlace(m.certainParts().Components)
	for _, p := range m.inspection.Components {
		if old := had[placeOf(p)]; old != nil && isReplacement(*old, p) {
			f := newFinding(check, unverified, "part replaced while off").comparing(old.Serial, p.Serial)
			f = f.says("has replaced serial %s, and has not been read while the machine was running", old.Serial)
			findings = append(findings, f.about(p))
		}
	}
	f := newFinding(check, note, "switched off")
	return append(findings, f.says("it is switched off; its parts were read at %s, while it was running", readAt))
}
