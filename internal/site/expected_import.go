package site

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	"github.com/muster/muster/internal/expected"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/inventory"
)

// ImportOptions says how a file is imported.
type ImportOptions struct {
	expected.Options

	// Replace removes the entries that the file leaves out, of the kinds for which it has a list.
	Replace bool
	DryRun  bool
	// Confirm, unless it is nil, must be the Confirmation of what is removed, or ConfirmAny.
	Confirm *string
}

// ConfirmAny confirms whatever a replace removes.
const ConfirmAny = "any"

// Imported says what an import did, or would do.
type Imported struct {
	Added        []inventory.MAC `json:"added" nullable:"false"`
	Changed      []inventory.MAC `json:"changed" nullable:"false"`
	Removed      []inventory.MAC `json:"removed" nullable:"false"`
	RemovedRacks []string        `json:"removed_racks,omitempty"`
	Unchanged    int             `json:"unchanged"`
	DryRun       bool            `json:"dry_run"`
	Warnings     []string        `json:"warnings" nullable:"false"`
	Entries      []EntryChange   `json:"entries,omitempty" doc:"In a dry run, each entry that would be added, changed or removed."`
	Confirmation string          `json:"confirmation,omitempty" doc:"Pass it back as confirm, to remove exactly these entries and racks."`
}

// Import stores a file's entries, all or none. What is wrong with the file is an expected.Problems.
func (s Site) Import(ctx context.Context, name string, data []byte, opts ImportOptions) (result *Imported, err error) {
	file, err := opts.Parse(name, data)
	if err != nil {
		return nil, err
	}
	err = s.editInventory(ctx, opts.DryRun, func(ctx context.Context, tx *store.Tx) error {
		result = &Imported{Added: []inventory.MAC{}, Changed: []inventory.MAC{}, Removed: []inventory.MAC{}, DryRun: opts.DryRun, Warnings: append([]string{}, file.Warnings...)}
		changed, err := s.compare(ctx, tx, file, result)
		if err != nil {
			return err
		}
		if opts.Replace {
			if err := s.leftOut(ctx, tx, file, result); err != nil {
				return err
			}
			if err := result.confirm(opts); err != nil {
				return err
			}
		}
		if err := s.writeEntries(ctx, tx, name, changed, result.Removed); err != nil {
			return err
		}
		return storeRacks(ctx, tx, file.Racks, opts.Replace)
	})
	if err != nil {
		return nil, err
	}
	result.Warnings = append(result.Warnings, s.unreachableEntries(file)...)
	return result, nil
}

// compare sorts the entries into the result, and returns those that must be written.
func (s Site) compare(ctx context.Context, tx *store.Tx, file *expected.File, result *Imported) (changed []expected.Entry, _ error) {
	// Only so many stored entries are in memory beside the file's.
	const batch = 2000
	changed = make([]expected.Entry, 0, len(file.Entries))
	for entries := range slices.Chunk(file.Entries, batch) {
		macs := make([]inventory.MAC, len(entries))
		for i, e := range entries {
			macs[i] = e.BMCMAC
		}
		stored, err := s.storedEntries(ctx, tx, macs)
		if err != nil {
			return nil, err
		}
		changed = result.sort(entries, stored, changed)
	}
	return changed, nil
}

// sort appends to changed the entries that differ from those stored.
func (r *Imported) sort(entries []expected.Entry, stored map[inventory.MAC]*inventory.Expected, changed []expected.Entry) []expected.Entry {
	for _, e := range entries {
		old := stored[e.BMCMAC]
		if old == nil {
			r.Added, changed = append(r.Added, e.BMCMAC), append(changed, e)
			r.preview(ActionAdd, &e.Expected, nil)
			continue
		}
		if e.KeepPassword {
			e.Login.Password = old.Login.Password
		}
		if fields := expected.Diff(old, &e.Expected); len(fields) > 0 {
			r.Changed, changed = append(r.Changed, e.BMCMAC), append(changed, e)
			r.preview(ActionChange, &e.Expected, fields)
		} else {
			r.Unchanged++
		}
	}
	return changed
}

func (r *Imported) preview(action EntryAction, e *inventory.Expected, fields []expected.FieldChange) {
	if r.DryRun {
		r.Entries = append(r.Entries, entryChange(action, e, fields))
	}
}

// leftOut adds to the result what a replace removes.
func (s Site) leftOut(ctx context.Context, tx *store.Tx, file *expected.File, result *Imported) error {
	listed := store.Index(file.Entries, func(e *expected.Entry) inventory.MAC { return e.BMCMAC })
	all, err := tx.ExpectedOfKinds(ctx, store.Strings(file.Kinds))
	if err != nil {
		return err
	}
	result.Removed = append(result.Removed, slices.DeleteFunc(all, func(mac inventory.MAC) bool { return listed[mac] != nil })...)
	if result.DryRun {
		entries, err := store.Entries(ctx, tx.Queries, result.Removed)
		if err != nil {
			return err
		}
		for _, mac := range result.Removed {
			result.preview(ActionRemove, entries[mac], nil)
		}
	}
	if file.Racks != nil {
		result.RemovedRacks, err = tx.SurveyRacksOtherThan(ctx, rackIDs(file.Racks))
	}
	return err
}

// confirm names the set of removals, and refuses it unless that is what the caller saw.
func (r *Imported) confirm(opts ImportOptions) error {
	if len(r.Removed)+len(r.RemovedRacks) == 0 {
		return nil
	}
	sum := sha256.Sum256(slices.Concat(store.JSON(r.Removed), store.JSON(r.RemovedRacks)))
	switch name := hex.EncodeToString(sum[:12]); {
	case opts.DryRun:
		r.Confirmation = name
	case opts.Confirm == nil || *opts.Confirm == ConfirmAny || *opts.Confirm == name:
	case *opts.Confirm == "":
		return Conflict.errorf("nothing was imported: the replace would remove %s, which needs confirming; a dry run gives the value for confirm", r.Removals())
	default:
		return Conflict.errorf("nothing was imported: the replace would now remove %s, other than those confirmed; try again", r.Removals())
	}
	return nil
}

// Removals counts what is removed, in words.
func (r *Imported) Removals() string {
	var parts []string
	count := func(n int, one, many string) {
		if n == 1 {
			parts = append(parts, "1 "+one)
		} else if n > 1 {
			parts = append(parts, strconv.Itoa(n)+" "+many)
		}
	}
	count(len(r.Removed), "entry", "entries")
	count(len(r.RemovedRacks), "rack", "racks")
	return strings.Join(parts, " and ")
}
