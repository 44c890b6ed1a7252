package inspector

import "github.com/muster/muster/pkg/inventory"

// This file says which doubts only the operator can settle. A wait for acceptance ends on those.

// No reading of the machine can settle these.
const (
	causeUnknownSKU = "unknown SKU"
	causeNoEntry    = "no entry"
)

// patientRetries is how often a host that does not say that it runs is read, before that counts as lasting.
// The waits between them come to about five minutes by default.
const patientRetries = 7

// isLastingDoubt reports whether a finding leaves the machine unverified, and nothing that Muster does will end it.
func (m *machine) isLastingDoubt(f inventory.Finding) bool {
	in := m.inspection
	switch {
	case f.Severity != unverified || f.Waiver != nil:
		return false
	case f.Check == inventory.CheckPlacement, f.Cause == causeUnknownSKU, f.Cause == causeNoEntry:
		return true
	case in == nil, m.inInit(), m.isAway(), m.state.Error != "", m.isStarting(), m.endpoint.Disturbed(m.now):
		return false // another reading is to come
	case in.Power == inventory.PowerOff:
		return !m.mayBePoweredOn()
	case !m.showsAllParts():
		return m.state.Retries >= patientRetries
	case f.Part != "":
		return in.Whole(f.Part)
	case f.Check == inventory.CheckFirmware:
		return !m.report.FirmwareIncomplete
	}
	return len(in.Unread) == 0 && (f.Check != inventory.CheckIdentity || !m.report.DevicesIncomplete)
}

// mayBePoweredOn reports whether Muster may yet power the machine on. A DPU has its power from its host.
func (m *machine) mayBePoweredOn() bool {
	return m.kind == inventory.KindDPU ||
		m.kind == inventory.KindHost && m.cfg.Init.Power && m.cfg.Changes.Covers(m.entry) && !m.staysOff
}
