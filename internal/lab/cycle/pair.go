package cycle

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

// pair runs the pairing code over the whole site, ingested hosts included, and refills the table.
func (t *turn) pair(ctx context.Context) error {
	var dpus, others []inventory.MAC
	for mac, e := range t.endpoints {
		switch e.kind {
		case "": // it has no report
		case inventory.KindDPU:
			dpus = append(dpus, mac)
		default:
			others = append(others, mac)
		}
	}
	slices.SortFunc(dpus, inventory.MAC.Compare)
	slices.SortFunc(others, inventory.MAC.Compare)
	// DPUs first, so that each host finds its own in the index.
	for keys := range slices.Chunk(slices.Concat(dpus, others), chunk) {
		if _, err := t.plan(ctx, t.identify, keys); err != nil {
			return err
		}
	}
	rows, err := survey(ctx, t.Store, (*db.Queries).SurveyCyclePairings)
	if err != nil {
		return err
	}
	t.identified = map[inventory.Kind][]inventory.MAC{}
	var hosts []db.ExploredManagedHost
	for _, row := range rows {
		var p record.Pairing
		if err := json.Unmarshal(row.Pairing, &p); err != nil {
			return err
		}
		if !p.Outcome.IsDone() {
			continue
		}
		if t.identified[p.Kind] = append(t.identified[p.Kind], row.MAC); p.Kind == inventory.KindHost {
			hosts = append(hosts, row)
		}
	}
	t.HostsPaired = len(hosts)
	return t.refill(ctx, hosts)
}

// refill deletes the identified hosts, and writes them back row by row.
func (t *turn) refill(ctx context.Context, hosts []db.ExploredManagedHost) error {
	return t.Store.Do(ctx, nil, func(ctx context.Context, tx *store.Tx) error {
		if err := tx.PairingDrop(ctx, t.identified[inventory.KindHost]); err != nil {
			return err
		}
		for _, h := range hosts {
			if err := tx.PairingPut(ctx, []inventory.MAC{h.MAC}, []string{string(h.Reason)}, [][]byte{h.Pairing}); err != nil {
				return err
			}
		}
		return nil
	})
}
