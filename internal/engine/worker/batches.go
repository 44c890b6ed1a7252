package worker

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/util/pace"
)

const (
	outageRetry = 500 * time.Millisecond
	// loneTimeouts is how often an item may time out by itself before that counts as its own failure.
	loneTimeouts = 3
)

// batches runs items together where it can, and apart where it must.
type batches[T any] struct {
	log *zap.Logger
	run func([]T) error
	// reject records, for a later retry, an item that fails by itself.
	reject func(T, error) error
	limit  sizeLimit
}

// apply returns once every item is committed or rejected, or ctx has ended. It waits out an outage of
// the database. A time-out or any other failure halves the batch, until it fits or the one bad item is found.
func (b *batches[T]) apply(ctx context.Context, items []T) {
	for len(items) > 0 {
		n := b.limit.fit(len(items))
		b.applyTogether(ctx, items[:n])
		items = items[n:]
	}
}

func (b *batches[T]) applyTogether(ctx context.Context, items []T) {
	if len(items) == 1 {
		b.applyAlone(ctx, items)
		return
	}
	err := b.retryOutage(ctx, func() error { return b.run(items) })
	if err == nil {
		b.limit.passed(len(items))
		return
	}
	if store.Oversized(err) {
		b.limit.failed(len(items))
		b.log.Info("halving a batch that was too large", zap.Int("size", len(items)), zap.Error(err))
	}
	if store.WorthHalving(err) {
		b.apply(ctx, items[:len(items)/2])
		b.apply(ctx, items[len(items)/2:])
	}
}

func (b *batches[T]) applyAlone(ctx context.Context, one []T) {
	for tries := 1; ; tries++ {
		cause := b.retryOutage(ctx, func() error { return b.run(one) })
		if cause == nil {
			b.limit.passed(1)
		}
		if !store.WorthHalving(cause) {
			return
		}
		if !store.Oversized(cause) || tries >= loneTimeouts {
			err := b.retryOutage(ctx, func() error { return b.reject(one[0], cause) })
			if err == nil {
				return
			}
			// If even that times out, the database is at fault, and the item gets another try.
			if !store.Oversized(err) {
				b.log.Error("cannot schedule the retry of a failing item", zap.Error(err))
				return
			}
		}
		if !pace.Sleep(ctx, outageRetry) {
			return
		}
	}
}

// retryOutage tries again for as long as the database is away, or until ctx ends.
func (b *batches[T]) retryOutage(ctx context.Context, try func() error) error {
	trouble := pace.NewTrouble(b.log, "reach the database")
	for {
		err := guard(b.log, try)
		if err == nil || store.WorthHalving(err) { // the database answered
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

// sizeLimit remembers how large a batch the database can take, so that not every batch has to
// time out before it is halved. Its zero value sets no limit.
type sizeLimit struct{ most atomic.Int64 }

// fit returns how many of n items may go together.
func (l *sizeLimit) fit(n int) int { return min(n, cmp.Or(int(l.most.Load()), n)) }

// failed notes that a batch of n was too large.
func (l *sizeLimit) failed(n int) { l.most.Store(int64(n+1) / 2) }

// passed notes that a batch of n was committed. If it was at the limit, the limit rises by a sixteenth.
func (l *sizeLimit) passed(n int) { l.most.CompareAndSwap(int64(n), int64(n+max(n/16, 1))) }
