package command

import (
	"context"
	"errors"
	"slices"

	"github.com/muster/muster/internal/operator/expected"
	"github.com/muster/muster/internal/operator/expected/reconcile"
	"github.com/muster/muster/internal/operator/refusal"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

func entryChange(action client.EntryAction, e *inventory.Expected, fields []client.FieldChange) client.EntryChange {
	change := client.EntryChange{Action: action, MAC: e.BMCMAC, Kind: e.Kind, Serial: e.Serial, Rack: e.Rack, Slot: e.Slot}
	for _, field := range fields {
		change.Fields = append(change.Fields, client.FieldChange(field))
	}
	return change
}

// AddExpected stores one entry, for a MAC that has no entry.
func (s Runner) AddExpected(ctx context.Context, edit expected.Edit) (result *client.EditedEntry, _ error) {
	file, err := edit.New()
	if err != nil {
		return nil, refusedEdit(err)
	}
	err = s.editInventory(ctx, false, func(ctx context.Context, tx *store.Tx) error {
		e := file.Entries[0]
		if err := refuseListed(ctx, tx, e.BMCMAC); err != nil {
			return err
		}
		racks, err := s.admit(ctx, tx, &e)
		if err != nil {
			return err
		}
		if err := s.writeEntries(ctx, tx, "", []expected.Entry{e}, nil); err != nil {
			return err
		}
		result = s.edited(file, entryChange(client.ActionAdd, &e.Expected, nil))
		return warnOfClashes(ctx, tx, result, racks, reconcile.DeviceOf(&e))
	})
	return result, refusedEdit(err)
}

// admit fits a new entry to the stored entries: it replaces its pending entry, and takes its rack's stored spelling.
func (s Runner) admit(ctx context.Context, tx *store.Tx, e *expected.Entry) (*reconcile.RackNames, error) {
	racks, err := rackNames(ctx, tx)
	if err != nil {
		return nil, err
	}
	e.Rack = racks.Respell(e.Rack, "")
	return racks, s.inheritPending(ctx, tx, e)
}

func warnOfClashes(
	ctx context.Context, tx *store.Tx, e *client.EditedEntry, racks *reconcile.RackNames, d reconcile.Device,
) error {
	shared, err := clashes(ctx, tx, racks, []reconcile.Device{d})
	e.Warnings = append(e.Warnings, slices.Concat(racks.Warnings(), shared)...)
	return err
}

// SetExpected changes some values of one entry. With a new MAC, it keeps all the rest.
func (s Runner) SetExpected(ctx context.Context, key string, edit expected.Edit) (result *client.EditedEntry, _ error) {
	err := s.withEntry(ctx, key, func(ctx context.Context, tx *store.Tx, old *inventory.Expected, pendingKey string) error {
		file, err := edit.Apply(*old)
		if err != nil {
			return err
		}
		e := &file.Entries[0]
		racks, err := rackNames(ctx, tx)
		if err != nil {
			return err
		}
		if edit.Rack != nil {
			e.Rack = racks.Respell(e.Rack, "")
		}
		result = s.edited(file, entryChange(client.ActionChange, &e.Expected, expected.Diff(old, &e.Expected)))
		device := reconcile.DeviceOf(e)
		switch {
		case len(result.Fields) == 0:
			device.Key = pendingKey
		case e.Pending():
			device.Key, err = s.changePending(ctx, tx, pendingKey, e)
		case pendingKey != "":
			err = s.completePending(ctx, tx, pendingKey, *e)
		case e.BMCMAC == old.BMCMAC:
			err = s.writeEntries(ctx, tx, "", file.Entries, nil)
		default:
			err = s.correctMAC(ctx, tx, old.BMCMAC, *e)
		}
		if err != nil {
			return err
		}
		return warnOfClashes(ctx, tx, result, racks, device)
	})
	return result, refusedEdit(err)
}

// correctMAC puts an entry under another MAC, and remembers the former MAC in case an old file names it.
func (s Runner) correctMAC(ctx context.Context, tx *store.Tx, from inventory.MAC, e expected.Entry) error {
	if err := refuseListed(ctx, tx, e.BMCMAC); err != nil {
		return err
	}
	if err := tx.CorrectionsFollow(ctx, e.BMCMAC, from); err != nil {
		return err
	}
	moves := []move{{from: from, to: e.BMCMAC}}
	if err := s.moveAndWrite(ctx, tx, "", []expected.Entry{e}, nil, moves); err != nil {
		return err
	}
	return tx.CorrectionPut(ctx, from, e.BMCMAC)
}

// RemoveExpected removes one entry. A machine that was made from it stays.
func (s Runner) RemoveExpected(ctx context.Context, key string) (result *client.EditedEntry, _ error) {
	err := s.withEntry(ctx, key, func(ctx context.Context, tx *store.Tx, old *inventory.Expected, pendingKey string) error {
		result = &client.EditedEntry{EntryChange: entryChange(client.ActionRemove, old, nil), Warnings: []string{}}
		if pendingKey != "" {
			return tx.PendingDrop(ctx, []string{pendingKey})
		}
		macs := []inventory.MAC{old.BMCMAC}
		machines, err := tx.MachinesByBMC(ctx, macs)
		if err != nil {
			return err
		}
		for _, m := range machines {
			warning := "its machine stays until you run `muster machines delete " + m.ID.String() + "`"
			result.Warnings = append(result.Warnings, warning)
		}
		return s.writeEntries(ctx, tx, "", nil, macs)
	})
	return result, err
}

// entryFunc gets an entry with its logins. pendingKey is empty unless the entry has no MAC yet.
type entryFunc func(ctx context.Context, tx *store.Tx, e *inventory.Expected, pendingKey string) error

// withEntry runs fn on the entry that a key stands for, while nothing else can change it.
func (s Runner) withEntry(ctx context.Context, key string, fn entryFunc) error {
	found, err := s.ExpectedEntry(ctx, key)
	if err != nil {
		return err
	}
	return s.editInventory(ctx, false, func(ctx context.Context, tx *store.Tx) error {
		if found.BMCMAC.IsZero() {
			return s.withPendingEntry(ctx, tx, key, fn)
		}
		stored, err := s.storedEntries(ctx, tx, []inventory.MAC{found.BMCMAC})
		if err != nil {
			return err
		}
		if stored[found.BMCMAC] == nil {
			return refusal.Conflict.Errorf("the entry of %s was removed just now", found.BMCMAC)
		}
		return fn(ctx, tx, stored[found.BMCMAC], "")
	})
}

func refuseListed(ctx context.Context, tx *store.Tx, mac inventory.MAC) error {
	entries, err := store.Entries(ctx, tx.Queries, []inventory.MAC{mac})
	if e := entries[mac]; e != nil {
		return refusal.Conflict.Errorf("%s has an entry already, with the serial %s: "+
			"use `muster expected set` or `muster expected remove` on it", mac, e.Serial)
	}
	return err
}

func (s Runner) edited(file *expected.File, change client.EntryChange) *client.EditedEntry {
	warnings := append([]string{}, slices.Concat(file.Warnings, s.unreachableEntries(file))...)
	return &client.EditedEntry{EntryChange: change, Warnings: warnings}
}

// refusedEdit rewords the problems of a file for a request that had no file.
func refusedEdit(err error) error {
	problems, ok := errors.AsType[expected.Problems](err)
	if !ok {
		return err
	}
	message := "nothing was changed"
	for _, p := range problems {
		p.Where = ""
		message += "; " + p.String()
	}
	return refusal.Invalid.Errorf("%s", message)
}
