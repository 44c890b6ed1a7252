package site

import (
	"context"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/inventory"
)

// Remedy is something that an operator can have done to BMCs.
type Remedy struct {
	message string
	// apply runs in a transaction that owns the BMCs, and does all or none.
	apply func(Site, context.Context, *store.Tx, []inventory.MAC) error
	// hosts says that in a selection a DPU stands for its host.
	hosts bool
}

// The remedies.
var (
	RemedyRefresh = Remedy{message: "a probe is on its way", apply: Site.refresh}
	RemedyClear   = Remedy{message: "every stage will try again", apply: Site.clearErrors}
	RemedyAccept  = Remedy{message: "the new certificate is accepted", apply: Site.acceptCertificates}
	RemedyDelete  = Remedy{message: "forgotten; its address is free once its lease ends, and it comes back if it asks for another", apply: Site.deleteEndpoints}
)

// mend applies a remedy to the endpoint that the key names.
func (s Site) mend(ctx context.Context, key string, remedy Remedy) (*Result, error) {
	mac, err := s.resolveOne(ctx, key)
	if err != nil {
		return nil, err
	}
	macs := []inventory.MAC{mac}
	return &Result{macs, remedy.message}, s.Store.Do(ctx, macs, func(ctx context.Context, tx *store.Tx) error { return remedy.apply(s, ctx, tx, macs) })
}

// Refresh has an endpoint probed now.
func (s Site) Refresh(ctx context.Context, key string) (*Result, error) {
	return s.mend(ctx, key, RemedyRefresh)
}

func (Site) refresh(ctx context.Context, tx *store.Tx, macs []inventory.MAC) error {
	addresses, err := store.Addresses(ctx, tx.Queries, macs)
	if err != nil {
		return err
	}
	for _, mac := range macs {
		if addresses[mac] == nil {
			return Conflict.errorf("%s has no address to probe: `muster explain %s` says why", mac, mac)
		}
		tx.Emit(inventory.EndpointRequested, mac)
	}
	return nil
}

// ClearError has every stage try an endpoint afresh. It leaves the login budget alone,
// which is what keeps the BMC from locking.
func (s Site) ClearError(ctx context.Context, key string) (*Result, error) {
	return s.mend(ctx, key, RemedyClear)
}

func (Site) clearErrors(ctx context.Context, tx *store.Tx, macs []inventory.MAC) error {
	for _, mac := range macs {
		tx.Note(mac, "", "cleared", "an operator cleared its errors")
		tx.Emit(inventory.EndpointRequested, mac)
		for _, phase := range inventory.Phases()[2:] {
			tx.Schedule(phase, mac, 0)
		}
	}
	if err := tx.StepClear(ctx, macs); err != nil {
		return err
	}
	return tx.EndpointResetFailures(ctx, macs)
}

// AcceptCertificate trusts the new certificate that a BMC has shown.
func (s Site) AcceptCertificate(ctx context.Context, key string) (*Result, error) {
	return s.mend(ctx, key, RemedyAccept)
}

func (Site) acceptCertificates(ctx context.Context, tx *store.Tx, macs []inventory.MAC) error {
	for _, mac := range macs {
		n, err := tx.EndpointAcceptCertificate(ctx, mac)
		if err != nil {
			return err
		}
		if n == 0 {
			return Conflict.errorf("%s has shown no new certificate", mac)
		}
		tx.Note(mac, inventory.PhaseExploration, "certificate_accepted", "by an operator")
		tx.Alert(mac, reason.CertificateChanged, "")
		tx.Emit(inventory.EndpointRequested, mac)
	}
	return nil
}

// DeleteEndpoint forgets an endpoint that has no machine.
func (s Site) DeleteEndpoint(ctx context.Context, key string) (*Result, error) {
	return s.mend(ctx, key, RemedyDelete)
}

func (s Site) deleteEndpoints(ctx context.Context, tx *store.Tx, macs []inventory.MAC) error {
	machines, err := tx.MachinesByBMC(ctx, macs)
	if err != nil {
		return err
	}
	if len(machines) > 0 {
		return Conflict.errorf("%s is the BMC of machine %s: use `muster machines delete --endpoints`", machines[0].BMCMAC, machines[0].ID)
	}
	if err := refuseMidChange(ctx, tx, macs); err != nil {
		return err
	}
	for _, mac := range macs {
		tx.Note(mac, "", "deleted", "an operator deleted the endpoint")
	}
	return tx.DeleteEndpoints(ctx, s.Config, macs)
}
