package dhcp

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
)

// offerGrace is time enough to take up an offer, even if the first REQUEST is lost (RFC 2131 4.1).
const offerGrace = 5 * time.Second

// standing is a client's claim on a segment that is short of addresses, strongest first.
type standing uint8

const (
	// knownHardware takes back any stranger's offer.
	knownHardware standing = iota
	// askedAgain, such as a DPU's BMC, takes back one that is past offerGrace.
	askedAgain
	// newcomer takes back none, so that random MACs never displace anyone.
	newcomer
)

func (l *leases) standing(x *exchange) standing {
	switch _, isPort := l.ports[x.mac]; {
	case isPort || l.progress[x.mac] != nil:
		return knownHardware
	case x.familiarity == persistent:
		return askedAgain
	}
	return newcomer
}

// takeBack serves those who found the segment full from the oldest offers never taken up.
func (l *leases) takeBack(ctx context.Context, segment string, waiting []*exchange) error {
	for _, claim := range []struct {
		standing standing
		grace    time.Duration
	}{{knownHardware, 0}, {askedAgain, offerGrace}} {
		unserved := slices.DeleteFunc(slices.Clone(waiting), func(x *exchange) bool {
			return x.ip.IsValid() || x.standing != claim.standing
		})
		if len(unserved) == 0 {
			continue
		}
		// SKIP LOCKED does not skip our own rows, and this batch may be about to acknowledge them.
		spared := slices.Collect(maps.Keys(l.held))
		for _, x := range waiting {
			spared = append(spared, x.mac)
		}
		ips, err := l.tx.AddressesUntaken(ctx, db.AddressesUntakenParams{
			Segment: segment, Before: l.tx.Now.Add(-claim.grace), Spared: spared, N: int32(len(unserved)),
		})
		if err != nil || len(ips) == 0 {
			return err
		}
		// Until the commit, no other transaction sees them in the pool.
		if err := l.tx.FreeAddresses(ctx, l.cfg, ips); err != nil {
			return err
		}
		// They were checked for their first offer, and no client has used them since.
		freed := make([]store.FreeAddress, len(ips))
		for i, ip := range ips {
			freed[i] = store.FreeAddress{IP: ip, Since: l.tx.Now}
		}
		given, err := l.tx.AllocateFrom(ctx, segment, macsOf(unserved), freed, l.offerEnd())
		if err != nil {
			return err
		}
		if _, err := l.accept(ctx, unserved, given); err != nil {
			return err
		}
	}
	return nil
}
