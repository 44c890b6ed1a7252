package cycle

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

// endpoint is Complete once it is past preingestion. A Flagged endpoint is probed outside the budget.
type endpoint = db.SurveyCycleEndpointsRow

type scope struct{ completeOnly, withReports bool }

// reload reads every endpoint in the scope, sorted. It decodes the reports only for what that costs.
func (e *engine) reload(ctx context.Context, s scope) ([]endpoint, error) {
	endpoints, err := survey(ctx, e.Store, func(q *db.Queries, ctx context.Context) ([]endpoint, error) {
		return q.SurveyCycleEndpoints(ctx, s.withReports, s.completeOnly)
	})
	for _, row := range endpoints {
		if err == nil && row.Report != nil {
			err = json.Unmarshal(row.Report, new(inventory.Report))
		}
	}
	return endpoints, err
}

// load reads all reports, entries and interfaces, and visits each reservation.
func (t *turn) load(ctx context.Context) (err error) {
	t.endpoints, err = t.reload(ctx, scope{withReports: true})
	if err != nil {
		return err
	}
	entries, err := survey(ctx, t.Store, (*db.Queries).SurveyCycleEntries)
	if err != nil {
		return err
	}
	// Only the cost is wanted: the stages read the entries that they need.
	split := func(r db.SurveyCycleEntriesRow) (inventory.MAC, []byte) { return r.MAC, r.Entry }
	if _, err := store.Decode[inventory.Expected](entries, split); err != nil {
		return err
	}
	addresses, err := survey(ctx, t.Store, (*db.Queries).SurveyCycleAddresses)
	if err != nil {
		return err
	}
	for _, a := range addresses {
		if a.State == store.AddressReserved {
			// The modelled system spends one transaction on each reservation in each cycle.
			err := t.Store.Do(ctx, nil, func(ctx context.Context, tx *store.Tx) error {
				_, err := tx.AddressesOf(ctx, []inventory.MAC{a.MAC})
				return err
			})
			if err != nil {
				return err
			}
		}
		if a.ReservedBy == a.MAC || t.Config.Networks[a.Segment].Type == config.Underlay && a.LeasedAt != nil {
			t.interfaces = append(t.interfaces, a.MAC)
		}
	}
	return nil
}

// selection returns the flagged endpoints, outside the budget; then those never probed, in
// the order given; then, with what budget remains, those probed longest ago.
func selection(
	macs []inventory.MAC, probed map[inventory.MAC]int, isFlagged func(inventory.MAC) bool, budget int,
) (flagged, first, routine []inventory.MAC) {
	for _, mac := range macs {
		switch _, known := probed[mac]; {
		case !known:
			first = append(first, mac)
		case isFlagged(mac):
			flagged = append(flagged, mac)
		default:
			routine = append(routine, mac)
		}
	}
	slices.SortStableFunc(routine, func(a, b inventory.MAC) int { return probed[a] - probed[b] })
	first = first[:min(len(first), budget)]
	return flagged, first, routine[:min(len(routine), budget-len(first))]
}

func (t *turn) choose(context.Context) error {
	known := store.Index(t.endpoints, func(e *endpoint) inventory.MAC { return e.MAC })
	isFlagged := func(mac inventory.MAC) bool { return known[mac] != nil && known[mac].Flagged }
	flagged, first, routine := selection(t.shuffled(t.interfaces), t.probed, isFlagged, t.Knobs.ExplorationsPerRun)
	t.probes = slices.Concat(flagged, first, routine)
	t.FirstProbes, t.RepeatProbes = len(first), len(flagged)+len(routine)
	for _, mac := range t.probes {
		t.probed[mac] = len(t.cycles)
	}
	return nil
}

// explore is the barrier: it returns when the slowest probe has.
func (t *turn) explore(ctx context.Context) error {
	var jobs []func(context.Context)
	for keys := range slices.Chunk(t.probes, chunk) {
		round, err := t.plan(ctx, t.explorer, keys)
		if err != nil {
			return err
		}
		jobs = append(jobs, round.Jobs...)
		t.records = append(t.records, round.Record)
	}
	return talk(ctx, jobs, t.Knobs.ConcurrentExplorations)
}

// store writes all results in one transaction. It locks no key: PostgreSQL may lack room for so many locks.
func (t *turn) store(ctx context.Context) error {
	return t.Store.Do(ctx, nil, func(ctx context.Context, tx *store.Tx) error {
		for _, record := range t.records {
			if err := record(ctx, tx); err != nil {
				return err
			}
		}
		return nil
	})
}
