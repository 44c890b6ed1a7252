package command

import (
	"context"
	"slices"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/operator/query"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// selectNotReady returns the BMCs that a selection matches, and that cannot be reprocessed because they are not ready.
func (s Runner) selectNotReady(ctx context.Context, sel client.Selection) ([]client.Endpoint, error) {
	named := map[inventory.MAC]bool{}
	for _, key := range sel.Keys {
		mac, err := s.ResolveOne(ctx, key)
		if err != nil {
			return nil, err
		}
		named[mac] = true
	}
	labelled := config.Changes{Labels: sel.Labels}
	found := []client.Endpoint{}
	for cursor := ""; ; {
		macs, err := s.FilterPage(ctx, client.Filter{Reason: sel.Reason, Racks: sel.Racks}, cursor, reprocessPage)
		if err != nil {
			return nil, err
		}
		cursor = query.NextCursor(macs, reprocessPage)
		if len(named) > 0 {
			macs = slices.DeleteFunc(macs, func(mac inventory.MAC) bool { return !named[mac] })
		}
		endpoints, err := s.EndpointsOf(ctx, macs)
		if err != nil {
			return nil, err
		}
		entries, err := store.Entries(ctx, s.Store.Queries, macs)
		if err != nil {
			return nil, err
		}
		machines, err := store.Machines(ctx, s.Store.Queries, macs)
		if err != nil {
			return nil, err
		}
		for _, e := range endpoints {
			ready := machines[e.MAC] != nil && machines[e.MAC].ReadyAt != nil
			// A host stands for its DPUs, unless a key or a reason picks the DPU itself.
			picked := e.Expected || e.Kind == inventory.KindDPU && (sel.Reason != "" || named[e.MAC])
			if picked && !ready && e.State != client.StateUnmanaged && labelled.Covers(entries[e.MAC]) {
				found = append(found, e)
			}
		}
		if cursor == "" {
			return found, nil
		}
	}
}

const reprocessPage = 2000
