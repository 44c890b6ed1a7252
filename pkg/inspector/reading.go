package inspector

import (
	"slices"
	"time"

	"github.com/muster/muster/internal/util/pace"
	"github.com/muster/muster/pkg/inventory"
)

// This file decides when a BMC is read, and what a reading is worth.

// These count retry intervals, and come to 30 seconds, 10 minutes and 30 minutes by default.
const (
	// startGap is the time between readings of a host that is starting.
	startGap = 6
	// longestQuietStart is how long a self-test may last where the BMC says nothing of it.
	longestQuietStart = 120
	// longestStart is how long a verdict waits for a self-test to end.
	longestStart = 360
)

// longestInit is how long a reading waits for init, which it would slow down, and whose restart would spoil it.
const longestInit = 30 * time.Minute

func (m *machine) intervals(n int) time.Duration {
	return time.Duration(n) * m.cfg.SiteExplorer.RetryInterval.Duration
}

func (m *machine) inInit() bool { return !m.initSince.IsZero() && m.now.Sub(m.initSince) < longestInit }

func (m *machine) isAway() bool { return m.endpoint.Failures > 0 || !m.hasAddress }

// basis digests what a probe shows that goes with a change of parts: the BMC, serials, firmware and power.
func (m *machine) basis() int64 {
	r := m.report
	return digest([]any{m.mac, r.Serial, r.ChassisSerial, r.OtherSerials, r.BMCFirmware, r.Firmware,
		r.Power, r.InPOST, r.PCIeDevices, r.ChassisDevices})
}

// wantsReading reports whether the BMC is to be read now. One that fails its probes is left to the explorer,
// which has this stage look again when it answers.
func (m *machine) wantsReading() bool {
	s := m.state
	if m.inInit() || m.isAway() {
		return false
	}
	retryIsDue := !s.RetryAt.IsZero() && !m.now.Before(s.RetryAt)
	return s.Basis != m.basis() || s.WasAway || retryIsDue || m.rereadAfter.After(s.TriedAt) || m.changedByInit()
}

// changedByInit reports whether init may have restarted the machine since the last attempt to read it.
func (m *machine) changedByInit() bool {
	return m.cfg.ChangesHardware() && m.readyAt.After(m.state.TriedAt)
}

// noteAttempt records an attempt to read that began at m.now, whatever came of it.
func (m *machine) noteAttempt() {
	s := &m.state
	s.TriedAt, s.Basis, s.WasAway, s.Error, s.RetryAt = m.now, m.basis(), false, "", time.Time{}
}

func (m *machine) retryLater() {
	settings := m.cfg.SiteExplorer
	m.state.Retries++
	// A reading costs ten times a probe, so what keeps failing is tried less often than a probe would be.
	wait := pace.Backoff(settings.RetryInterval.Duration, 10*settings.MaxRetryInterval.Duration, m.state.Retries)
	m.state.RetryAt = m.now.Add(wait)
}

// readingFailed keeps the last reading, and has the explorer find out what is wrong with the BMC.
func (m *machine) readingFailed(why string) {
	m.noteAttempt()
	m.state.Error = why
	m.watch = inventory.HealthWatch{} // or that probe could ask for a reading at once, and so on for ever
	m.retryLater()
	m.effects.Wake(inventory.PhaseExploration, m.mac, 0)
}

// takeReading makes a new reading the machine's own.
func (m *machine) takeReading(in *inventory.Inspection) {
	if m.showsAllParts() {
		m.state.LastRun.At = m.readAt // a routine probe may have renewed it
	}
	before := m.certainParts()
	wasUnconfirmed := m.state.Unconfirmed
	m.state.Unconfirmed = m.mayBeStarting(in, before)
	m.noteAttempt()
	m.watch, in.Watch = in.Watch, inventory.HealthWatch{}
	m.inspection, m.readAt, m.lastSeen = in, m.now, before
	if m.showsAllParts() {
		m.noteChanges(before, in)
		m.noteLosses(before, in)
		m.noteRun()
		m.lastSeen = withHiddenParts(in, before)
	}
	if in.Power != m.report.Power || in.InPOST != m.report.InPOST {
		m.effects.Wake(inventory.PhaseExploration, m.mac, 0) // the report is out of date
	}
	m.planNextReading(wasUnconfirmed)
	if !m.state.StartingSince.IsZero() && !m.isStarting() {
		m.state.FailedToStart = true
	}
}

