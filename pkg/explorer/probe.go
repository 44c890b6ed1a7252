package explorer

import (
	"errors"
	"net/netip"
	"time"

	"github.com/muster/muster/internal/bmc/credentials"
	"github.com/muster/muster/internal/model/effect"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

const phase = inventory.PhaseExploration

// probe is one attempt to read a BMC: what was known beforehand, and what came of it.
type probe struct {
	*credentials.Logins

	ip       netip.Addr
	endpoint record.Endpoint
	login    credentials.Candidate
	started  time.Time

	report encodedReport
	err    error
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
