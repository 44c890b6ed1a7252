package identify

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/util/pace"
	"github.com/muster/muster/pkg/inventory"
)

// report stores the progress and alerts of the keys, and of every DPU whose serial is locked.
func (f *fold) report(ctx context.Context) error {
	var gone, unclaimed, recheck []inventory.MAC
	for _, mac := range f.keys {
		if now := f.facts[mac]; now == nil || !now.Passed {
			gone = append(gone, mac)
		}
	}
	for mac, facts := range f.world.facts {
		if facts.Kind != inventory.KindDPU && f.inBatch(mac) {
			f.alert(facts)
		}
		if !facts.Passed {
			continue
		}
		var outcome reason.Outcome
		if facts.Kind == inventory.KindDPU {
			outcome = standing(facts, f.world, f.pairings)
		} else {
			outcome = f.pairings[mac].Outcome
		}
		switch outcome.Reason {
		case reason.NotExpected:
			if f.machines[mac] != nil {
				outcome = reason.Done()
			}
		case reason.ChangingDPUMode:
			if m := f.machines[mac]; m != nil && m.ReadyAt != nil {
				outcome = reason.DPUModeWrong.Blocked("%s; the host is ready, so it is left alone until you reprocess it", outcome.Detail)
				recheck = append(recheck, mac)
			}
		case reason.DPUUnclaimed:
			unclaimed = append(unclaimed, mac)
		case reason.HostStarting:
			recheck = append(recheck, mac)
		case reason.Paused, reason.AwaitingHost:
		default:
			if outcome.State == reason.StateBlocked && f.inBatch(mac) {
				recheck = append(recheck, mac)
			}
		}
		if outcome.IsDone() && facts.Host != nil && facts.Host.Idle == idleQuiet {
			recheck = append(recheck, mac) // only a probe ends that state
		}
		f.tx.Progress(mac, phase, outcome)
	}
	if len(unclaimed) > 0 {
		// What is already a machine stays one when its host leaves the list, or it leaves its host.
		machines, err := f.tx.MachinesByBMC(ctx, unclaimed)
		if err != nil {
			return err
		}
		for _, m := range machines {
			f.tx.Progress(m.BMCMAC, phase, reason.Done())
		}
	}
	if err := f.tx.DropProgress(ctx, gone, phase); err != nil {
		return err
	}
	return f.recheck(ctx, recheck)
}

func (f *fold) alert(facts *facts) {
	f.tx.Alert(facts.MAC, reason.SerialMismatch, facts.Mismatch)
	f.alertOnUnnamedDPU(facts)
	if f.machines[facts.MAC] != nil {
		detail := ""
		if facts.Listed == "" {
			detail = "the machine's entry is no longer in the expected inventory"
		}
		f.tx.Alert(facts.MAC, reason.EntryRemoved, detail)
	}
}

// alertOnUnnamedDPU writes nothing for a host that has no such card and had none, as nearly all do.
func (f *fold) alertOnUnnamedDPU(now *facts) {
	before := f.before[now.MAC].host()
	switch {
	case now.Host != nil && now.Host.UnnamedDPU != "" && len(f.pairings[now.MAC].DPUs) == 0:
		detail := "adapter " + now.Host.UnnamedDPU + " has the PCI id of a BlueField, and shows no serial"
		f.tx.Alert(now.MAC, reason.DPUUnnamed, detail)
	case before != nil && before.UnnamedDPU != "":
		f.tx.Alert(now.MAC, reason.DPUUnnamed, "")
	}
}

// firstRecheck, in retry intervals, outlasts the usual wait for DPUs that are on their way.
const firstRecheck = 6

// recheck has blocked endpoints probed again, since a newer report may free them.
// Each wait is as long as the block has lasted, so it doubles with no count to keep.
func (f *fold) recheck(ctx context.Context, blocked []inventory.MAC) error {
	if len(blocked) == 0 {
		return nil
	}
	progress, err := store.ProgressIn(ctx, f.tx.Queries, blocked, phase)
	if err != nil {
		return err
	}
	settings := f.cfg.SiteExplorer
	waits := map[inventory.MAC]time.Duration{}
	for _, mac := range blocked {
		wait := firstRecheck * settings.RetryInterval.Duration
		if p := progress[mac]; p != nil && (p.State == reason.StateBlocked || p.Reason == reason.HostStarting) {
			wait = max(wait, f.tx.Now.Sub(p.Since))
		}
		p := f.pairings[mac]
		if p != nil && p.Outcome.Reason == reason.DPUNotFound && f.facts[mac].Host.namesItsCards() {
			// The DPU's own report ends this block, and on a large site may be minutes away.
			wait = settings.MaxRetryInterval.Duration
		}
		waits[mac] = min(wait, settings.MaxRetryInterval.Duration)
		if p != nil && !p.Culprit.IsZero() {
			waits[p.Culprit] = waits[mac]
		}
	}
	waiting, err := f.tx.DueRechecks(ctx, slices.Collect(maps.Keys(waits)))
	for _, r := range waiting {
		// One that is far off was set for another reason.
		if r.At.Sub(f.tx.Now) < 2*waits[r.MAC] {
			delete(waits, r.MAC)
		}
	}
	for mac, wait := range waits {
		f.tx.ScheduleRecheck(mac, pace.Jitter(wait))
	}
	return err
}
