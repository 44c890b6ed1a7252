package addresscheck

import (
	"context"
	"net/netip"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/util/pace"
)

// silencesToVacate is how many checks in a row must get no answer before an occupied address is free again.
const silencesToVacate = 10

// watchInterval spreads those checks over ten minutes, in which a BMC can restart, or over a shorter lease.
func watchInterval(lease time.Duration) time.Duration {
	return min(lease, 10*time.Minute) / silencesToVacate
}

// watchOccupied returns occupied addresses to the pool once their devices have gone.
func (s *segment) watchOccupied(ctx context.Context) {
	interval := watchInterval(s.env.Config.DHCP.LeaseTime.Duration)
	pace.Every(ctx, max(interval/4, tick), s.log, "check the occupied addresses", func(ctx context.Context) error {
		for s.routed() {
			ips, err := s.env.Store.OccupiedClaim(ctx, s.name, interval.Seconds(), int32(s.budget.round))
			if err != nil || len(ips) == 0 {
				return err
			}
			if err := s.recheck(ctx, ips); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *segment) recheck(ctx context.Context, ips []netip.Addr) error {
	release, err := s.budget.acquire(ctx, len(ips), isAttached(s.network.Prefix))
	if err != nil {
		return err
	}
	found, ok := s.probe(ctx, ips)
	release()
	if !ok {
		return nil
	}
	answered := slices.DeleteFunc(slices.Clone(ips), func(ip netip.Addr) bool { return !found.inUse(ip) })
	var vacated []netip.Addr
	err = s.env.Store.Do(ctx, nil, func(ctx context.Context, tx *store.Tx) error {
		rows, err := tx.OccupiedCountSilences(ctx, answered, ips)
		var gone []netip.Addr
		for _, row := range rows {
			if row.Silences >= silencesToVacate {
				gone = append(gone, row.IP)
			}
		}
		if err != nil || len(gone) == 0 {
			return err
		}
		vacated, err = tx.Vacate(ctx, s.env.Config, gone)
		return err
	})
	if err == nil && len(vacated) > 0 {
		s.log.Info("these addresses no longer answer, and are free again", zap.Stringers("addresses", vacated))
	}
	return err
}
