package query

import (
	"context"
	"slices"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/pkg/inventory"
)

// milestones[i] is the state of a BMC that has passed i phases.
var milestones = []client.State{
	client.StateExpected, client.StateLeased, client.StateExplored, client.StatePreingested,
	client.StateIdentified, client.StateCreated, client.StateReady,
}

// progressOf sums up a BMC's rows by the first phase that it has not passed.
func progressOf(rows []db.Progress) (s client.Progress) {
	for passed, phase := range inventory.Phases() {
		s.State, s.Phase = milestones[passed], phase
		i := slices.IndexFunc(rows, func(p db.Progress) bool { return p.Phase == phase })
		if i < 0 {
			return s
		}
		row := rows[i]
		s.Reason, s.Detail, s.Since = row.Reason, row.Detail, row.Since
		switch {
		case row.State == reason.StateDone:
			continue
		case row.State == reason.StateBlocked:
			s.State = client.StateBlocked
		case row.Reason == reason.NotABMC:
			s.State = client.StateNotBMC
		case row.State == reason.StateSkipped:
			s.State = client.StateUnmanaged
		}
		return s
	}
	s.State, s.Phase = client.StateReady, ""
	return s
}

// ProgressOf says how far each BMC has come, with its alerts.
func (s Reader) ProgressOf(ctx context.Context, macs []inventory.MAC) (map[inventory.MAC]client.Progress, error) {
	rows, err := s.Store.ProgressOf(ctx, macs)
	if err != nil {
		return nil, err
	}
	byMAC := map[inventory.MAC][]db.Progress{}
	for _, row := range rows {
		byMAC[row.MAC] = append(byMAC[row.MAC], row)
	}
	all := make(map[inventory.MAC]client.Progress, len(macs))
	for _, mac := range macs {
		all[mac] = progressOf(byMAC[mac])
	}
	alerts, err := s.Store.AlertsOf(ctx, macs)
	for _, a := range alerts {
		st := all[a.MAC]
		alert := client.Alert{Reason: a.Reason, Detail: a.Detail, Action: a.Reason.Action(), Since: a.Since}
		st.Alerts = append(st.Alerts, alert)
		all[a.MAC] = st
	}
	return all, err
}
