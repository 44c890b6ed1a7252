package change

import (
	"context"
	"errors"

	"github.com/muster/muster/internal/bmc"
	"github.com/muster/muster/internal/engine/worker"
	"github.com/muster/muster/pkg/redfish"
)

// Session is a Visit that is talking to its BMC.
type Session[S any] struct {
	*Visit[S]

	env      *worker.Env
	job      *worker.Job
	rereader *rereader
	client   *redfish.Client
	// loginErr is set once the login has been tried.
	loginErr *error
}

// ErrForbidden says that a change which was under way may no longer be made, and should be given up.
var ErrForbidden = errors.New("the settings or the inventory no longer allow the change")

var (
	errInLine  = errors.New("waiting for a turn to power on")
	errStale   = errors.New("the change must be planned again")
	errNoLogin = errors.New("the BMC has no address, or no login that is known to work")
)

// countLogin picks the login, and counts it against the BMC's budget until its verdict is in.
// Only a proven one is sent: trying others is the explorer's job.
func (v *Visit[S]) countLogin() error {
	proven, err := v.Proven()
	if err == nil && proven != nil && v.IP.IsValid() {
		v.login, _, err = v.Next(v.Now())
	}
	return err
}

// Client logs in, once.
func (s *Session[S]) Client(ctx context.Context) (*redfish.Client, error) {
	if s.login == nil {
		return nil, errNoLogin
	}
	if s.loginErr == nil {
		if err := s.CommitLogins(ctx, s.job); err != nil {
			return nil, err
		}
		if s.loginErr = new(s.client.Login(ctx, s.login.Login)); s.client.LoginState() == redfish.LoginAccepted {
			s.Accepted(*s.login)
		}
	}
	return s.client, *s.loginErr
}

// judgeLogin records the login's verdict, and reports false if it was rejected.
func (s *Session[S]) judgeLogin() bool {
	if s.login == nil {
		return true
	}
	switch s.client.LoginState() {
	case redfish.LoginRejected:
		s.Rejected(*s.login, s.Now())
		return false
	case redfish.LoginNotSent:
		s.Unsent(*s.login)
	case redfish.LoginUnknown:
		// Only silence leaves room for a rejection that went unheard. A BMC that restarts drops connections.
		s.Unjudged(*s.login, bmc.ClassOf(*s.loginErr) != redfish.ClassTimeout, s.Now())
	case redfish.LoginAccepted:
	}
	return true
}

// Fault reports whether err is the BMC's doing, rather than a wait or a trouble of Muster's own.
func Fault(err error) bool {
	return errors.Is(err, errNoLogin) || bmc.ClassOf(err) != "" && !errors.Is(err, context.Canceled)
}

// LetGo gives up the BMC's places at all gates when the conversation ends.
func (s *Session[S]) LetGo() { s.release = true }
