package query

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"unicode"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

var worstFirst = []client.Condition{client.ConditionBlocked, client.ConditionUnseen, client.ConditionWorking, client.ConditionAlert, client.ConditionReady}

// blockingAlerts keep a unit from showing as ready.
var blockingAlerts = append([]reason.Reason{reason.EntryRemoved, reason.DPUDetached}, UnreadAlerts...)

func isBlocking(a client.Alert) bool { return slices.Contains(blockingAlerts, a.Reason) }

func unitCondition(u db.SurveyUnitsRow) client.Condition {
	return worstFirst[slices.Index([]bool{u.Blocked, u.Unseen, u.Unready, u.Alerted, true}, true)]
}

// GridSurvey is the grid, with the units behind its counts.
type GridSurvey struct {
	client.Grid

	// units are each rack's, the worst first.
	units map[string][]inventory.MAC
}

// SurveyGrid reads all entries and machines.
func (s Reader) SurveyGrid(ctx context.Context) (*GridSurvey, error) {
	var (
		rows       []db.SurveyUnitsRow
		withoutMAC []db.SurveyPendingRow
	)
	err := s.Store.Snapshot(ctx, func(ctx context.Context, q *db.Queries) (err error) {
		if rows, err = q.SurveyUnits(ctx, store.Strings(blockingAlerts)); err != nil {
			return err
		}
		withoutMAC, err = q.SurveyPending(ctx)
		return err
	})
	if err != nil {
		return nil, err
	}
	racks := map[string]map[client.Condition][]inventory.MAC{}
	for _, row := range rows {
		if racks[row.Rack] == nil {
			racks[row.Rack] = map[client.Condition][]inventory.MAC{}
		}
		c := unitCondition(row)
		racks[row.Rack][c] = append(racks[row.Rack][c], row.MAC)
	}
	// A row with no MAC is no endpoint, so it is counted and not listed.
	unseen := map[string]int64{}
	for _, row := range withoutMAC {
		unseen[row.Rack]++
		if racks[row.Rack] == nil {
			racks[row.Rack] = map[client.Condition][]inventory.MAC{}
		}
	}
	g := &GridSurvey{Grid: client.Grid{Racks: []client.GridRack{}}, units: map[string][]inventory.MAC{}}
	ids := slices.Sorted(maps.Keys(racks))
	SortByLabel(ids, func(id string) string { return id })
	for _, id := range ids {
		rack := client.GridRack{ID: id, Units: map[client.Condition]int64{}}
		for _, c := range worstFirst {
			if macs := racks[id][c]; len(macs) > 0 {
				slices.SortFunc(macs, inventory.MAC.Compare)
				rack.Units[c], g.units[id] = int64(len(macs)), append(g.units[id], macs...)
			}
		}
		if unseen[id] > 0 {
			rack.Units[client.ConditionUnseen] += unseen[id]
		}
		g.Racks = append(g.Racks, rack)
	}
	return g, nil
}

// GridUnits lists the units that a survey found in a rack. Pages go from the worst to the best,
// and a rack that fits on one page is in order of slot.
func (s Reader) GridUnits(ctx context.Context, g *GridSurvey, rack, cursor string, limit int) (client.Page[client.GridUnit], error) {
	all := g.units[rack]
	if len(all) == 0 && rack != "" {
		if err := s.CheckRacks(ctx, []string{rack}); err != nil {
			return client.Page[client.GridUnit]{}, err
		}
	}
	macs, err := PageOf(all, cursor, limit)
	if err != nil {
		return client.Page[client.GridUnit]{}, err
	}
	units, err := s.gridUnits(ctx, macs.Items)
	p := client.Page[client.GridUnit]{Items: units, Next: macs.Next}
	if len(units) == len(all) && rack != "" {
		slices.SortFunc(units, func(a, b client.GridUnit) int { return a.Endpoint.MAC.Compare(b.Endpoint.MAC) })
		// Those with no slot come last, by kind and name.
		SortByLabel(units, func(u client.GridUnit) string {
			e := u.Endpoint
			return cmp.Or(e.Slot, string(unicode.MaxRune)+string(e.Kind)+cmp.Or(e.Name, string(e.Serial), e.ExpectedSerial))
		})
	}
	return p, err
}

func (s Reader) gridUnits(ctx context.Context, macs []inventory.MAC) ([]client.GridUnit, error) {
	machines, err := store.Machines(ctx, s.Store.Queries, macs)
	if err != nil {
		return nil, err
	}
	var ids []uuid.UUID
	for _, m := range machines {
		ids = append(ids, m.ID)
	}
	dpus, err := s.Store.MachinesByHost(ctx, ids)
	if err != nil {
		return nil, err
	}
	all, byHost := slices.Clone(macs), map[uuid.UUID][]inventory.MAC{}
	for i, dpu := range dpus {
		all, machines[dpu.BMCMAC] = append(all, dpu.BMCMAC), &dpus[i]
		byHost[dpu.HostID.UUID] = append(byHost[dpu.HostID.UUID], dpu.BMCMAC)
	}
	list, err := s.EndpointsOf(ctx, all)
	if err != nil {
		return nil, err
	}
	// A standing names only the first phase that is not passed, and a later one may be blocked.
	progress, err := s.Store.ProgressOf(ctx, all)
	blocked := map[inventory.MAC]bool{}
	for _, p := range progress {
		blocked[p.MAC] = blocked[p.MAC] || p.State == reason.StateBlocked
	}
	endpoints := store.Index(list, func(e *client.Endpoint) inventory.MAC { return e.MAC })
	units := make([]client.GridUnit, len(macs))
	for i, mac := range macs {
		u := client.GridUnit{Endpoint: *endpoints[mac], DPUs: []client.Endpoint{}}
		for _, dpu := range byHost[u.Endpoint.MachineID] {
			u.DPUs = append(u.DPUs, *endpoints[dpu])
		}
		var marks db.SurveyUnitsRow
		for _, e := range append([]client.Endpoint{u.Endpoint}, u.DPUs...) {
			marks.Blocked = marks.Blocked || blocked[e.MAC] || slices.ContainsFunc(e.Alerts, isBlocking)
			marks.Unseen = marks.Unseen || e.Reason == reason.AwaitingDHCP
			marks.Unready = marks.Unready || machines[e.MAC] == nil || machines[e.MAC].ReadyAt == nil
			marks.Alerted = marks.Alerted || len(e.Alerts) > 0
		}
		u.Condition = unitCondition(marks)
		units[i] = u
	}
	return units, err
}
