package change

import (
	"context"
	"errors"

	"github.com/muster/muster/internal/bmc/change/rules"
	"github.com/muster/muster/internal/engine/worker"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

// Session is a Visit in conversation with its BMC.
type Session[S rules.State] struct {
	*Visit[S]

	job        *worker.Job
	rereader   *rereader
	client     *redfish.Client
	loginTried bool
	loginErr   error
}

// countLogin picks the login, and counts it against the BMC's budget until its verdict is in.
// Only a proven login is sent: trying others is the explorer's job.
func (v *Visit[S]) countLogin() error {
	proven, err := v.Access.Proven()
	if err == nil && proven != nil && v.IP.IsValid() {
		v.login, _, err = v.Access.Next(v.Now)
	}
	return err
}

// logIn logs in, once.
func (s *Session[S]) logIn(ctx context.Context) error {
	defer s.tick()
	if s.login == nil {
		return rules.ErrNoLogin
	}
	if s.loginTried {
		return s.loginErr
	}
	if err := s.Access.CommitLogins(ctx, s.job); err != nil {
		return err
	}
	s.loginTried = true
	s.loginErr = s.client.Login(ctx, s.login.Login)
	if s.client.LoginState() == redfish.LoginAccepted {
		s.Access.Accepted(*s.login)
	}
	return s.loginErr
}

func (s *Session[S]) judgeLogin() {
	if s.login == nil {
		return
	}
	switch s.client.LoginState() {
	case redfish.LoginRejected:
		s.Access.Rejected(*s.login, s.Now)
	case redfish.LoginNotSent:
		s.Access.Unsent(*s.login)
	case redfish.LoginUnknown:
		// Only silence leaves room for a rejection that went unheard. A BMC that restarts drops connections.
		s.Access.Unjudged(*s.login, redfish.ClassOf(s.loginErr) != redfish.ClassTimeout, s.Now)
	case redfish.LoginAccepted:
	}
}

// Read logs in and lends read the client, with which it must change nothing. It brings Now up to date.
func (s *Session[S]) Read(ctx context.Context, read func(*redfish.Client) error) error {
	if err := s.logIn(ctx); err != nil {
		return err
	}
	defer s.tick()
	return read(s.client)
}

// ReadActivity reads the places where the BMC may show an update. The firmware inventory is slow
// to read, so unless thorough is set, it is left out on a BMC that lists every update as a task.
func (s *Session[S]) ReadActivity(ctx context.Context, thorough bool) (a rules.Activity, err error) {
	err = s.Read(ctx, func(c *redfish.Client) (err error) {
		a.Status, err = c.UpdateStatus(ctx)
		if err != nil && !rules.Unreadable(err) {
			return err
		}
		a.StatusRead = err == nil
		if thorough || !redfish.VendorNamed(s.Report.Vendor).ListsUpdates {
			read, err := c.FirmwareMatching(ctx, func(string) bool { return false })
			a.Updating, a.Unread = read.Updating, read.Unread
			if err != nil && !rules.Unreadable(err) {
				return err
			}
			a.StatusRead = a.StatusRead && err == nil
		}
		a.Tasks, err = c.UpdateTasks(ctx)
		a.TasksRead = err == nil
		if rules.Unreadable(err) {
			return nil
		}
		return err
	})
	return a, err
}

// Advance carries a sequence as far as it can go now, and reports whether it is finished.
// If the sequence is no longer allowed, it still switches on a host that it has switched off.
func (s *Session[S]) Advance(ctx context.Context, seq *rules.Sequence, enabled bool, why string) (bool, error) {
	for len(seq.Actions) > 0 {
		if seq.Since.IsZero() {
			seq.Since = s.Now
		}
		done, err := s.act(ctx, seq, enabled, why)
		switch {
		case errors.Is(err, rules.ErrForbidden) && seq.SwitchedOff && seq.Actions[0] == rules.PowerOff:
			// An earlier try at switching it off may still take effect.
			*seq = rules.Sequence{Actions: []rules.Action{rules.PowerOn}, SwitchedOff: true}
		case err != nil || !done:
			return false, err
		default:
			seq.Shift()
		}
	}
	return true, nil
}

// act works on a sequence's first action, and reports whether that is done.
func (s *Session[S]) act(ctx context.Context, seq *rules.Sequence, enabled bool, why string) (done bool, err error) {
	var power inventory.PowerState
	want := seq.Actions[0].Power()
	if want != "" {
		power, err = s.readPower(ctx)
		if err != nil {
			return false, err
		}
	}
	if move := seq.Next(power, s.Now, s.Config.Changes.SettleTime.Duration); move != rules.Send {
		return move == rules.Done, nil
	}
	err = s.Write(ctx, s.SequenceWrite(seq, enabled, why))
	switch {
	case want == "" && err != nil && !rules.NotApplied(err):
		seq.Unsure = true // the reset may have arrived, so it is not repeated
		return true, nil
	case want == "", err != nil:
		return err == nil, err
	}
	power, err = s.readPower(ctx)
	if power != want {
		s.SeenPower = new(inventory.PowerState) // the action may yet take effect
	}
	return power == want, err
}

func (s *Session[S]) readPower(ctx context.Context) (power inventory.PowerState, err error) {
	err = s.Read(ctx, func(c *redfish.Client) (err error) {
		power, err = c.Power(ctx, s.Report)
		return err
	})
	if err == nil {
		s.SeenPower = new(power)
	}
	return power, err
}
