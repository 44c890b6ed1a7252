package command

import (
	"context"
	"slices"

	"github.com/muster/muster/internal/operator/expected/reconcile"
	"github.com/muster/muster/internal/operator/query"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/inventory"
)

func rackNames(ctx context.Context, tx *store.Tx) (*reconcile.RackNames, error) {
	stored, err := tx.SurveyRackNames(ctx)
	return reconcile.NewRackNames(stored), err
}

// devicesSharing returns the stored entries that have the serial or the name of one of the devices,
// or that are in the rack of one that has a slot.
func devicesSharing(
	ctx context.Context, tx *store.Tx, racks *reconcile.RackNames, devices []reconcile.Device,
) ([]reconcile.Device, error) {
	var serials, names, spellings []string
	seen := map[string]bool{}
	for _, d := range devices {
		if d.Serial != "" {
			serials = append(serials, string(d.Serial))
		}
		if d.Name != "" {
			names = append(names, d.Name)
		}
		if d.Slot != "" && !seen[d.Rack] {
			seen[d.Rack] = true
			spellings = append(spellings, racks.Spellings(d.Rack)...)
		}
	}
	if len(serials)+len(names)+len(spellings) == 0 {
		return nil, nil
	}
	rows, err := tx.SurveySharing(ctx, serials, names, spellings)
	found := make([]reconcile.Device, len(rows))
	for i, row := range rows {
		found[i] = reconcile.Device{
			MAC: row.MAC, Kind: row.Kind, Serial: row.Serial, Name: row.Name, Rack: row.Rack, Slot: row.Slot,
		}
	}
	return found, err
}

// clashes names what devices that were just written share with each other, or with other stored entries.
func clashes(
	ctx context.Context, tx *store.Tx, racks *reconcile.RackNames, written []reconcile.Device,
) ([]string, error) {
	entries, err := devicesSharing(ctx, tx, racks, written)
	if err != nil {
		return nil, err
	}
	pending, err := query.PendingDevices(ctx, tx.Queries)
	if err != nil {
		return nil, err
	}
	type identity struct {
		mac inventory.MAC
		key string
	}
	isWritten := make(map[identity]bool, len(written))
	for _, d := range written {
		isWritten[identity{d.MAC, d.Key}] = true
	}
	others := slices.DeleteFunc(append(entries, pending...), func(d reconcile.Device) bool {
		return isWritten[identity{d.MAC, d.Key}]
	})
	// The file's devices come first, so that each clash with a stored one has one of them in it.
	return reconcile.Clashes(slices.Concat(written, others)), nil
}
