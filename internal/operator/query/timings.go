package query

import (
	"context"
	"math"
	"time"

	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// Timings returns a Timing for each phase that anything has passed, in order.
func (s Reader) Timings(ctx context.Context) ([]client.Timing, error) {
	rows, err := s.Store.ProgressTimings(ctx)
	byPhase := store.Index(rows, func(r *db.ProgressTimingsRow) inventory.Phase { return r.Phase })
	timings := []client.Timing{}
	for _, phase := range inventory.Phases() {
		r := byPhase[phase]
		if r == nil {
			continue
		}
		t := client.Timing{
			Phase: phase, Done: r.Done, FirstEntered: r.FirstEntered, LastLeft: r.LastLeft,
			WindowSeconds: r.LastLeft.Sub(r.FirstEntered).Seconds(),
			WaitP50:       r.Wait[0], WaitP99: r.Wait[1], WorkP50: r.Work[0], WorkP99: r.Work[1],
		}
		if t.WindowSeconds > 0 {
			t.PerSecond = float64(t.Done) / t.WindowSeconds
		}
		timings = append(timings, t)
	}
	return timings, err
}

const maxCurveSteps = 400

// SurveyCurves reads all progress. The curves cover the window that ends at the latest change, or with 0 all time.
func (s Reader) SurveyCurves(ctx context.Context, window time.Duration) (client.DatedCurves, error) {
	c := client.DatedCurves{Done: map[inventory.Phase][]int64{}}
	err := s.Store.Snapshot(ctx, func(ctx context.Context, q *db.Queries) error {
		spans, err := q.SurveyCurveSpan(ctx)
		if err != nil || len(spans) == 0 {
			return err
		}
		span := max(spans[0].Last.Sub(spans[0].First), time.Millisecond)
		if window > 0 {
			span = min(span, window)
		}
		// Whole milliseconds, counted back from the end, so that the last step is no later than the survey.
		step := (span/maxCurveSteps + time.Millisecond - 1).Truncate(time.Millisecond)
		steps := int(math.Ceil(float64(span) / float64(step)))
		c.Start, c.StepSeconds = spans[0].Last.Add(-time.Duration(steps)*step), step.Seconds()
		rows, err := q.SurveyCurveSteps(ctx, c.Start, c.StepSeconds)
		for _, phase := range inventory.Phases() {
			c.Done[phase] = make([]int64, steps+1)
		}
		for _, row := range rows {
			c.Done[row.Phase][min(int(row.Step), steps)] += row.N
		}
		for _, counts := range c.Done {
			for i := range steps {
				counts[i+1] += counts[i]
			}
		}
		return err
	})
	return c, err
}
