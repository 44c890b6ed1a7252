package query

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/operator/refusal"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// Machines lists machines by id. Without kinds, it lists hosts and DPUs.
func (s Reader) Machines(
	ctx context.Context, filter client.Filter, kinds []inventory.Kind, cursor string, limit int,
) (client.Page[client.Machine], error) {
	after, err := uuid.Parse(cmp.Or(cursor, uuid.Nil.String()))
	if err != nil {
		return client.Page[client.Machine]{}, errCursor
	}
	if len(kinds) == 0 {
		kinds = []inventory.Kind{inventory.KindHost, inventory.KindDPU}
	}
	if err := CheckReason(filter.Reason); err != nil {
		return client.Page[client.Machine]{}, err
	}
	rows, err := s.Store.SurveyMachinePage(ctx, db.SurveyMachinePageParams{
		After: after, N: int32(limit),
		Kinds: column.Strings(kinds), Racks: cleanRacks(filter.Racks), Why: string(filter.Reason),
	})
	if err != nil {
		return client.Page[client.Machine]{}, err
	}
	items, err := s.machines(ctx, rows)
	return page(items, limit, func(m client.Machine) string { return m.ID.String() }), err
}

func (s Reader) Machine(ctx context.Context, key string) (*client.Machine, error) {
	row, err := s.MachineRow(ctx, key)
	if err != nil {
		return nil, err
	}
	items, err := s.machines(ctx, []db.Machine{row})
	if err != nil {
		return nil, err
	}
	m := &items[0]
	assessed, err := s.Assess(ctx, []inventory.MAC{m.BMCMAC})
	if err != nil {
		return nil, err
	}
	if a := assessed[m.BMCMAC]; a != nil {
		m.Verdict = a.Verdict
	}
	m.Hardware, err = s.HardwareOf(ctx, m.BMCMAC)
	return m, err
}

// MachineRow returns the stored row of the one machine that a key names.
func (s Reader) MachineRow(ctx context.Context, key string) (db.Machine, error) {
	mac, err := s.ResolveOne(ctx, key)
	if err != nil {
		return db.Machine{}, err
	}
	rows, err := s.Store.MachinesByBMC(ctx, []inventory.MAC{mac})
	if err != nil {
		return db.Machine{}, err
	}
	if len(rows) == 0 {
		return db.Machine{}, refusal.NotFound.Errorf("BMC %s has no machine: `muster explain %s` says why", mac, mac)
	}
	return rows[0], nil
}

func (s Reader) machines(ctx context.Context, rows []db.Machine) ([]client.Machine, error) {
	items := make([]client.Machine, len(rows))
	byID := make(map[uuid.UUID]*client.Machine, len(rows))
	macs := BMCsOf(rows)
	for i, row := range rows {
		items[i] = client.Machine{
			ID: row.ID, Kind: row.Kind, Serial: row.Serial, BMCMAC: row.BMCMAC,
			Name: cmp.Or(row.Name, row.ID.String()), Rack: row.Rack, HostID: row.HostID.UUID,
			Interfaces: []client.Port{}, CreatedAt: row.CreatedAt, ReadyAt: row.ReadyAt,
		}
		if err := json.Unmarshal(row.Details, &items[i].Details); err != nil {
			return nil, err
		}
		byID[row.ID] = &items[i]
	}
	progress, err := s.ProgressOf(ctx, macs)
	if err != nil {
		return nil, err
	}
	addresses, err := store.Addresses(ctx, s.Store.Queries, macs)
	if err != nil {
		return nil, err
	}
	for _, m := range byID {
		m.Progress = progress[m.BMCMAC]
		// A machine is at least created, even while its BMC goes through the earlier phases again.
		switch {
		case m.State == client.StateBlocked:
		case m.ReadyAt != nil:
			m.State = client.StateReady
		default:
			m.State = client.StateCreated
		}
		if a := addresses[m.BMCMAC]; a != nil {
			m.BMCIP = a.IP
		}
	}
	return items, s.addParts(ctx, byID)
}

// addParts adds each machine's DPUs, ports, admin address and pool values.
func (s Reader) addParts(ctx context.Context, byID map[uuid.UUID]*client.Machine) error {
	ids := slices.Collect(maps.Keys(byID))
	dpus, err := s.Store.MachinesByHost(ctx, ids)
	if err != nil {
		return err
	}
	for _, dpu := range dpus {
		byID[dpu.HostID.UUID].DPUIDs = append(byID[dpu.HostID.UUID].DPUIDs, dpu.ID)
	}
	ports, err := s.Store.InterfacesOf(ctx, ids)
	if err != nil {
		return err
	}
	for _, p := range ports {
		m := byID[p.MachineID]
		m.Interfaces = append(m.Interfaces, client.Port{MAC: p.MAC, Role: p.Role})
	}
	addresses, err := s.Store.AddressesAssigned(ctx, ids)
	if err != nil {
		return err
	}
	for _, a := range addresses {
		byID[a.MachineID.UUID].AdminIP = a.IP
	}
	values, err := s.Store.PoolValuesOf(ctx, ids)
	for _, v := range values {
		switch m := byID[v.MachineID]; v.Pool {
		case config.PoolLoopback:
			m.LoopbackIP = config.ValueAddr(v.Value)
		case config.PoolSecondaryVTEP:
			m.SecondaryVTEPIP = config.ValueAddr(v.Value)
		case config.PoolASN:
			m.ASN = v.Value
		}
	}
	return err
}

func (s Reader) EachMachine(ctx context.Context, visit func(client.Machine)) error {
	return eachItem(visit, func(cursor string) (client.Page[client.Machine], error) {
		return s.Machines(ctx, client.Filter{}, client.Kinds(), cursor, 2000)
	})
}

func BMCsOf(machines []db.Machine) []inventory.MAC {
	return column.Of(machines, func(m db.Machine) inventory.MAC { return m.BMCMAC })
}
