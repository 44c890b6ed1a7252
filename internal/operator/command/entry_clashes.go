package command

import (
	"context"
	"slices"

	"github.com/muster/muster/internal/operator/expected/reconcile"
	"github.com/muster/muster/internal/operator/query"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/inventory"
)

func (tx siteTx) rackNames(ctx context.Context) (*reconcile.RackNames, error) {
	stored, err := tx.SurveyRackNames(ctx)
	return reconcile.NewRackNames(stored), err
}

// devicesSharing returns the stored entries that have the serial or the name of one of the devices,
// or that are in the rack of one that has a slot.
func (tx siteTx) devicesSharing(
	ctx context.Context, racks *reconcile.RackNames, devices []reconcile.Device,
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
	return column.Of(rows, func(r db.SurveySharingRow) reconcile.Device {
		return reconcile.Device{MAC: r.MAC, Kind: r.Kind, Serial: r.Serial, Name: r.Name, Rack: r.Rack, Slot: r.Slot}
	}), err
}

// clashes names what devices that were just written share with each other, or with other stored entries.
func (tx siteTx) clashes(
	ctx context.Context, racks *reconcile.RackNames, written []reconcile.Device,
) ([]string, error) {
	entries, err := tx.devicesSharing(ctx, racks, written)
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
	byIdentity := store.Index(written, func(d *reconcile.Device) identity { return identity{d.MAC, d.Key} })
	others := slices.DeleteFunc(append(entries, pending...), func(d reconcile.Device) bool {
		return byIdentity[identity{d.MAC, d.Key}] != nil
	})
	// The file's devices come first, so that each clash with a stored one has one of them in it.
	return reconcile.Clashes(slices.Concat(written, others)), nil
}
