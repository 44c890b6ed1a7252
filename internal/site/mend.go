package site

import (
	"cmp"
	"context"
	"slices"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/reason"
	"github.com/muster/muster/internal/record"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

// Result says what a request did.
type Result struct {
	MACs    []inventory.MAC `json:"macs" nullable:"false" doc:"The BMCs concerned."`
	Message string          `json:"message"`
}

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

const machineDeleted = "deleted; hardware that is still expected is ingested again under the same id"

// DeleteMachine removes a machine, and a host's DPUs with it. With endpoints, their BMCs
// and the leases of their other ports are forgotten too.
func (s Site) DeleteMachine(ctx context.Context, key string, endpoints bool) (*Result, error) {
	macs, err := s.deleteMachine(ctx, key, endpoints, false)
	return &Result{macs, machineDeleted}, err
}

func (s Site) deleteMachine(ctx context.Context, key string, endpoints, dryRun bool) (macs []inventory.MAC, _ error) {
	row, err := s.machineRow(ctx, key)
	if err != nil {
		return nil, err
	}
	err = s.withGroup(ctx, row, dryRun, func(ctx context.Context, tx *store.Tx, host *db.Machine, group []db.Machine) error {
		if row.Kind == inventory.KindDPU {
			group = slices.DeleteFunc(group, func(m db.Machine) bool { return m.ID != row.ID })
		}
		macs = bmcsOf(group)
		if err := refuseMidChange(ctx, tx, macs); err != nil {
			return err
		}
		ports, err := portsOf(ctx, tx, group)
		if err != nil {
			return err
		}
		if err := s.dropMachines(ctx, tx, group); err != nil {
			return err
		}
		// If the hardware is back before the identifier has missed it, nothing else wakes the creator.
		tx.Emit(inventory.HostIdentified, host.BMCMAC)
		if endpoints {
			if ports, err = tx.InterfacesAbandoned(ctx, ports); err != nil {
				return err
			}
			return tx.DeleteEndpoints(ctx, s.Config, slices.Concat(macs, ports))
		}
		for _, mac := range macs {
			tx.Alert(mac, reason.EntryRemoved, "")
			tx.Alert(mac, reason.DPUDetached, "")
			tx.Alert(mac, reason.BootMACUnknown, "")
			tx.Emit(inventory.HostAffected, mac)
		}
		// If it is ingested again, its init goes on without a second restart, or starts afresh if it was stuck.
		if err := tx.StepClear(ctx, macs); err != nil {
			return err
		}
		if err := tx.GateReleaseIn(ctx, macs, inventory.PhaseInit); err != nil {
			return err
		}
		return tx.DropProgress(ctx, macs, inventory.PhaseCreation, inventory.PhaseInit)
	})
	return macs, err
}

// withGroup runs fn in a transaction that owns a machine's managed host: the host, which comes first, and its DPUs.
func (s Site) withGroup(ctx context.Context, m db.Machine, dryRun bool, fn func(context.Context, *store.Tx, *db.Machine, []db.Machine) error) error {
	ids := []uuid.UUID{cmp.Or(m.HostID.UUID, m.ID)}
	load := func(q *db.Queries) ([]db.Machine, error) {
		host, err := q.MachinesByID(ctx, ids)
		if err != nil {
			return nil, err
		}
		dpus, err := q.MachinesByHost(ctx, ids)
		return append(host, dpus...), err
	}
	group, err := load(s.Store.Queries)
	if err != nil {
		return err
	}
	macs := bmcsOf(group)
	return s.rehearsable(ctx, dryRun, macs, func(ctx context.Context, tx *store.Tx) error {
		group, err := load(tx.Queries)
		if err != nil {
			return err
		}
		if len(group) == 0 || !slices.Equal(bmcsOf(group), macs) {
			return Conflict.errorf("machine %s changed just now: try again", m.ID)
		}
		return fn(ctx, tx, new(group[0]), group)
	})
}

func bmcsOf(machines []db.Machine) []inventory.MAC {
	macs := make([]inventory.MAC, len(machines))
	for i, m := range machines {
		macs[i] = m.BMCMAC
	}
	return macs
}

// portsOf returns the machines' ports, other than their BMCs'.
func portsOf(ctx context.Context, tx *store.Tx, machines []db.Machine) (macs []inventory.MAC, _ error) {
	var ids []uuid.UUID
	for _, m := range machines {
		ids = append(ids, m.ID)
	}
	ports, err := tx.InterfacesOf(ctx, ids)
	for _, port := range ports {
		if port.Role != record.PortBMC {
			macs = append(macs, port.MAC)
		}
	}
	return macs, err
}

// dropMachines deletes machines, frees what they hold, and wakes the hosts that wait for it.
func (s Site) dropMachines(ctx context.Context, tx *store.Tx, machines []db.Machine) error {
	var ids []uuid.UUID
	for _, m := range machines {
		ids = append(ids, m.ID)
		tx.Note(m.BMCMAC, inventory.PhaseCreation, "deleted", "an operator deleted machine "+m.ID.String())
		tx.EmitMachine(inventory.MachineDeleted, m.BMCMAC, m.ID)
	}
	values, err := tx.PoolValueDrop(ctx, ids)
	if err != nil {
		return err
	}
	for _, v := range values {
		if err := tx.Give(ctx, store.ValuePool(v.Pool), s.Config.Pools[v.Pool].Spans(), []int64{v.Value}); err != nil {
			return err
		}
	}
	addresses, err := tx.AddressesLockAssigned(ctx, ids)
	if err != nil {
		return err
	}
	if err := tx.Unassign(ctx, s.Config, addresses); err != nil {
		return err
	}
	for _, why := range []reason.Reason{reason.PoolEmpty, reason.IdentityConflict} {
		waiting, err := tx.ProgressBlocked(ctx, why, inventory.PhaseCreation)
		if err != nil {
			return err
		}
		for _, mac := range waiting {
			tx.Schedule(inventory.PhaseCreation, mac, 0)
		}
	}
	return tx.MachineDrop(ctx, ids)
}
