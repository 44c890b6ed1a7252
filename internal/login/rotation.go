package login

import (
	"cmp"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/pkg/inventory"
)

// Target returns the login that the BMC should have in place of current, or nil to leave it.
// demanded says that the BMC shows nothing until its password is changed.
func (l *Ladder) Target(current inventory.Login, demanded bool) *Candidate {
	creds := l.Config.Credentials
	owner := cmp.Or(l.Entry, l.Host)
	var target Candidate
	switch {
	case l.Exempt() != "", owner == nil && !demanded:
		return nil
	case owner != nil && creds.Rotate == config.RotateSite:
		target = l.candidate(FromSite, creds.SitePassword)
	default:
		// Also for a DPU that no one has claimed yet: it must not learn the site's password.
		target = l.candidate(FromUnique, l.Key.Derive(l.MAC))
	}
	if target.Password == current.Password {
		return nil
	}
	target.Username = current.Username
	if l.Entry != nil { // which may name another account by now
		target.ID = l.Key.Fingerprint(l.MAC, target.Login)
	}
	return &target
}

// Exempt says why the BMC's password may not be changed, or returns "".
func (l *Ladder) Exempt() string {
	switch owner := cmp.Or(l.Entry, l.Host); {
	case l.Config.Credentials.Rotate == config.RotateOff:
		return "credentials.rotate is off"
	case owner == nil:
	case owner.RetainCredentials:
		return "its entry has bmc_retain_credentials"
	case owner.Paused:
		return "its entry is paused"
	case !l.Config.Changes.Covers(owner):
		return "it is outside the scope of [changes]"
	}
	return ""
}

// Changing records a password that is about to be set. Store the state before sending it.
func (l *Ladder) Changing(c Candidate) {
	l.State.Pending = l.seal(c)
	delete(l.State.Rejected, c.ID)
}

// Unchanged records that the BMC certainly did not take the pending password.
func (l *Ladder) Unchanged() { l.State.Pending = nil }
