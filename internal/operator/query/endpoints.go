package query

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/operator/refusal"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// Endpoints lists by MAC the endpoints that match a filter.
func (s Reader) Endpoints(
	ctx context.Context, filter client.Filter, cursor string, limit int,
) (client.Page[client.Endpoint], error) {
	macs, err := s.FilterPage(ctx, filter, cursor, limit)
	if err != nil {
		return client.Page[client.Endpoint]{}, err
	}
	items, err := s.EndpointsOf(ctx, macs)
	return page(items, limit, func(e client.Endpoint) string { return e.MAC.String() }), err
}

// EndpointsOf describes the given BMCs, in the same order.
func (s Reader) EndpointsOf(ctx context.Context, macs []inventory.MAC) ([]client.Endpoint, error) {
	q := s.Store.Queries
	progress, err := s.ProgressOf(ctx, macs)
	if err != nil {
		return nil, err
	}
	addresses, err := store.Addresses(ctx, q, macs)
	if err != nil {
		return nil, err
	}
	entries, err := store.Entries(ctx, q, macs)
	if err != nil {
		return nil, err
	}
	machines, err := store.Machines(ctx, q, macs)
	if err != nil {
		return nil, err
	}
	states, err := store.Endpoints(ctx, q, macs)
	items := make([]client.Endpoint, len(macs))
	for i, mac := range macs {
		e, st := client.Endpoint{MAC: mac, Progress: progress[mac]}, states[mac]
		e.Kind, e.Serial, e.ExploredAt, e.Certificate = st.Kind, st.Serial, st.ExploredAt, st.Certificate
		if a := addresses[mac]; a != nil {
			e.IP, e.Segment, e.LeaseEnds = a.IP, a.Segment, a.ExpiresAt
			e.CircuitID, e.VendorClass = a.CircuitID, a.VendorClass
		}
		if m := machines[mac]; m != nil {
			e.MachineID, e.Name, e.Rack = m.ID, m.Name, m.Rack
		}
		if x := entries[mac]; x != nil {
			e.Expected = true
			e.Kind = cmp.Or(e.Kind, x.Kind)
			e.ExpectedSerial, e.Name, e.Rack, e.Slot = x.Serial, x.Name, x.Rack, x.Slot
		}
		for j, a := range e.Alerts {
			e.Alerts[j].Action = s.FitAdvice(a.Reason, a.Reason.NextStep(s.AdviceTarget(e))).String()
		}
		items[i] = e
	}
	return items, err
}

func (s Reader) Endpoint(ctx context.Context, key string) (*client.EndpointDetail, error) {
	mac, err := s.ResolveOne(ctx, key)
	if err != nil {
		return nil, err
	}
	macs := []inventory.MAC{mac}
	items, err := s.EndpointsOf(ctx, macs)
	if err != nil {
		return nil, err
	}
	reports, err := store.Reports(ctx, s.Store.Queries, macs)
	if err != nil {
		return nil, err
	}
	powers, err := s.Store.PowerSinceReport(ctx, macs)
	if err != nil {
		return nil, err
	}
	if len(powers) > 0 && reports[mac] != nil {
		reports[mac].Power = inventory.PowerState(powers[0].Power)
	}
	err = store.AddFirmware(ctx, s.Store.Queries, reports, macs)
	return &client.EndpointDetail{Endpoint: items[0], Report: reports[mac]}, err
}

// milestones[i] is the state of a BMC that has passed i phases.
var milestones = []client.State{
	client.StateExpected, client.StateLeased, client.StateExplored, client.StatePreingested,
	client.StateIdentified, client.StateCreated, client.StateReady,
}

// progressOf sums up a BMC's rows by the first phase that it has not passed.
func progressOf(rows []db.Progress) (s client.Progress) {
	for passed, phase := range inventory.Phases() {
		s.State, s.Phase = milestones[passed], phase
		i := slices.IndexFunc(rows, func(p db.Progress) bool { return p.Phase == phase })
		if i < 0 {
			return s
		}
		row := rows[i]
		s.Reason, s.Detail, s.Since = row.Reason, row.Detail, row.Since
		switch {
		case row.State == reason.StateDone:
			continue
		case row.State == reason.StateBlocked:
			s.State = client.StateBlocked
		case row.Reason == reason.NotABMC:
			s.State = client.StateNotBMC
		case row.State == reason.StateSkipped:
			s.State = client.StateUnmanaged
		}
		return s
	}
	s.State, s.Phase = client.StateReady, ""
	return s
}

// ProgressOf says how far each BMC has come, with its alerts.
func (s Reader) ProgressOf(ctx context.Context, macs []inventory.MAC) (map[inventory.MAC]client.Progress, error) {
	return readProgress(ctx, s.Store.Queries, macs)
}

func readProgress(ctx context.Context, q *db.Queries, macs []inventory.MAC) (map[inventory.MAC]client.Progress, error) {
	rows, err := q.ProgressOf(ctx, macs)
	if err != nil {
		return nil, err
	}
	byMAC := map[inventory.MAC][]db.Progress{}
	for _, row := range rows {
		byMAC[row.MAC] = append(byMAC[row.MAC], row)
	}
	all := make(map[inventory.MAC]client.Progress, len(macs))
	for _, mac := range macs {
		all[mac] = progressOf(byMAC[mac])
	}
	alerts, err := q.AlertsOf(ctx, macs)
	for _, a := range alerts {
		st := all[a.MAC]
		alert := client.Alert{Reason: a.Reason, Detail: a.Detail, Action: a.Reason.Action(), Since: a.Since}
		st.Alerts = append(st.Alerts, alert)
		all[a.MAC] = st
	}
	return all, err
}

func CheckReason(why reason.Reason) error {
	if err := (client.Filter{Reason: why}).Check(); err != nil {
		return refusal.Invalid.Errorf("%v", err)
	}
	return nil
}

// FilterPage returns the next MACs that match, in order.
func (s Reader) FilterPage(ctx context.Context, f client.Filter, cursor string, limit int) ([]inventory.MAC, error) {
	after, err := macCursor(cursor)
	if err != nil {
		return nil, err
	}
	if err := CheckReason(f.Reason); err != nil {
		return nil, err
	}
	switch {
	case len(f.Racks) > 0:
		return s.Store.SurveyRackEndpoints(ctx, db.SurveyRackEndpointsParams{
			Racks: cleanRacks(f.Racks), After: after, Why: string(f.Reason), N: int32(limit),
		})
	case f.Reason != "":
		return s.Store.EndpointPageByReason(ctx, int32(limit), f.Reason, after)
	}
	return s.Store.EndpointPage(ctx, after, int32(limit))
}

// FilterAmong says which of the given BMCs match.
func (s Reader) FilterAmong(
	ctx context.Context, f client.Filter, macs []inventory.MAC,
) (_ map[inventory.MAC]bool, err error) {
	matching := macs
	switch {
	case len(macs) == 0:
	case len(f.Racks) > 0:
		matching, err = s.FilterPage(ctx, f, "", math.MaxInt32)
	case f.Reason != "":
		matching, err = s.Store.StatusHavingReason(ctx, macs, string(f.Reason))
	}
	matches := make(map[inventory.MAC]bool, len(matching))
	for _, mac := range matching {
		matches[mac] = true
	}
	return matches, err
}
