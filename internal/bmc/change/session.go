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
		v.loginInDebt = len(v.Access.State.Attempts) > 0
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
	// Otherwise the job's claim is record enough: store.Tx.AbandonClaim counts the login if no verdict is stored.
	if s.loginInDebt {
		if err := s.Access.CommitLogins(ctx, s.job); err != nil {
			return err
		}
	}
	s.loginTried = true
	s.loginErr = s.client.Login(ctx, s.login.Login)
	if s.client.LoginState() == redfish.LoginAccepted {
		s.Access.Accepted(*s.login)
	}
	return s.loginErr
}

func (s *Session[S]) judgeLogin() {
	if s.login != nil {
		s.Access.SettleProven(*s.login, s.client.LoginState(), s.loginErr, s.Now)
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

// ReadActivity is [ReadActivity] on the session's BMC.
func (s *Session[S]) ReadActivity(ctx context.Context, thorough bool) (a rules.Activity, err error) {
	err = s.Read(ctx, func(c *redfish.Client) (err error) {
		a, err = ReadActivity(ctx, c, s.Report, thorough)
		return err
	})
	return a, err
}

// ReadActivity reads the places where a BMC may show an update. The firmware inventory is slow
// to read, so unless thorough is set, it is left out on a BMC that lists every update as a task.
func ReadActivity(
	ctx context.Context, c *redfish.Client, r *inventory.Report, thorough bool,
) (a rules.Activity, err error) {
	a.Status, err = c.UpdateStatus(ctx)
	if err != nil && !rules.Unreadable(err) {
		return a, err
	}
	a.StatusRead = err == nil
	if thorough || !redfish.VendorOf(r).ListsUpdates {
		read, err := c.FirmwareMatching(ctx, func(string) bool { return false })
		a.Updating, a.Unread = read.Updating, read.Unread
		if err != nil && !rules.Unreadable(err) {
			return a, err
		}
		a.StatusRead = a.StatusRead && err == nil
	}
	a.Tasks, err = c.UpdateTasks(ctx)
	a.TasksRead = err == nil
	if rules.Unreadable(err) {
		return a, nil
	}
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
		case errors.Is(err, rules.ErrForbidden) && seq.SwitchedOff && seq.Actions[0] != rules.PowerOn:
			*seq = seq.Restoring()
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
	var power redfish.PowerStatus
	if seq.Actions[0].OnSystem() {
		power, err = s.ReadPower(ctx)
		if err != nil {
			return false, err
		}
	}
	move := s.NextMove(seq, power)
	if move == rules.Done || move == rules.Wait {
		return move == rules.Done, nil
	}
	err = s.Write(ctx, s.SequenceWrite(seq, move, power, enabled, why))
	switch action := seq.Actions[0]; {
	case move == rules.Ask:
		err = s.AfterAsking(seq, power, err)
	case action == rules.PowerOff, action == rules.PowerOn:
	case action == rules.CycleAC && rules.TurnedDown(err):
		seq.NoACCycle = true // some boards advertise a cycle that they cannot do
		return true, nil
	case err != nil && !rules.NotApplied(err):
		seq.Unsure = true // the reset may have arrived, so it is not repeated
		return true, nil
	default:
		return err == nil, err
	}
	if err != nil {
		return false, err
	}
	power, err = s.ReadPower(ctx)
	done = err == nil && s.NextMove(seq, power) == rules.Done
	if !done && seq.Actions[0] != rules.Restart {
		s.SeenPower = new(inventory.PowerState) // the action may yet take effect
	}
	return done, err
}

// ReadPower reads the system's power, and notes it for storing.
func (s *Session[S]) ReadPower(ctx context.Context) (power redfish.PowerStatus, err error) {
	err = s.Read(ctx, func(c *redfish.Client) (err error) {
		power, err = c.PowerStatus(ctx, s.Report)
		return err
	})
	if err == nil {
		s.SeenPower = new(power.State)
	}
	return power, err
}
