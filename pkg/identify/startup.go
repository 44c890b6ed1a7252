package identify

import (
	"slices"
	"time"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/pkg/inventory"
)

// A BMC learns of a host's cards when the host runs its power-on self-test (POST). Before that
// it lists none, some, or those of the last boot. This file decides what such a list is worth.

// startup is why a host's list of cards may be short. It is empty for a host that has finished POST.
type startup string

const (
	startupOff     startup = "off"
	startupPOST    startup = "post"
	startupUnknown startup = "unknown"
	// startupQuiet is a host that was just started and lists no DPU yet, and whose BMC says nothing of POST.
	startupQuiet startup = "quiet"
	// startupStuck is a host that has been in POST for too long. It has hung, or its BMC missed the end.
	startupStuck startup = "stuck"
)

func startupOf(r *inventory.Report) startup {
	switch {
	case r.Power == inventory.PowerOff:
		return startupOff
	case r.InPOST:
		return startupPOST
	case r.Power != inventory.PowerOn:
		return startupUnknown
	}
	return ""
}

// judgeStartup revises the outcome of matching for a host that is not running.
// It notes in p how far the host's DPUs are known.
func judgeStartup(p *record.Pairing, h *hostFacts, w world, matched reason.Outcome) reason.Outcome {
	if h.Startup == "" {
		return matched
	}
	shortfalls := []reason.Reason{reason.NoDPU, reason.DPUCountShort, reason.DevicesIncomplete}
	tooFew := slices.Contains(shortfalls, matched.Reason)
	if !matched.IsDone() && !tooFew {
		if matched.Reason == reason.DPUNotFound && h.Startup == startupOff {
			const detail = "it is switched off, so its DPUs may have no power: %s; %s"
			return reason.HostOff.Blocked(detail, matched.Detail, h.StaysOff)
		}
		return matched
	}
	if !tooFew && h.listIsEnough(w) {
		p.Partial = true
		return matched
	}
	// A machine keeps the DPUs that it has while it is off. confirmCards in pkg/initializer
	// holds one that is not yet ready until it has listed them afresh.
	if h.Created {
		p.Partial, p.Unconfirmed, p.OnlyIfCreated = true, true, true
		return reason.Done()
	}
	switch h.Startup {
	case startupOff:
		return reason.HostOff.Blocked("it is switched off, so its BMC may not list all of its DPUs; %s", h.StaysOff)
	case startupPOST:
		return reason.HostStarting.Pending("it is in its power-on self-test, so its BMC may not list all of its DPUs")
	case startupQuiet:
		return reason.HostStarting.Pending("it has just been started, so its BMC may not list its DPUs yet")
	case startupStuck:
		return reason.HostStuckInPOST.Blocked(
			"its BMC has long said that it is starting, and may not list all of its DPUs")
	default:
		return reason.HostPowerUnknown.Blocked("its BMC does not say that it is on, and may not list all of its DPUs")
	}
}

// listIsEnough reports whether a host that is not running, and whose listed DPUs are all found, may go on.
func (h *hostFacts) listIsEnough(w world) bool {
	if h.Count != nil && h.Policy != inventory.PolicyNIC || len(h.Fallback) > 0 {
		return true // the entry says what to wait for
	}
	// During POST the list is still growing. Otherwise it is empty, or complete as of the last boot.
	cards, _ := fitted(h, w, 0)
	return len(cards) > 0 && h.Startup != startupPOST
}

// One report does not always show whether POST is over. Many BMCs say only "On" from the moment of
// power-on, and some go on saying that POST is running. The rest of this file follows a host
// from probe to probe.

// longestPOST is how many retry intervals Muster believes a BMC which says that POST is still running.
// They come to 30 minutes by default.
const longestPOST = 360

// followStart revises a host's start-up state by its stored facts. Either h or before may be nil.
// If probedAt is the zero time, no state times out.
func (h *hostFacts) followStart(before *hostFacts, probedAt time.Time, cfg *config.Config) {
	if h == nil {
		return
	}
	h.Startup = h.startState(before)
	since := probedAt.UTC()
	if before != nil && before.Startup == h.Startup {
		since = before.StartingSince
	}
	intervals := probedAt.Sub(since) / cfg.SiteExplorer.RetryInterval.Duration
	switch {
	case h.Startup == startupQuiet && probedAt.Sub(since) >= cfg.Init.POSTTime.Duration:
		h.Startup = ""
	case h.Startup == startupPOST && intervals >= longestPOST:
		h.Startup = startupStuck
	case h.Startup == startupQuiet || h.Startup == startupPOST:
		h.StartingSince = since
	}
	if h.Startup == "" {
		h.Created = false // so that a running host's facts do not change with it
	}
}

// startState returns the host's start-up state, regardless of how long it has lasted.
func (h *hostFacts) startState(before *hostFacts) startup {
	switch {
	case before == nil || h.wantsNoDPUs():
		return h.Startup
	case h.Startup == startupPOST && before.Startup == startupStuck:
		return startupStuck
	case h.Startup != "" || h.pastPOST || h.listsBlueField():
		return h.Startup
	case before.Startup != "" || before.listsBlueField():
		return startupQuiet // it was just switched on, or has restarted
	}
	return ""
}

func (h *hostFacts) listsBlueField() bool {
	return slices.ContainsFunc(h.cards(), func(c card) bool { return c.Part != "" })
}
