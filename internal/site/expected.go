package site

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/muster/muster/internal/expected"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

// Expected lists the operator's entries by MAC, without their logins.
func (s Site) Expected(ctx context.Context, cursor string, limit int) (Page[inventory.Expected], error) {
	after, err := macCursor(cursor)
	if err != nil {
		return Page[inventory.Expected]{}, err
	}
	rows, err := s.Store.ExpectedPage(ctx, after, int32(limit))
	if err != nil {
		return Page[inventory.Expected]{}, err
	}
	entries, err := store.DecodeEntries(rows)
	if err != nil {
		return Page[inventory.Expected]{}, err
	}
	items := make([]inventory.Expected, len(rows))
	for i, row := range rows {
		items[i] = *entries[row.MAC]
	}
	return page(items, limit, func(e inventory.Expected) string { return e.BMCMAC.String() }), nil
}

// ImportOptions says how a file is imported.
type ImportOptions struct {
	// Replace removes the entries that the file leaves out, of the kinds for which it has a list.
	Replace bool
	DryRun  bool
}

// Imported says what an import did, or would do.
type Imported struct {
	Added     []inventory.MAC `json:"added" nullable:"false"`
	Changed   []inventory.MAC `json:"changed" nullable:"false"`
	Removed   []inventory.MAC `json:"removed" nullable:"false"`
	Unchanged int             `json:"unchanged"`
	DryRun    bool            `json:"dry_run"`
	Warnings  []string        `json:"warnings" nullable:"false"`
}

var errDryRun = errors.New("dry run")

// Import stores a file's entries, all or none. What is wrong with the file is an expected.Problems.
func (s Site) Import(ctx context.Context, name string, data []byte, opts ImportOptions) (result *Imported, err error) {
	file, err := expected.Parse(name, data)
	if err != nil {
		return nil, err
	}
	err = s.Store.Do(ctx, nil, func(ctx context.Context, tx *store.Tx) error {
		result = &Imported{Added: []inventory.MAC{}, Changed: []inventory.MAC{}, Removed: []inventory.MAC{}, DryRun: opts.DryRun, Warnings: append([]string{}, file.Warnings...)}
		if err := tx.AllowPauses(ctx); err != nil {
			return err
		}
		if err := tx.Lock(ctx, store.ChoreConfigure); err != nil {
			return err
		}
		changed, err := s.compare(ctx, tx, file, opts.Replace, result)
		if err != nil {
			return err
		}
		if err := s.storeEntries(ctx, tx, changed, result.Removed); err != nil {
			return err
		}
		if err := s.reserve(ctx, tx, name, changed, result.Removed); err != nil {
			return err
		}
		if err := storeRacks(ctx, tx, file.Racks, opts.Replace); err != nil || !opts.DryRun {
			return err
		}
		return errDryRun // the same checks ran, and the rollback undoes their work
	})
	if err != nil && !errors.Is(err, errDryRun) {
		return nil, err
	}
	if !s.Config.DHCP.Enabled && slices.ContainsFunc(file.Entries, func(e expected.Entry) bool { return !e.BMCIP.IsValid() }) {
		result.Warnings = append(result.Warnings, "dhcp.enabled is false, so the entries that have no bmc_ip_address will never be found")
	}
	return result, nil
}

// compare sorts the entries into the result, and returns those that must be written.
func (s Site) compare(ctx context.Context, tx *store.Tx, file *expected.File, replace bool, result *Imported) (changed []expected.Entry, _ error) {
	macs, listed := make([]inventory.MAC, len(file.Entries)), make(map[inventory.MAC]bool, len(file.Entries))
	for i, e := range file.Entries {
		macs[i], listed[e.BMCMAC] = e.BMCMAC, true
	}
	rows, err := tx.ExpectedOf(ctx, macs)
	if err != nil {
		return nil, err
	}
	stored, err := store.ImportedEntries(rows)
	if err != nil {
		return nil, err
	}
	logins := store.Index(rows, func(r *db.Expected) inventory.MAC { return r.MAC })
	for _, e := range file.Entries {
		switch old := logins[e.BMCMAC]; {
		case old == nil:
			result.Added = append(result.Added, e.BMCMAC)
		case s.sameLogin(old, e.Login) && bytes.Equal(store.JSON(stored[e.BMCMAC]), store.JSON(e.Expected)):
			result.Unchanged++
			continue
		default:
			result.Changed = append(result.Changed, e.BMCMAC)
		}
		changed = append(changed, e)
	}
	if !replace {
		return changed, nil
	}
	all, err := tx.ExpectedOfKinds(ctx, store.Strings(file.Kinds))
	for _, mac := range all {
		if !listed[mac] {
			result.Removed = append(result.Removed, mac)
		}
	}
	return changed, err
}

func (s Site) sameLogin(old *db.Expected, login inventory.Login) bool {
	password, err := s.Key.Open(old.MAC, old.Password)
	return err == nil && password == login.Password && old.Username == login.Username
}

func (s Site) storeEntries(ctx context.Context, tx *store.Tx, changed []expected.Entry, removed []inventory.MAC) error {
	var put db.ExpectedPutParams
	for _, e := range changed {
		put.MACs, put.Kinds, put.Serials = append(put.MACs, e.BMCMAC), append(put.Kinds, string(e.Kind)), append(put.Serials, string(inventory.NormalizeSerial(e.Serial)))
		put.Names, put.Racks, put.Entries = append(put.Names, e.Name), append(put.Racks, e.Rack), append(put.Entries, store.JSON(e.Expected))
		put.Usernames, put.Passwords = append(put.Usernames, e.Login.Username), append(put.Passwords, s.Key.Seal(e.BMCMAC, e.Login.Password))
		tx.Enter(e.BMCMAC, inventory.PhaseDHCP)
	}
	for _, mac := range slices.Concat(put.MACs, removed) {
		tx.Emit(inventory.ExpectedChanged, mac)
	}
	return store.WriteAll(
		store.Write{Rows: len(changed), Do: func() error { return tx.ExpectedPut(ctx, put) }},
		store.Write{Rows: len(removed), Do: func() error { return tx.ExpectedDrop(ctx, removed) }},
		store.Write{Rows: len(removed), Do: func() error { return tx.DropUnfinished(ctx, removed, inventory.PhaseDHCP) }},
	)
}

func storeRacks(ctx context.Context, tx *store.Tx, racks []inventory.ExpectedRack, replace bool) error {
	if racks == nil {
		return nil
	}
	ids, entries := make([]string, len(racks)), make([][]byte, len(racks))
	for i, rack := range racks {
		ids[i], entries[i] = rack.ID, store.JSON(rack)
	}
	if err := tx.RackPut(ctx, ids, entries); err != nil || !replace {
		return err
	}
	return tx.RackKeepOnly(ctx, ids)
}
