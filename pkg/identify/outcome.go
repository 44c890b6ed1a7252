package identify

import (
	"slices"
	"time"

	"github.com/muster/muster/internal/model/effect"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/internal/util/pace"
	"github.com/muster/muster/pkg/inventory"
)

const phase = inventory.PhaseIdentification

// pairingChanges is what a batch changes in explored_managed_hosts.
type pairingChanges struct {
	put, drop []inventory.MAC
	// paired are the members of the hosts that are now identified, and unpaired those that are members no more.
	paired, unpaired []inventory.MAC
}

// pairHosts pairs the batch's keys afresh, and hands each host whose pairing is new and complete to the creator.
func (b *batch) pairHosts() (c pairingChanges) {
	for _, mac := range b.keys {
		old, now := b.pairings[mac], pair(b.facts[mac], b.world)
		if sameJSON(old, now) {
			continue
		}
		b.pairings[mac] = now
		members := now.Members(mac)
		isMember := func(m inventory.MAC) bool { return slices.Contains(members, m) }
		c.unpaired = append(c.unpaired, slices.DeleteFunc(old.Members(mac), isMember)...)
		if now == nil {
			c.drop = append(c.drop, mac)
			continue
		}
		c.put = append(c.put, mac)
		if now.Outcome.Reason == reason.ChangingDPUMode {
			for _, card := range now.WrongMode {
				b.effects.Emit(inventory.DPUClaimed, card.BMCMAC)
			}
		}
		if now.Outcome.IsDone() {
			for _, member := range members {
				b.effects.Enter(member, inventory.PhaseCreation)
			}
			c.paired = append(c.paired, members...)
			b.effects.Emit(inventory.HostIdentified, mac)
		}
	}
	return c
}

// dpuOutcome returns a DPU's state in identification, given the rows of the hosts that claim it.
func dpuOutcome(f *facts, w world, pairings map[inventory.MAC]*record.Pairing) reason.Outcome {
	if f.Serial == "" {
		return reason.DPUSerialMissing.Blocked("its BMC shows no serial, or a placeholder")
	}
	if conflict := w.conflict(f.MAC, f.own()); !conflict.IsDone() {
		return conflict
	}
	hosts := w.claimants(f.Serial)
	if len(hosts) == 0 || pairings[hosts[0]] == nil {
		// An entry may be there only to give a DPU's login, so its kind is no fault while a host claims the DPU.
		if f.Listed != "" && f.Listed != f.Kind {
			return kindMismatch(f)
		}
		return reason.DPUUnclaimed.Blocked("no expected host lists serial %s", f.Serial)
	}
	host, p := hosts[0], pairings[hosts[0]]
	switch {
	case !p.Outcome.IsDone():
		o := reason.AwaitingHost.Pending("its host %s is held by %s", host, p.Outcome.Reason)
		o.State = p.Outcome.State
		return o
	case slices.ContainsFunc(p.DPUs, func(d record.PairedDPU) bool { return d.BMCMAC == f.MAC }):
		return reason.Done()
	}
	return reason.DPUNotManaged.Skipped("its host %s is identified without it", host)
}

// notPassed returns the keys that have no place in this phase: those without a report, or still in preingestion.
func (b *batch) notPassed() []inventory.MAC {
	return slices.DeleteFunc(slices.Clone(b.keys), func(mac inventory.MAC) bool {
		return b.facts[mac] != nil && b.facts[mac].Passed
	})
}

// report gives the progress and alerts of the keys, and of every DPU whose serial is locked.
// It returns the DPUs that no host claims, and the endpoints that a newer report may unblock.
func (b *batch) report() (unclaimed, recheck []inventory.MAC) {
	for mac, f := range b.world.facts {
		if f.Kind != inventory.KindDPU {
			if !b.has(mac) {
				continue // it only shares a serial with a key
			}
			b.alert(f)
		}
		if !f.Passed {
			continue
		}
		outcome, probeAgain := b.outcome(f)
		b.effects.Progress(mac, phase, outcome)
		if outcome.Reason == reason.DPUUnclaimed {
			unclaimed = append(unclaimed, mac)
		}
		// Only a probe ends the quiet state, even where the host has gone on.
		if probeAgain || outcome.IsDone() && f.Host != nil && f.Host.Startup == startupQuiet {
			recheck = append(recheck, mac)
		}
	}
	return unclaimed, recheck
}

