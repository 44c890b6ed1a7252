package credentials

import (
	"cmp"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/pkg/inventory"
)

// maxDemands stops the changes on a BMC that demands a new password whichever it is given.
const maxDemands = 3

// Target returns the login that the BMC should have in place of current, or nil to leave it.
// demanded says that the BMC shows nothing until its password is changed.
func (l *Logins) Target(current inventory.Login, demanded bool) *Candidate {
	creds := l.Config.Credentials
	owner := cmp.Or(l.Entry, l.Host)
	wantsSite := owner != nil && creds.Rotate == config.RotateSite
	hasUnique := current.Password == l.unique(l.State.Unique).Password
	var target Candidate
	switch {
	case l.Exempt() != "", owner == nil && !demanded:
		return nil
	case demanded && l.State.DemandsMet >= maxDemands:
		return nil
	case wantsSite && (!l.siteExpired() || current.Password == creds.SitePassword && !demanded):
		target = l.candidate(FromSite, creds.SitePassword)
	case hasUnique && !demanded:
		return nil
	case hasUnique, wantsSite: // the password that it should have has expired
		target = l.unique(l.editionToSet(l.State.Unique.Renewals + 1))
	default:
		// Also for a DPU that no one has claimed yet: it must not learn the site's password.
		target = l.unique(l.editionToSet(l.State.Unique.Renewals))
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

// Demanded records that the BMC has accepted a login, and demands a new password in its place.
func (l *Logins) Demanded(current inventory.Login) {
	if current.Password == l.Config.Credentials.SitePassword {
		l.State.ExpiredSite = l.siteFingerprint()
	}
}

// UniqueStandsIn reports whether the BMC has its unique password in place of a site password that expired on it.
func (l *Logins) UniqueStandsIn() bool {
	known := l.State.Known
	return l.Config.Credentials.Rotate == config.RotateSite && l.siteExpired() &&
		known != nil && known.Source == FromUnique
}

func (l *Logins) siteExpired() bool {
	return l.State.ExpiredSite != "" && l.State.ExpiredSite == l.siteFingerprint()
}

func (l *Logins) siteFingerprint() string {
	return l.Key.Fingerprint(l.MAC, inventory.Login{Password: l.Config.Credentials.SitePassword})
}

// Exempt says why the BMC's password may not be changed, or returns "".
func (l *Logins) Exempt() string {
	if l.Config.Credentials.Rotate == config.RotateOff {
		return "credentials.rotate is off"
	}
	// A DPU may have an entry of its own, and its host's restrictions hold even so.
	return cmp.Or(Protection(l.Config, l.Entry), Protection(l.Config, cmp.Or(l.Host, l.Lister)))
}

// Ownerless reports whether no entry covers the BMC: it is then a DPU that could be any host's.
func (l *Logins) Ownerless() bool { return cmp.Or(l.Entry, l.Host, l.Lister) == nil }

// Protection says why an entry keeps its BMC and its DPUs from a password change, or returns "".
func Protection(cfg *config.Config, entry *inventory.Expected) string {
	switch {
	case entry == nil:
	case entry.RetainCredentials:
		return "its entry has bmc_retain_credentials"
	case entry.Paused:
		return "its entry is paused"
	case !cfg.Changes.Covers(entry):
		return "it is outside the scope of [changes]"
	}
	return ""
}

// MayAwaitDPU reports whether a factory-fresh DPU may get a password because
// this entry's host waits for a DPU.
func MayAwaitDPU(cfg *config.Config, entry *inventory.Expected) bool {
	return entry != nil && entry.Kind == inventory.KindHost && Protection(cfg, entry) == "" &&
		cmp.Or(entry.DPUPolicy, cfg.SiteExplorer.DPUPolicy) != inventory.PolicyIgnore
}

// Changing records a password that is about to be set. Store the state before sending it.
func (l *Logins) Changing(c Candidate) {
	l.State.Pending = l.seal(c)
	delete(l.State.Rejected, c.ID)
	delete(l.State.Switched, c.ID)
}

// Unchanged records that the BMC certainly did not take the pending password.
func (l *Logins) Unchanged() { l.State.Pending = nil }

// Refused records that the BMC answered a new password with an error.
func (l *Logins) Refused(c Candidate) {
	if c.Source == FromUnique {
		l.State.Refusals++
	}
}
