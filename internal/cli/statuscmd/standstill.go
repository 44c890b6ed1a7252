package statuscmd

import (
	"maps"
	"slices"
	"time"

	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// steadyAfter outlasts the moment in which a BMC has left one stage and the next has yet to say so.
const steadyAfter = 3 * time.Second

// standstill follows the surveys of a wait, and tells when the service's word that nothing can move is final.
// One survey is not enough: the operator may have acted just before, and Muster not have seen the effect yet.
type standstill struct {
	start time.Time

	// first is the earliest of the latest surveys that agree, and since is its time.
	first *client.Outstanding
	since time.Time
	// inHand are the BMCs that have been worked on at each of those surveys. Retries never leave a large
	// site idle, so it is enough that each BMC has come to rest once.
	inHand []inventory.MAC

	// steady says that the surveys have agreed for a while, and certain that nothing will move.
	steady, certain bool
}

// observe takes a survey, or nil for one that failed.
func (s *standstill) observe(left *client.Outstanding, now time.Time) {
	if !agree(s.first, left) {
		*s = standstill{start: s.start, first: left, since: now}
		if left != nil && left.Standstill != nil {
			s.inHand = slices.Clone(left.Standstill.InHand)
		}
		return
	}
	s.steady = now.Sub(s.since) >= steadyAfter
	still := left.Standstill
	if still == nil {
		return
	}
	s.inHand = slices.DeleteFunc(s.inHand, func(mac inventory.MAC) bool { return !slices.Contains(still.InHand, mac) })
	// A host may have been powered on just before the wait began, so only a later report counts.
	s.certain = s.steady && len(s.inHand) == 0 && still.ReportAgeSeconds < now.Sub(s.start).Seconds()
}

func agree(a, b *client.Outstanding) bool {
	return a != nil && b != nil && a.Total == b.Total && maps.Equal(a.Reasons, b.Reasons) &&
		slices.Equal(a.Notes, b.Notes) && (a.Standstill == nil) == (b.Standstill == nil)
}
