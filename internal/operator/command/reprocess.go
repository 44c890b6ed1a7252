package command

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/bmc/change"
	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/model/effect"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/operator/query"
	"github.com/muster/muster/internal/operator/refusal"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// Reprocess takes ready machines, with their DPUs, through preingestion and init again under the same ids.
func (s Runner) Reprocess(ctx context.Context, sel client.Selection, dryRun bool) (*client.Reprocessed, error) {
	machines, err := s.selectReady(ctx, sel)
	if err != nil {
		return nil, err
	}
	notReady, err := s.selectNotReady(ctx, sel)
	result := &client.Reprocessed{Machines: machines, NotReady: notReady, DryRun: dryRun}
	if err != nil || dryRun {
		return result, err
	}
	for _, m := range machines {
		if err := s.withGroup(ctx, db.Machine{ID: m.ID}, false, reopen); err != nil {
			return nil, err
		}
	}
	return result, nil
}

// reopen starts both phases afresh. Preingestion first asks for a report, so that it acts on nothing stale.
func reopen(ctx context.Context, tx siteTx, group []db.Machine) error {
	if host := group[0]; host.ReadyAt == nil {
		return nil // Another request was first.
	}
	group = slices.DeleteFunc(group, func(m db.Machine) bool { return m.ReadyAt == nil })
	macs := query.BMCsOf(group)
	for _, m := range group {
		tx.Note(m.BMCMAC, "", "reprocess", "an operator sent it through preingestion and init again")
		tx.Enter(m.BMCMAC, inventory.PhaseInit)
		tx.Add(effect.Event{Subject: inventory.MachineUpdated, MAC: m.BMCMAC, Machine: m.ID})
	}
	waiting := reason.AwaitingReport.Pending("it is being reprocessed")
	return errors.Join(
		tx.MachineUnready(ctx, idsOf(group)),
		tx.StepDropAll(ctx, macs),
		tx.DropProgress(ctx, macs, inventory.PhaseInit),
		tx.Reinspect(ctx, macs...),
		change.Reopen(ctx, tx.Tx, inventory.PhasePreingestion, macs, waiting),
	)
}

// selectReady returns the ready hosts, switches and shelves that a selection matches.
func (s Runner) selectReady(ctx context.Context, sel client.Selection) ([]client.Machine, error) {
	filtered := len(sel.Keys)+len(sel.Racks)+len(sel.Labels) > 0 || sel.Reason != ""
	if !filtered && !sel.All {
		return nil, refusal.Invalid.Errorf("name some machines, give a filter, or ask for all")
	}
	if err := query.CheckReason(sel.Reason); err != nil {
		return nil, err
	}
	if err := s.CheckRacksHaveMembers(ctx, sel.Racks); err != nil {
		return nil, err
	}
	named, flagged := map[uuid.UUID]bool{}, map[uuid.UUID]bool{}
	for _, key := range sel.Keys {
		row, err := s.MachineRow(ctx, key)
		if err != nil {
			return nil, err
		}
		named[cmp.Or(row.HostID.UUID, row.ID)] = true
	}
	scope, chosen := config.Changes{Racks: sel.Racks, Labels: sel.Labels}, []client.Machine{}
	unmatched := maps.Clone(sel.Labels)
	err := s.EachMachine(ctx, func(m client.Machine) {
		for name, value := range m.Labels {
			if unmatched[name] == value {
				delete(unmatched, name)
			}
		}
		alerted := slices.ContainsFunc(m.Alerts, func(a client.Alert) bool { return a.Reason == sel.Reason })
		if m.Reason == sel.Reason || alerted {
			flagged[cmp.Or(m.HostID, m.ID)] = true
		}
		if m.Kind != inventory.KindDPU && m.ReadyAt != nil && (len(sel.Keys) == 0 || named[m.ID]) &&
			scope.Covers(&inventory.Expected{Rack: m.Rack, Labels: m.Labels}) {
			chosen = append(chosen, m)
		}
	})
	if err == nil && len(unmatched) > 0 {
		name := slices.Min(slices.Collect(maps.Keys(unmatched)))
		label := text.Clean(name+"="+unmatched[name], query.MaxKey)
		return nil, refusal.NotFound.Errorf("no machine has the label %q", label)
	}
	return slices.DeleteFunc(chosen, func(m client.Machine) bool { return sel.Reason != "" && !flagged[m.ID] }), err
}

const reprocessPage = 2000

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
