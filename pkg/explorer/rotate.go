package explorer

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/muster/muster/internal/bmc"
	login "github.com/muster/muster/internal/bmc/credentials"
	"github.com/muster/muster/internal/engine/worker"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/redfish"
)

// rotationError is a password that could not be set.
type rotationError struct {
	reason reason.Reason
	error
}

func (e *rotationError) Unwrap() error { return e.error }

// holdError says why a password change that was planned may not be sent after all.
type holdError struct {
	// reason is the one for a BMC that demands the change.
	reason reason.Reason
	why    string
}

func (e *holdError) Error() string { return e.why }

// settlePassword changes the password if the site wants that. demand is the BMC's own
// demand for a new one, or nil; one that cannot be met is returned, with the reason.
func (p *probe) settlePassword(ctx context.Context, job *worker.Job, client *redfish.Client, demand error) error {
	var err error
	if target := p.Target(p.login.Login, demand != nil); target != nil {
		err = p.rotate(ctx, job, client, *target, demand != nil)
	} else {
		err = &holdError{reason.PasswordChangeRequired, cmp.Or(p.Exempt(), "it has the password that Muster would set")}
	}
	hold, held := errors.AsType[*holdError](err)
	switch {
	case !held:
		return err
	case demand == nil:
		return nil
	}
	return &rotationError{hold.reason, fmt.Errorf("%w, and %s", demand, hold.why)}
}

// rotate gives the BMC the target password. The password is stored as pending first, so a crash
// at any point leaves both candidates on record.
func (p *probe) rotate(
	ctx context.Context, job *worker.Job, client *redfish.Client, target login.Candidate, demanded bool,
) error {
	least, most, err := client.PasswordLimits(ctx)
	if err != nil {
		return err
	}
	if err := checkFit(target, least, most); err != nil {
		return &rotationError{reason.PasswordDoesNotFit, err}
	}
	var unsent error
	err = client.ChangePasswordIf(ctx, target.Password, func() error {
		unsent = p.commitChange(ctx, job, target, demanded)
		return unsent
	})
	if unsent != nil || bmc.Refused(err) {
		p.Unchanged()
	}
	switch {
	case err == nil:
		p.login, p.rotated = target, target.Source
		p.Accepted(target)
		return nil
	case bmc.ClassOf(err) == redfish.ClassRedfish:
		return &rotationError{reason.PasswordNotChanged, err}
	}
	return err // held, busy or away: the password is not at fault
}

// commitChange records the new password as pending, or returns a *holdError.
func (p *probe) commitChange(ctx context.Context, job *worker.Job, target login.Candidate, demanded bool) error {
	var hold *holdError
	err := job.Commit(ctx, func(ctx context.Context, tx *store.Tx) (err error) {
		hold, err = p.recheck(ctx, tx, target, demanded)
		if err != nil || hold != nil {
			return err
		}
		p.Changing(target)
		bmc.SaveLogins(tx, p.Access)
		return nil
	})
	if err == nil && hold != nil {
		return hold
	}
	return err
}

// recheck reads again all that allowed the change, since the probe may have been planned minutes ago.
func (p *probe) recheck(ctx context.Context, tx *store.Tx, target login.Candidate, demanded bool) (*holdError, error) {
	paused, err := store.ChangesPaused(ctx, tx.Queries)
	if err != nil {
		return nil, err
	}
	now, err := p.WithCurrentOwners(ctx, tx.Queries)
	if err != nil {
		return nil, err
	}
	wanted := now.Target(p.login.Login, demanded)
	switch {
	case paused:
		return &holdError{reason.PasswordChangeRequired, "changes are paused"}, nil
	case wanted == nil, wanted.Password != target.Password, p.Entry != nil && now.Entry == nil:
		return &holdError{reason.PasswordChangeRequired, cmp.Or(now.Exempt(), "its entry has just changed")}, nil
	case !now.Ownerless():
		return nil, nil
	}
	awaited, _, err := bmc.TakeWaitingHost(ctx, tx, p.Config)
	if err != nil || awaited {
		return nil, err
	}
	return &holdError{reason.DPUNotAwaited, "no host within [changes] is waiting for a DPU"}, nil
}
