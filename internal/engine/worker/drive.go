package worker

import (
	"context"
	"sync"
	"time"

	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/inventory"
)

// Planner runs a stage's Plan on sorted keys, whether or not they are due. It claims no BMC.
// It is for a benchmark's own scheduler; the service never has one.
type Planner func(context.Context, *store.Tx, []inventory.MAC) (Round, error)

// Round is the jobs that one Plan started. The caller runs them once that transaction has
// committed, and then Record.
type Round struct {
	Jobs   []func(context.Context)
	Record func(context.Context, *store.Tx) error
}

// drive hands the stage to env.Driver, which must outlast every job.
func drive[R any](ctx context.Context, env *Env, stage Stage[R]) {
	commits := make(chan *commit, env.Config.Pipeline.BatchSize)
	var server sync.WaitGroup
	defer server.Wait()
	defer close(commits)
	server.Go(func() { committer{env.Store, env.Log, needNoClaims}.serve(ctx, commits) })
	env.Driver(func(ctx context.Context, tx *store.Tx, keys []inventory.MAC) (round Round, _ error) {
		batch := &Batch[R]{Tx: tx, Keys: keys}
		if err := stage.Plan(ctx, batch); err != nil {
			return round, err
		}
		for _, t := range batch.tasks {
			t.job.commits = commits
			round.Jobs = append(round.Jobs, func(ctx context.Context) { t.result = t.fn(ctx, t.job) })
		}
		round.Record = func(ctx context.Context, tx *store.Tx) error {
			if len(batch.tasks) == 0 {
				return nil
			}
			return stage.Record(ctx, tx, column.Of(batch.tasks, func(t *task[R]) R { return t.result }))
		}
		return round, nil
	})
}

func needNoClaims(_ context.Context, _ *store.Tx, commits []*commit, _ []inventory.MAC) error {
	for _, c := range commits {
		c.goodUntil = time.Now().Add(time.Hour)
	}
	return nil
}