func (m *machine) planNextReading(wasUnconfirmed bool) {
	s, in := &m.state, m.inspection
	starting := in.Power != inventory.PowerOff && (in.InPOST || s.Unconfirmed)
	if !starting {
		s.StartingSince = time.Time{}
	} else if s.StartingSince.IsZero() {
		s.StartingSince = m.now
	}
	switch {
	case m.isStarting():
		s.Retries, s.RetryAt = 0, m.now.Add(m.intervals(startGap))
	case in.Power == inventory.PowerOff:
		s.Retries = 0 // a routine probe sees it come on
	case !m.showsAllParts() || len(in.Unread) > 0 || m.watch.Digest == "":
		m.retryLater()
	case wasUnconfirmed && !in.PastPOST:
		// A self-test can pause for long enough to give two readings that agree.
		s.Retries, s.RetryAt = 0, m.now.Add(m.intervals(longestQuietStart))
	default:
		s.Retries = 0
	}
}

func (m *machine) isStarting() bool {
	since := m.state.StartingSince
	return !since.IsZero() && m.readAt.Sub(since) < m.intervals(longestStart)
}

// isRunning reports whether a machine with this power lists its parts. Only a host must say that it is on.
func isRunning(kind inventory.Kind, power inventory.PowerState, inPOST bool) bool {
	return !inPOST && (power == inventory.PowerOn || power != inventory.PowerOff && kind != inventory.KindHost)
}

// showsAllParts reports whether a part that the reading lacks is really missing, if its kind was read.
func (m *machine) showsAllParts() bool {
	in := m.inspection
	return in != nil && isRunning(m.kind, in.Power, in.InPOST) && !m.state.Unconfirmed
}

// mayBeStarting reports whether a reading needs a second that agrees with it. Many BMCs say only "On" from
// the moment of power-on, while the list of parts is still growing.
func (m *machine) mayBeStarting(in, certain *inventory.Inspection) bool {
	if m.kind != inventory.KindHost || in.PastPOST || !isRunning(m.kind, in.Power, in.InPOST) {
		return false
	}
	if m.state.Unconfirmed {
		tooSoon := m.now.Sub(m.state.StartingSince) < m.intervals(startGap)
		return tooSoon || lacksParts(in, m.inspection) || lacksParts(m.inspection, in)
	}
	restarted := m.cfg.Init.Power && m.changedByInit() && m.now.Sub(m.readyAt) < m.intervals(longestQuietStart)
	return restarted || m.inspection != nil && !m.showsAllParts() || lacksParts(in, certain)
}

// lacksParts reports whether a reading has nothing in a place where another has a part.
func lacksParts(in, other *inventory.Inspection) bool {
	has := byPlace(in.Components)
	return slices.ContainsFunc(other.Components, func(p inventory.Part) bool {
		_, found := has[placeOf(p)]
		return !found && in.Whole(p.Kind) && p.Kind != inventory.PartBoard
	})
}

// setTimer asks for the next run, since each run clears the machine's due rows.
func (m *machine) setTimer() {
	switch {
	case m.inInit():
		// The machine's becoming ready wakes this stage. The timer is for an init that gets blocked.
		wait := min(max(m.now.Sub(m.initSince)/2, m.intervals(1)), m.intervals(2*startGap))
		m.effects.Wake(phase, m.mac, wait)
	case m.isAway():
		m.state.WasAway = true
		if m.endpoint.Disturbed(m.now) {
			m.effects.Wake(phase, m.mac, m.endpoint.DisturbedUntil.Sub(m.now))
		}
	case !m.state.RetryAt.IsZero():
		m.effects.Wake(phase, m.mac, max(m.state.RetryAt.Sub(m.now), 0))
	}
}
