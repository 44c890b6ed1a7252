package site

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	"github.com/muster/muster/internal/operator/expected"
	"github.com/muster/muster/internal/operator/expected/parse"
	"github.com/muster/muster/internal/operator/expected/reconcile"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/inventory"
)

// ImportOptions says how a file is imported.
type ImportOptions struct {
	parse.Options

	// Replace removes the entries that the file leaves out, of the kinds for which it has a list,
	// and clears the values that it does not mention.
	Replace bool
	DryRun  bool
	// Confirm, unless it is nil, must be the Confirmation of what is removed, or ConfirmAny.
	Confirm *string
}

// Imported says what an import did, or would do.
type Imported struct {
	Added          []inventory.MAC `json:"added" nullable:"false"`
	Changed        []inventory.MAC `json:"changed" nullable:"false"`
	Removed        []inventory.MAC `json:"removed" nullable:"false"`
	ChangedRacks   []string        `json:"changed_racks,omitempty" doc:"The racks of expected_racks that are added or changed."`
	RemovedRacks   []string        `json:"removed_racks,omitempty"`
	Pending        []string        `json:"pending,omitempty" doc:"The keys of the file's entries that have no MAC yet."`
	RemovedPending []string        `json:"removed_pending,omitempty" doc:"The keys of the removed entries that had no MAC."`
	Unchanged      int             `json:"unchanged"`
	DryRun         bool            `json:"dry_run"`
	Warnings       []string        `json:"warnings" nullable:"false"`
	Entries        []EntryChange   `json:"entries,omitempty" doc:"In a dry run, each entry that would be added, changed or removed."`
	Confirmation   string          `json:"confirmation,omitempty" doc:"Pass it back as confirm, to remove exactly these entries and racks."`
}

// Import stores a file's entries, all or none. What is wrong with the file is an expected.Problems.
func (s Site) Import(ctx context.Context, name string, data []byte, opts ImportOptions) (*Imported, error) {
	opts.Partial = true
	file, err := opts.Parse(name, data)
	if err != nil {
		return nil, err
	}
	var result *Imported
	err = s.editInventory(ctx, opts.DryRun, func(ctx context.Context, tx *store.Tx) (err error) {
		// An attempt merges stored values into the file's entries, so the one after a lost race reads it afresh.
		if file == nil {
			file, err = opts.Parse(name, data)
			if err != nil {
				return err
			}
		}
		im := s.newImporter(tx, name, file, opts)
		file, result = nil, im.result
		return im.run(ctx)
	})
	if err != nil {
		return nil, err
	}
	return result, nil
}

func (s Site) newImporter(tx *store.Tx, name string, file *expected.File, opts ImportOptions) *importer {
	return &importer{
		Site: s, tx: tx, name: name, file: file, opts: opts,
		plan: reconcile.NewPlan(name, file, opts.Replace),
		kept: map[inventory.MAC]bool{}, keptPending: map[string]bool{},
		result: &Imported{
			Added: []inventory.MAC{}, Changed: []inventory.MAC{}, Removed: []inventory.MAC{},
			DryRun: opts.DryRun, Warnings: append([]string{}, file.Warnings...),
		},
	}
}

func (im *importer) run(ctx context.Context) error {
	racks, err := rackNames(ctx, im.tx)
	if err != nil {
		return err
	}
	racks.RespellFile(im.file)
	im.pending, err = pendingDevices(ctx, im.tx.Queries)
	if err != nil {
		return err
	}
	im.pendingKeys = reconcile.NewPendingKeys(im.pending)
	known, err := im.known(ctx, racks)
	if err != nil {
		return err
	}
	matches := im.plan.Match(known)
	if err := im.merge(ctx, matches); err != nil {
		return err
	}
	if err := im.mergeRacks(ctx); err != nil {
		return err
	}
	warnings, err := im.plan.Result()
	if err != nil {
		return err
	}
	im.result.Warnings = append(im.result.Warnings, warnings...)
	im.plan = nil // its indexes are large
	if im.opts.Replace {
		if err := im.findRemovals(ctx); err != nil {
			return err
		}
		if err := im.result.confirm(im.opts); err != nil {
			return err
		}
	}
	if err := im.write(ctx); err != nil {
		return err
	}
	shared, err := clashes(ctx, im.tx, racks, im.rows(matches))
	for _, warning := range slices.Concat(racks.Warnings(), shared) {
		im.result.Warnings = append(im.result.Warnings, placeIn(im.name, warning))
	}
	im.result.Warnings = append(im.result.Warnings, im.unreachableEntries(im.file)...)
	return err
}

func (r *Imported) preview(action EntryAction, e *inventory.Expected, fields []expected.FieldChange) {
	if r.DryRun {
		r.Entries = append(r.Entries, entryChange(action, e, fields))
	}
}

// confirm names the set of removals, and refuses it unless that is what the caller saw.
func (r *Imported) confirm(opts ImportOptions) error {
	if len(r.Removed)+len(r.RemovedPending)+len(r.RemovedRacks) == 0 {
		return nil
	}
	sum := sha256.Sum256(slices.Concat(store.JSON(r.Removed), store.JSON(r.RemovedPending), store.JSON(r.RemovedRacks)))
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
	count(len(r.Removed)+len(r.RemovedPending), "entry", "entries")
	count(len(r.RemovedRacks), "rack", "racks")
	return strings.Join(parts, " and ")
}
