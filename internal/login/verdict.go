package login

import "time"

// Accepted records that a login worked. That also resets the BMC's own count of failures.
func (l *Ladder) Accepted(c Candidate) {
	s := &l.State
	if !s.isKnown(c) {
		s.Known = l.seal(c)
	}
	s.Doubted, s.Pending, s.Attempts = false, nil, nil
	s.setRejected(c.ID, time.Time{})
}

// Rejected records that the BMC refused a login.
func (l *Ladder) Rejected(c Candidate, now time.Time) {
	s := &l.State
	l.Unsent(c)
	s.Attempts = append(s.Attempts, Attempt{ID: c.ID, At: now, Rejected: true})
	s.Doubted = s.Doubted || s.isKnown(c)
	s.setRejected(c.ID, now)
}

// Unsent takes back what Next counted.
func (l *Ladder) Unsent(c Candidate) {
	s := &l.State
	if n := len(s.Attempts); n > 0 && s.Attempts[n-1].ID == c.ID && !s.Attempts[n-1].Rejected {
		s.Attempts = s.Attempts[:n-1]
	}
}

func (s *State) setRejected(id string, at time.Time) {
	if s.Rejected == nil {
		s.Rejected = map[string]time.Time{}
	}
	s.Rejected[id] = at
}
