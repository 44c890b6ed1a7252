package command

import (
	"context"
	"errors"
	"slices"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/operator/query"
	"github.com/muster/muster/internal/operator/refusal"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// BulkRequest is one page of an action on a selection.
type BulkRequest struct {
	client.MendSelection

	DryRun bool
	Cursor string
	Limit  int
}

// ApplyToSelection applies an action to one page of a selection. A BMC that refuses it is passed over.
func (s Runner) ApplyToSelection(ctx context.Context, action Action, req BulkRequest) (*client.Mended, error) {
	macs, out, err := s.selectPage(ctx, req, action.message)
	if err != nil {
		return nil, err
	}
	if action.hosts {
		macs, err = s.hostsFor(ctx, macs)
		if err != nil {
			return nil, err
		}
	}
	endpoints, err := s.EndpointsOf(ctx, macs)
	if err != nil {
		return nil, err
	}
	// The page is one transaction. If some BMC refuses, each BMC gets its own.
	together := s.apply(ctx, action, req.DryRun, macs...)
	if _, refused := errors.AsType[*refusal.Error](together); together != nil && !refused {
		return nil, together
	}
	for _, e := range endpoints {
		var alone error
		if together != nil {
			alone = s.apply(ctx, action, req.DryRun, e.MAC)
		}
		if err := addOutcome(out, e, alone, e.MAC); err != nil {
			return nil, err
		}
	}
	return out, nil
}

// DeleteMachines is DeleteMachine for one page of a selection.
func (s Runner) DeleteMachines(ctx context.Context, req BulkRequest, endpoints bool) (*client.Mended, error) {
	macs, out, err := s.selectPage(ctx, req, machineDeleted)
	if err != nil {
		return nil, err
	}
	macs, err = s.outermostMachines(ctx, req, macs)
	if err != nil {
		return nil, err
	}
	selected, err := s.EndpointsOf(ctx, macs)
	if err != nil {
		return nil, err
	}
	for _, e := range selected {
		gone, err := s.deleteMachine(ctx, e.MAC.String(), endpoints, req.DryRun)
		if err := addOutcome(out, e, err, gone...); err != nil {
			return nil, err
		}
	}
	return out, nil
}

// addOutcome records how one BMC fared. It returns err unless that is a refusal.
func addOutcome(m *client.Mended, e client.Endpoint, err error, concerned ...inventory.MAC) error {
	item := client.MendedItem{Endpoint: e}
	switch refused, ok := errors.AsType[*refusal.Error](err); {
	case ok:
		item.Refusal = refused.Message
	case err != nil:
		return err
	default:
		m.MACs = append(m.MACs, concerned...)
	}
	m.Items = append(m.Items, item)
	return nil
}

// selectPage returns a page's BMCs, and its result so far.
// A key or rack that names nothing fails the page before anything is done.
func (s Runner) selectPage(
	ctx context.Context, req BulkRequest, message string,
) ([]inventory.MAC, *client.Mended, error) {
	out := &client.Mended{Items: []client.MendedItem{}, DryRun: req.DryRun}
	out.MACs, out.Message = []inventory.MAC{}, message
	if err := query.CheckReason(req.Reason); err != nil {
		return nil, nil, err
	}
	if len(req.Keys) > 0 {
		macs, err := s.selectByKeys(ctx, req.MendSelection)
		return macs, out, err
	}
	if req.IsZero() {
		return nil, nil, refusal.Invalid.Errorf("give some keys, a reason or a rack")
	}
	// Only the first page checks the racks, since its deletions may empty a rack.
	if req.Cursor == "" {
		if err := s.CheckRacksHaveMembers(ctx, req.Racks); err != nil {
			return nil, nil, err
		}
	}
	macs, err := s.FilterPage(ctx, req.Filter, req.Cursor, req.Limit)
	out.Next = query.NextCursor(macs, req.Limit)
	return macs, out, err
}

// selectByKeys returns the named BMCs that match the filter.
func (s Runner) selectByKeys(ctx context.Context, sel client.MendSelection) (macs []inventory.MAC, _ error) {
	for _, key := range sel.Keys {
		mac, err := s.ResolveOne(ctx, key)
		if err != nil {
			return nil, err
		}
		macs = append(macs, mac)
	}
	matches, err := s.FilterAmong(ctx, sel.Filter, macs)
	macs = slices.DeleteFunc(macs, func(mac inventory.MAC) bool { return !matches[mac] })
	// Keys come in several requests, and an earlier request may have emptied a rack.
	// So the racks are checked only if the filter leaves a key out.
	if err == nil && len(macs) < len(sel.Keys) {
		err = s.CheckRacksHaveMembers(ctx, sel.Racks)
	}
	return query.DistinctMACs(macs), err
}

// hostsFor replaces each DPU that has a host by that host.
func (s Runner) hostsFor(ctx context.Context, macs []inventory.MAC) ([]inventory.MAC, error) {
	states, err := s.Store.EndpointStates(ctx, macs)
	if err != nil {
		return nil, err
	}
	for _, e := range states {
		if e.Kind != inventory.KindDPU || e.Serial == "" {
			continue
		}
		hosts, err := s.HostsListing(ctx, string(e.Serial))
		if err != nil {
			return nil, err
		}
		if len(hosts) == 1 {
			macs[slices.Index(macs, e.MAC)] = hosts[0]
		}
	}
	return query.DistinctMACs(macs), nil
}

// outermostMachines leaves out the DPUs whose hosts are selected, on this page or another, since a DPU is deleted
// with its host. It also leaves out the BMCs that have no machine, unless they are named by a key.
func (s Runner) outermostMachines(ctx context.Context, req BulkRequest, macs []inventory.MAC) ([]inventory.MAC, error) {
	machines, err := store.Machines(ctx, s.Store.Queries, macs)
	if err != nil {
		return nil, err
	}
	var ids []uuid.UUID
	for _, m := range machines {
		if m.HostID.Valid {
			ids = append(ids, m.HostID.UUID)
		}
	}
	hosts, err := s.Store.MachinesByID(ctx, ids)
	if err != nil {
		return nil, err
	}
	matches, err := s.FilterAmong(ctx, req.Filter, query.BMCsOf(hosts))
	selected := map[uuid.UUID]bool{}
	for _, host := range hosts {
		selected[host.ID] = matches[host.BMCMAC] && (len(req.Keys) == 0 || machines[host.BMCMAC] != nil)
	}
	return slices.DeleteFunc(macs, func(mac inventory.MAC) bool {
		m := machines[mac]
		return m == nil && len(req.Keys) == 0 || m != nil && selected[m.HostID.UUID]
	}), err
}
