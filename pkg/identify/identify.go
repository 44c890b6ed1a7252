// Package identify is the stage that pairs hosts with their DPUs, by serial. It never talks to a BMC.
//
// It keeps the table explored_managed_hosts up to date one endpoint at a time. An index from serials to the
// endpoints that have or list them shows which endpoints a change concerns, and no others are read.
//
// identify.go loads and saves, and audit.go checks the stored result. The other files are rules. Begin with
// pair.go, which pairs one host, given its facts (facts.go) and the holders of its serials (world.go).
// index.go says how a batch changes the index and whom it wakes, and outcome.go what the batch reports.
package identify

import (
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/engine/worker"
	"github.com/muster/muster/internal/model/bluefield"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/inventory"
)

// Run identifies until ctx ends. Only Muster itself can call it, because Env is an internal type.
func Run(ctx context.Context, env *worker.Env) error {
	worker.Run(ctx, env, worker.Stage[struct{}]{
		Phase: phase,
		Plan: func(ctx context.Context, batch *worker.Batch[struct{}]) error {
			return identify(ctx, batch.Tx, env.Config, batch.Keys)
		},
	})
	return nil
}

// transaction loads and saves for one batch.
type transaction struct {
	batch

	tx *store.Tx
}

// identify brings the index and the table up to date with the current state of some endpoints.
func identify(ctx context.Context, tx *store.Tx, cfg *config.Config, keys []inventory.MAC) error {
	t := &transaction{batch{cfg: cfg, now: tx.Now, keys: keys}, tx}
	for _, step := range []func(context.Context) error{
		t.load, t.saveFacts, t.loadWorld, t.wake, t.savePairings, t.saveProgress,
	} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	tx.Add(t.effects...)
	return nil
}

// currentFacts gathers the facts of the endpoints that have a report. They are complete after followStart.
func currentFacts(ctx context.Context, q *db.Queries, cfg *config.Config, macs []inventory.MAC) (factsByMAC, error) {
	rows, err := q.EndpointReports(ctx, macs)
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	split := func(r db.EndpointReportsRow) (inventory.MAC, []byte) { return r.MAC, r.Report }
	reports, err := store.Decode[inventory.Report](rows, split)
	if err != nil {
		return nil, err
	}
	var withFirmware []inventory.MAC // the firmware list is costly to load, and few hosts need it
	for mac, r := range reports {
		if bluefield.DependsOnCPLD(r) {
			withFirmware = append(withFirmware, mac)
		}
	}
	if err := store.AddFirmware(ctx, q, reports, withFirmware); err != nil {
		return nil, err
	}
	entries, err := store.Entries(ctx, q, macs)
	if err != nil {
		return nil, err
	}
	preingestion, err := store.ProgressIn(ctx, q, macs, inventory.PhasePreingestion)
	if err != nil {
		return nil, err
	}
	machines, err := store.Machines(ctx, q, macs)
	all := make(factsByMAC, len(reports))
	for _, row := range rows {
		passed := preingestion[row.MAC] != nil && preingestion[row.MAC].State == reason.StateDone
		f := gather(cfg, row.MAC, reports[row.MAC], entries[row.MAC], passed)
		if row.ExploredAt != nil {
			f.probedAt = *row.ExploredAt
		}
		if m := machines[row.MAC]; m != nil {
			f.setMachine(m.ReadyAt != nil)
		}
		all[row.MAC] = f
	}
	return all, err
}

func storedFacts(ctx context.Context, q *db.Queries, macs []inventory.MAC) (factsByMAC, error) {
	if len(macs) == 0 {
		return factsByMAC{}, nil
	}
	rows, err := q.FactsOf(ctx, macs)
	if err != nil {
		return nil, err
	}
	return store.Decode[facts](rows, func(r db.PairingFact) (inventory.MAC, []byte) { return r.MAC, r.Facts })
}

func (t *transaction) load(ctx context.Context) (err error) {
	t.facts, err = currentFacts(ctx, t.tx.Queries, t.cfg, t.keys)
	if err != nil {
		return err
	}
	t.before, err = storedFacts(ctx, t.tx.Queries, t.keys)
	for mac, f := range t.facts {
		f.Host.followStart(t.before[mac].host(), f.probedAt, t.cfg)
	}
	return err
}

// saveFacts stores the keys' new facts, and their rows of the index. A host and its DPU are different keys,
// and may be with different replicas. The locks on their serials make whichever comes second see the first.
func (t *transaction) saveFacts(ctx context.Context) (err error) {
	added, removed := t.reindex()
	serials := column.Of(t.indexKeys(t.keys), func(key indexKey) inventory.Serial { return key.serial })
	if err := t.tx.LockSerials(ctx, serials); err != nil {
		return err
	}
	t.formerHolders, err = t.holders(ctx, t.moved, maxHolders)
	if err != nil {
		return err
	}
	var put, drop []inventory.MAC
	var docs [][]byte
	for _, mac := range t.changed {
		if f := t.facts[mac]; f != nil {
			put = append(put, mac)
			docs = append(docs, store.JSON(f))
		} else {
			drop = append(drop, mac)
		}
	}
	return store.WriteAll(
		store.Write{Rows: len(put), Do: func() error { return t.tx.FactsPut(ctx, put, docs) }},
		store.Write{Rows: len(drop), Do: func() error { return t.tx.FactsDrop(ctx, drop) }},
		store.Write{Rows: len(removed.macs), Do: func() error {
			return t.tx.SerialDrop(ctx, removed.serials, removed.roles, removed.macs)
		}},
		store.Write{Rows: len(added.macs), Do: func() error {
			return t.tx.SerialAdd(ctx, added.serials, added.roles, added.macs)
		}},
	)
}

