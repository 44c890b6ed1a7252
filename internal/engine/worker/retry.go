package worker

import (
	"context"
	"time"

	"github.com/google/uuid"
	"go.uber.org/zap"

	"github.com/muster/muster/internal/model/effect"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/util/pace"
	"github.com/muster/muster/pkg/inventory"
)

// A key whose Plan fails setAsideAfter times in a row is set aside: it is shown to the operator, and tried rarely.
const (
	setAsideAfter = 3
	setAsideRetry = 10 * time.Minute
)

// retryPlanLater backs off from a key on which Plan failed.
func (l *loop[R]) retryPlanLater(ctx context.Context, key inventory.MAC, cause error) error {
	return l.Store.Do(ctx, []inventory.MAC{key}, func(ctx context.Context, tx *store.Tx) error {
		tx.OnCommit(func() { l.reportFailure(key, cause) })
		failures, err := tx.DueFailures(ctx, l.Phase, key)
		if err != nil {
			return err
		}
		if err := tx.DueDrop(ctx, l.Phase, key); err != nil {
			return err
		}
		failures++
		if failures >= setAsideAfter {
			return l.setAside(ctx, tx, key, cause)
		}
		wait := pace.Backoff(time.Second/2, setAsideRetry, int(failures))
		tx.Add(effect.Wake{Phase: l.Phase, MAC: key, After: wait, Failures: failures})
		return nil
	})
}

// retryJobLater sets a key aside at once, since each try costs its BMC a conversation.
// A due row that came while the job ran stays, and causes one more run.
func (l *loop[R]) retryJobLater(ctx context.Context, job *Job, cause error) error {
	return l.Store.Do(ctx, []inventory.MAC{job.key}, func(ctx context.Context, tx *store.Tx) error {
		tx.OnCommit(func() { l.reportFailure(job.key, cause) })
		held, err := tx.ClaimRelease(ctx, []inventory.MAC{job.key}, []uuid.UUID{job.token})
		if err != nil || len(held) == 0 {
			return err
		}
		if err := tx.AbandonClaim(ctx, job.key, l.Phase); err != nil {
			return err
		}
		return l.setAside(ctx, tx, job.key, cause)
	})
}

func (l *loop[R]) reportFailure(key inventory.MAC, cause error) {
	l.log.Error("failed on one item", zap.Stringer("mac", key), zap.Error(cause))
	l.Metrics.WorkFailed.WithLabelValues(string(l.Phase)).Inc()
}

// detailPrefix starts the detail of a key that is set aside, so that reinstate clears no other internal error.
func (l *loop[R]) detailPrefix() string { return "set aside in " + string(l.Phase) + ": " }

// setAside blocks a key that is waiting in this phase. A key that is past the phase, or has
// not reached it, keeps its place and gets an alert.
func (l *loop[R]) setAside(ctx context.Context, tx *store.Tx, key inventory.MAC, cause error) error {
	rows, err := tx.ProgressIn(ctx, []inventory.MAC{key}, l.Phase)
	if err != nil {
		return err
	}
	if detail := l.detailPrefix() + cause.Error(); len(rows) > 0 && rows[0].LeftAt == nil {
		tx.Progress(key, l.Phase, reason.InternalError.Blocked("%s", detail))
	} else {
		tx.Alert(key, reason.InternalError, detail)
	}
	tx.Add(effect.Wake{Phase: l.Phase, MAC: key, After: setAsideRetry, Failures: setAsideAfter})
	return nil
}

// reinstate undoes setAside before Plan runs, so that no stage need know of it.
// If Plan fails again, this is rolled back with it.
func (l *loop[R]) reinstate(ctx context.Context, tx *store.Tx, keys []inventory.MAC) error {
	if len(keys) == 0 {
		return nil
	}
	blocked, err := tx.ProgressWithPrefix(ctx, db.ProgressWithPrefixParams{
		MACs: keys, Phase: l.Phase, Reason: reason.InternalError, Prefix: l.detailPrefix(),
	})
	if err != nil || len(blocked) == 0 {
		return err
	}
	for _, key := range blocked {
		tx.Alert(key, reason.InternalError, "")
	}
	return tx.ProgressUnblock(ctx, blocked, l.Phase, reason.InternalError)
}
