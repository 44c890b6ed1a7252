package worker

import (
	"context"
	"errors"
	"time"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/inventory"
)

// Job is a running conversation with one BMC.
type Job struct {
	key    inventory.MAC
	token  uuid.UUID
	store  *store.Store
	cancel context.CancelFunc
	quiet  *time.Timer
	// doubt cancels the job shortly before its claim could pass to another replica.
	doubt *time.Timer
}

// untilDoubt returns how long a claim that was written at the given time can be trusted.
func untilDoubt(written time.Time) time.Duration {
	return claimTime - claimMargin - time.Since(written)
}

// patience is how long a BMC may be silent before its job gives up its slot.
const patience = 2 * time.Second

// Heard says that the BMC has just answered.
func (j *Job) Heard() {
	if j.quiet != nil {
		j.quiet.Reset(patience)
	}
}

// ErrClaimLost says that a job may no longer act.
var ErrClaimLost = errors.New("the claim on this BMC has passed to another replica")

// Commit runs fn in a transaction, if the job still holds its claim, and renews the claim.
// A change to hardware is recorded this way just before it is sent.
func (j *Job) Commit(ctx context.Context, fn func(context.Context, *store.Tx) error) error {
	began := time.Now()
	err := j.store.Do(ctx, []inventory.MAC{j.key}, func(ctx context.Context, tx *store.Tx) error {
		held, err := tx.ClaimConfirm(ctx, tx.Now.Add(claimTime), j.key, j.token)
		if err != nil {
			return err
		}
		if held == 0 {
			return ErrClaimLost
		}
		return fn(ctx, tx)
	})
	if err == nil && untilDoubt(began) <= 0 {
		return ErrClaimLost // the process was frozen, and its timers have yet to say so
	}
	return err
}
