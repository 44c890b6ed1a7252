package creator

import (
	"context"
	"fmt"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

// followDPUs notes the DPUs that joined a stored host, and returns, without a host, those that left one.
// Such a DPU stays a machine, with its id and pool values, for the host that it turns up in.
func (c *creation) followDPUs() (detached []*machine) {
	placed := map[uuid.UUID]*machine{}
	for _, o := range c.orders {
		for _, m := range o.machines {
			placed[m.id] = m
			if m != o.host() && o.host().was != nil && (m.was == nil || m.was.hostID != m.hostID) {
				c.tx.Note(o.host().bmc, phase, "dpu_added", fmt.Sprintf("DPU %s (machine %s)", m.serial, m.id))
			}
		}
	}
	for _, m := range c.stock.byID {
		if host := placed[m.hostID]; host != nil && placed[m.id] == nil {
			alone := *m
			alone.was, alone.hostID, alone.details.Primary = m, uuid.Nil, false
			detached = append(detached, &alone)
		}
	}
	return detached
}

// update writes a stored machine that has changed, and its history.
func (c *creation) update(ctx context.Context, m *machine) error {
	err := c.tx.MachineUpdate(ctx, db.MachineUpdateParams{
		ID: m.id, Serial: m.serial, BMCMAC: m.bmc, HostID: uuid.NullUUID{UUID: m.hostID, Valid: m.hostID != uuid.Nil},
		Name: m.name, Rack: m.rack, Details: store.JSON(m.details),
	})
	if err != nil {
		return err
	}
	c.tx.EmitMachine(inventory.MachineUpdated, m.bmc, m.id)
	if m.serial != m.was.serial {
		c.tx.Note(m.bmc, phase, "serial_changed", fmt.Sprintf("from %q to %q; the id stays", m.was.serial, m.serial))
	}
	if m.hostID != m.was.hostID {
		if err := c.moveDPU(ctx, m); err != nil {
			return err
		}
	}
	if m.bmc != m.was.bmc {
		return c.replaceBMC(ctx, m)
	}
	return nil
}

func (c *creation) moveDPU(ctx context.Context, m *machine) error {
	if m.hostID == uuid.Nil {
		c.tx.Alert(m.bmc, reason.DPUDetached, fmt.Sprintf("host %s no longer has it", m.was.hostID))
	} else {
		c.tx.Alert(m.bmc, reason.DPUDetached, "")
		c.tx.Note(m.bmc, phase, "moved", fmt.Sprintf("to host %s", m.hostID))
	}
	former, err := c.tx.MachinesByID(ctx, []uuid.UUID{m.was.hostID})
	if err != nil || len(former) == 0 {
		return err
	}
	c.tx.Note(former[0].BMCMAC, phase, "dpu_removed", fmt.Sprintf("DPU %s (machine %s)", m.serial, m.id))
	// The former host may be blocked for a long time, and must not keep the port meanwhile.
	dropped, err := c.tx.MachineDropBootMAC(ctx, former[0].ID, m.was.details.PFMAC)
	if err != nil {
		return err
	}
	if dropped > 0 {
		c.tx.EmitMachine(inventory.MachineUpdated, former[0].BMCMAC, former[0].ID)
	}
	return c.tx.InterfaceDropOne(ctx, former[0].ID, m.was.details.PFMAC)
}

// replaceBMC moves a machine's history to its new BMC, and lets go of the old one.
func (c *creation) replaceBMC(ctx context.Context, m *machine) error {
	old := []inventory.MAC{m.was.bmc}
	// Or else a stage that is busy with the old BMC leaves an alert or progress behind it.
	if err := c.tx.Own(ctx, m.was.bmc); err != nil {
		return err
	}
	if err := c.tx.HistoryMove(ctx, m.bmc, m.was.bmc); err != nil {
		return err
	}
	c.tx.Note(m.bmc, phase, "bmc_replaced", fmt.Sprintf("machine %s had BMC %s", m.id, m.was.bmc))
	c.tx.Enter(m.bmc, inventory.PhaseInit)
	listed, err := c.tx.ExpectedAmong(ctx, old)
	if err != nil {
		return err
	}
	if len(listed) > 0 || m.kind == inventory.KindDPU {
		// That BMC is still in service, under another serial, and becomes a machine of its own.
		c.tx.Emit(inventory.HostAffected, m.was.bmc)
		c.tx.Emit(inventory.HostIdentified, m.was.bmc)
		return c.tx.DropProgress(ctx, old, phase, inventory.PhaseInit)
	}
	return c.tx.DeleteEndpoints(ctx, c.cfg, old)
}
