package site

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/muster/muster/internal/expected"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/inventory"
)

// EntryAction is what happens to an entry.
type EntryAction string

// The actions.
const (
	ActionAdd    EntryAction = "add"
	ActionChange EntryAction = "change"
	ActionRemove EntryAction = "remove"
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
func (s Site) AddExpected(ctx context.Context, edit expected.Edit) (*EditedEntry, error) {
	file, err := edit.New()
	if err != nil {
		return nil, refusedEdit(err)
	}
	e := &file.Entries[0].Expected
	err = s.editInventory(ctx, false, func(ctx context.Context, tx *store.Tx) error {
		if err := refuseListed(ctx, tx, e.BMCMAC); err != nil {
			return err
		}
		return s.writeEntries(ctx, tx, "", file.Entries, nil)
	})
	return s.edited(file, entryChange(ActionAdd, e, nil)), refusedEdit(err)
}

// SetExpected changes some values of one entry. With a new MAC, it keeps all the rest.
func (s Site) SetExpected(ctx context.Context, key string, edit expected.Edit) (result *EditedEntry, _ error) {
	err := s.withEntry(ctx, key, func(ctx context.Context, tx *store.Tx, old *inventory.Expected) error {
		file, err := edit.Apply(*old)
		if err != nil {
			return err
		}
		e := &file.Entries[0].Expected
		switch result = s.edited(file, entryChange(ActionChange, e, expected.Diff(old, e))); {
		case len(result.Fields) == 0:
			return nil
		case e.BMCMAC == old.BMCMAC:
			return s.writeEntries(ctx, tx, "", file.Entries, nil)
		default:
			return s.moveEntry(ctx, tx, old.BMCMAC, file.Entries[0])
		}
	})
	return result, refusedEdit(err)
}

// moveEntry puts an entry under another MAC. An operator's pause goes with it.
func (s Site) moveEntry(ctx context.Context, tx *store.Tx, from inventory.MAC, e expected.Entry) error {
	if err := refuseListed(ctx, tx, e.BMCMAC); err != nil {
		return err
	}
	old := []inventory.MAC{from}
	rows, err := tx.ExpectedOf(ctx, old)
	if err != nil {
		return err
	}
	if err := s.writeEntries(ctx, tx, "", []expected.Entry{e}, old); err != nil || !rows[0].Paused {
		return err
	}
	_, err = tx.ExpectedPause(ctx, true, e.BMCMAC)
	return err
}

// RemoveExpected removes one entry. A machine that was made from it stays.
func (s Site) RemoveExpected(ctx context.Context, key string) (result *EditedEntry, _ error) {
	err := s.withEntry(ctx, key, func(ctx context.Context, tx *store.Tx, old *inventory.Expected) error {
		macs := []inventory.MAC{old.BMCMAC}
		result = &EditedEntry{entryChange(ActionRemove, old, nil), []string{}}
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

// withEntry runs fn on the entry that a key stands for, with its logins, while nothing else can change it.
func (s Site) withEntry(ctx context.Context, key string, fn func(context.Context, *store.Tx, *inventory.Expected) error) error {
	found, err := s.ExpectedEntry(ctx, key)
	if err != nil {
		return err
	}
	return s.editInventory(ctx, false, func(ctx context.Context, tx *store.Tx) error {
		stored, err := s.storedEntries(ctx, tx, []inventory.MAC{found.BMCMAC})
		if err != nil {
			return err
		}
		if stored[found.BMCMAC] == nil {
			return Conflict.errorf("the entry of %s was removed just now", found.BMCMAC)
		}
		return fn(ctx, tx, stored[found.BMCMAC])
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
