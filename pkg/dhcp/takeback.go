package dhcp

import (
	"context"
	"maps"
	"net/netip"
	"slices"
	"time"

	"github.com/muster/muster/internal/engine/addresscheck"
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

// takeBackWhileChecking keeps a flood that uses up every checked address from starving known hardware.
func (l *leases) takeBackWhileChecking(ctx context.Context, segment string, waiting []*exchange) error {
	return l.passOn(ctx, segment, waiting, claim{knownHardware, offerGrace})
}

// takeBackWhenFull serves those who found the segment full from the oldest offers never taken up.
// Offers whose checks have lapsed go back to the pool instead. It reports whether any did, and so await a check.
func (l *leases) takeBackWhenFull(ctx context.Context, segment string, waiting []*exchange) (checking bool, _ error) {
	for _, c := range []claim{{knownHardware, 0}, {askedAgain, offerGrace}} {
		if err := l.passOn(ctx, segment, waiting, c); err != nil {
			return false, err
		}
		if !addresscheck.Checked(l.cfg.Networks[segment]) {
			continue
		}
		lapsed, err := l.freeOffers(ctx, segment, waiting, c, time.Time{})
		if err != nil {
			return false, err
		}
		checking = checking || len(lapsed) > 0
	}
	return checking, nil
}

// claim lets the clients of one standing take back offers that are older than grace.
type claim struct {
	standing standing
	grace    time.Duration
}

func (c claim) unserved(waiting []*exchange) []*exchange {
	return slices.DeleteFunc(slices.Clone(waiting), func(x *exchange) bool {
		return x.ip.IsValid() || x.standing != c.standing
	})
}

// passOn gives the claimants offers that are so recent that they need no new check.
func (l *leases) passOn(ctx context.Context, segment string, waiting []*exchange, c claim) error {
	var since time.Time
	if addresscheck.Checked(l.cfg.Networks[segment]) {
		since = l.tx.Now.Add(-addresscheck.GoodFor)
	}
	ips, err := l.freeOffers(ctx, segment, waiting, c, since)
	if err != nil || len(ips) == 0 {
		return err
	}
	// Until the commit, no other transaction sees them in the pool.
	freed := make([]store.FreeAddress, len(ips))
	for i, ip := range ips {
		freed[i] = store.FreeAddress{IP: ip, Since: l.tx.Now}
	}
	claimants := c.unserved(waiting)
	given, err := l.tx.AllocateFrom(ctx, segment, macsOf(claimants), freed, l.offerEnd())
	if err != nil {
		return err
	}
	_, err = l.accept(ctx, claimants, given)
	return err
}

// freeOffers returns to the pool one untaken offer for each claimant, the oldest of those made since a time.
func (l *leases) freeOffers(
	ctx context.Context, segment string, waiting []*exchange, c claim, since time.Time,
) ([]netip.Addr, error) {
	wanted := len(c.unserved(waiting))
	if wanted == 0 {
		return nil, nil
	}
	// SKIP LOCKED does not skip our own rows, and this batch may be about to acknowledge them.
	spared := slices.AppendSeq(macsOf(waiting), maps.Keys(l.held))
	ips, err := l.tx.AddressesUntaken(ctx, db.AddressesUntakenParams{
		Segment: segment, Since: since, Before: l.tx.Now.Add(-c.grace), Spared: spared, N: int32(wanted),
	})
	if err != nil {
		return nil, err
	}
	return ips, l.tx.FreeAddresses(ctx, l.cfg, ips)
}
