package query

import (
	"context"
	"slices"

	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// Timings returns a Timing for each phase that anything has passed, in order.
func (s Reader) Timings(ctx context.Context) ([]client.Timing, error) {
	rows, err := s.Store.ProgressTimings(ctx)
	timings := []client.Timing{}
	for _, phase := range inventory.Phases() {
		if i := slices.IndexFunc(rows, func(r db.ProgressTimingsRow) bool { return r.Phase == phase }); i >= 0 {
			r := rows[i]
			t := client.Timing{phase, r.Done, r.FirstEntered, r.LastLeft, r.LastLeft.Sub(r.FirstEntered).Seconds(), 0, r.Wait[0], r.Wait[1], r.Work[0], r.Work[1]}
			if t.WindowSeconds > 0 {
				t.PerSecond = float64(t.Done) / t.WindowSeconds
			}
			timings = append(timings, t)
		}
	}
	return timings, err
}
