package cycle

import (
	"context"
	"encoding/json"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

type endpoint struct {
	mac  inventory.MAC
	kind inventory.Kind
	// report is the last good report, if it was asked for.
	report *inventory.Report
	// A complete endpoint is past preingestion, and a flagged endpoint is probed outside the budget.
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
		endpoints[i] = endpoint{
			mac: row.MAC, kind: row.Kind, complete: row.Complete, flagged: row.Flagged, failing: row.Failures > 0,
		}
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

// reassert costs what the modelled system spends on a reservation in each cycle: one transaction.
func (e *engine) reassert(ctx context.Context, mac inventory.MAC) error {
	return e.Store.Do(ctx, nil, func(ctx context.Context, tx *store.Tx) error {
		_, err := tx.AddressesOf(ctx, []inventory.MAC{mac})
		return err
	})
}

// audit reloads all reports, and brings each BMC's health alert up to date in a transaction of its own.
func (t *turn) audit(ctx context.Context) error {
	endpoints, err := t.reload(ctx, scope{withReports: true})
	if err != nil {
		return err
	}
	for _, e := range endpoints {
		var detail string
		if e.failing {
			detail = "its last probe failed"
		}
		err := t.Store.Do(ctx, nil, func(ctx context.Context, tx *store.Tx) error {
			created, err := hasMachine(ctx, tx.Queries, e.mac)
			if created {
				tx.Alert(e.mac, reason.BMCUnreachable, detail)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
