package command

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/bmc/change"
	"github.com/muster/muster/internal/config"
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
		err := s.withGroup(ctx, db.Machine{ID: m.ID}, false, func(ctx context.Context, tx *store.Tx, host *db.Machine, group []db.Machine) error {
			if host.ReadyAt == nil {
				return nil // another request was first
			}
			return reopen(ctx, tx, slices.DeleteFunc(group, func(m db.Machine) bool { return m.ReadyAt == nil }))
		})
		if err != nil {
			return nil, err
		}
	}
	return result, nil
}

// reopen starts both phases afresh. Preingestion first asks for a report, so that no stale one is acted on.
func reopen(ctx context.Context, tx *store.Tx, group []db.Machine) error {
	var ids []uuid.UUID
	for _, m := range group {
		ids = append(ids, m.ID)
		tx.Note(m.BMCMAC, "", "reprocess", "an operator sent it through preingestion and init again")
		tx.Enter(m.BMCMAC, inventory.PhaseInit)
		tx.EmitMachine(inventory.MachineUpdated, m.BMCMAC, m.ID)
	}
	if err := tx.MachineUnready(ctx, ids); err != nil {
		return err
	}
	if err := tx.StepDropAll(ctx, query.BMCsOf(group)); err != nil {
		return err
	}
	if err := tx.DropProgress(ctx, query.BMCsOf(group), inventory.PhaseInit); err != nil {
		return err
	}
	return change.Reopen(ctx, tx, inventory.PhasePreingestion, query.BMCsOf(group), reason.AwaitingReport.Pending("it is being reprocessed"))
}

func (s Runner) selectReady(ctx context.Context, sel client.Selection) ([]client.Machine, error) {
	if filtered := len(sel.Keys)+len(sel.Racks)+len(sel.Labels) > 0 || sel.Reason != ""; !filtered && !sel.All {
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
	unseen := maps.Clone(sel.Labels)
	err := s.EachMachine(ctx, func(m client.Machine) {
		for name, value := range m.Labels {
			if unseen[name] == value {
				delete(unseen, name)
			}
		}
		if m.Reason == sel.Reason || slices.ContainsFunc(m.Alerts, func(a client.Alert) bool { return a.Reason == sel.Reason }) {
			flagged[cmp.Or(m.HostID, m.ID)] = true
		}
		if m.Kind != inventory.KindDPU && m.ReadyAt != nil && (len(sel.Keys) == 0 || named[m.ID]) &&
			scope.Covers(&inventory.Expected{Rack: m.Rack, Labels: m.Labels}) {
			chosen = append(chosen, m)
		}
	})
	if err == nil && len(unseen) > 0 {
		name := slices.Min(slices.Collect(maps.Keys(unseen)))
		return nil, refusal.NotFound.Errorf("no machine has the label %q", text.Clean(name+"="+unseen[name], query.MaxKey))
	}
	return slices.DeleteFunc(chosen, func(m client.Machine) bool { return sel.Reason != "" && !flagged[m.ID] }), err
}
