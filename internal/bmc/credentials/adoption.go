package credentials

import (
	"slices"
	"time"
)

// Failures are logins that failed in a row.
type Failures struct {
	Count int
	Last  time.Time
}

// adoptionID stands for a login that an adoption sent, of which the service knows no more.
const adoptionID = "adoption"

// ByAdoption reports an attempt that is not the service's own.
func (a Attempt) ByAdoption() bool { return a.ID == adoptionID }

// countAdoption brings the attempts up to date with the adoption's, as a BMC counts both together.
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
