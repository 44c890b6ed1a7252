package query

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/muster/muster/pkg/client"
)

// After a survey, the next waits restFactor times as long as it took, within these bounds.
const (
	restFactor                = 100
	shortestRest, longestRest = 2 * time.Second, time.Minute
)

type rackTally struct{ complete, incomplete int64 }

// tallyRacks reads every expected entry that names a rack.
func (s Reader) tallyRacks(ctx context.Context) (tally rackTally, _ error) {
	for cursor := ""; ; {
		racks, err := s.Racks(ctx, cursor, 1000)
		if err != nil {
			return rackTally{}, err
		}
		for _, r := range racks.Items {
			if r.Complete {
				tally.complete++
			} else if r.Expected > 0 {
				tally.incomplete++
			}
		}
		if racks.Next == "" {
			return tally, nil
		}
		cursor = racks.Next
	}
}

// rackVersion changes whenever the tally may have. The counts alone would miss an entry that moves to another rack.
type rackVersion struct {
	expected, ready int64
	event           uint64
	// recheck changes every minute on a site with failures. Counts do not show one BMC failing as another recovers.
	recheck  time.Time
	failures int64
	// withoutMAC digests the racks of the rows that have no MAC, whose import causes no event.
	withoutMAC string
}

func rackVersionOf(st *client.Status, event uint64, withoutMAC string, now time.Time) rackVersion {
	v := rackVersion{event: event, withoutMAC: withoutMAC}
	for _, n := range st.Expected {
		v.expected += n
	}
	for _, counts := range st.Machines {
		v.ready += counts.Ready
	}
	for _, counts := range st.Phases {
		v.failures += counts.Blocked
	}
	for _, alert := range st.Alerts {
		if slices.Contains(UnreadAlerts, alert.Reason) {
			v.failures += alert.Count
		}
	}
	if v.failures > 0 {
		v.recheck = now.Truncate(longestRest)
	}
	return v
}

// rackCache repeats the survey of racks only after a change and a rest. The zero value is empty.
type rackCache struct {
	mu        sync.Mutex
	tally     rackTally
	version   rackVersion
	filled    bool
	restUntil time.Time
}

// get returns the last tally that succeeded, if any has.
func (c *rackCache) get(version rackVersion, now func() time.Time, survey func() (rackTally, error)) (rackTally, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if began := now(); (!c.filled || version != c.version) && !began.Before(c.restUntil) {
		if tally, err := survey(); err == nil {
			c.tally, c.version, c.filled = tally, version, true
		}
		ended := now()
		c.restUntil = ended.Add(min(max(restFactor*ended.Sub(began), shortestRest), longestRest))
	}
	return c.tally, c.filled
}
