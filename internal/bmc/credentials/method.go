package credentials

import "github.com/muster/muster/internal/config"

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
