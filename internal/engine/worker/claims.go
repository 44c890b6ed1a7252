package worker

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/util/pace"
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
func (p *pool[R]) claim(ctx, jobCtx context.Context, batch *Batch[R], began time.Time) error {
	if len(batch.jobs) == 0 {
		return nil
	}
	claims := db.ClaimAddParams{Phase: p.loop.Phase, Token: uuid.New(), ExpiresAt: batch.Now.Add(claimTime)}
	for _, planned := range batch.jobs {
		claims.MACs = append(claims.MACs, planned.key)
	}
	batch.OnCommit(func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		for _, planned := range batch.jobs {
			ctx, cancel := context.WithCancel(jobCtx)
			job := &Job{key: planned.key, token: claims.Token, commits: p.commits, cancel: cancel}
			job.expiry = time.AfterFunc(trustedFor(began), cancel)
			p.claimed[job] = true
			p.waiting.Add(1)
			p.running.Go(func() { p.run(ctx, job, planned.fn) })
		}
	})
	return batch.ClaimAdd(ctx, claims)
}

func (p *pool[R]) forget(results []result[R]) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, r := range results {
		r.job.expiry.Stop()
		delete(p.claimed, r.job)
	}
}

// renew extends the claims of the jobs in hand, and cancels those whose claims are gone.
func (p *pool[R]) renew(ctx context.Context) {
	pace.Every(ctx, renewEvery, p.loop.log, "renew claims", func(ctx context.Context) error {
		p.mu.Lock()
		jobs := slices.Collect(maps.Keys(p.claimed))
		p.mu.Unlock()
		if len(jobs) == 0 {
			return nil
		}
		macs, tokens := make([]inventory.MAC, len(jobs)), make([]uuid.UUID, len(jobs))
		for i, job := range jobs {
			macs[i], tokens[i] = job.key, job.token
		}
		ctx, cancel := context.WithTimeout(ctx, claimTime/2)
		defer cancel()
		began := time.Now()
		rows, err := p.loop.Store.ClaimRenew(ctx, macs, tokens, claimTime.Seconds())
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
	})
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
