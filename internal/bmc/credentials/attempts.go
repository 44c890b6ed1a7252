package credentials

import (
	"slices"
	"time"
)

// Accepted records that a login worked. That also resets the BMC's own count of failures.
func (l *Logins) Accepted(c Candidate) {
	s := &l.State
	if !s.isKnown(c) {
		s.Known = l.seal(c)
	}
	s.Doubted, s.Pending, s.Attempts, l.counted = false, nil, nil, false
	s.Sessions, s.Switched, l.switched = l.BySession(), nil, false
	s.Forgiven = l.Adoption.Last
	s.setRejected(c.ID, time.Time{})
}

// Rejected records that the BMC refused a login.
func (l *Logins) Rejected(c Candidate, now time.Time) {
	s := &l.State
	l.Unsent(c)
	s.Attempts = append(s.Attempts, Attempt{ID: c.ID, At: now, Rejected: true})
	if !s.isKnown(c) || s.Doubted || l.switched { // one stray 401 is no reason to change what has worked
		s.switchMethod(c.ID)
	}
	s.Doubted = s.Doubted || s.isKnown(c)
	s.setRejected(c.ID, now)
}

// Unsent takes back what Next counted.
func (l *Logins) Unsent(c Candidate) {
	s := &l.State
	if n := len(s.Attempts); l.counted && s.Attempts[n-1].ID == c.ID {
		s.Attempts, l.counted = s.Attempts[:n-1], false
	}
}

// Unjudged records that a login was sent, and was neither accepted nor rejected. It stays
// counted, unless it is the known login and the BMC replied with some other error, as
// a BMC does while it starts.
func (l *Logins) Unjudged(c Candidate, replied bool, now time.Time) {
	if replied && l.State.isKnown(c) && !l.State.Doubted {
		l.Unsent(c)
	}
	delete(l.State.Switched, c.ID) // or a broken session service would shut out Basic authentication for good
	l.giveUpOnVerdicts(now)
}

// giveUpOnVerdicts starts the cool-down of the attempts whose verdicts are outstanding.
func (l *Logins) giveUpOnVerdicts(now time.Time) {
	for i := range l.State.Attempts {
		if a := &l.State.Attempts[i]; !a.Rejected && !a.Lost {
			a.At, a.Lost = now, true
		}
	}
	l.counted = false
}

func (s *State) setRejected(id string, at time.Time) {
	if s.Rejected == nil {
		s.Rejected = map[string]time.Time{}
	}
	s.Rejected[id] = at
}

// Failures are logins that failed in a row.
type Failures struct {
	Count int
	Last  time.Time
}

// adoptionID stands for a login that `muster expected adopt` sent. The service does not know which it was.
const adoptionID = "adoption"

// ByAdoption reports an attempt that is not the service's own.
func (a Attempt) ByAdoption() bool { return a.ID == adoptionID }

// countAdoption brings the attempts up to date with the adoption's failures, since a BMC counts both together.
func (l *Logins) countAdoption(now time.Time) {
	s, last := &l.State, l.Adoption.Last
	counted := slices.ContainsFunc(s.Attempts, Attempt.ByAdoption)
	s.Attempts = slices.DeleteFunc(s.Attempts, Attempt.ByAdoption)
	if !last.After(s.Forgiven) || !counted && !now.Before(last.Add(l.Config.Credentials.Cooldown.Duration)) {
		return
	}
	for range l.Adoption.Count {
		s.Attempts = append(s.Attempts, Attempt{ID: adoptionID, At: last, Rejected: true})
	}
	slices.SortStableFunc(s.Attempts, func(a, b Attempt) int { return a.At.Compare(b.At) })
}
