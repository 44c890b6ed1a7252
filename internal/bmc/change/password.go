package change

import (
	"cmp"
	"context"

	"github.com/muster/muster/internal/bmc"
	"github.com/muster/muster/internal/bmc/credentials"
	"github.com/muster/muster/internal/engine/worker"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

// Password is a change of a BMC's password.
type Password struct {
	Current inventory.Login
	New     credentials.Candidate
	// Demanded says that the BMC shows nothing until its password is changed.
	Demanded bool
}

// HeldError says why a password change may not be sent.
type HeldError struct {
	// Reason is what to report if the BMC demands the change.
	Reason reason.Reason
	Why    string
}

func (e *HeldError) Error() string { return e.Why }

// WritePassword checks once more that the change is allowed, or else returns a *HeldError. It stores
// the new password as pending before sending it, so a crash at any point leaves both passwords on record.
func WritePassword(ctx context.Context, job *worker.Job, client *redfish.Client, a *bmc.Access, p Password) error {
	var unsent error
	err := client.ChangePasswordIf(ctx, p.New.Password, func() error {
		var refusal error
		err := job.Commit(ctx, func(ctx context.Context, tx *store.Tx) (err error) {
			refusal, err = recheckPassword(ctx, tx, a, p)
			if err != nil || refusal != nil {
				return err
			}
			a.Changing(p.New)
			bmc.SaveLogins(tx, a)
			return nil
		})
		unsent = cmp.Or(err, refusal)
		return unsent
	})
	switch {
	case err == nil:
		a.Accepted(p.New)
	case unsent != nil, bmc.Refused(err):
		a.Unchanged()
	}
	return err
}

// recheckPassword reads again all that allowed the change, since it may have been planned minutes ago.
func recheckPassword(ctx context.Context, tx *store.Tx, a *bmc.Access, p Password) (refusal, _ error) {
	paused, err := store.ChangesPaused(ctx, tx.Queries)
	if err != nil {
		return nil, err
	}
	now, err := a.WithCurrentOwners(ctx, tx.Queries)
	if err != nil {
		return nil, err
	}
	wanted := now.Target(p.Current, p.Demanded)
	switch {
	case paused:
		return &HeldError{reason.PasswordChangeRequired, "changes are paused"}, nil
	case wanted == nil, wanted.Password != p.New.Password, a.Entry != nil && now.Entry == nil:
		return &HeldError{reason.PasswordChangeRequired, cmp.Or(now.Exempt(), "its entry has just changed")}, nil
	case !now.Ownerless():
		return nil, nil
	}
	awaited, _, err := bmc.TakeWaitingHost(ctx, tx, a.Config)
	if err != nil || awaited {
		return nil, err
	}
	return &HeldError{reason.DPUNotAwaited, "no host within [changes] is waiting for a DPU"}, nil
}