// holders looks up keys in the index, and returns the first holders of each, by MAC.
func (t *transaction) holders(ctx context.Context, keys keySet, limit int32) (holders, error) {
	found := holders{}
	if len(keys) == 0 {
		return found, nil
	}
	var serials, roles []string
	for key := range keys {
		serials = append(serials, string(key.serial))
		roles = append(roles, string(key.role))
	}
	rows, err := t.tx.SerialHolders(ctx, serials, roles, limit)
	for _, row := range rows {
		key := indexKey{row.Serial, role(row.Role)}
		found[key] = append(found[key], row.MAC)
	}
	return found, err
}

// loadWorld reads the holders of the locked serials, and what the rules need to know of each.
func (t *transaction) loadWorld(ctx context.Context) error {
	owners, err := t.holders(ctx, t.ownerKeys(), maxHolders)
	if err != nil {
		return err
	}
	claims, err := t.holders(ctx, t.claimKeys(owners), maxHolders)
	if err != nil {
		return err
	}
	t.world.facts, err = storedFacts(ctx, t.tx.Queries, t.neighbours(owners))
	if err != nil {
		return err
	}
	maps.Copy(t.world.facts, t.facts)
	t.world.holders = owners
	maps.Copy(t.world.holders, claims)
	t.pairings, err = store.Pairings(ctx, t.tx.Queries, append(claims.all(), t.keys...))
	return err
}

func (t *transaction) wake(ctx context.Context) error {
	affected, crowded := t.affected()
	more, err := t.holders(ctx, crowded, math.MaxInt32)
	t.announce(append(affected, more.all()...))
	return err
}

func (t *transaction) savePairings(ctx context.Context) error {
	c := t.pairHosts()
	reasons := column.Of(c.put, func(mac inventory.MAC) string { return string(t.pairings[mac].Outcome.Reason) })
	docs := column.Of(c.put, func(mac inventory.MAC) []byte { return store.JSON(t.pairings[mac]) })
	return store.WriteAll(
		store.Write{Rows: len(c.put), Do: func() error { return t.tx.PairingPut(ctx, c.put, reasons, docs) }},
		store.Write{Rows: len(c.drop), Do: func() error { return t.tx.PairingDrop(ctx, c.drop) }},
		store.Write{Rows: len(c.unpaired), Do: func() error { return t.cancelCreation(ctx, c.unpaired) }},
		store.Write{Rows: len(c.paired), Do: func() error { return t.tx.DueDropRechecks(ctx, c.paired) }},
	)
}

// cancelCreation calls off what the creator had yet to do for endpoints that are no longer identified.
func (t *transaction) cancelCreation(ctx context.Context, macs []inventory.MAC) error {
	machines, err := store.Machines(ctx, t.tx.Queries, macs)
	if err != nil {
		return err
	}
	for mac := range machines {
		t.effects.Progress(mac, inventory.PhaseCreation, reason.Done())
	}
	macs = slices.DeleteFunc(macs, func(mac inventory.MAC) bool { return machines[mac] != nil })
	return t.tx.DropUnfinished(ctx, macs, inventory.PhaseCreation)
}

func (t *transaction) saveProgress(ctx context.Context) error {
	unclaimed, recheck := t.report()
	if len(unclaimed) > 0 {
		// A DPU stays a machine when its host leaves the inventory, or it leaves its host.
		machines, err := store.Machines(ctx, t.tx.Queries, unclaimed)
		if err != nil {
			return err
		}
		for mac := range machines {
			t.effects.Progress(mac, phase, reason.Done())
		}
	}
	if err := t.tx.DropProgress(ctx, t.notPassed(), phase); err != nil || len(recheck) == 0 {
		return err
	}
	rows, err := t.tx.ProgressIn(ctx, recheck, phase)
	if err != nil {
		return err
	}
	stuckFor := map[inventory.MAC]time.Duration{}
	for _, row := range rows {
		if row.State == reason.StateBlocked || row.Reason == reason.HostStarting {
			stuckFor[row.MAC] = t.now.Sub(row.Since)
		}
	}
	waits := t.recheckWaits(recheck, stuckFor)
	scheduled, err := t.tx.DueRechecks(ctx, slices.Collect(maps.Keys(waits)))
	for _, row := range scheduled {
		waits.dropIfCovered(row.MAC, row.At.Sub(t.now))
	}
	t.effects.Add(waits.wakes()...)
	return err
}
