package command

import (
	"context"
	"errors"
	"slices"

	"github.com/muster/muster/internal/bmc/change"
	"github.com/muster/muster/internal/model/effect"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/operator/query"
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
		change.Reopen(ctx, tx.Tx, inventory.PhasePreingestion, macs, waiting),
	)
}
