package query

import (
	"cmp"
	"context"

	"github.com/muster/muster/internal/store"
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

// Endpoint returns the one endpoint that a key names.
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
