package dhcp

import (
	"context"
	"net/netip"
	"time"

	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

const (
	reclaimInterval = time.Second
	reclaimBatch    = 256
)

// reclaim returns to their segments the offers that were never taken up, the addresses
// whose time aside is over, and the expired leases of strangers. Known hardware keeps its
// address however long it stays away.
func (s *server) reclaim(ctx context.Context) error {
	for {
		macs, err := s.Store.AddressesOverdue(ctx, reclaimBatch)
		if err != nil || len(macs) == 0 {
			return err
		}
		var settled int
		err = s.Store.Do(ctx, macs, func(ctx context.Context, tx *store.Tx) error {
			rows, err := tx.AddressesToReclaim(ctx, macs, reclaimBatch)
			if settled = len(rows); err != nil {
				return err
			}
			return s.settle(ctx, tx, rows)
		})
		// Rows that an import has locked wait for the next round, and are not spun on.
		if err != nil || settled == 0 || len(macs) < reclaimBatch {
			return err
		}
	}
}

func (s *server) settle(ctx context.Context, tx *store.Tx, rows []db.AddressesToReclaimRow) error {
	var (
		keep, free []netip.Addr
		strangers  []inventory.MAC
	)
	for _, a := range rows {
		if a.Known && a.Leased && a.State == store.AddressDynamic {
			keep = append(keep, a.IP)
			continue
		}
		if free = append(free, a.IP); !a.Known && !a.HasAnother {
			strangers = append(strangers, a.MAC)
		}
	}
	if err := tx.AddressKeep(ctx, keep); err != nil {
		return err
	}
	if err := tx.Forget(ctx, strangers); err != nil {
		return err
	}
	return tx.FreeAddresses(ctx, s.Config, free)
}
