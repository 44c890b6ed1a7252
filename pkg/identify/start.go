package identify

import (
	"slices"
	"time"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/pkg/inventory"
)

// One report does not always show whether POST is over. Many BMCs say only "On" from the moment of
// power-on, and some go on saying that POST is running. This file follows a host from probe to probe.

// These count retry intervals, and come to 10 and 30 minutes by default.
const (
	// longestQuietStart is how long a host may take to list its DPUs where its BMC says nothing of POST.
	longestQuietStart = 120
	// longestPOST is how long Muster believes a BMC which says that POST is still running.
	longestPOST = 360
)

// followStart revises a host's idle state by its stored facts, which may be nil.
// If probedAt is the zero time, no state times out.
func (h *hostFacts) followStart(before *hostFacts, probedAt time.Time, cfg *config.Config) {
	state := h.startState(before)
	if !state.isStarting() {
		h.setIdle(state)
		return
	}
	since := probedAt.UTC()
	if before != nil && before.Idle == state {
		since = before.IdleSince
	}
	intervals := probedAt.Sub(since) / cfg.SiteExplorer.RetryInterval.Duration
	switch {
	case state == idleQuiet && intervals >= longestQuietStart:
		h.setIdle("")
	case state == idlePOST && intervals >= longestPOST:
		h.setIdle(idleStuck)
	default:
		h.setIdle(state)
		h.IdleSince = since
	}
}

// startState returns the host's idle state, regardless of how long it has lasted.
func (h *hostFacts) startState(before *hostFacts) idleState {
	switch {
	case before == nil || h.wantsNoDPUs():
		return h.Idle
	case h.Idle == idlePOST && before.Idle == idleStuck:
		return idleStuck
	case h.Idle != "" || h.pastPOST || h.listsBlueField():
		return h.Idle
	case before.Idle != "" || before.listsBlueField():
		return idleQuiet // it was just switched on, or has restarted
	}
	return ""
}

func (h *hostFacts) listsBlueField() bool {
	return slices.ContainsFunc(h.cards(), func(c card) bool { return c.Part != "" })
}

// starting returns the hosts for which followStart needs the time of the latest probe.
func (all factsByMAC) starting(before factsByMAC) (macs []inventory.MAC) {
	for mac, f := range all {
		if f.Host != nil && f.Host.startState(before[mac].host()).isStarting() {
			macs = append(macs, mac)
		}
	}
	return macs
}

// followStarts applies followStart to every host, given the stored facts and the times of the probes.
func (all factsByMAC) followStarts(before factsByMAC, probedAt map[inventory.MAC]time.Time, cfg *config.Config) {
	for mac, f := range all {
		if f.Host != nil {
			f.Host.followStart(before[mac].host(), probedAt[mac], cfg)
		}
	}
}
