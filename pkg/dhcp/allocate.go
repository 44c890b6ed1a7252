package dhcp

import (
	"cmp"
	"context"
	"maps"
	"net/netip"
	"slices"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/reason"
	"github.com/muster/muster/pkg/inventory"
)

// allocate turns each wish for an address into an offer, or into segmentFull.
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
		slices.SortStableFunc(waiting, func(a, b *exchange) int { return cmp.Compare(l.standing(a), l.standing(b)) })
		if err := l.draw(ctx, name, waiting); err != nil {
			return err
		}
		if err := l.takeBack(ctx, name, waiting); err != nil {
			return err
		}
		for _, x := range waiting {
			if x.outcome = offer; !x.ip.IsValid() {
				x.outcome = segmentFull
				l.refuse(x, reason.SegmentFull.Blocked("segment %s (%s) has no free address", name, x.segment.Prefix))
				l.replaceAdminAddress(x)
			} else if old := l.held[x.mac]; old != nil && old.MachineID.Valid {
				// A host's admin address follows its boot port.
				ips, machines = append(ips, x.ip), append(machines, old.MachineID.UUID)
			}
		}
	}
	if len(ips) == 0 {
		return nil
	}
	return l.tx.AddressAssign(ctx, ips, machines)
}

// draw gives each exchange an address from the segment while any is left. It sets aside
// those that a relay or a server has, as if the client had declined them.
func (l *leases) draw(ctx context.Context, segment string, waiting []*exchange) error {
	for len(waiting) > 0 {
		macs := make([]inventory.MAC, len(waiting))
		for i, x := range waiting {
			macs[i] = x.mac
		}
		given, err := l.tx.Allocate(ctx, segment, macs, l.tx.Now.Add(l.cfg.DHCP.OfferTime.Duration))
		if err != nil {
			return err
		}
		var (
			again    []*exchange
			unusable []netip.Addr
		)
		for _, x := range waiting {
			if x.ip = given[x.mac]; x.ip.IsValid() && infrastructure(l.cfg, x.request, x.segment, x.ip) {
				again, unusable = append(again, x), append(unusable, x.ip)
				l.decliners = append(l.decliners, x.mac)
			}
		}
		if waiting = again; len(again) > 0 {
			if err := l.tx.AddressSetAside(ctx, l.tx.Now.Add(quarantine), unusable); err != nil {
				return err
			}
		}
	}
	return nil
}
