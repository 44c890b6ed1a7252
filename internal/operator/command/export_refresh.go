package command

import (
	"context"
	"slices"

	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// RefreshForExport has machines' BMCs probed now. It passes over a MAC that is no machine's.
func (s Runner) RefreshForExport(ctx context.Context, macs []inventory.MAC) (*client.ExportRefreshed, error) {
	var result client.ExportRefreshed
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

// exportBatch is how many BMCs share a transaction.
const exportBatch = 1000
