package store

import (
	"context"
	"time"

	"github.com/muster/muster/internal/model/rollout"
	"github.com/muster/muster/internal/store/db"
)

// RolloutOf returns the roll-out that a row holds.
func RolloutOf(row db.Rollout) rollout.Rollout {
	return rollout.Rollout{
		Successes: int(row.Successes), Failures: int(row.Failures), LastError: row.LastError, Stopped: row.Stopped,
		Extra: int(row.Extra), Typical: time.Duration(row.TypicalSeconds * float64(time.Second)),
	}
}

// SaveRollout writes a roll-out whose row RolloutLock has returned.
func (tx *Tx) SaveRollout(ctx context.Context, id string, r rollout.Rollout) error {
	tx.changedLimits = true
	return tx.RolloutPut(ctx, db.RolloutPutParams{
		ID: id, Successes: int32(r.Successes), Failures: int32(r.Failures), LastError: r.LastError, Stopped: r.Stopped,
		Extra: int32(r.Extra), TypicalSeconds: r.Typical.Seconds(),
	})
}
