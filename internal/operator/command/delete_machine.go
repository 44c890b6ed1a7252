package command

import (
	"context"
	"errors"
	"slices"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/model/effect"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/internal/operator/query"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

const machineDeleted = "deleted; hardware that is still expected is ingested again under the same id"

// DeleteMachine removes a machine, and a host's DPUs with it. With endpoints, their BMCs
// and the leases of their other ports are forgotten too.
func (s Runner) DeleteMachine(ctx context.Context, key string, endpoints bool) (*client.Result, error) {
	macs, err := s.deleteMachine(ctx, key, endpoints, false)
	return &client.Result{MACs: macs, Message: machineDeleted}, err
}

func (s Runner) deleteMachine(ctx context.Context, key string, endpoints, dryRun bool) ([]inventory.MAC, error) {
	row, err := s.MachineRow(ctx, key)
	if err != nil {
		return nil, err
	}
	var macs []inventory.MAC
	err = s.withGroup(ctx, row, dryRun, func(ctx context.Context, tx siteTx, group []db.Machine) error {
		host := group[0]
		if row.Kind == inventory.KindDPU {
			group = slices.DeleteFunc(group, func(m db.Machine) bool { return m.ID != row.ID })
		}
		macs = query.BMCsOf(group)
		if err := tx.refuseMidChange(ctx, macs); err != nil {
			return err
		}
		ports, err := tx.portsOf(ctx, group)
		if err != nil {
			return err
		}
		if err := tx.dropMachines(ctx, group); err != nil {
			return err
		}
		// If the hardware is back before the identifier has missed it, nothing else wakes the creator.
		tx.Emit(inventory.HostIdentified, host.BMCMAC)
		if endpoints {
			ports, err = tx.InterfacesAbandoned(ctx, ports)
			if err != nil {
				return err
			}
			return tx.DeleteEndpoints(ctx, s.Config, slices.Concat(macs, ports))
		}
		return tx.resetToCreation(ctx, macs)
	})
	return macs, err
}

// resetToCreation clears what the BMCs' deleted machines leave behind, so that the machines can be created again.
func (tx siteTx) resetToCreation(ctx context.Context, macs []inventory.MAC) error {
	for _, mac := range macs {
		tx.Alert(mac, reason.EntryRemoved, "")
		tx.Alert(mac, reason.DPUDetached, "")
		tx.Alert(mac, reason.BootMACUnknown, "")
		tx.Alert(mac, reason.BootMACAssumed, "")
		tx.Emit(inventory.HostAffected, mac)
	}
	// If a machine is ingested again, its init goes on without a second restart, or starts afresh if it was stuck.
	return errors.Join(
		tx.StepClear(ctx, macs),
		tx.SlotReleaseIn(ctx, macs, inventory.PhaseInit),
		tx.DropProgress(ctx, macs, inventory.PhaseCreation, inventory.PhaseInit),
	)
}

// portsOf returns the machines' ports, other than their BMCs'.
func (tx siteTx) portsOf(ctx context.Context, machines []db.Machine) (macs []inventory.MAC, _ error) {
	ports, err := tx.InterfacesOf(ctx, idsOf(machines))
	for _, port := range ports {
		if port.Role != record.PortBMC {
			macs = append(macs, port.MAC)
		}
	}
	return macs, err
}

// dropMachines deletes machines, frees what they hold, and wakes the hosts that may be waiting for that.
func (tx siteTx) dropMachines(ctx context.Context, machines []db.Machine) error {
	ids := idsOf(machines)
	for _, m := range machines {
		tx.Note(m.BMCMAC, inventory.PhaseCreation, "deleted", "an operator deleted machine "+m.ID.String())
		tx.Add(effect.Event{Subject: inventory.MachineDeleted, MAC: m.BMCMAC, Machine: m.ID})
	}
	values, err := tx.PoolValueDrop(ctx, ids)
	if err != nil {
		return err
	}
	for _, v := range values {
		spans := tx.Config.Pools[v.Pool].Spans()
		if err := tx.Give(ctx, store.ValuePool(v.Pool), spans, []int64{v.Value}); err != nil {
			return err
		}
	}
	addresses, err := tx.AddressesLockAssigned(ctx, ids)
	if err != nil {
		return err
	}
	if err := tx.Unassign(ctx, tx.Config, addresses); err != nil {
		return err
	}
	for _, why := range []reason.Reason{reason.PoolEmpty, reason.IdentityConflict} {
		if err := tx.wakeBlocked(ctx, why, inventory.PhaseCreation); err != nil {
			return err
		}
	}
	return tx.MachineDrop(ctx, ids)
}

func idsOf(machines []db.Machine) []uuid.UUID {
	return column.Of(machines, func(m db.Machine) uuid.UUID { return m.ID })
}
