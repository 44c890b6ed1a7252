package inspector

import (
	"slices"

	"github.com/muster/muster/pkg/inventory"
)

// checkReading says what keeps the stored reading from standing for the machine as it is now.
func (m *machine) checkReading() []finding {
	if f, stands := m.readingStands(); !stands {
		return []finding{f}
	}
	findings, unread := m.checkPoweredDown(), slices.Clone(m.state.LastRun.Unread)
	// Leak detectors work without the host, so it is no excuse that the host is off.
	if !m.inspection.Whole(inventory.PartLeakDetector) && !slices.Contains(unread, inventory.PartLeakDetector) {
		unread = append(unread, inventory.PartLeakDetector)
	}
	for _, kind := range unread {
		f := newFinding(inventory.CheckReading, unverified, plural(kind)+" not read").ofKind(kind)
		findings = append(findings, f.says("its BMC failed to give some of its %s", plural(kind)))
	}
	if m.kind != inventory.KindHost {
		return findings
	}
	for _, kind := range []inventory.PartKind{inventory.PartCPU, inventory.PartMemory} {
		if slices.Contains(m.certainParts().NotShown, kind) {
			f := newFinding(inventory.CheckReading, unverified, plural(kind)+" not shown").ofKind(kind)
			findings = append(findings, f.says("its BMC lists no %s, which every host has", plural(kind)))
		}
	}
	return findings
}

func (m *machine) readingStands() (whyNot finding, stands bool) {
	because := func(severity inventory.Severity, cause, format string, args ...any) (finding, bool) {
		return newFinding(inventory.CheckReading, severity, cause).says(format, args...), false
	}
	failing := m.isAway() || m.state.Error != ""
	switch in := m.inspection; {
	case m.inInit():
		return because(pending, "in init", "it is read once init is done with it")
	case m.isDarkWithHost():
		return finding{}, true
	case failing && m.endpoint.Disturbed(m.now):
		return because(pending, "restarting", "it is read once its BMC is back from Muster's own reset")
	case m.isAway():
		const format = "its BMC fails its probes; `muster explain %s` says why"
		return because(unverified, "BMC cannot be read", format, m.mac)
	case m.state.Error != "":
		return because(unverified, "BMC cannot be read", "its parts could not be read: %s", m.state.Error)
	case in == nil:
		return because(pending, "not read yet", "its parts have yet to be read")
	case m.showsAllParts(), m.isPoweredDown():
		return finding{}, true
	case in.Power == inventory.PowerOff && m.state.FailedToStart:
		return because(unverified, "stuck starting", "it was switched off after a power-on self-test that did not end")
	case in.Power == inventory.PowerOff:
		return because(unverified, "switched off", "it is switched off, so its BMC may hide or remember parts")
	case m.isStarting():
		return because(pending, "starting", "it may be in its power-on self-test, and is read again afterwards")
	case in.InPOST || m.state.Unconfirmed:
		return because(unverified, "stuck starting", "its power-on self-test does not end, so its BMC may hide parts")
	}
	return because(unverified, "power unknown", "its BMC does not say that it is on, and may hide parts")
}
