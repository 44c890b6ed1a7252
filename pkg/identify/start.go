package identify

import (
	"context"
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
	// longestPOST is how long a BMC is believed that POST is still running.
	longestPOST = 360
)

// followStart revises a host's idle state by its stored facts, which may be nil.
// With the zero time for its latest probe, no wait comes to an end.
func (h *hostFacts) followStart(before *hostFacts, probedAt time.Time, cfg *config.Config) {
	state := h.startState(before)
	if state != idlePOST && state != idleQuiet {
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

// startState returns the host's idle state, leaving aside how long it has lasted.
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
	return slices.ContainsFunc(slices.Concat(h.PCIe, h.Chassis), func(c card) bool { return c.Part != "" })
}

// followStarts applies followStart to every host, given the stored facts and the times of the probes.
func (in inputs) followStarts(
	before map[inventory.MAC]*facts, probedAt map[inventory.MAC]time.Time, cfg *config.Config,
) {
	for mac, f := range in.facts {
		if f.Host != nil {
			f.Host.followStart(before[mac].host(), probedAt[mac], cfg)
		}
	}
}

func (f *facts) host() *hostFacts {
	if f == nil {
		return nil
	}
	return f.Host
}

// recall loads the keys' stored facts, and follows the hosts that are starting.
func (f *fold) recall(ctx context.Context) (err error) {
	if f.before, err = loadFacts(ctx, f.tx.Queries, f.keys); err != nil {
		return err
	}
	var starting []inventory.MAC
	for mac, now := range f.facts {
		if now.Host == nil {
			continue
		}
		if state := now.Host.startState(f.before[mac].host()); state == idlePOST || state == idleQuiet {
			starting = append(starting, mac)
		}
	}
	probedAt := map[inventory.MAC]time.Time{}
	if len(starting) > 0 {
		rows, err := f.tx.EndpointReports(ctx, starting)
		if err != nil {
			return err
		}
		for _, row := range rows {
			if row.ExploredAt != nil {
				probedAt[row.MAC] = *row.ExploredAt
			}
		}
	}
	f.followStarts(f.before, probedAt, f.cfg)
	return nil
}
