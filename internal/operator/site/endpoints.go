package site

import (
	"cmp"
	"context"

	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

// Endpoints lists by MAC the endpoints that match a filter.
func (s Site) Endpoints(ctx context.Context, filter Filter, cursor string, limit int) (Page[Endpoint], error) {
	macs, err := s.filterPage(ctx, filter, cursor, limit)
	if err != nil {
		return Page[Endpoint]{}, err
	}
	items, err := s.endpoints(ctx, macs)
	return page(items, limit, func(e Endpoint) string { return e.MAC.String() }), err
}

func macCursor(cursor string) (mac inventory.MAC, _ error) {
	if mac.UnmarshalText([]byte(cursor)) != nil {
		return mac, errCursor
	}
	return mac, nil
}

func (s Site) endpoints(ctx context.Context, macs []inventory.MAC) ([]Endpoint, error) {
	q := s.Store.Queries
	standings, err := s.standings(ctx, macs)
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
	rows, err := q.EndpointStates(ctx, macs)
	states := store.Index(rows, func(r *db.EndpointStatesRow) inventory.MAC { return r.MAC })
	items := make([]Endpoint, len(macs))
	for i, mac := range macs {
		e := Endpoint{MAC: mac, Standing: standings[mac]}
		if a := addresses[mac]; a != nil {
			e.IP, e.Segment, e.CircuitID, e.VendorClass, e.LeaseEnds = a.IP, a.Segment, a.CircuitID, a.VendorClass, a.ExpiresAt
		}
		if st := states[mac]; st != nil {
			e.Kind, e.Serial, e.ExploredAt, e.Certificate = st.Kind, st.Serial, st.ExploredAt, st.Certificate
		}
		if m := machines[mac]; m != nil {
			e.MachineID, e.Name, e.Rack = m.ID, m.Name, m.Rack
		}
		if x := entries[mac]; x != nil {
			e.Kind, e.Expected, e.ExpectedSerial, e.Name, e.Rack = cmp.Or(e.Kind, x.Kind), true, x.Serial, x.Name, x.Rack
			e.Slot = x.Slot
		}
		for j, a := range e.Alerts {
			e.Alerts[j].Action = s.forSettings(a.Reason, a.Reason.NextStep(s.subject(e))).String()
		}
		items[i] = e
	}
	return items, err
}

// Endpoint returns the one endpoint that a key names.
func (s Site) Endpoint(ctx context.Context, key string) (*EndpointDetail, error) {
	mac, err := s.resolveOne(ctx, key)
	if err != nil {
		return nil, err
	}
	macs := []inventory.MAC{mac}
	items, err := s.endpoints(ctx, macs)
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
	return &EndpointDetail{items[0], reports[mac]}, err
}
