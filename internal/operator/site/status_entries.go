package site

import (
	"context"
	"fmt"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/pkg/inventory"
)

// addEntryGaps counts the entries that have no MAC and the machines that have no entry. The counters know
// of neither, so without them a site that lacks a tray would show as all ready.
func (s Site) addEntryGaps(ctx context.Context, st *Status) error {
	pending, err := s.Store.SurveyPendingKinds(ctx)
	if err != nil {
		return err
	}
	var withoutMAC int64
	for _, row := range pending {
		st.Expected[row.Kind] += row.N
		withoutMAC += row.N
	}
	if withoutMAC > 0 {
		note := fmt.Sprintf("entries that have no MAC yet: %d; `muster expected compare` lists them", withoutMAC)
		st.Notes = append(st.Notes, note)
	}

	removed, err := s.Store.SurveyRemovedMachines(ctx, string(reason.EntryRemoved))
	st.Removed = map[inventory.Kind]MachineCounts{}
	for _, row := range removed {
		st.Removed[inventory.Kind(row.Kind)] = MachineCounts{Created: row.Created, Ready: row.Ready}
	}
	return err
}
