package inspector

import (
	"maps"
	"slices"
	"time"
)

// This file keeps the count of each configuration's members, and says whom a change concerns.

// result is what the comparison found of a configuration. Its revision is 0 while there is none.
type result struct {
	findings []finding
	revision int64
}

// membership is a machine's place in a configuration, and the revision that it was judged by.
type membership struct{ configuration, revision int64 }

// move is N machines that joined a configuration, or left it if N is negative. It is stored as JSON.
type move struct {
	Configuration int64  `json:"configuration"`
	Revision      int64  `json:"revision,omitempty"`
	Rack          string `json:"rack,omitempty"`
	N             int    `json:"n"`
	// Profile comes with a transaction's first move into each configuration, which may be new.
	Profile *profile `json:"profile,omitempty"`
}

// moves gathers the moves of one transaction.
type moves struct {
	list      []move
	described map[int64]bool
}

// add records a machine's change of configuration, revision or rack.
func (m *moves) add(from membership, fromRack string, to membership, toRack string, p *profile) {
	if from == to && fromRack == toRack {
		return
	}
	if from.configuration != 0 {
		m.list = append(m.list, move{Configuration: from.configuration, Rack: fromRack, N: -1})
	}
	if to.configuration == 0 {
		return
	}
	if m.described[to.configuration] {
		p = nil
	}
	m.described[to.configuration] = true
	m.list = append(m.list, move{to.configuration, to.revision, toRack, 1, p})
}

// configuration is the machines that have one profile.
type configuration struct {
	result

	id      int64
	profile *profile
	members members
	// common says that machines which are still to be read cannot make a defect of it.
	common bool
	// heldSince is set while a new result is held back.
	heldSince time.Time
	// changed says that it must be stored.
	changed bool
	// found is where the comparison puts its findings.
	found []finding
}

// longestHold is how long a result waits for like machines, at a site where more of them keep coming.
const longestHold = 5 * time.Minute

// foldMoves applies moves to the configurations of their cohorts, and compares those afresh. It returns
// the memberships whose machines must be judged again. A configuration that has no member left is to be dropped.
func foldMoves(all map[int64]*configuration, moved []move, s site, now time.Time) (stale []membership) {
	for _, m := range moved {
		if m.Profile != nil && all[m.Configuration] == nil {
			all[m.Configuration] = &configuration{id: m.Configuration, profile: m.Profile, members: members{}}
		}
	}
	judgedBy := map[membership]bool{}
	for _, m := range moved {
		if c := all[m.Configuration]; c != nil {
			c.members[m.Rack] += m.N
			c.changed = true
		}
		if m.N > 0 {
			// The machine was judged before this transaction could see it, and perhaps by an older result.
			judgedBy[membership{m.Configuration, m.Revision}] = true
		}
	}
	cohorts := map[cohort][]*configuration{}
	for _, c := range all {
		maps.DeleteFunc(c.members, func(_ string, n int) bool { return n <= 0 })
		if len(c.members) > 0 {
			cohorts[c.profile.Cohort] = append(cohorts[c.profile.Cohort], c)
			judgedBy[membership{c.id, c.revision}] = true
		}
	}
	for name, list := range cohorts {
		compareCohort(name, list, s, now)
	}
	return slices.DeleteFunc(slices.Collect(maps.Keys(judgedBy)), func(m membership) bool {
		c := all[m.configuration]
		return c == nil || c.revision == m.revision
	})
}

// compareCohort gives each configuration its new result, unless machines that are still to be read may overturn that.
func compareCohort(name cohort, list []*configuration, s site, now time.Time) {
	mayGrowTo := s.unread[name.Kind] + s.arriving
	for _, c := range list {
		c.found = nil
		mayGrowTo += c.members.total()
	}
	if name.Rack != "" {
		compareRack(list)
	} else {
		compareHardware(list)
	}
	for _, c := range list {
		next := result{c.found, digest(c.found)}
		if name.Rack != "" && len(c.found) == 0 {
			next.revision = 0 // as its members have assumed, so that they need not be judged again
		}
		n := c.members.total()
		common := name.Rack == "" && n >= several && n*commonShare >= mayGrowTo
		heldSince, overdue := c.heldSince, !c.heldSince.IsZero() && now.Sub(c.heldSince) >= longestHold
		switch {
		case next.revision == c.revision:
			heldSince = time.Time{}
		case s.settled || overdue || common && c.revision == 0:
			c.result, c.changed, heldSince = next, true, time.Time{}
		case heldSince.IsZero():
			heldSince = now
		}
		c.changed = c.changed || common != c.common || !heldSince.Equal(c.heldSince)
		c.common, c.heldSince = common, heldSince
	}
}
