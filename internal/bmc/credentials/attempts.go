package credentials

import (
	"slices"
	"time"

	"github.com/muster/muster/internal/config"
)

// Accepted records that a login worked. That also resets the BMC's own count of failures.
func (l *Logins) Accepted(c Candidate) {
	s := &l.State
	if !s.isKnown(c) {
		s.Known, s.Refusals = l.seal(c), 0
		if c.Source == FromEntry || c.Source == FromFactory {
			s.DemandsMet = 0 // someone has reset the BMC, or its password
		}
	}
	if c.Source == FromUnique {
		s.Unique = c.Edition
	}
	s.Guess = 0
	s.Doubted, s.Pending, s.Attempts, l.counted = false, nil, nil, false
	s.Sessions, s.Switched, l.switched = l.BySession(), nil, false
	s.Forgiven = l.Adoption.Last
	s.setRejected(c.ID, time.Time{})
}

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

// A login is sent by Basic authentication or as a request for a session. A BMC that takes only sessions
// answers a right Basic login just as a wrong one, and may count it as a failure. So each way is a try of
// its own within the budget, and a login that keeps failing is sent each way in turn.

// BySession reports whether to open a session for the login that Next returned, or else for the proven one.
func (l *Logins) BySession() bool { return l.State.Sessions != l.switched }

// SessionIsNext reports whether a rejected Basic login is still to be tried as a session.
func (l *Logins) SessionIsNext() bool { return !l.State.Sessions && len(l.State.Switched) > 0 }

// BasicInDoubt follows Rejected when the BMC may take no Basic authentication. Unless Basic has
// worked there, the password has not been disproved, and gets the next try. It reports whether a try is left.
func (l *Logins) BasicInDoubt() bool {
	s, creds := &l.State, l.Config.Credentials
	last := &s.Attempts[len(s.Attempts)-1]
	// A site password that Muster is not to set is configured because the BMCs have it. That is
	// likelier than a BMC without Basic authentication, since many take it and do not say so.
	siteIsLikelier := creds.Rotate == config.RotateOff && creds.SitePassword != "" && l.Entry != nil &&
		last.ID != l.candidate(FromSite, creds.SitePassword).ID
	if s.Known != nil || siteIsLikelier {
		return false
	}
	last.Inconclusive = true
	return len(s.Attempts) < Budget
}

// SessionsNotOffered records that the BMC has no session service, and reports whether the login
// goes back to Basic authentication at once. A BMC on which sessions have worked may only be starting,
// so Basic authentication waits for its next probe, and gets only the first try of a cool-down.
func (l *Logins) SessionsNotOffered(c Candidate) bool {
	s := &l.State
	if s.Sessions {
		if len(s.Attempts) == 0 {
			s.switchMethod(c.ID)
		}
		return false
	}
	delete(s.Switched, c.ID)
	for i := range s.Attempts {
		s.Attempts[i].Inconclusive = false
	}
	return true
}

// switchMethod has a login sent the other way next time.
func (s *State) switchMethod(id string) {
	if s.Switched[id] {
		delete(s.Switched, id)
		return
	}
	if s.Switched == nil {
		s.Switched = map[string]bool{}
	}
	s.Switched[id] = true
}
