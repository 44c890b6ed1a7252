package cycle

import (
	"context"
	"encoding/json"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

type endpoint struct {
	mac  inventory.MAC
	kind inventory.Kind
	// report is the last good one, if it was asked for.
	report *inventory.Report
	// complete: past preingestion. flagged: to be probed outside the budget. failing: its last probe failed.
	complete, flagged, failing bool
}

// scope says what a reload reads.
type scope struct{ completeOnly, withReports bool }

// reload reads every endpoint in the scope, sorted.
func (e *engine) reload(ctx context.Context, s scope) ([]endpoint, error) {
	rows, err := survey(ctx, e.Store, func(q *db.Queries, ctx context.Context) ([]db.SurveyCycleEndpointsRow, error) {
		return q.SurveyCycleEndpoints(ctx, s.withReports, s.completeOnly)
	})
	if err != nil {
		return nil, err
	}
	endpoints := make([]endpoint, len(rows))
	for i, row := range rows {
		endpoints[i] = endpoint{mac: row.MAC, kind: row.Kind, complete: row.Complete, flagged: row.Flagged, failing: row.Failures > 0}
		if row.Report != nil {
			if err := json.Unmarshal(row.Report, &endpoints[i].report); err != nil {
				return nil, err
			}
		}
	}
	return endpoints, nil
}

// load reads and indexes all reports, entries and interfaces, and visits each reservation.
func (t *turn) load(ctx context.Context) error {
	endpoints, err := t.reload(ctx, scope{withReports: true})
	if err != nil {
		return err
	}
	t.endpoints = store.Index(endpoints, func(e *endpoint) inventory.MAC { return e.mac })
	entries, err := survey(ctx, t.Store, (*db.Queries).SurveyCycleEntries)
	if err != nil {
		return err
	}
	// Only the cost is wanted: the stages read the entries that they need.
	if _, err := store.Decode[inventory.Expected](entries, func(r db.SurveyCycleEntriesRow) (inventory.MAC, []byte) { return r.MAC, r.Entry }); err != nil {
		return err
	}
	addresses, err := survey(ctx, t.Store, (*db.Queries).SurveyCycleAddresses)
	if err != nil {
		return err
	}
	for _, a := range addresses {
		reserved := a.State == store.AddressReserved
		if reserved {
			if err := t.reassert(ctx, a.MAC); err != nil {
				return err
			}
		}
		if a.ReservedBy == a.MAC || t.Config.Networks[a.Segment].Type == config.Underlay && a.LeasedAt != nil {
			t.interfaces = append(t.interfaces, a.MAC)
		}
	}
	return nil
}

func (e *engine) reassert(ctx context.Context, mac inventory.MAC) error {
	return e.Store.Do(ctx, nil, func(ctx context.Context, tx *store.Tx) error {
		_, err := tx.AddressesOf(ctx, []inventory.MAC{mac})
		return err
	})
}
