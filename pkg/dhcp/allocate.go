package dhcp

import (
	"cmp"
	"net/netip"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/pkg/inventory"
)

// priority is a client's claim on a segment that is short of addresses, strongest first.
type priority uint8

const (
	// knownHardware is an expected or explored BMC, or a port of a machine.
	knownHardware priority = iota
	// askedAgain is an unlisted device that has retransmitted, such as a DPU's BMC.
	askedAgain
	// newcomer takes back no offer, so that a flood of random MACs displaces nobody.
	newcomer
)

func (x *exchange) priority() priority {
	switch {
	case x.client.tracked || x.client.role != "":
		return knownHardware
	case x.familiarity == persistent:
		return askedAgain
	}
	return newcomer
}

func comparePriority(a, b *exchange) int { return cmp.Compare(a.priority(), b.priority()) }

// offerGrace is time enough to take up an offer, even if the first REQUEST is lost (RFC 2131 4.1).
const offerGrace = 5 * time.Second

// takeBack lets the clients of one priority free the offers that unlisted devices have not taken up.
// RFC 2131 4.3.1 allows that: a server need not reserve an address that it has only offered.
type takeBack struct {
	priority priority
	// since and before bound when the offers were made.
	since, before time.Time
	// passOn gives the addresses to the claimants at once. Otherwise the addresses must be checked again first.
	passOn bool
}

// takeBacks returns what to try, in order, for the clients that got no address from the pool. An offer can be
// passed on for as long as its address check counts, which is checkLifetime, or zero where nothing is checked.
func takeBacks(checking bool, checkLifetime time.Duration, now time.Time) []takeBack {
	var checkedSince time.Time
	if checkLifetime > 0 {
		checkedSince = now.Add(-checkLifetime)
	}
	pastGrace := now.Add(-offerGrace)
	if checking {
		// A flood that uses up every checked address must not starve known hardware.
		return []takeBack{{knownHardware, checkedSince, pastGrace, true}}
	}
	known := takeBack{knownHardware, checkedSince, now, true}
	retransmitted := takeBack{askedAgain, checkedSince, pastGrace, true}
	if checkLifetime == 0 {
		return []takeBack{known, retransmitted}
	}
	// Offers whose checks have lapsed go back to the pool instead.
	return []takeBack{
		known, {priority: knownHardware, before: now}, retransmitted, {priority: askedAgain, before: pastGrace},
	}
}

// claimants returns the applicants of the rule's priority that still have no address.
func (t takeBack) claimants(applicants []*exchange) []*exchange {
	return slices.DeleteFunc(slices.Clone(applicants), func(x *exchange) bool {
		return x.ip.IsValid() || x.priority() != t.priority
	})
}

func (p *plan) offerEnd() time.Time { return p.now.Add(p.cfg.DHCP.OfferTime.Duration) }

// accept gives the applicants their addresses. An address that belongs to a relay or a server is unusable,
// and counts as declined. Its applicant must try again.
func (p *plan) accept(
	applicants []*exchange, given map[inventory.MAC]netip.Addr,
) (again []*exchange, unusable []netip.Addr) {
	for _, x := range applicants {
		x.ip = given[x.mac]
		if x.ip.IsValid() && isInfrastructure(p.cfg, x.request, x.segment, x.ip) {
			again = append(again, x)
			unusable = append(unusable, x.ip)
			p.decliners = append(p.decliners, x.mac)
			x.ip = netip.Addr{}
		}
	}
	return again, unusable
}

// concludeAllocation gives a segment's applicants their outcomes. Those without an address wait
// if more addresses are being checked. The obstacle, if any, says why those checks cannot run.
func (p *plan) concludeAllocation(applicants []*exchange, checking bool, obstacle string) {
	for _, x := range applicants {
		switch {
		case x.ip.IsValid():
			x.outcome = offer
			if x.client.machine != uuid.Nil { // a host's admin address follows its boot port
				p.assigned = append(p.assigned, x.ip)
				p.assignees = append(p.assignees, x.client.machine)
			}
		case checking:
			x.outcome = wait
			if obstacle != "" {
				p.block(x, reason.AddressUnchecked.Blocked("%s", obstacle))
			}
			p.replaceAdminAddress(x.client)
		default:
			x.outcome = segmentFull
			p.block(x, reason.SegmentFull.Blocked(
				"segment %s (%s) has no free address", x.segment.name, x.segment.Prefix))
			p.replaceAdminAddress(x.client)
		}
	}
}
