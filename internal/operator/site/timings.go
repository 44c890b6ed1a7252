package site

import (
	"context"
	"slices"
	"time"

	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

// Timing is how one phase went for the BMCs that are done with it.
type Timing struct {
	Phase         inventory.Phase `json:"phase"`
	Done          int64           `json:"done"`
	FirstEntered  time.Time       `json:"first_entered"`
	LastLeft      time.Time       `json:"last_left"`
	WindowSeconds float64         `json:"window_seconds"`
	PerSecond     float64         `json:"per_second"`
	WaitP50       float64         `json:"wait_p50_seconds"`
	WaitP99       float64         `json:"wait_p99_seconds"`
	WorkP50       float64         `json:"work_p50_seconds"`
	WorkP99       float64         `json:"work_p99_seconds"`
}

// Timings returns a Timing for each phase that anything has passed, in order.
func (s Site) Timings(ctx context.Context) ([]Timing, error) {
	rows, err := s.Store.ProgressTimings(ctx)
	timings := []Timing{}
	for _, phase := range inventory.Phases() {
		if i := slices.IndexFunc(rows, func(r db.ProgressTimingsRow) bool { return r.Phase == phase }); i >= 0 {
			r := rows[i]
			t := Timing{phase, r.Done, r.FirstEntered, r.LastLeft, r.LastLeft.Sub(r.FirstEntered).Seconds(), 0, r.Wait[0], r.Wait[1], r.Work[0], r.Work[1]}
			if t.WindowSeconds > 0 {
				t.PerSecond = float64(t.Done) / t.WindowSeconds
			}
			timings = append(timings, t)
		}
	}
	return timings, err
}
