package dhcp

import (
	"context"
	"net/netip"
	"time"

	"github.com/muster/muster/internal/store"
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
		err = s.Store.Do(ctx, macs, func(ctx context.Context, tx *store.Tx) error { return s.reclaimFrom(ctx, tx, macs) })
		if err != nil || len(macs) < reclaimBatch {
			return err
		}
	}
}

func (s *server) reclaimFrom(ctx context.Context, tx *store.Tx, macs []inventory.MAC) error {
	rows, err := tx.AddressesToReclaim(ctx, macs, reclaimBatch)
	if err != nil {
		return err
	}
	var (
		keep, free []netip.Addr
		strangers  []inventory.MAC
	)
	for _, a := range rows {
		lease := a.Leased && a.State == store.AddressDynamic
		if lease && a.Known {
			keep = append(keep, a.IP)
			continue
		}
		free = append(free, a.IP)
		if lease {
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
