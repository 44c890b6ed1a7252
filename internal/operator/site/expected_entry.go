package site

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/muster/muster/internal/operator/expected"
	"github.com/muster/muster/internal/operator/expected/reconcile"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/inventory"
)

// EntryChange says what happens to one entry. It never holds a login.
type EntryChange struct {
	Action EntryAction            `json:"action" enum:"add,change,remove"`
	MAC    inventory.MAC          `json:"bmc_mac"`
	Kind   inventory.Kind         `json:"kind"`
	Serial string                 `json:"serial"`
	Rack   string                 `json:"rack,omitempty"`
	Slot   string                 `json:"slot,omitempty"`
	Fields []expected.FieldChange `json:"fields,omitempty" doc:"For a change, what differs."`
}

func entryChange(action EntryAction, e *inventory.Expected, fields []expected.FieldChange) EntryChange {
	return EntryChange{Action: action, MAC: e.BMCMAC, Kind: e.Kind, Serial: e.Serial, Rack: e.Rack, Slot: e.Slot, Fields: fields}
}

// EditedEntry says what a request did to one entry.
type EditedEntry struct {
	EntryChange

	Warnings []string `json:"warnings" nullable:"false"`
}

// ExpectedEntry returns the one entry that a key stands for, without its login.
func (s Site) ExpectedEntry(ctx context.Context, key string) (*inventory.Expected, error) {
	e, err := s.entryWithMAC(ctx, key)
	if refusal, ok := errors.AsType[*Error](err); !ok || refusal.Fault != NotFound {
		return e, err
	}
	pending, pendingErr := s.findPending(ctx, s.Store.Queries, key)
	if pending == nil {
		return nil, cmp.Or(pendingErr, err)
	}
	return pending.Expected, nil
}

func (s Site) entryWithMAC(ctx context.Context, key string) (*inventory.Expected, error) {
	if mac, err := inventory.ParseMAC(key); err == nil {
		entries, err := store.Entries(ctx, s.Store.Queries, []inventory.MAC{mac})
		if err != nil || entries[mac] != nil {
			return entries[mac], err
		}
	}
	macs, err := s.resolve(ctx, key, false)
	if err != nil {
		return nil, err
	}
	// A serial may also be that of a stranger: the very BMC whose MAC the entry has wrong.
	entries, err := store.Entries(ctx, s.Store.Queries, macs)
	if err != nil {
		return nil, err
	}
	switch found := slices.SortedFunc(maps.Keys(entries), inventory.MAC.Compare); len(found) {
	case 0:
		return nil, NotFound.errorf("%s has no entry: `muster expected add` makes one for a host, switch or shelf", macs[0])
	case 1:
		return entries[found[0]], nil
	default:
		return nil, Conflict.errorf("%q stands for several entries, %v: name one by its MAC", key, found)
	}
}

// AddExpected stores one entry, for a MAC that has none.
func (s Site) AddExpected(ctx context.Context, edit expected.Edit) (result *EditedEntry, _ error) {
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
		result = s.edited(file, entryChange(ActionAdd, &e.Expected, nil))
		return result.warnOfClashes(ctx, tx, racks, reconcile.DeviceOf(&e))
	})
	return result, refusedEdit(err)
}

// admit fits a new entry to the stored ones: it takes the place of its pending entry, and its rack's spelling.
func (s Site) admit(ctx context.Context, tx *store.Tx, e *expected.Entry) (*reconcile.RackNames, error) {
	racks, err := rackNames(ctx, tx)
	if err != nil {
		return nil, err
	}
	e.Rack = racks.Respell(e.Rack, "")
	return racks, s.inheritPending(ctx, tx, e)
}

func (e *EditedEntry) warnOfClashes(ctx context.Context, tx *store.Tx, racks *reconcile.RackNames, d reconcile.Device) error {
	shared, err := clashes(ctx, tx, racks, []reconcile.Device{d})
	e.Warnings = append(e.Warnings, slices.Concat(racks.Warnings(), shared)...)
	return err
}

