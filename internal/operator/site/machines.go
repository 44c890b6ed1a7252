package site

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

// MachineFilter narrows a list of machines. Without kinds it holds hosts and DPUs.
type MachineFilter struct {
	Kinds  []inventory.Kind
	Filter Filter
}

// Machines lists machines by id.
func (s Site) Machines(ctx context.Context, filter MachineFilter, cursor string, limit int) (Page[Machine], error) {
	after, err := uuid.Parse(cmp.Or(cursor, uuid.Nil.String()))
	if err != nil {
		return Page[Machine]{}, errCursor
	}
	if len(filter.Kinds) == 0 {
		filter.Kinds = []inventory.Kind{inventory.KindHost, inventory.KindDPU}
	}
	if err := CheckReason(filter.Filter.Reason); err != nil {
		return Page[Machine]{}, err
	}
	rows, err := s.Store.SurveyMachinePage(ctx, db.SurveyMachinePageParams{
		After: after, Kinds: store.Strings(filter.Kinds), Racks: cleanRacks(filter.Filter.Racks), Why: string(filter.Filter.Reason), N: int32(limit),
	})
	if err != nil {
		return Page[Machine]{}, err
	}
	items, err := s.machines(ctx, rows)
	return page(items, limit, func(m Machine) string { return m.ID.String() }), err
}

// Machine returns the one machine that a key names.
func (s Site) Machine(ctx context.Context, key string) (*Machine, error) {
	row, err := s.machineRow(ctx, key)
	if err != nil {
		return nil, err
	}
	items, err := s.machines(ctx, []db.Machine{row})
	if err != nil {
		return nil, err
	}
	return &items[0], nil
}

func (s Site) machineRow(ctx context.Context, key string) (db.Machine, error) {
	mac, err := s.resolveOne(ctx, key)
	if err != nil {
		return db.Machine{}, err
	}
	rows, err := s.Store.MachinesByBMC(ctx, []inventory.MAC{mac})
	if err != nil {
		return db.Machine{}, err
	}
	if len(rows) == 0 {
		return db.Machine{}, NotFound.errorf("BMC %s has no machine: `muster explain %s` says why", mac, mac)
	}
	return rows[0], nil
}

func (s Site) machines(ctx context.Context, rows []db.Machine) ([]Machine, error) {
	items, byID := make([]Machine, len(rows)), make(map[uuid.UUID]*Machine, len(rows))
	macs := make([]inventory.MAC, len(rows))
	for i, row := range rows {
		items[i] = Machine{
			ID: row.ID, Kind: row.Kind, Serial: row.Serial, BMCMAC: row.BMCMAC, Name: cmp.Or(row.Name, row.ID.String()), Rack: row.Rack,
			HostID: row.HostID.UUID, Interfaces: []record.Port{}, CreatedAt: row.CreatedAt, ReadyAt: row.ReadyAt,
		}
		if err := json.Unmarshal(row.Details, &items[i].Details); err != nil {
			return nil, err
		}
		byID[row.ID], macs[i] = &items[i], row.BMCMAC
	}
	standings, err := s.standings(ctx, macs)
	if err != nil {
		return nil, err
	}
	addresses, err := store.Addresses(ctx, s.Store.Queries, macs)
	if err != nil {
		return nil, err
	}
	for _, m := range byID {
		// A machine stays one while its BMC goes through the earlier phases again.
		if m.Standing = standings[m.BMCMAC]; m.State != StateBlocked {
			if m.State = StateCreated; m.ReadyAt != nil {
				m.State = StateReady
			}
		}
		if a := addresses[m.BMCMAC]; a != nil {
			m.BMCIP = a.IP
		}
	}
	return items, s.addParts(ctx, byID)
}

func (s Site) addParts(ctx context.Context, byID map[uuid.UUID]*Machine) error {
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
		byID[p.MachineID].Interfaces = append(byID[p.MachineID].Interfaces, record.Port{MAC: p.MAC, Role: p.Role})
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

// EachMachine visits every machine, switch and shelf.
func (s Site) EachMachine(ctx context.Context, visit func(Machine)) error {
	filter := MachineFilter{Kinds: Kinds()}
	for cursor := ""; ; {
		page, err := s.Machines(ctx, filter, cursor, 2000)
		for _, m := range page.Items {
			visit(m)
		}
		if cursor = page.Next; err != nil || cursor == "" {
			return err
		}
	}
}
