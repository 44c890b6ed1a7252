package worker

import (
	"context"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/google/uuid"
	"go.uber.org/zap"

	"github.com/muster/muster/internal/pace"
	"github.com/muster/muster/internal/reason"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/inventory"
)

const (
	outageRetry = 500 * time.Millisecond
	// A key that fails setAsideAfter times in a row is shown as blocked, and tried rarely.
	setAsideAfter = 3
	setAsideRetry = 10 * time.Minute
)

// apply runs a batch until it commits or ctx ends. It waits out the database's trouble.
// Any other failure halves the batch, until the one bad item is found and handed to reject.
func apply[T any](ctx context.Context, log *zap.Logger, items []T, run func([]T) error, reject func(T, error) error) {
	err := patiently(ctx, log, func() error { return run(items) })
	switch {
	case err == nil || store.Unavailable(err):
	case len(items) > 1:
		apply(ctx, log, items[:len(items)/2], run, reject)
		apply(ctx, log, items[len(items)/2:], run, reject)
	default:
		if err := patiently(ctx, log, func() error { return reject(items[0], err) }); err != nil {
			log.Error("cannot put off a failing item", zap.Error(err))
		}
	}
}

func patiently(ctx context.Context, log *zap.Logger, try func() error) error {
	trouble := pace.NewTrouble(log, "reach the database")
	for {
		err := guard(log, try)
		if err == nil || !store.Unavailable(err) {
			trouble.OK(ctx, nil)
			return err
		}
		trouble.OK(ctx, err)
		if !pace.Sleep(ctx, outageRetry) {
			return err
		}
	}
}

// guard makes a panic cost one item rather than the process.
func guard(log *zap.Logger, fn func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			log.Error("panic", zap.Any("value", p), zap.ByteString("stack", debug.Stack()))
			err = fmt.Errorf("panic: %v", p)
		}
	}()
	return fn()
}

// putOff schedules a key that failed inside Muster. A job's claim is released with it.
func (l *loop[R]) putOff(ctx context.Context, key inventory.MAC, token uuid.UUID, cause error) error {
	l.log.Error("failed on one item", zap.Stringer("mac", key), zap.Error(cause))
	l.Metrics.WorkFailed.WithLabelValues(string(l.Phase)).Inc()
	keys := []inventory.MAC{key}
	return l.Store.Do(ctx, keys, func(ctx context.Context, tx *store.Tx) error {
		failures, err := tx.DueFailures(ctx, l.Phase, key)
		if err != nil {
			return err
		}
		failures++
		if token != uuid.Nil {
			if held, err := tx.ClaimRelease(ctx, keys, []uuid.UUID{token}); err != nil || len(held) == 0 {
				return err
			}
			// Planning cleared the count, and each try costs the BMC a conversation.
			failures = setAsideAfter
		}
		if err := tx.DueDrop(ctx, l.Phase, key); err != nil {
			return err
		}
		wait := pace.Backoff(time.Second/2, setAsideRetry, int(failures))
		if failures >= setAsideAfter {
			wait = setAsideRetry
			tx.Progress(key, l.Phase, reason.InternalError.Blocked("%v", cause))
		}
		tx.ScheduleRetry(l.Phase, key, wait, failures)
		return nil
	})
}
