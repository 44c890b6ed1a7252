package explorer

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/muster/muster/internal/bmc/credentials"
	"github.com/muster/muster/internal/model/effect"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

const phase = inventory.PhaseExploration

// probe is one attempt to read a BMC: what was known beforehand, and what came of it.
type probe struct {
	*credentials.Logins
	watched

	ip       netip.Addr
	endpoint record.Endpoint
	login    credentials.Candidate
	started  time.Time

	report encodedReport
	err    error
	// healthChanged says that the machine's health may differ from that of its last inspection.
	healthChanged bool
	// partsConfirmed says that the probe read every part, and found what the last inspection did.
	partsConfirmed bool
	// leakAlert is the result of reading the leak detectors of a BMC that has never been inspected.
	leakAlert effect.List
	// certificate is the SHA-256 that the BMC showed.
	certificate string
	// interrupted says that Muster stopped the probe, so that err tells nothing of the BMC.
	interrupted bool
	// accepted says that the login worked, whatever came after.
	accepted bool
	// unjudged says that the login was sent, and was neither accepted nor rejected.
	unjudged bool
	// tryOtherMethod asks for the same login again at once: as a session if it went as Basic, or the reverse.
	tryOtherMethod bool
	// rotated is where the BMC's new password came from, if it got one.
	rotated credentials.Source
}

var errNoLogin = errors.New("no entry has this MAC, and it is no DPU")

// chooseLogin picks the login to send. If none may be sent now, its effects say why and for how long.
func (p *probe) chooseLogin(now time.Time) (ok bool, effects effect.List, _ error) {
	candidate, retry, err := p.Next(now)
	if err != nil {
		return false, nil, err
	}
	if candidate != nil {
		p.login = *candidate
		return true, nil, nil
	}
	outcome := noLoginLeft(p.State.Attempts, retry)
	if p.SessionIsNext() {
		outcome.Detail += "; it is then tried as a session, in case the BMC takes no Basic login"
	}
	effects = p.showFailure(outcome, now)
	if retry.After(now) {
		effects.Wake(phase, p.MAC, retry.Sub(now))
	}
	return false, effects, nil
}

// completeLogin fills in a login that no entry gave, from the factory login of the DPU that the
// service root shows. Any other unlisted device is sent nothing.
func (p *probe) completeLogin(factory inventory.Login, isDPU bool) error {
	if p.login.Username != "" {
		return nil
	}
	if !isDPU {
		return errNoLogin
	}
	p.login.Username = factory.Username
	if p.login.Source == credentials.FromFactory {
		p.login.Password = factory.Password
	}
	return nil
}

func (p *probe) loginAccepted() {
	if pending := p.State.Pending; pending != nil && pending.ID == p.login.ID {
		p.rotated = pending.Source // an earlier probe set this password, and never heard back
	}
	p.accepted = true
	p.Accepted(p.login)
}

// loginResult is what a Redfish client knows of the login that it was given.
type loginResult interface {
	LoginState() redfish.LoginState
	LacksSessions() bool
	MayNeedSession() bool
}

// settleLogin books a login that was not accepted against the BMC's budget. err is how the probe ended.
func (p *probe) settleLogin(result loginResult, err error, now time.Time) {
	switch result.LoginState() {
	case redfish.LoginNotSent:
		p.Unsent(p.login)
		if result.LacksSessions() {
			p.tryOtherMethod = p.SessionsNotOffered(p.login)
		}
	case redfish.LoginRejected:
		p.Rejected(p.login, now)
		if result.MayNeedSession() {
			p.tryOtherMethod = p.BasicInDoubt()
		}
	case redfish.LoginUnknown:
		reply, _ := errors.AsType[*redfish.Error](err)
		p.unjudged = true
		p.Unjudged(p.login, reply != nil && reply.Status != 0, now)
	case redfish.LoginAccepted:
	}
}

// isWrongDevice reports whether the BMC at one endpoint's address is another endpoint's.
func isWrongDevice(err error) bool {
	own, ok := errors.AsType[*reasonError](err)
	return ok && own.reason == reason.WrongDevice
}

// showsOnlyOtherMACs reports whether a BMC lists MACs, and the endpoint's is not among them.
func (p *probe) showsOnlyOtherMACs(shown []inventory.MAC) bool {
	return len(shown) > 0 && !slices.Contains(shown, p.MAC)
}

// checkIdentity refuses a BMC that shows another endpoint's MAC and not this endpoint's. Of the MACs shown,
// known are those that belong to an endpoint. Any other proves nothing, since a BMC on a shared port
// may list only its dedicated one.
func (p *probe) checkIdentity(shown, known []inventory.MAC) error {
	if len(shown) == 0 && p.State.Misdirected { // a failed read does not clear the suspicion
		const format = "%s is the address of %s, but another BMC answered there, and what answers now shows no MAC"
		return &reasonError{reason.WrongDevice, fmt.Errorf(format, p.ip, p.MAC)}
	}
	p.State.Misdirected = p.showsOnlyOtherMACs(shown) && len(known) > 0
	if !p.State.Misdirected {
		return nil
	}
	err := fmt.Errorf("%s is the address of %s, but the BMC that answers there is %s", p.ip, p.MAC, known[0])
	if p.rotated != "" {
		err = fmt.Errorf("%w; it showed that only after a password change, so `muster credentials reveal %s` "+
			"has its password", err, p.MAC)
	}
	return &reasonError{reason.WrongDevice, err}
}

// demanded notes a BMC's demand for a new password, and returns the demand as the operator is to see it.
func (p *probe) demanded(demand error) error {
	p.Demanded(p.login.Login)
	if !p.endpoint.Explored() {
		return demand
	}
	return fmt.Errorf("its password has expired, or the BMC was reset: %w", demand)
}

// newPassword returns the login that the BMC should be given, or nil to leave it as it is.
// demand is the BMC's own demand for a new password, or nil.
func (p *probe) newPassword(demand error) (*credentials.Candidate, error) {
	if target := p.Target(p.login.Login, demand != nil); target != nil {
		return target, nil
	}
	why := cmp.Or(p.Exempt(), "it goes on demanding one whichever Muster sets")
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
		p.Refused(target)
		return &reasonError{reason.PasswordNotChanged, err}
	}
	return err // a BMC that is busy or away has found no fault with the password
}
