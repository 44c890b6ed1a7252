package command

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/muster/muster/internal/operator/expected"
	"github.com/muster/muster/internal/operator/expected/parse"
	"github.com/muster/muster/internal/operator/expected/reconcile"
	"github.com/muster/muster/internal/operator/query"
	"github.com/muster/muster/internal/operator/refusal"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

type ImportOptions struct {
	parse.Options

	// Replace removes the entries that the file leaves out, of the kinds for which it has a list,
	// and clears the values that it does not mention.
	Replace bool
	DryRun  bool
	// Confirm, unless it is nil, must be the Confirmation of what is removed, or ConfirmAny.
	Confirm *string
}

// Import stores a file's entries, all or none. What is wrong with the file is an expected.Problems.
func (s Runner) Import(ctx context.Context, name string, data []byte, opts ImportOptions) (*client.Imported, error) {
	opts.Partial = true
	file, err := opts.Parse(name, data)
	if err != nil {
		return nil, err
	}
	var result *client.Imported
	err = s.editInventory(ctx, opts.DryRun, func(ctx context.Context, tx siteTx) (err error) {
		// An attempt merges stored values into the file's entries, so a retried transaction parses the file again.
		if file == nil {
			file, err = opts.Parse(name, data)
			if err != nil {
				return err
			}
		}
		im := newImporter(tx, name, file, opts)
		file, result = nil, im.result
		return im.run(ctx)
	})
	return result, err
}

func newImporter(tx siteTx, name string, file *expected.File, opts ImportOptions) *importer {
	return &importer{
		tx: tx, name: name, file: file, opts: opts,
		plan: reconcile.NewPlan(name, file, opts.Replace),
		kept: map[inventory.MAC]bool{}, keptPending: map[string]bool{}, moves: moves{},
		result: &client.Imported{
			Added: []inventory.MAC{}, Changed: []inventory.MAC{}, Removed: []inventory.MAC{},
			DryRun: opts.DryRun, Warnings: append([]string{}, file.Warnings...),
		},
	}
}

// run matches the rows to the stored entries, merges them, checks any removals and writes the result.
func (im *importer) run(ctx context.Context) error {
	racks, err := im.tx.rackNames(ctx)
	if err != nil {
		return err
	}
	racks.RespellFile(im.file)
	im.pending, err = query.PendingDevices(ctx, im.tx.Queries)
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
		if err := confirmRemovals(im.result, im.opts); err != nil {
			return err
		}
	}
	if err := im.write(ctx); err != nil {
		return err
	}
	shared, err := im.tx.clashes(ctx, racks, im.rows(matches))
	for _, warning := range slices.Concat(racks.Warnings(), shared) {
		im.result.Warnings = append(im.result.Warnings, im.place(warning))
	}
	im.result.Warnings = append(im.result.Warnings, im.tx.unreachableEntries(im.file)...)
	return err
}

// place starts a place in the file with the file's name, if it has one.
func (im *importer) place(where string) string { return strings.TrimPrefix(im.name+": "+where, ": ") }

// preview lists a change in the result of a dry run.
func (im *importer) preview(action client.EntryAction, e *inventory.Expected, fields []client.FieldChange) {
	if im.opts.DryRun {
		im.result.Entries = append(im.result.Entries, entryChange(action, e, fields))
	}
}

// confirmRemovals digests the set of removals, and refuses it unless the caller has confirmed that digest.
func confirmRemovals(r *client.Imported, opts ImportOptions) error {
	if len(r.Removed)+len(r.RemovedPending)+len(r.RemovedRacks) == 0 {
		return nil
	}
	sum := sha256.Sum256(slices.Concat(store.JSON(r.Removed), store.JSON(r.RemovedPending), store.JSON(r.RemovedRacks)))
	switch digest := hex.EncodeToString(sum[:12]); {
	case opts.DryRun:
		r.Confirmation = digest
	case opts.Confirm == nil || *opts.Confirm == client.ConfirmAny || *opts.Confirm == digest:
	case *opts.Confirm == "":
		return refusal.Conflict.Errorf("nothing was imported: the replace would remove %s, which needs confirming; "+
			"a dry run gives the value for confirm", r.Removals())
	default:
		return refusal.Conflict.Errorf("nothing was imported: the replace would now remove %s, "+
			"other than those confirmed; try again", r.Removals())
	}
	return nil
}
