package worker

import (
	"context"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/inventory"
)

// extraBatches is how many more batches may run at once while the queue is full.
// The keys' locks keep them apart, as they do the batches of other replicas.
const extraBatches = 2

// plan runs batches until ctx ends. A batch under way finishes on storeCtx.
func (l *loop[R]) plan(ctx, storeCtx, jobCtx context.Context) {
	plans := &batches[item]{
		log:    l.log,
		run:    func(items []item) error { return l.planOnce(storeCtx, jobCtx, items) },
		reject: func(it item, cause error) error { return l.retryPlanLater(storeCtx, it.key, cause) },
	}
	var extra errgroup.Group
	extra.SetLimit(extraBatches)
	defer func() { _ = extra.Wait() }() // none fails
	n := l.Config.Pipeline.BatchSize
	if l.Slots > 0 {
		n = min(n, 2*l.Slots)
	}
	for {
		l.awaitRoom(ctx)
		items := l.queue.take(ctx, n)
		if items == nil {
			return
		}
		run := func() error {
			plans.apply(ctx, items)
			return nil
		}
		// A stage with jobs plans only as fast as its slots empty.
		behind := l.Slots == 0 && len(items) == n
		if !behind || !extra.TryGo(run) {
			_ = run()
		}
	}
}

func (l *loop[R]) planOnce(ctx, jobCtx context.Context, items []item) error {
	keys := column.Of(items, func(it item) inventory.MAC { return it.key })
	// Waiting for one key would hold up the whole batch, behind a replica that may be frozen.
	return l.Store.DoFree(ctx, keys, func(ctx context.Context, tx *store.Tx) error {
		began := time.Now()
		busy := slices.DeleteFunc(slices.Clone(items), func(it item) bool { return !tx.Busy(it.key) })
		if len(busy) > 0 {
			tx.OnCommit(func() { l.queue.addLater(busy) })
		}
		due, err := l.takeDue(ctx, tx, slices.DeleteFunc(slices.Clone(keys), tx.Busy))
		if err != nil || len(due) == 0 {
			return err
		}
		batch := &Batch[R]{Tx: tx, Keys: slices.SortedFunc(maps.Keys(due), inventory.MAC.Compare), wokenOnce: due}
		if err := tx.WaiterDropCalled(ctx, batch.Keys, l.Phase); err != nil {
			return err
		}
		if err := l.Plan(ctx, batch); err != nil {
			return err
		}
		tx.OnCommit(func() { l.count(items, due) })
		return l.claim(ctx, jobCtx, batch, began)
	})
}

// takeDue deletes the due rows of the keys that can run now, and returns Batch.wokenOnce for those keys.
// A key with no row had a duplicate event.
// A key whose BMC is claimed keeps its rows, and runs once more when the claim ends.
func (l *loop[R]) takeDue(ctx context.Context, tx *store.Tx, keys []inventory.MAC) (map[inventory.MAC]bool, error) {
	if len(keys) == 0 {
		return nil, nil
	}
	rows, err := tx.DueTake(ctx, db.DueTakeParams{Phase: l.Phase, MACs: keys, Now: tx.Now, Talks: l.Slots > 0})
	if err != nil {
		return nil, err
	}
	due := make(map[inventory.MAC]bool, len(keys))
	var failing []inventory.MAC
	for _, row := range rows {
		_, again := due[row.MAC]
		due[row.MAC] = !again && row.Failures == 0
		if row.Failures >= setAsideAfter {
			failing = append(failing, row.MAC)
		}
	}
	if err := l.reinstate(ctx, tx, failing); err != nil {
		return nil, err
	}
	if l.Slots > 0 && len(due) < len(keys) {
		others := slices.DeleteFunc(slices.Clone(keys), func(mac inventory.MAC) bool {
			_, taken := due[mac]
			return taken
		})
		err = tx.DueDefer(ctx, l.Phase, others)
	}
	return due, err
}

func (l *loop[R]) count(items []item, due map[inventory.MAC]bool) {
	l.Metrics.BatchSize.WithLabelValues(string(l.Phase)).Observe(float64(len(due)))
	for _, it := range items {
		if _, taken := due[it.key]; taken {
			l.Metrics.WorkStarted.WithLabelValues(string(l.Phase), string(it.trigger)).Inc()
		}
	}
}
