package worker

import (
	"context"
	"fmt"
	"runtime/debug"
	"time"

	"go.uber.org/zap"

	"github.com/muster/muster/internal/pace"
	"github.com/muster/muster/internal/store"
)

const outageRetry = 500 * time.Millisecond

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
