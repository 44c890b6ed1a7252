package command

import (
	"context"
	"errors"
	"slices"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/operator/refusal"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// Action is something that an operator can have done to one BMC, with Apply, or to many, with ApplyToSelection.
type Action struct {
	// message tells the operator what was done.
	message string
	// apply runs in a transaction that owns the BMCs, and acts on all of them or none.
	apply func(siteTx, context.Context, []inventory.MAC) error
	// hosts says that in a selection a DPU stands for its host.
	hosts bool
}

// The actions. ActionPause and ActionFlashEnded have files of their own.
var (
	ActionRefresh = Action{message: "a probe is on its way", apply: siteTx.refresh}
	ActionClear   = Action{message: "every stage will try again", apply: siteTx.clearErrors}
	ActionAccept  = Action{message: "the new certificate is accepted", apply: siteTx.acceptCertificates}
	ActionDelete  = Action{
		message: "forgotten; its address is free once its lease ends, and it comes back if it asks for another",
		apply:   siteTx.deleteEndpoints,
	}
)

func (s Runner) Apply(ctx context.Context, key string, action Action) (*client.Result, error) {
	mac, err := s.ResolveOne(ctx, key)
	if err != nil {
		return nil, err
	}
	macs := []inventory.MAC{mac}
	return &client.Result{MACs: macs, Message: action.message}, s.apply(ctx, action, false, macs...)
}

func (s Runner) apply(ctx context.Context, action Action, dryRun bool, macs ...inventory.MAC) error {
	return s.transact(ctx, dryRun, macs, func(ctx context.Context, tx siteTx) error {
		return action.apply(tx, ctx, macs)
	})
}

func (tx siteTx) refresh(ctx context.Context, macs []inventory.MAC) error {
	addresses, err := store.Addresses(ctx, tx.Queries, macs)
	if err != nil {
		return err
	}
	for _, mac := range macs {
		if addresses[mac] == nil {
			return refusal.Conflict.Errorf("%s has no address to probe: `muster explain %s` says why", mac, mac)
		}
		tx.Emit(inventory.EndpointRequested, mac)
	}
	return tx.Reinspect(ctx, macs...)
}

// clearErrors has every stage try afresh. It leaves the login budget alone, which keeps a BMC from locking.
func (tx siteTx) clearErrors(ctx context.Context, macs []inventory.MAC) error {
	afterExploration := inventory.Phases()[2:]
	for _, mac := range macs {
		tx.Note(mac, "", "cleared", "an operator cleared its errors")
		tx.Emit(inventory.EndpointRequested, mac)
		for _, phase := range afterExploration {
			tx.Wake(phase, mac, 0)
		}
	}
	return errors.Join(tx.StepClear(ctx, macs), tx.EndpointResetFailures(ctx, macs), tx.Reinspect(ctx, macs...))
}

func (tx siteTx) acceptCertificates(ctx context.Context, macs []inventory.MAC) error {
	for _, mac := range macs {
		n, err := tx.EndpointAcceptCertificate(ctx, mac)
		if err != nil {
			return err
		}
		if n == 0 {
			return refusal.Conflict.Errorf("%s has shown no new certificate", mac)
		}
		tx.Note(mac, inventory.PhaseExploration, "certificate_accepted", "by an operator")
		tx.Alert(mac, reason.CertificateChanged, "")
		tx.Emit(inventory.EndpointRequested, mac)
	}
	return nil
}

func (tx siteTx) deleteEndpoints(ctx context.Context, macs []inventory.MAC) error {
	machines, err := tx.MachinesByBMC(ctx, macs)
	if err != nil {
		return err
	}
	if len(machines) > 0 {
		return refusal.Conflict.Errorf("%s is the BMC of machine %s: use `muster machines delete --endpoints`",
			machines[0].BMCMAC, machines[0].ID)
	}
	if err := tx.refuseMidChange(ctx, macs); err != nil {
		return err
	}
	for _, mac := range macs {
		tx.Note(mac, "", "deleted", "an operator deleted the endpoint")
	}
	return tx.DeleteEndpoints(ctx, tx.Config, macs)
}

// RefreshForExport has machines' BMCs probed now. It passes over a MAC that is no machine's.
func (s Runner) RefreshForExport(ctx context.Context, macs []inventory.MAC) (*client.ExportRefreshed, error) {
	var result client.ExportRefreshed
	for batch := range slices.Chunk(macs, exportBatch) {
		err := s.Store.Do(ctx, nil, func(ctx context.Context, tx *store.Tx) error {
			if result.At.IsZero() {
				result.At = tx.Now.UTC()
			}
			machines, err := tx.MachinesByBMC(ctx, batch)
			for _, m := range machines {
				tx.Emit(inventory.EndpointRequested, m.BMCMAC)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return &result, nil
}

// exportBatch is how many BMCs share a transaction.
const exportBatch = 1000
