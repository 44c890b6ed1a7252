package dhcp

import (
	"cmp"
	"context"
	"maps"
	"net/netip"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/pkg/inventory"
)

// allocate turns each wish for an address into an offer, a wait for a checked address, or segmentFull.
func (l *leases) allocate(ctx context.Context) error {
	if err := l.tx.Withdraw(ctx, l.cfg, l.moved); err != nil {
		return err
	}
	var (
		ips      []netip.Addr
		machines []uuid.UUID
	)
	for _, name := range slices.Sorted(maps.Keys(l.wanted)) {
		waiting := l.wanted[name]
		slices.SortStableFunc(waiting, func(a, b *exchange) int { return cmp.Compare(a.standing, b.standing) })
		checking, err := l.draw(ctx, name, waiting)
		if err != nil {
			return err
		}
		if checking {
			err = l.takeBackWhileChecking(ctx, name, waiting)
		} else {
			checking, err = l.takeBackWhenFull(ctx, name, waiting)
		}
		if err != nil {
			return err
		}
		for _, x := range waiting {
			switch {
			case x.ip.IsValid():
				x.outcome = offer
				// A host's admin address follows its boot port.
				if old := l.held[x.mac]; old != nil && old.MachineID.Valid {
					ips, machines = append(ips, x.ip), append(machines, old.MachineID.UUID)
				}
			case checking:
				x.outcome = wait
				if obstacle := l.checker.Obstacle(name); obstacle != "" {
					l.refuse(x, reason.AddressUnchecked.Blocked("%s", obstacle))
				}
				l.replaceAdminAddress(x)
			default:
				x.outcome = segmentFull
				l.refuse(x, reason.SegmentFull.Blocked("segment %s (%s) has no free address", name, x.segment.Prefix))
				l.replaceAdminAddress(x)
			}
		}
	}
	if len(ips) == 0 {
		return nil
	}
	return l.tx.AddressAssign(ctx, ips, machines)
}

// draw gives each exchange a checked address from the segment while any is left.
// It reports whether more addresses are being checked.
func (l *leases) draw(ctx context.Context, segment string, waiting []*exchange) (checking bool, _ error) {
	for len(waiting) > 0 {
		given, more, err := l.checker.Allocate(ctx, l.tx, segment, macsOf(waiting), l.offerEnd())
		if err != nil {
			return false, err
		}
		checking = checking || more
		waiting, err = l.accept(ctx, waiting, given)
		if err != nil {
			return false, err
		}
	}
	return checking, nil
}

func (l *leases) offerEnd() time.Time { return l.tx.Now.Add(l.cfg.DHCP.OfferTime.Duration) }

// accept gives the exchanges their addresses. It sets aside those that a relay or a server has,
// as if the client had declined them, and returns the exchanges that therefore need another.
func (l *leases) accept(
	ctx context.Context, waiting []*exchange, given map[inventory.MAC]netip.Addr,
) (again []*exchange, _ error) {
	var unusable []netip.Addr
	for _, x := range waiting {
		x.ip = given[x.mac]
		if x.ip.IsValid() && infrastructure(l.cfg, x.request, x.segment, x.ip) {
			again, unusable = append(again, x), append(unusable, x.ip)
			l.decliners = append(l.decliners, x.mac)
			x.ip = netip.Addr{}
		}
	}
	if len(again) == 0 {
		return nil, nil
	}
	return again, l.tx.AddressSetAside(ctx, l.tx.Now.Add(quarantine), unusable)
}
