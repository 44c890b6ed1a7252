package bmc

import (
	"context"
	"slices"

	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

// FindHosts sets Host for each DPU whose serial is its own alone, and is named by exactly one expected host.
func FindHosts(ctx context.Context, q *db.Queries, all Accesses) error {
	var serials, roles []string
	for _, a := range all {
		if a.Endpoint.Kind == inventory.KindDPU && a.Endpoint.Serial != "" {
			serials = append(serials, string(a.Endpoint.Serial), string(a.Endpoint.Serial))
			roles = append(roles, record.RoleClaim, string(inventory.KindDPU))
		}
	}
	if len(serials) == 0 {
		return nil
	}
	rows, err := q.SerialHolders(ctx, serials, roles, 2)
	if err != nil {
		return err
	}
	var hosts []inventory.MAC
	claimers, owners := map[inventory.Serial][]inventory.MAC{}, map[inventory.Serial][]inventory.MAC{}
	for _, row := range rows {
		if row.Role != record.RoleClaim {
			owners[row.Serial] = append(owners[row.Serial], row.MAC)
		} else if !slices.Contains(claimers[row.Serial], row.MAC) {
			claimers[row.Serial] = append(claimers[row.Serial], row.MAC)
			hosts = append(hosts, row.MAC)
		}
	}
	entries, err := store.Entries(ctx, q, hosts)
	for mac, a := range all {
		serial := a.Endpoint.Serial
		twin := slices.ContainsFunc(owners[serial], func(owner inventory.MAC) bool { return owner != mac })
		if a.Endpoint.Kind == inventory.KindDPU && len(claimers[serial]) == 1 && !twin {
			a.Host = entries[claimers[serial][0]]
		}
	}
	return err
}

// FindListers sets Lister for each DPU whose MAC a host's entry gives.
func FindListers(ctx context.Context, q *db.Queries, all Accesses) error {
	var hosts []inventory.MAC
	for _, a := range all {
		if !a.ListedBy.IsZero() {
			hosts = append(hosts, a.ListedBy)
		}
	}
	if len(hosts) == 0 {
		return nil
	}
	entries, err := store.Entries(ctx, q, hosts)
	for _, a := range all {
		a.Lister = entries[a.ListedBy]
	}
	return err
}

// WithCurrentOwners returns a copy of the Access whose entry, host and lister are read afresh.
// The copy is only for deciding whether a change is still allowed, since its entry has no login.
func (a *Access) WithCurrentOwners(ctx context.Context, q *db.Queries) (*Access, error) {
	macs := []inventory.MAC{a.MAC}
	if !a.ListedBy.IsZero() {
		macs = append(macs, a.ListedBy)
	}
	entries, err := store.Entries(ctx, q, macs)
	if err != nil {
		return nil, err
	}
	now := *a
	now.Entry, now.Host, now.Lister = entries[a.MAC], nil, entries[a.ListedBy]
	return &now, FindHosts(ctx, q, Accesses{a.MAC: &now})
}
