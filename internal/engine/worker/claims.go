package worker

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/inventory"
)

// A dead replica's keys run again after claimTime.
const (
	claimTime  = 15 * time.Second
	renewEvery = 3 * time.Second
	// claimMargin is the time that a cancelled job has to fall silent.
	claimMargin = 2 * time.Second
)

// claim writes the claims of a batch's jobs, and starts the jobs once it has committed.
func (l *loop[R]) claim(ctx, jobCtx context.Context, batch *Batch[R], began time.Time) error {
	if len(batch.tasks) == 0 {
		return nil
	}
	macs := column.Of(batch.tasks, func(t *task[R]) inventory.MAC { return t.job.key })
	claims := db.ClaimAddParams{MACs: macs, Phase: l.Phase, Token: uuid.New(), ExpiresAt: batch.Now.Add(claimTime)}
	batch.OnCommit(func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		for _, t := range batch.tasks {
			ctx, cancel := context.WithCancel(jobCtx)
			t.job.token, t.job.commits, t.job.cancel = claims.Token, l.commits, cancel
			t.job.expiry = time.AfterFunc(trustedFor(began), cancel)
			l.claimed[t.job] = began
			l.waiting.Add(1)
			l.running.Go(func() { l.run(ctx, t) })
		}
	})
	return batch.ClaimAdd(ctx, claims)
}

func (l *loop[R]) forget(tasks []*task[R]) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, t := range tasks {
		t.job.expiry.Stop()
		delete(l.claimed, t.job)
	}
}

// renewClaims extends the claims of the jobs in hand, and cancels those whose claims are gone.
func (l *loop[R]) renewClaims(ctx context.Context) error {
	l.mu.Lock()
	var jobs []*Job
	for job, since := range l.claimed {
		if time.Since(since) >= renewEvery { // most jobs end before that
			jobs = append(jobs, job)
		}
	}
	l.mu.Unlock()
	if len(jobs) == 0 {
		return nil
	}
	macs := column.Of(jobs, func(job *Job) inventory.MAC { return job.key })
	tokens := column.Of(jobs, func(job *Job) uuid.UUID { return job.token })
	ctx, cancel := context.WithTimeout(ctx, claimTime/2)
	defer cancel()
	began := time.Now()
	rows, err := l.Store.ClaimRenew(ctx, macs, tokens, claimTime.Seconds())
	if err != nil {
		return err
	}
	held := store.Index(rows, func(claim *db.ClaimRenewRow) inventory.MAC { return claim.MAC })
	for _, job := range jobs {
		if claim := held[job.key]; claim != nil && claim.Token == job.token {
			job.expiry.Reset(trustedFor(began))
		} else {
			job.cancel()
		}
	}
	return nil
}

// trustedFor returns how long a claim that was written at the given time can be trusted.
func trustedFor(written time.Time) time.Duration {
	return claimTime - claimMargin - time.Since(written)
}

func checkClaims(ctx context.Context, tx *store.Tx, commits []*commit, keys []inventory.MAC) error {
	asked := time.Now()
	rows, err := tx.ClaimsOf(ctx, keys)
	if err != nil {
		return err
	}
	claims := store.Index(rows, func(r *db.ClaimsOfRow) inventory.MAC { return r.MAC })
	for _, c := range commits {
		c.goodUntil = time.Time{}
		if claim := claims[c.job.key]; claim != nil && claim.Token == c.job.token {
			c.goodUntil = asked.Add(time.Duration(claim.SecondsLeft*float64(time.Second)) - claimMargin)
		}
	}
	return nil
}
