package command

import (
	"context"
	"slices"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/model/effect"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/internal/operator/query"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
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
	remove := func(ctx context.Context, tx *store.Tx, host *db.Machine, group []db.Machine) error {
		if row.Kind == inventory.KindDPU {
			group = slices.DeleteFunc(group, func(m db.Machine) bool { return m.ID != row.ID })
		}
		macs = query.BMCsOf(group)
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
			ports, err = tx.InterfacesAbandoned(ctx, ports)
			if err != nil {
				return err
			}
			return tx.DeleteEndpoints(ctx, s.Config, slices.Concat(macs, ports))
		}
		return resetToCreation(ctx, tx, macs)
	}
	err = s.withGroup(ctx, row, dryRun, remove)
	return macs, err
}

// resetToCreation clears what the BMCs' deleted machines leave behind, so that the machines can be created again.
func resetToCreation(ctx context.Context, tx *store.Tx, macs []inventory.MAC) error {
	for _, mac := range macs {
		tx.Alert(mac, reason.EntryRemoved, "")
		tx.Alert(mac, reason.DPUDetached, "")
		tx.Alert(mac, reason.BootMACUnknown, "")
		tx.Alert(mac, reason.BootMACAssumed, "")
		tx.Emit(inventory.HostAffected, mac)
	}
	// If a machine is ingested again, its init goes on without a second restart, or starts afresh if it was stuck.
	if err := tx.StepClear(ctx, macs); err != nil {
		return err
	}
	if err := tx.SlotReleaseIn(ctx, macs, inventory.PhaseInit); err != nil {
		return err
	}
	return tx.DropProgress(ctx, macs, inventory.PhaseCreation, inventory.PhaseInit)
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

// dropMachines deletes machines, frees what they hold, and wakes the hosts that may be waiting for that.
func (s Runner) dropMachines(ctx context.Context, tx *store.Tx, machines []db.Machine) error {
	var ids []uuid.UUID
	for _, m := range machines {
		ids = append(ids, m.ID)
		tx.Note(m.BMCMAC, inventory.PhaseCreation, "deleted", "an operator deleted machine "+m.ID.String())
		tx.Add(effect.Event{Subject: inventory.MachineDeleted, MAC: m.BMCMAC, Machine: m.ID})
	}
	values, err := tx.PoolValueDrop(ctx, ids)
	if err != nil {
		return err
	}
	for _, v := range values {
		spans := s.Config.Pools[v.Pool].Spans()
		if err := tx.Give(ctx, store.ValuePool(v.Pool), spans, []int64{v.Value}); err != nil {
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
		if err := wakeBlocked(ctx, tx, why, inventory.PhaseCreation); err != nil {
			return err
		}
	}
	return tx.MachineDrop(ctx, ids)
}
