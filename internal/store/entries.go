package store

import (
	"context"
	"slices"

	"github.com/muster/muster/internal/model/effect"
	"github.com/muster/muster/pkg/inventory"
)

// No stage subscribes to ExpectedChanged, since most entries are imported before their BMCs are plugged in,
// and no stage has work for those. This file wakes the stages for the rest.

// writeEntryWakes wakes the probed BMCs whose entries have changed. Any other BMC may get its lease and be read
// without its entry before this transaction commits, so those are stored, and looked at after the commit.
func (tx *Tx) writeEntryWakes(ctx context.Context) error {
	var macs []inventory.MAC
	for _, e := range tx.List {
		if event, ok := e.(effect.Event); ok && event.Subject == inventory.ExpectedChanged {
			macs = append(macs, event.MAC)
		}
	}
	unprobed, err := tx.wakeProbed(ctx, macs)
	if err != nil || len(unprobed) == 0 {
		return err
	}
	tx.OnCommit(func() { _ = tx.store.WakeChangedEntries(ctx) }) // After a failure, the background tasks do it.
	return tx.ChangedEntriesAdd(ctx, unprobed)
}

// WakeChangedEntries wakes the BMCs that may have been read while their entries were being changed,
// and those that have an address. A BMC that has none yet meets its new entry when it takes a lease.
func (s *Store) WakeChangedEntries(ctx context.Context) error {
	return s.Do(ctx, nil, func(ctx context.Context, tx *Tx) error {
		rows, err := tx.ChangedEntriesTake(ctx)
		if err != nil {
			return err
		}
		unprobed, err := tx.wakeProbed(ctx, slices.Concat(rows...))
		if err != nil || len(unprobed) == 0 {
			return err
		}
		addressed, err := tx.ChangedEntriesAddressed(ctx, unprobed)
		for _, mac := range addressed {
			tx.Wake(inventory.PhaseExploration, mac, 0)
		}
		return err
	})
}

// wakeProbed wakes the phases that read an entry, for the BMCs whose first probe has begun. It returns the others.
func (tx *Tx) wakeProbed(ctx context.Context, macs []inventory.MAC) (unprobed []inventory.MAC, _ error) {
	if len(macs) == 0 {
		return nil, nil
	}
	rows, err := tx.ChangedEntriesProbed(ctx, macs)
	probed := make(map[inventory.MAC]bool, len(rows))
	for _, mac := range rows {
		probed[mac] = true
		tx.Wake(inventory.PhaseExploration, mac, 0)
		tx.Wake(inventory.PhasePreingestion, mac, 0)
		tx.Wake(inventory.PhaseIdentification, mac, 0)
	}
	return slices.DeleteFunc(macs, func(mac inventory.MAC) bool { return probed[mac] }), err
}