// SetExpected changes some values of one entry. With a new MAC, it keeps all the rest.
func (s Site) SetExpected(ctx context.Context, key string, edit expected.Edit) (result *EditedEntry, _ error) {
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
		result = s.edited(file, entryChange(ActionChange, &e.Expected, expected.Diff(old, &e.Expected)))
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
		return result.warnOfClashes(ctx, tx, racks, device)
	})
	return result, refusedEdit(err)
}

// correctMAC puts an entry under another MAC, and remembers the former one for when an old file names it.
func (s Site) correctMAC(ctx context.Context, tx *store.Tx, from inventory.MAC, e expected.Entry) error {
	if err := refuseListed(ctx, tx, e.BMCMAC); err != nil {
		return err
	}
	if err := tx.CorrectionsFollow(ctx, e.BMCMAC, from); err != nil {
		return err
	}
	if err := s.moveAndWrite(ctx, tx, "", []expected.Entry{e}, nil, []move{{from: from, to: e.BMCMAC}}); err != nil {
		return err
	}
	return tx.CorrectionPut(ctx, from, e.BMCMAC)
}

// RemoveExpected removes one entry. A machine that was made from it stays.
func (s Site) RemoveExpected(ctx context.Context, key string) (result *EditedEntry, _ error) {
	err := s.withEntry(ctx, key, func(ctx context.Context, tx *store.Tx, old *inventory.Expected, pendingKey string) error {
		result = &EditedEntry{entryChange(ActionRemove, old, nil), []string{}}
		if pendingKey != "" {
			return tx.PendingDrop(ctx, []string{pendingKey})
		}
		macs := []inventory.MAC{old.BMCMAC}
		machines, err := tx.MachinesByBMC(ctx, macs)
		if err != nil {
			return err
		}
		for _, m := range machines {
			result.Warnings = append(result.Warnings, "its machine stays until you run `muster machines delete "+m.ID.String()+"`")
		}
		return s.writeEntries(ctx, tx, "", nil, macs)
	})
	return result, err
}

// entryFunc gets an entry with its logins. pendingKey is empty unless the entry has no MAC yet.
type entryFunc func(ctx context.Context, tx *store.Tx, e *inventory.Expected, pendingKey string) error

// withEntry runs fn on the entry that a key stands for, while nothing else can change it.
func (s Site) withEntry(ctx context.Context, key string, fn entryFunc) error {
	found, err := s.ExpectedEntry(ctx, key)
	if err != nil {
		return err
	}
	return s.editInventory(ctx, false, func(ctx context.Context, tx *store.Tx) error {
		if found.BMCMAC.IsZero() {
			pending, err := s.findPending(ctx, tx.Queries, key)
			if pending == nil {
				return cmp.Or(err, Conflict.errorf("the entry of %q was changed just now", key))
			}
			return fn(ctx, tx, pending.Expected, pending.key)
		}
		stored, err := s.storedEntries(ctx, tx, []inventory.MAC{found.BMCMAC})
		if err != nil {
			return err
		}
		if stored[found.BMCMAC] == nil {
			return Conflict.errorf("the entry of %s was removed just now", found.BMCMAC)
		}
		return fn(ctx, tx, stored[found.BMCMAC], "")
	})
}

func refuseListed(ctx context.Context, tx *store.Tx, mac inventory.MAC) error {
	entries, err := store.Entries(ctx, tx.Queries, []inventory.MAC{mac})
	if e := entries[mac]; e != nil {
		return Conflict.errorf("%s has an entry already, with the serial %s: use `muster expected set` or `muster expected remove` on it", mac, e.Serial)
	}
	return err
}

func (s Site) edited(file *expected.File, change EntryChange) *EditedEntry {
	return &EditedEntry{change, append(append([]string{}, file.Warnings...), s.unreachableEntries(file)...)}
}

// refusedEdit rewords the problems of a file for a request that had none.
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
	return Invalid.errorf("%s", message)
}
