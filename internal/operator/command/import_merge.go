package command

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/muster/muster/internal/operator/expected"
	"github.com/muster/muster/internal/operator/expected/reconcile"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// entryBatch is how many entries are read or written at once, so that few are in memory twice.
const entryBatch = 2000

// importer carries out one import in one transaction.
type importer struct {
	tx     siteTx
	name   string
	file   *expected.File
	opts   ImportOptions
	plan   *reconcile.Plan
	result *client.Imported

	pending     []reconcile.Device
	pendingKeys *reconcile.PendingKeys
	// kept and keptPending are the stored entries that some row stands for.
	kept        map[inventory.MAC]bool
	keptPending map[string]bool

	// What is to be written.
	changed     []*expected.Entry
	moves       moves
	putPending  []pendingEntry
	dropPending []string
}

// known reads what the file's rows may stand for.
func (im *importer) known(ctx context.Context, racks *reconcile.RackNames) (reconcile.Known, error) {
	known := reconcile.Known{
		Stored:    map[inventory.MAC]inventory.Serial{},
		Corrected: map[inventory.MAC]inventory.MAC{},
		Explored:  map[inventory.MAC]bool{},
		Pending:   im.pending,
	}
	var macs []inventory.MAC
	for _, e := range im.file.Entries {
		if !e.Pending() {
			macs = append(macs, e.BMCMAC)
		}
	}
	stored, err := im.tx.ExpectedSerialsOf(ctx, macs)
	if err != nil {
		return known, err
	}
	for _, row := range stored {
		known.Stored[row.MAC] = row.Serial
	}
	corrections, err := im.tx.CorrectionsOf(ctx, macs)
	if err != nil {
		return known, err
	}
	for _, c := range corrections {
		known.Corrected[c.Former] = c.MAC
	}
	wanted := make([]reconcile.Device, 0, len(im.file.Entries)-len(stored))
	for i := range im.file.Entries {
		switch e := &im.file.Entries[i]; {
		case e.Pending():
			wanted = append(wanted, reconcile.DeviceOf(e))
		case !known.Settled(e):
			wanted = append(wanted, reconcile.Device{Serial: reconcile.DeviceOf(e).Serial})
		}
	}
	known.Similar, err = im.tx.devicesSharing(ctx, racks, wanted, nil)
	if err != nil {
		return known, err
	}
	similar := column.Of(known.Similar, func(d reconcile.Device) inventory.MAC { return d.MAC })
	explored, err := im.tx.ExploredAmong(ctx, similar)
	for _, mac := range explored {
		known.Explored[mac] = true
	}
	return known, err
}

// merge fits each row to its stored entry, and notes what must be written.
func (im *importer) merge(ctx context.Context, matches []reconcile.Match) error {
	for start := 0; start < len(matches); start += entryBatch {
		batch := matches[start:min(start+entryBatch, len(matches))]
		var macs []inventory.MAC
		var keys []string
		for _, m := range batch {
			if m.PendingKey != "" {
				keys = append(keys, m.PendingKey)
			} else if !m.MAC.IsZero() {
				macs = append(macs, m.MAC)
			}
		}
		stored, err := im.tx.storedEntries(ctx, macs)
		if err != nil {
			return err
		}
		pending, err := im.tx.storedPending(ctx, keys)
		if err != nil {
			return err
		}
		for i, m := range batch {
			old := stored[m.MAC]
			if m.PendingKey != "" {
				old = pending[m.PendingKey]
			}
			if err := im.mergeRow(&im.file.Entries[start+i], m, old); err != nil {
				return err
			}
		}
	}
	return nil
}

func (im *importer) mergeRow(e *expected.Entry, m reconcile.Match, old *inventory.Expected) error {
	im.kept[m.MAC] = true
	im.keptPending[m.PendingKey] = true
	if m.LeftOut {
		im.result.Unchanged++
		e.Expected = inventory.Expected{Kind: old.Kind, BMCMAC: old.BMCMAC, BMCIP: old.BMCIP}
		return nil
	}
	changes := im.plan.Apply(e, old)
	action := client.ActionChange
	switch {
	case e.Pending():
		im.notePending(e, m.PendingKey, old == nil || len(changes) > 0)
		if old == nil {
			action = client.ActionAdd
		}
	case m.MAC.IsZero():
		action = client.ActionAdd
		im.result.Added = append(im.result.Added, e.BMCMAC)
		im.changed = append(im.changed, e)
		if m.PendingKey != "" {
			im.dropPending = append(im.dropPending, m.PendingKey)
		}
	case len(changes) == 0:
		im.result.Unchanged++
	default:
		im.result.Changed = append(im.result.Changed, e.BMCMAC)
		im.changed = append(im.changed, e)
		if m.MAC != e.BMCMAC {
			im.moves[m.MAC] = e.BMCMAC
		}
	}
	if old == nil || len(changes) > 0 {
		im.preview(action, &e.Expected, changes)
	}
	return im.plan.Hold(&e.Expected, changes)
}

