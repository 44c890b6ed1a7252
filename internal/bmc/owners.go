package bmc

import (
	"context"

	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

// FindListers sets Lister for each DPU whose MAC a host's entry gives.
func FindListers(ctx context.Context, q *db.Queries, all map[inventory.MAC]*Access) error {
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
// It is for deciding whether a change is still allowed: its entry has no login.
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
	return &now, FindHosts(ctx, q, map[inventory.MAC]*Access{a.MAC: &now})
}
