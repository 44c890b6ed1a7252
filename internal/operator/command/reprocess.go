package command

import (
	"context"
	"slices"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/bmc/change"
	"github.com/muster/muster/internal/model/effect"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/operator/query"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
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
func reopen(ctx context.Context, tx *store.Tx, host *db.Machine, group []db.Machine) error {
	if host.ReadyAt == nil {
		return nil // Another request was first.
	}
	group = slices.DeleteFunc(group, func(m db.Machine) bool { return m.ReadyAt == nil })
	macs := query.BMCsOf(group)
	var ids []uuid.UUID
	for _, m := range group {
		ids = append(ids, m.ID)
		tx.Note(m.BMCMAC, "", "reprocess", "an operator sent it through preingestion and init again")
		tx.Enter(m.BMCMAC, inventory.PhaseInit)
		tx.Add(effect.Event{Subject: inventory.MachineUpdated, MAC: m.BMCMAC, Machine: m.ID})
	}
	if err := tx.MachineUnready(ctx, ids); err != nil {
		return err
	}
	if err := tx.StepDropAll(ctx, macs); err != nil {
		return err
	}
	if err := tx.DropProgress(ctx, macs, inventory.PhaseInit); err != nil {
		return err
	}
	return change.Reopen(ctx, tx, inventory.PhasePreingestion, macs, reason.AwaitingReport.Pending("it is being reprocessed"))
}
