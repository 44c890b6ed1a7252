package identify

import (
	"slices"
	"testing"
	"time"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/model/effect"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/pkg/inventory"
)

// batchFor returns the batch that finds one key changed between two states of a site, as the stage would load it.
func batchFor(cfg *config.Config, key inventory.MAC, before, after []endpoint) *batch {
	old, now := gatherAll(cfg, before), gatherAll(cfg, after)
	b := &batch{
		cfg: cfg, keys: []inventory.MAC{key}, before: old, facts: now,
		formerHolders: wholeWorld(old).holders, world: wholeWorld(now), pairings: fromScratch(old).Table,
	}
	b.reindex()
	return b
}

func (s *scene) endpoints() []endpoint { return append([]endpoint{s.host, s.a, s.b}, s.others...) }

// hostBatch returns the batch in which a scene's host changes from one set of edits to another.
func hostBatch(before, after edits) *batch {
	s := newScene(after...)
	return batchFor(s.cfg, s.host.mac, newScene(before...).endpoints(), s.endpoints())
}

func hostUnseen(s *scene)   { s.host.report = nil }
func hostUnlisted(s *scene) { s.host.entry = nil }

func TestOnlyANewAndCompletePairingWakesTheCreator(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		before, after                       edits
		put, drop, paired, unpaired, events int
	}{
		"identified":    {before: edits{hostUnseen}, put: 1, paired: 3, events: 1},
		"unchanged":     {},
		"blocked":       {after: edits{bUnseen}, put: 1, unpaired: 3},
		"a DPU removed": {after: edits{onlyAListed}, put: 1, paired: 2, unpaired: 1, events: 1},
		"deleted":       {after: edits{hostUnseen}, drop: 1, unpaired: 3},
	} {
		b := hostBatch(c.before, c.after)
		changes := b.pairHosts()
		got := []int{
			len(changes.put), len(changes.drop), len(changes.paired), len(changes.unpaired),
			len(effect.Only[effect.Event](b.effects)),
		}
		if want := []int{c.put, c.drop, c.paired, c.unpaired, c.events}; !slices.Equal(got, want) {
			t.Errorf("%s: put, dropped, paired, unpaired and emitted %v, want %v", name, got, want)
		}
	}
}

func TestAHostIsProbedAgainOnlyIfANewReportMayHelp(t *testing.T) {
	t.Parallel()
	corrects := func(s *scene) { s.cfg.Changes.SetDPUMode = true }
	for name, c := range map[string]struct {
		edits          edits
		machine, ready bool
		why            reason.Reason
		recheck        bool
	}{
		"identified":          {},
		"a DPU is missing":    {edits: edits{bUnseen}, why: reason.DPUNotFound, recheck: true},
		"starting":            {edits: edits{inPOST, pcie()}, why: reason.HostStarting, recheck: true},
		"not expected":        {edits: edits{hostUnlisted}, why: reason.NotExpected},
		"no longer expected":  {edits: edits{hostUnlisted}, machine: true},
		"a mode is being set": {edits: edits{corrects, aInNICMode}, machine: true, why: reason.ChangingDPUMode},
		"the same, but ready": {
			edits: edits{corrects, aInNICMode}, machine: true, ready: true, why: reason.DPUModeWrong, recheck: true,
		},
	} {
		b := hostBatch(edits{hostUnseen}, c.edits)
		host := b.keys[0]
		if c.machine {
			b.facts[host].setMachine(c.ready)
		}
		b.pairHosts()
		_, recheck := b.report()
		if slices.Contains(recheck, host) != c.recheck {
			t.Errorf("%s: rechecks %v", name, recheck)
		}
		isWanted := func(p effect.Progress) bool { return p.MAC == host && p.Outcome.Reason == c.why }
		if progress := effect.Only[effect.Progress](b.effects); !slices.ContainsFunc(progress, isWanted) {
			t.Errorf("%s: %+v, want %q for the host", name, progress, c.why)
		}
	}
}

func TestARecheckWaitsAsLongAsTheBlockHasLasted(t *testing.T) {
	t.Parallel()
	settings := config.Default().SiteExplorer
	shortest, longest := firstRecheck*settings.RetryInterval.Duration, settings.MaxRetryInterval.Duration
	for name, c := range map[string]struct {
		edit           func(*scene)
		stuckFor, want time.Duration
		bmcs           int
	}{
		"just blocked":      {incomplete, 0, shortest, 1},
		"for a while":       {incomplete, shortest + time.Second, shortest + time.Second, 1},
		"for days":          {incomplete, 100 * time.Hour, longest, 1},
		"a DPU is awaited":  {bUnseen, 0, longest, 1},
		"a DPU is at fault": {aInNICMode, 0, shortest, 2},
	} {
		b := hostBatch(edits{hostUnseen}, edits{c.edit})
		host := b.keys[0]
		b.pairHosts()
		waits := b.recheckWaits(b.keys, map[inventory.MAC]time.Duration{host: c.stuckFor})
		waits.dropIfCovered(host, 2*c.want)
		if waits[host] != c.want || len(waits.wakes()) != c.bmcs {
			t.Errorf("%s: %v, want %s for %d BMCs", name, waits, c.want, c.bmcs)
		}
		waits.dropIfCovered(host, c.want)
		if len(waits) != c.bmcs-1 {
			t.Errorf("%s: the host is rechecked twice", name)
		}
	}
}
