package addresscheck

import (
	"cmp"
	"math"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/util/pace"
)

// goodFor is how long a check counts.
const goodFor = 40 * time.Second

const (
	// recheckAfter is when a check is repeated, so that it never lapses.
	recheckAfter = 25 * time.Second
	// listEvery is how soon an idle stock learns what other replicas have taken and returned.
	listEvery = 5 * time.Second

	// The stock grows by growth for each address that is asked for. That demand decays, with the time constant memory.
	growth       = 1.5
	memory       = 5 * time.Second
	largestStock = 16384
)

// idleStock is how many addresses a segment keeps checked while nobody asks, given the number of segments.
// It is enough for a rack or two, and keeps a site's idle probes to some 40 a second.
func idleStock(segments int) int { return min(max(1024/max(segments, 1), 32), 256) }

// candidate is a free address and the state of its check.
type candidate struct {
	store.FreeAddress

	probing bool
	// silentAt is when its last probe that got no answer began.
	silentAt time.Time
}

func (c *candidate) good(now time.Time) bool { return now.Sub(c.silentAt) < goodFor }

func (c *candidate) value() int64 { return config.AddrValue(c.IP) }

// stock is one replica's view of a segment's lowest free addresses. It does no I/O.
type stock struct {
	idle int
	// asked rings when addresses are asked for.
	asked pace.Signal

	mu         sync.Mutex
	candidates []*candidate // by address
	listedAt   time.Time
	// whole says that the last listing had every free address, and short that a client has got none since.
	whole, short bool
	demand       float64
	demandAt     time.Time
}

// ask notes that n addresses are wanted, and returns the choice of those whose checks are good, if there are any.
func (s *stock) ask(n int, now time.Time) (_ store.Choice, stocked bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.demand, s.demandAt = s.demandLeft(now)+float64(n), now
	s.asked.Ring()
	first := slices.IndexFunc(s.candidates, func(c *candidate) bool { return c.good(now) })
	if first < 0 {
		return store.Choice{}, false
	}
	last := len(s.candidates) - 1
	for !s.candidates[last].good(now) {
		last--
	}
	return store.Choice{
		Within: config.Span{First: s.candidates[first].value(), Last: s.candidates[last].value()},
		Pick:   func(span store.FreeSpan, n int) []int64 { return s.take(span, n, time.Now()) },
	}, true
}

// take removes up to n of a span's lowest addresses whose checks are good.
func (s *stock) take(span store.FreeSpan, n int, now time.Time) (values []int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	start, _ := slices.BinarySearchFunc(s.candidates, span.First, func(c *candidate, value int64) int {
		return cmp.Compare(c.value(), value)
	})
	kept, end := start, start
	for ; end < len(s.candidates) && len(values) < n && s.candidates[end].value() <= span.Last; end++ {
		if c := s.candidates[end]; c.good(now) && span.Holds(c.FreeAddress) {
			values = append(values, c.value())
		} else {
			s.candidates[kept] = c
			kept++
		}
	}
	s.candidates = slices.Delete(s.candidates, kept, end)
	return values
}

// fellShort notes that a client got no address. If checked ones seem to be left, another replica may have taken them.
func (s *stock) fellShort(now time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.short = true
	if slices.ContainsFunc(s.candidates, func(c *candidate) bool { return c.good(now) }) {
		s.listedAt = time.Time{}
	}
}

func (s *stock) demandLeft(now time.Time) float64 {
	return s.demand * math.Exp(-float64(now.Sub(s.demandAt))/float64(memory))
}

// ready counts the addresses whose checks are good. It returns MaxInt if the segment has no more to check.
func (s *stock) ready(now time.Time) (n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.candidates {
		if c.good(now) {
			n++
		}
	}
	if s.whole && n == len(s.candidates) {
		return math.MaxInt
	}
	return n
}

// atRest reports whether no address has been asked for lately, and none is being probed.
func (s *stock) atRest(now time.Time) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	probing := slices.ContainsFunc(s.candidates, func(c *candidate) bool { return c.probing })
	return now.Sub(s.demandAt) > memory && !probing
}

// wanted returns how many addresses to list, or 0 if the last listing still serves.
func (s *stock) wanted(now time.Time) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	target := min(s.idle+int(growth*s.demandLeft(now)), largestStock)
	// Waiting until a quarter has gone keeps the rows read for each lease few.
	low := len(s.candidates) <= target*3/4 && (!s.whole || s.short)
	if low || now.Sub(s.listedAt) >= listEvery {
		return target
	}
	return 0
}

// update takes in a listing of the n lowest free addresses, and returns those that are due for a probe.
func (s *stock) update(listed []store.FreeAddress, n int, now time.Time) (due []*candidate) {
	s.mu.Lock()
	defer s.mu.Unlock()
	known, next := s.candidates, make([]*candidate, 0, len(listed))
	for _, a := range listed {
		for len(known) > 0 && known[0].IP.Less(a.IP) {
			known = known[1:]
		}
		var c *candidate
		if len(known) > 0 && known[0].IP == a.IP && known[0].Since.Equal(a.Since) {
			c = known[0]
		} else {
			c = &candidate{FreeAddress: a}
		}
		if !c.probing && now.Sub(c.silentAt) >= recheckAfter {
			c.probing = true
			due = append(due, c)
		}
		next = append(next, c)
	}
	s.listedAt, s.whole, s.short = now, len(listed) < n, false
	// Addresses beyond the listing, left from a burst, are used while their checks count, and are not probed again.
	for _, c := range known {
		if !s.whole && listed[n-1].IP.Less(c.IP) && (c.probing || c.good(now)) {
			next = append(next, c)
		}
	}
	s.candidates = next
	return due
}

// record notes the result of probes that began at the given time, and drops the addresses that are in use.
func (s *stock) record(probed []*candidate, inUse func(netip.Addr) bool, began time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range probed {
		c.probing, c.silentAt = false, began
	}
	if used := func(c *candidate) bool { return inUse(c.IP) }; slices.ContainsFunc(probed, used) {
		s.candidates = slices.DeleteFunc(s.candidates, used)
	}
}

// postpone leaves addresses that were not probed after all to the next listing.
func (s *stock) postpone(unprobed []*candidate) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range unprobed {
		c.probing = false
	}
	s.listedAt = time.Time{}
}
