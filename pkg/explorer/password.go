package explorer

import (
	"cmp"
	"fmt"
	"unicode/utf8"

	"github.com/muster/muster/internal/bmc/credentials"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/pkg/redfish"
)

// newPassword returns the login that the BMC should be given, or nil to leave it as it is.
// demand is the BMC's own demand for a new password, or nil.
func (p *probe) newPassword(demand error) (*credentials.Candidate, error) {
	if target := p.Target(p.login.Login, demand != nil); target != nil {
		return target, nil
	}
	why := cmp.Or(p.Exempt(), "it has the password that Muster would set")
	return nil, unmetDemand(demand, reason.PasswordChangeRequired, why)
}

// unmetDemand is the result of leaving a password alone. That fails the probe only if the BMC demands a new one.
func unmetDemand(demand error, code reason.Reason, why string) error {
	if demand == nil {
		return nil
	}
	return &reasonError{code, fmt.Errorf("%w, and %s", demand, why)}
}

// checkFit compares a password with a BMC's limits on length. A limit of 0 is no limit.
func checkFit(c credentials.Candidate, least, most int) error {
	const misfit = "the %s password is too %s for this BMC, which takes at %s %d characters"
	switch n := utf8.RuneCountInString(string(c.Password)); {
	case n < least:
		return &reasonError{reason.PasswordDoesNotFit, fmt.Errorf(misfit, c.Source, "short", "least", least)}
	case most > 0 && n > most:
		return &reasonError{reason.PasswordDoesNotFit, fmt.Errorf(misfit, c.Source, "long", "most", most)}
	}
	return nil
}

// passwordWritten takes the result of sending a new password.
func (p *probe) passwordWritten(target credentials.Candidate, err error) error {
	if err == nil {
		p.login, p.rotated = target, target.Source
	}
	if redfish.ClassOf(err) == redfish.ClassRedfish {
		return &reasonError{reason.PasswordNotChanged, err}
	}
	return err // a BMC that is busy or away has found no fault with the password
}
