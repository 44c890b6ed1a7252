package explorer

import (
	"cmp"
	"context"
	"fmt"

	"github.com/muster/muster/internal/bmc"
	"github.com/muster/muster/internal/login"
	"github.com/muster/muster/internal/reason"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/worker"
	"github.com/muster/muster/pkg/redfish"
)

// rotationError is a password that could not be set.
type rotationError struct {
	reason reason.Reason
	error
}

func (e *rotationError) Unwrap() error { return e.error }

// settlePassword changes the password if the site wants that. demand is the BMC's own
// demand for a new one, or nil; one that cannot be met is returned, with the reason.
func (p *probe) settlePassword(ctx context.Context, job *worker.Job, client *redfish.Client, demand error) error {
	why := cmp.Or(p.Exempt(), "it has the password that Muster would set")
	if target := p.Target(p.login.Login, demand != nil); target != nil {
		if changed, err := p.rotate(ctx, job, client, *target); changed || err != nil {
			return err
		}
		why = "changes are paused"
	}
	if demand != nil {
		return &rotationError{reason.PasswordChangeRequired, fmt.Errorf("%w, and %s", demand, why)}
	}
	return nil
}

// rotate gives the BMC the target password, unless changes are paused. The password is
// stored as pending first, so a crash at any point leaves both candidates on record.
func (p *probe) rotate(ctx context.Context, job *worker.Job, client *redfish.Client, target login.Candidate) (changed bool, _ error) {
	least, most, err := client.PasswordLimits(ctx)
	if err != nil {
		return false, err
	}
	if err := checkFit(target, least, most); err != nil {
		return false, &rotationError{reason.PasswordDoesNotFit, err}
	}
	var paused bool
	err = job.Commit(ctx, func(ctx context.Context, tx *store.Tx) (err error) {
		if paused, err = store.ChangesPaused(ctx, tx.Queries); err != nil || paused {
			return err
		}
		p.Changing(target)
		bmc.SaveLogins(tx, p.Access)
		return nil
	})
	if err != nil || paused {
		p.Unchanged()
		return false, err
	}
	if err := client.ChangePassword(ctx, target.Password); err != nil {
		if bmc.Refused(err) {
			p.Unchanged()
		}
		if bmc.ClassOf(err) != redfish.ClassRedfish {
			return false, err // busy or away: the password is not at fault
		}
		return false, &rotationError{reason.PasswordNotChanged, err}
	}
	p.login, p.rotated = target, target.Source
	p.Accepted(target)
	return true, nil
}
