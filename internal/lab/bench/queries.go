package bench

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/internal/util/pace"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

type phaseCounts = map[inventory.Phase]client.PhaseCounts

// counts reads the progress counters alone, so its cost does not grow with the fleet.
func (r *run) counts(ctx context.Context) (phaseCounts, error) {
	rows, _ := r.sql.Query(ctx, `SELECT name,
		coalesce(sum(n) FILTER (WHERE state = 'done'), 0)::bigint,
		coalesce(sum(n) FILTER (WHERE state = 'pending'), 0)::bigint,
		coalesce(sum(n) FILTER (WHERE state = 'blocked'), 0)::bigint,
		coalesce(sum(n) FILTER (WHERE state = 'skipped'), 0)::bigint
		FROM (SELECT * FROM counts UNION ALL SELECT * FROM count_deltas) c WHERE scope = 'progress' GROUP BY name`)
	var c client.PhaseCounts
	return byPhase(rows, &c, &c.Done, &c.Pending, &c.Blocked, &c.Skipped)
}

// byPhase collects rows that hold a phase and then the given fields of value.
func byPhase[T any](rows pgx.Rows, value *T, fields ...any) (map[inventory.Phase]T, error) {
	var phase inventory.Phase
	all := map[inventory.Phase]T{}
	_, err := pgx.ForEachRow(rows, append([]any{&phase}, fields...), func() error {
		all[phase] = *value
		return nil
	})
	return all, err
}

// lastLeft returns the seconds from the first DHCP packet until all the BMCs had finished a phase, or else 0.
func (r *run) lastLeft(ctx context.Context, phase inventory.Phase, bmcs []*sim.BMC) (float64, error) {
	macs := column.Of(bmcs, func(b *sim.BMC) string { return b.MAC.String() })
	var done int
	var last, now time.Time
	err := r.sql.QueryRow(ctx, `SELECT count(*), coalesce(max(left_at), now())
		FROM unnest($2::text[]::macaddr[]) AS b (mac) JOIN progress USING (mac)
		WHERE phase = $1 AND state = 'done'`, string(phase), macs).Scan(&done, &last)
	if err != nil || done < len(bmcs) {
		return 0, err
	}
	// A server on another machine has its own clock. Correct for any offset that the round trip does not explain.
	asked := time.Now()
	err = r.sql.QueryRow(ctx, `SELECT clock_timestamp()`).Scan(&now)
	if trip := time.Since(asked); now.Before(asked.Add(-time.Microsecond)) || now.After(asked.Add(trip)) {
		last = last.Add(asked.Add(trip / 2).Sub(now))
	}
	return last.Sub(r.fleet.FirstPacket()).Seconds(), err
}

// phaseSum is the seconds that the BMCs that are done with a phase spent in it.
type phaseSum struct{ wait, work float64 }

func (r *run) phaseSums(ctx context.Context) (map[inventory.Phase]phaseSum, error) {
	rows, _ := r.sql.Query(ctx, `SELECT phase,
		sum(greatest(0, extract(epoch FROM started_at - entered_at)))::float8,
		sum(greatest(0, extract(epoch FROM left_at - started_at)))::float8
		FROM progress WHERE state = 'done' GROUP BY phase`)
	var sum phaseSum
	return byPhase(rows, &sum, &sum.wait, &sum.work)
}

// statisticsDelay is how long an idle session may wait before it reports its statistics, plus a second.
const statisticsDelay = 11 * time.Second

// stopAndAwaitStatistics stops the service and waits for its sessions, which report their statistics as they end.
func (r *run) stopAndAwaitStatistics(ctx context.Context) error {
	if err := r.stopReplicas(); err != nil {
		return err
	}
	for {
		open, err := r.exists(ctx,
			`SELECT FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'muster'`)
		pace.Sleep(ctx, pollInterval)
		if err != nil || !open {
			return err
		}
	}
}

func (r *run) exists(ctx context.Context, query string, args ...any) (found bool, _ error) {
	err := r.sql.QueryRow(ctx, "SELECT EXISTS ("+query+")", args...).Scan(&found)
	return found, err
}

// rowsQuery reads PostgreSQL's count of rows read and written.
const rowsQuery = `SELECT
		(SELECT sum(seq_tup_read + n_tup_ins + n_tup_upd + n_tup_del) FROM pg_stat_user_tables)::bigint +
		(SELECT sum(idx_tup_read) FROM pg_stat_user_indexes)::bigint`
