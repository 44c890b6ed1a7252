package query

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

var worstFirst = []client.Condition{
	client.ConditionBlocked, client.ConditionUnseen, client.ConditionWorking,
	client.ConditionAlert, client.ConditionReady,
}

// blockingAlerts keep a unit from showing as ready.
var blockingAlerts = append([]reason.Reason{reason.EntryRemoved, reason.DPUDetached}, reason.UnreadAlerts...)

func isBlocking(a client.Alert) bool { return slices.Contains(blockingAlerts, a.Reason) }

// unitCondition returns the worst condition that applies to a unit.
func unitCondition(u db.SurveyUnitsRow) client.Condition {
	switch {
	case u.Blocked:
		return client.ConditionBlocked
	case u.Unseen:
		return client.ConditionUnseen
	case u.Unready:
		return client.ConditionWorking
	case u.Alerted:
		return client.ConditionAlert
	}
	return client.ConditionReady
}

// GridSurvey is the grid, with the units behind its counts.
type GridSurvey struct {
	Racks []client.GridRack
	// units are each rack's, the worst first.
	units map[string][]inventory.MAC
}

// SurveyGrid reads all entries and machines.
func (s Reader) SurveyGrid(ctx context.Context) (grid *GridSurvey, _ error) {
	err := s.Store.Snapshot(ctx, func(ctx context.Context, q *db.Queries) error {
		units, err := q.SurveyUnits(ctx, column.Strings(blockingAlerts))
		if err != nil {
			return err
		}
		withoutMAC, err := q.SurveyPending(ctx)
		if err != nil {
			return err
		}
		verdicts, err := surveyUnitVerdicts(ctx, q)
		grid = newGrid(units, withoutMAC, verdicts)
		return err
	})
	return grid, err
}

func newGrid(
	units []db.SurveyUnitsRow, withoutMAC []db.SurveyPendingRow, verdicts map[inventory.MAC][]inventory.Verdict,
) *GridSurvey {
	g := &GridSurvey{Racks: []client.GridRack{}, units: map[string][]inventory.MAC{}}
	racks := map[string]client.GridRack{}
	count := func(id string, c client.Condition, verdicts ...inventory.Verdict) {
		if _, known := racks[id]; !known {
			racks[id] = client.GridRack{
				ID: id, Units: map[client.Condition]int64{}, Verdicts: map[inventory.Verdict]int64{},
			}
		}
		racks[id].Units[c]++
		for _, v := range verdicts {
			racks[id].Verdicts[v]++
		}
	}
	// A rejected unit is in more trouble than one that only waits.
	rank := make(map[inventory.MAC]int, len(units))
	for _, u := range units {
		worst := worstVerdict(verdicts[u.MAC]...)
		switch condition := unitCondition(u); {
		case worst == inventory.VerdictRejected:
			rank[u.MAC] = -1
		case worst == inventory.VerdictUnverified && condition == client.ConditionReady:
			rank[u.MAC] = slices.Index(worstFirst, client.ConditionAlert)
		default:
			rank[u.MAC] = slices.Index(worstFirst, condition)
		}
	}
	slices.SortFunc(units, func(a, b db.SurveyUnitsRow) int {
		return cmp.Or(rank[a.MAC]-rank[b.MAC], a.MAC.Compare(b.MAC))
	})
	for _, u := range units {
		count(u.Rack, unitCondition(u), verdicts[u.MAC]...)
		g.units[u.Rack] = append(g.units[u.Rack], u.MAC)
	}
	// A row with no MAC is no endpoint, so it is counted and not listed.
	var row client.Assessment
	judgeWithoutMAC(&row)
	for _, pending := range withoutMAC {
		count(pending.Rack, client.ConditionUnseen, row.Verdict)
	}
	for _, id := range slices.Sorted(maps.Keys(racks)) {
		g.Racks = append(g.Racks, racks[id])
	}
	text.SortByLabel(g.Racks, func(r client.GridRack) string { return r.ID })
	return g
}

// GridUnits lists the units that a survey found in a rack. Pages go from the worst to the best,
// and a rack that fits on one page is in order of slot.
func (s Reader) GridUnits(
	ctx context.Context, g *GridSurvey, rack, cursor string, limit int,
) (client.Page[client.GridUnit], error) {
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
		text.SortByLabel(units, func(u client.GridUnit) string {
			e := u.Endpoint
			name := cmp.Or(e.Name, string(e.Serial), e.ExpectedSerial)
			return cmp.Or(e.Slot, text.LastLabel+string(e.Kind)+name)
		})
	}
	return p, err
}

func (s Reader) gridUnits(ctx context.Context, macs []inventory.MAC) ([]client.GridUnit, error) {
	machines, err := store.Machines(ctx, s.Store.Queries, macs)
	if err != nil {
		return nil, err
	}
	ids := column.Of(slices.Collect(maps.Values(machines)), func(m *db.Machine) uuid.UUID { return m.ID })
	dpus, err := s.Store.MachinesByHost(ctx, ids)
	if err != nil {
		return nil, err
	}
	all, byHost := slices.Concat(macs, BMCsOf(dpus)), map[uuid.UUID][]inventory.MAC{}
	for i, dpu := range dpus {
		machines[dpu.BMCMAC] = &dpus[i]
		byHost[dpu.HostID.UUID] = append(byHost[dpu.HostID.UUID], dpu.BMCMAC)
	}
	list, err := s.EndpointsOf(ctx, all)
	if err != nil {
		return nil, err
	}
	assessed, err := s.Assess(ctx, all)
	if err != nil {
		return nil, err
	}
	// An endpoint's progress names only the first phase that is not passed, and a later one may be blocked.
	progress, err := s.Store.ProgressOf(ctx, all)
	blocked := map[inventory.MAC]bool{}
	for _, p := range progress {
		blocked[p.MAC] = blocked[p.MAC] || p.State == reason.StateBlocked
	}
	endpoints := store.Index(list, func(e *client.Endpoint) inventory.MAC { return e.MAC })
	units := make([]client.GridUnit, len(macs))
	for i, mac := range macs {
		own := *endpoints[mac]
		dpus := column.Of(byHost[own.MachineID], func(dpu inventory.MAC) client.Endpoint { return *endpoints[dpu] })
		var facts db.SurveyUnitsRow
		for _, e := range append([]client.Endpoint{own}, dpus...) {
			facts.Blocked = facts.Blocked || blocked[e.MAC] || slices.ContainsFunc(e.Alerts, isBlocking)
			facts.Unseen = facts.Unseen || e.Reason == reason.AwaitingDHCP
			facts.Unready = facts.Unready || machines[e.MAC] == nil || machines[e.MAC].ReadyAt == nil
			facts.Alerted = facts.Alerted || len(e.Alerts) > 0
		}
		units[i] = client.GridUnit{
			Endpoint: own, DPUs: dpus, Condition: unitCondition(facts), Findings: []client.GridFinding{},
		}
		if own.Expected {
			addVerdicts(&units[i], assessed)
		}
	}
	return units, err
}
