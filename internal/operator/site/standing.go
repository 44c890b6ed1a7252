package site

import (
	"context"
	"slices"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

// milestones[i] is the state of a BMC that has passed i phases.
var milestones = []State{StateExpected, StateLeased, StateExplored, StatePreingested, StateIdentified, StateCreated, StateReady}

func standing(rows []db.Progress) (s Standing) {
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
			s.State = StateBlocked
		case row.Reason == reason.NotABMC:
			s.State = StateNotBMC
		case row.State == reason.StateSkipped:
			s.State = StateUnmanaged
		}
		return s
	}
	s.State, s.Phase = StateReady, ""
	return s
}

func (s Site) standings(ctx context.Context, macs []inventory.MAC) (map[inventory.MAC]Standing, error) {
	rows, err := s.Store.ProgressOf(ctx, macs)
	if err != nil {
		return nil, err
	}
	byMAC := map[inventory.MAC][]db.Progress{}
	for _, row := range rows {
		byMAC[row.MAC] = append(byMAC[row.MAC], row)
	}
	all := make(map[inventory.MAC]Standing, len(macs))
	for _, mac := range macs {
		all[mac] = standing(byMAC[mac])
	}
	alerts, err := s.Store.AlertsOf(ctx, macs)
	for _, a := range alerts {
		st := all[a.MAC]
		st.Alerts = append(st.Alerts, Alert{a.Reason, a.Detail, a.Reason.Action(), a.Since})
		all[a.MAC] = st
	}
	return all, err
}
