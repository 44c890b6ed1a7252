package worker

import (
	"context"
	"errors"
	"testing"

	"github.com/muster/muster/internal/store"
)

func TestAJobWhoseClaimPassedOnIsCancelledAndDropped(t *testing.T) {
	r := newRig(t)
	var (
		l         = newLatch(t)
		ended     = make(chan struct{})
		commitErr error
	)
	stop := r.replica(jobs(1, func(ctx context.Context, job *Job) {
		defer close(ended)
		l.hold(ctx)
		commitErr = job.Commit(context.WithoutCancel(ctx), func(_ context.Context, tx *store.Tx) error {
			finish(tx, job.key)
			return nil
		})
	}))
	r.change(keys(1)...)
	r.awaitClosed("the job starts", l.reached)
	r.exec("UPDATE claims SET token = gen_random_uuid(), expires_at = now() + interval '1 hour'")
	r.awaitClosed("the job is cancelled", ended)
	stop()
	if !errors.Is(commitErr, ErrClaimLost) {
		t.Errorf("Commit returned %v, want %v", commitErr, ErrClaimLost)
	}
	r.want(0, runs)
	r.want(1, "claims WHERE expires_at > now() + interval '30 minutes'")
}

func TestAJobThatCannotRenewIsCancelled(t *testing.T) {
	r := newRig(t)
	l, ended := newLatch(t), newLatch(t)
	r.replica(jobs(1, func(ctx context.Context, _ *Job) {
		l.hold(ctx)
		ended.reach()
	}))
	r.change(keys(1)...)
	r.awaitClosed("the job starts", l.reached)
	tx, err := r.sql.Begin(t.Context())
	r.must(err)
	defer tx.Rollback(t.Context())
	_, err = tx.Exec(t.Context(), "LOCK claims")
	r.must(err)
	r.awaitClosed("the job is cancelled", ended.reached)
}

func TestALongJobKeepsItsClaim(t *testing.T) {
	r := newRig(t)
	l := newLatch(t)
	r.replica(jobs(1, func(ctx context.Context, _ *Job) {
		l.hold(ctx)
		if ctx.Err() != nil {
			t.Error("the job was cancelled")
		}
	}))
	r.change(keys(1)...)
	r.awaitClosed("the job starts", l.reached)
	r.exec("CREATE TABLE first_claim AS SELECT * FROM claims")
	r.awaitRows(1, "claims c JOIN first_claim f USING (token) WHERE now() > f.expires_at AND c.expires_at > now()")
	l.open()
	r.awaitQuiet()
	r.want(1, runs)
}

func TestADeadReplicasClaimsRunAgain(t *testing.T) {
	r := newRig(t)
	macs := keys(3)
	r.exec(`INSERT INTO claims VALUES ($1, $3, gen_random_uuid(), now()), ($2, 'init', gen_random_uuid(), now() + interval '1 hour')`,
		macs[0].String(), macs[1].String(), phase)
	r.replica(jobs(1, func(context.Context, *Job) {}))
	r.change(macs[1:]...)
	r.awaitRows(2, runs)

	// The BMC that another stage is talking to waits until that claim ends.
	r.awaitRows(1, "due WHERE cause = 'timer'")
	r.want(0, runs+" AND mac = $1", macs[1].String())
	r.exec("DELETE FROM claims")
	r.awaitRows(3, runs)
}