func (b *batch) outcome(f *facts) (outcome reason.Outcome, probeAgain bool) {
	if f.Kind == inventory.KindDPU {
		outcome = dpuOutcome(f, b.world, b.pairings)
	} else {
		outcome = b.pairings[f.MAC].Outcome
	}
	switch why := outcome.Reason; {
	case why == reason.NotExpected && f.isMachine:
		return reason.Done(), false
	case why == reason.ChangingDPUMode && f.isReady:
		const format = "%s; the host is ready, so it is left alone until you reprocess it"
		return reason.DPUModeWrong.Blocked(format, outcome.Detail), true
	case why == reason.NotExpected, why == reason.DPUUnclaimed, why == reason.Paused, why == reason.AwaitingHost:
		return outcome, false // the operator or another endpoint ends these
	}
	return outcome, outcome.Reason == reason.HostStarting || outcome.State == reason.StateBlocked && b.has(f.MAC)
}

func (b *batch) alert(f *facts) {
	b.effects.Alert(f.MAC, reason.SerialMismatch, f.Mismatch)
	// Nothing is written for a host that has no unnamed DPU and had none, which is true of nearly all.
	switch before := b.before[f.MAC].host(); {
	case f.Host != nil && f.Host.UnnamedDPU != "" && len(b.pairings[f.MAC].DPUs) == 0:
		detail := "adapter " + f.Host.UnnamedDPU + " has the PCI id of a BlueField, and shows no serial"
		b.effects.Alert(f.MAC, reason.DPUUnnamed, detail)
	case before != nil && before.UnnamedDPU != "":
		b.effects.Alert(f.MAC, reason.DPUUnnamed, "")
	}
	if f.isMachine && f.Listed == "" {
		b.effects.Alert(f.MAC, reason.EntryRemoved, "the machine's entry is no longer in the expected inventory")
	} else if f.isMachine {
		b.effects.Alert(f.MAC, reason.EntryRemoved, "")
	}
}

// firstRecheck, in retry intervals, outlasts the usual wait for DPUs that are on their way.
const firstRecheck = 6

// rechecks says how long each BMC waits before it is probed again.
type rechecks map[inventory.MAC]time.Duration

// recheckWaits covers the blocked endpoints and the DPUs at fault. Each wait is as long as the endpoint
// has been stuck, so the waits double without a count to store.
func (b *batch) recheckWaits(blocked []inventory.MAC, stuckFor map[inventory.MAC]time.Duration) rechecks {
	shortest := firstRecheck * b.cfg.SiteExplorer.RetryInterval.Duration
	longest := b.cfg.SiteExplorer.MaxRetryInterval.Duration
	waits := rechecks{}
	for _, mac := range blocked {
		waits[mac] = min(max(shortest, stuckFor[mac]), longest)
		p := b.pairings[mac]
		if p != nil && p.Outcome.Reason == reason.DPUNotFound && b.facts[mac].Host.namesItsCards() {
			waits[mac] = longest // the DPU's own report ends this block, and on a large site may be minutes away
		}
		if p != nil && !p.Culprit.IsZero() {
			waits[p.Culprit] = waits[mac]
		}
	}
	return waits
}

// dropIfCovered drops a recheck if another is due soon enough. A recheck that is far off was set for another reason.
func (r rechecks) dropIfCovered(mac inventory.MAC, dueIn time.Duration) {
	if dueIn < 2*r[mac] {
		delete(r, mac)
	}
}

func (r rechecks) wakes() (list effect.List) {
	for mac, wait := range r {
		list.Add(effect.Wake{Phase: inventory.PhaseExploration, MAC: mac, After: pace.Jitter(wait), Recheck: true})
	}
	return list
}
