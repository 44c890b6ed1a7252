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
	return client.EntryChange{
		Action: action, MAC: e.BMCMAC, Kind: e.Kind, Serial: e.Serial, Rack: e.Rack, Slot: e.Slot, Fields: fields,
	}
}

// AddExpected stores one entry, for a MAC that has no entry.
func (s Runner) AddExpected(ctx context.Context, edit client.Edit) (result *client.EditedEntry, _ error) {
	file, err := expected.NewEntry(edit)
	if err != nil {
		return nil, refusedEdit(err)
	}
	err = s.editInventory(ctx, false, func(ctx context.Context, tx siteTx) error {
		e := file.Entries[0]
		if err := tx.refuseListed(ctx, e.BMCMAC); err != nil {
			return err
		}
		racks, err := tx.admit(ctx, &e)
		if err != nil {
			return err
		}
		if err := tx.writeEntries(ctx, []*expected.Entry{&e}, nil); err != nil {
			return err
		}
		result = &client.EditedEntry{EntryChange: entryChange(client.ActionAdd, &e.Expected, nil)}
		result.Warnings, err = tx.editWarnings(ctx, file, racks, reconcile.DeviceOf(&e))
		return err
	})
	return result, refusedEdit(err)
}

// admit fits a new entry to the stored entries: it replaces its pending entry, and takes its rack's stored spelling.
func (tx siteTx) admit(ctx context.Context, e *expected.Entry) (*reconcile.RackNames, error) {
	racks, err := tx.rackNames(ctx)
	if err != nil {
		return nil, err
	}
	e.Rack = racks.Respell(e.Rack, "")
	return racks, tx.inheritPending(ctx, e)
}

// editWarnings lists what the operator should know of an entry that was just written. The list is never nil.
func (tx siteTx) editWarnings(
	ctx context.Context, file *expected.File, racks *reconcile.RackNames, d reconcile.Device,
) ([]string, error) {
	shared, err := tx.clashes(ctx, racks, []reconcile.Device{d})
	all := slices.Concat(file.Warnings, tx.unreachableEntries(file), racks.Warnings(), shared)
	return append([]string{}, all...), err
}

// SetExpected changes some values of one entry. With a new MAC, it keeps all the rest.
func (s Runner) SetExpected(ctx context.Context, key string, edit client.Edit) (result *client.EditedEntry, _ error) {
	err := s.withEntry(ctx, key, func(ctx context.Context, tx siteTx, old *inventory.Expected, pending string) error {
		file, err := expected.EditEntry(edit, *old)
		if err != nil {
			return err
		}
		e := &file.Entries[0]
		racks, err := tx.rackNames(ctx)
		if err != nil {
			return err
		}
		if edit.Rack != nil {
			e.Rack = racks.Respell(e.Rack, "")
		}
		fields, device := expected.Diff(old, &e.Expected), reconcile.DeviceOf(e)
		result = &client.EditedEntry{EntryChange: entryChange(client.ActionChange, &e.Expected, fields)}
		switch {
		case len(fields) == 0:
			device.Key = pending
		case e.Pending():
			device.Key, err = tx.changePending(ctx, pending, e)
		case pending != "":
			err = tx.completePending(ctx, pending, *e)
		case e.BMCMAC == old.BMCMAC:
			err = tx.writeEntries(ctx, []*expected.Entry{e}, nil)
		default:
			err = tx.correctMAC(ctx, old.BMCMAC, *e)
		}
		if err != nil {
			return err
		}
		result.Warnings, err = tx.editWarnings(ctx, file, racks, device)
		return err
	})
	return result, refusedEdit(err)
}

// correctMAC puts an entry under another MAC, and remembers the former MAC in case an old file names it.
func (tx siteTx) correctMAC(ctx context.Context, from inventory.MAC, e expected.Entry) error {
	if err := tx.refuseListed(ctx, e.BMCMAC); err != nil {
		return err
	}
	if err := tx.CorrectionsFollow(ctx, e.BMCMAC, from); err != nil {
		return err
	}
	if err := tx.moveEntries(ctx, []*expected.Entry{&e}, nil, moves{from: e.BMCMAC}); err != nil {
		return err
	}
	return tx.CorrectionPut(ctx, from, e.BMCMAC)
}

// RemoveExpected removes one entry. A machine that was made from it stays.
func (s Runner) RemoveExpected(ctx context.Context, key string) (result *client.EditedEntry, _ error) {
	err := s.withEntry(ctx, key, func(ctx context.Context, tx siteTx, old *inventory.Expected, pending string) error {
		result = &client.EditedEntry{EntryChange: entryChange(client.ActionRemove, old, nil), Warnings: []string{}}
		if pending != "" {
			return tx.PendingDrop(ctx, []string{pending})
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
		return tx.writeEntries(ctx, nil, macs)
	})
	return result, err
}

// entryFunc gets an entry with its logins. pending is the key of an entry that has no MAC yet, or else empty.
type entryFunc func(ctx context.Context, tx siteTx, e *inventory.Expected, pending string) error

// withEntry runs fn on the entry that a key stands for, while nothing else can change it.
func (s Runner) withEntry(ctx context.Context, key string, fn entryFunc) error {
	found, err := s.ExpectedEntry(ctx, key)
	if err != nil {
		return err
	}
	return s.editInventory(ctx, false, func(ctx context.Context, tx siteTx) error {
		if found.BMCMAC.IsZero() {
			return tx.withPendingEntry(ctx, key, fn)
		}
		stored, err := tx.storedEntries(ctx, []inventory.MAC{found.BMCMAC})
		if err != nil {
			return err
		}
		if stored[found.BMCMAC] == nil {
			return refusal.Conflict.Errorf("the entry of %s was removed just now", found.BMCMAC)
		}
		return fn(ctx, tx, stored[found.BMCMAC], "")
	})
}

func (tx siteTx) refuseListed(ctx context.Context, mac inventory.MAC) error {
	entries, err := store.Entries(ctx, tx.Queries, []inventory.MAC{mac})
	if e := entries[mac]; e != nil {
		return refusal.Conflict.Errorf("%s has an entry already, with the serial %s: "+
			"use `muster expected set` or `muster expected remove` on it", mac, e.Serial)
	}
	return err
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
