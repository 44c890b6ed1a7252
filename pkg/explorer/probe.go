package explorer

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/muster/muster/internal/bmc"
	login "github.com/muster/muster/internal/bmc/credentials"
	"github.com/muster/muster/internal/engine/worker"
	"github.com/muster/muster/pkg/redfish"
)

// probe is one visit to a BMC, and what came of it.
type probe struct {
	*bmc.Access

	login login.Candidate
	// planned and plannedLocal are one moment on the database's clock and on ours.
	planned, plannedLocal, started time.Time

	report      *encodedReport
	err         error
	interrupted bool
	certificate string
	// accepted: the login worked, whatever came after. unjudged: it was sent, and got no verdict.
	accepted, unjudged bool
	// otherWay: the BMC does not take a login the way it was sent, and the other way is to be tried at once.
	otherWay bool
	// rotated is where the BMC's new password came from, if it got one.
	rotated login.Source
}

var errNoLogin = errors.New("no entry has this MAC, and it is no DPU")

// now estimates the database's clock.
func (p *probe) now() time.Time { return p.planned.Add(time.Since(p.plannedLocal)) }

func (p *probe) reportChanged() bool { return !bytes.Equal(p.report.digest, p.Endpoint.Digest) }

func (e *explorer) run(ctx context.Context, job *worker.Job, p *probe) *probe {
	p.started = p.now()
	p.err = e.dialer.Talk(p.Access, job, func(client *redfish.Client) error {
		report, err := p.visit(ctx, job, client)
		p.report = report
		p.certificate = client.Certificate()
		switch client.LoginState() {
		case redfish.LoginNotSent:
			p.Unsent(p.login)
			if client.LacksSessions() {
				p.otherWay = p.SessionsNotOffered(p.login)
			}
		case redfish.LoginRejected:
			p.Rejected(p.login, p.now())
			if client.MayNeedSession() {
				p.otherWay = p.BasicInDoubt()
			}
		case redfish.LoginUnknown:
			e, _ := errors.AsType[*redfish.Error](err)
			p.unjudged = true
			p.Unjudged(p.login, e != nil && e.Status != 0, p.now())
		case redfish.LoginAccepted:
		}
		return err
	})
	p.interrupted = p.err != nil && ctx.Err() != nil || errors.Is(p.err, worker.ErrClaimLost)
	return p
}

func (p *probe) visit(ctx context.Context, job *worker.Job, client *redfish.Client) (*encodedReport, error) {
	root, err := client.Root(ctx)
	if err != nil {
		return nil, err
	}
	if p.login.Username == "" {
		factory, isDPU := root.FactoryLogin()
		if !isDPU {
			return nil, errNoLogin
		}
		if p.login.Username = factory.Username; p.login.Source == login.FromFactory {
			p.login.Password = factory.Password
		}
	}
	if err := p.CommitLogins(ctx, job); err != nil {
		return nil, err
	}
	err = client.Login(ctx, p.login.Login)
	if client.LoginState() != redfish.LoginAccepted {
		return nil, err
	}
	if pending := p.State.Pending; pending != nil && pending.ID == p.login.ID {
		p.rotated = pending.Source // an earlier probe set it, and never heard back
	}
	p.accepted = true
	p.Accepted(p.login)
	if demand := err; demand != nil {
		// Such a BMC shows nothing, not even its MAC, until it has a new password.
		if err := p.settlePassword(ctx, job, client, demand); err != nil {
			return nil, err
		}
		return p.read(ctx, job, client)
	}
	report, err := p.read(ctx, job, client)
	if err != nil {
		return nil, err
	}
	return report, p.settlePassword(ctx, job, client, nil)
}

// read returns the report of a BMC that has accepted its login, unless it is another endpoint's BMC.
func (p *probe) read(ctx context.Context, job *worker.Job, client *redfish.Client) (*encodedReport, error) {
	if err := p.CommitLogins(ctx, job); err != nil {
		return nil, err
	}
	report, err := client.Explore(ctx)
	if err != nil {
		return nil, err
	}
	err = p.checkIdentity(ctx, job, client.ManagerMACs())
	if _, wrong := errors.AsType[*wrongDeviceError](err); wrong || err == nil {
		p.State.Misdirected = wrong
	}
	if err != nil {
		return nil, err
	}
	encoded := encode(report)
	if err := encoded.checkSize(); err != nil {
		return nil, err
	}
	return encoded, nil
}
