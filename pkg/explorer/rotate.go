package explorer

import (
	"context"
	"fmt"
	"unicode/utf8"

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

// rotate gives the BMC the target password, unless changes are paused. The password is
// stored as pending first, so a crash at any point leaves both candidates on record.
func (p *probe) rotate(ctx context.Context, job *worker.Job, client *redfish.Client, target login.Candidate) (changed bool, _ error) {
	least, most, err := client.PasswordLimits(ctx)
	if err != nil {
		return false, err
	}
	if n := utf8.RuneCountInString(string(target.Password)); n < least || most > 0 && n > most {
		return false, &rotationError{reason.PasswordDoesNotFit,
			fmt.Errorf("the %s password is too long or too short for this BMC, which takes %d to %d characters", target.Source, least, most)}
	}
	var paused bool
	err = job.Commit(ctx, func(ctx context.Context, tx *store.Tx) (err error) {
		if paused, err = store.ChangesPaused(ctx, tx.Queries); err != nil || paused {
			return err
		}
		p.Changing(target)
		return bmc.SaveLogins(ctx, tx, p.Access)
	})
	if err != nil || paused {
		p.Unchanged()
		return false, err
	}
	if err := client.ChangePassword(ctx, target.Password); err != nil {
		if bmc.Refused(err) {
			p.Unchanged()
		}
		return false, &rotationError{reason.PasswordNotChanged, err}
	}
	p.login, p.rotated = target, target.Source
	p.Accepted(target)
	return true, nil
}
