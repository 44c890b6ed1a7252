package query

import (
	"context"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// Counts reads the part of the status that is plain counts. It takes one query, and is never nil.
func (s Reader) Counts(ctx context.Context) (*client.Status, error) {
	rows, err := s.Store.CountAll(ctx)
	st, _ := tally(rows)
	return st, err
}

// tally turns the counters into a status. It also returns how much of each pool is used.
func tally(rows []db.CountAllRow) (*client.Status, map[store.Pool]int64) {
	st := &client.Status{
		Phases:   map[inventory.Phase]client.PhaseCounts{},
		Expected: map[inventory.Kind]int64{},
		Machines: map[inventory.Kind]client.MachineCounts{},
		Verdicts: store.VerdictCounts(rows),
		Reasons:  []client.ReasonCount{}, Alerts: []client.ReasonCount{},
		Segments: []client.Usage{}, Pools: []client.Usage{}, Notes: []string{},
	}
	for _, phase := range inventory.Phases() {
		st.Phases[phase] = client.PhaseCounts{}
	}
	used := map[store.Pool]int64{}
	for _, row := range rows {
		switch row.Scope {
		case "progress":
			phase, state := inventory.Phase(row.Name), reason.State(row.State)
			counts := st.Phases[phase]
			*countIn(&counts, state) += row.N
			st.Phases[phase] = counts
			if row.Reason != "" {
				count := client.ReasonCount{Reason: row.Reason, Count: row.N, Phase: phase, State: state}
				st.Reasons = append(st.Reasons, count)
			}
		case "alerts":
			st.Alerts = append(st.Alerts, client.ReasonCount{Reason: row.Reason, Count: row.N})
		case "expected":
			st.Expected[inventory.Kind(row.Name)] += row.N
		case "machines":
			counts := st.Machines[inventory.Kind(row.Name)]
			counts.Created += row.N
			if row.State == string(client.StateReady) {
				counts.Ready += row.N
			}
			st.Machines[inventory.Kind(row.Name)] = counts
		case "addresses":
			used[store.SegmentPool(row.Name)] += row.N
		case "pool_values":
			used[store.ValuePool(row.Name)] += row.N
		}
	}
	return st, used
}

func countIn(c *client.PhaseCounts, state reason.State) *int64 {
	return map[reason.State]*int64{
		reason.StateDone: &c.Done, reason.StatePending: &c.Pending,
		reason.StateBlocked: &c.Blocked, reason.StateSkipped: &c.Skipped,
	}[state]
}
