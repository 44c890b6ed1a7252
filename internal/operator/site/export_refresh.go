package site

import (
	"context"
	"slices"

	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/inventory"
)

// RefreshForExport has machines' BMCs probed now. It passes over a MAC that is no machine's.
func (s Site) RefreshForExport(ctx context.Context, macs []inventory.MAC) (*ExportRefreshed, error) {
	var result ExportRefreshed
	for batch := range slices.Chunk(macs, exportBatch) {
		err := s.Store.Do(ctx, nil, func(ctx context.Context, tx *store.Tx) error {
			if result.At.IsZero() {
				result.At = tx.Now.UTC()
			}
			machines, err := tx.MachinesByBMC(ctx, batch)
			for _, m := range machines {
				tx.Emit(inventory.EndpointRequested, m.BMCMAC)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return &result, nil
}