func (im *importer) notePending(e *expected.Entry, formerKey string, differs bool) {
	key := im.pendingKeys.Assign(reconcile.DeviceOf(e), formerKey)
	im.result.Pending = append(im.result.Pending, key)
	if formerKey != "" && formerKey != key {
		im.dropPending = append(im.dropPending, formerKey)
	}
	if differs || formerKey != key {
		im.putPending = append(im.putPending, pendingEntry{key, &e.Expected})
	}
}

// mergeRacks is merge for the file's list of racks.
func (im *importer) mergeRacks(ctx context.Context) error {
	racks := im.file.Racks
	for start := 0; start < len(racks); start += entryBatch {
		batch := racks[start:min(start+entryBatch, len(racks))]
		rows, err := im.tx.RackEntriesOf(ctx, rackIDs(batch))
		if err != nil {
			return err
		}
		stored := map[string]inventory.ExpectedRack{}
		for _, row := range rows {
			var rack inventory.ExpectedRack
			if err := json.Unmarshal(row.Entry, &rack); err != nil {
				return err
			}
			stored[row.ID] = rack
		}
		for i := range batch {
			old, exists := stored[batch[i].ID]
			changed := reconcile.MergeRack(im.file, start+i, old, im.opts.Replace)
			if changed || !exists {
				im.result.ChangedRacks = append(im.result.ChangedRacks, batch[i].ID)
			}
			asEntry := inventory.Expected{Name: old.Name, SKU: old.Profile, Labels: old.Labels}
			if err := im.plan.Hold(&asEntry, nil); err != nil {
				return err
			}
		}
	}
	return nil
}

// findRemovals adds to the result what a replace removes. It goes by the kinds that the entries have
// after the merge, so that a file of stored switches with no column of kinds removes no host.
func (im *importer) findRemovals(ctx context.Context) error {
	kinds := map[inventory.Kind]bool{}
	for _, kind := range im.file.Kinds {
		kinds[kind] = true
	}
	for _, e := range im.file.Entries {
		kinds[e.Kind] = true
	}
	for _, mac := range im.file.PassedOver {
		im.kept[mac] = true
	}
	all, err := im.tx.ExpectedOfKinds(ctx, column.Strings(slices.Collect(maps.Keys(kinds))))
	if err != nil {
		return err
	}
	r := im.result
	r.Removed = append(r.Removed, slices.DeleteFunc(all, func(mac inventory.MAC) bool { return im.kept[mac] })...)
	if err := im.previewRemovals(ctx); err != nil {
		return err
	}
	for _, d := range im.pending {
		if kinds[d.Kind] && !im.keptPending[d.Key] {
			r.RemovedPending = append(r.RemovedPending, d.Key)
			e := inventory.Expected{Kind: d.Kind, Serial: string(d.Serial), Rack: d.Rack, Slot: d.Slot}
			im.preview(client.ActionRemove, &e, nil)
		}
	}
	if im.file.Racks != nil {
		r.RemovedRacks, err = im.tx.SurveyRacksOtherThan(ctx, rackIDs(im.file.Racks))
	}
	return err
}

func (im *importer) previewRemovals(ctx context.Context) error {
	if !im.result.DryRun {
		return nil
	}
	for macs := range slices.Chunk(im.result.Removed, entryBatch) {
		entries, err := store.Entries(ctx, im.tx.Queries, macs)
		if err != nil {
			return err
		}
		for _, mac := range macs {
			im.preview(client.ActionRemove, entries[mac], nil)
		}
	}
	return nil
}

func (im *importer) write(ctx context.Context) error {
	if err := im.tx.moveEntries(ctx, im.changed, im.result.Removed, im.moves); err != nil {
		problems, _ := errors.AsType[expected.Problems](err)
		for i := range problems {
			problems[i].Where = im.place(problems[i].Where)
		}
		return err
	}
	im.changed = nil
	if err := im.tx.PendingDrop(ctx, slices.Concat(im.dropPending, im.result.RemovedPending)); err != nil {
		return err
	}
	if err := im.tx.storePending(ctx, im.putPending); err != nil || im.file.Racks == nil {
		return err
	}
	ids := rackIDs(im.file.Racks)
	if err := im.tx.RackPut(ctx, ids, column.Of(im.file.Racks, store.JSON)); err != nil || !im.opts.Replace {
		return err
	}
	return im.tx.RackKeepOnly(ctx, ids)
}

func rackIDs(racks []inventory.ExpectedRack) []string {
	return column.Of(racks, func(rack inventory.ExpectedRack) string { return rack.ID })
}

// rows returns the file's devices as they are now stored, without the rows that were left out.
func (im *importer) rows(matches []reconcile.Match) []reconcile.Device {
	devices := make([]reconcile.Device, 0, len(matches))
	keys := im.result.Pending
	for i, m := range matches {
		if m.LeftOut {
			continue
		}
		d := reconcile.DeviceOf(&im.file.Entries[i])
		if d.MAC.IsZero() {
			d.Key, keys = keys[0], keys[1:]
		}
		devices = append(devices, d)
	}
	return devices
}
