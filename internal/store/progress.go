package store

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/muster/muster/internal/model/effect"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/inventory"
)

// detailLimit bounds stored explanations, which may quote a device.
const detailLimit = 1000

// rowKey names a row of progress by its phase, or a row of alerts by its reason.
type rowKey struct {
	mac  inventory.MAC
	name string
}

func (k rowKey) compare(other rowKey) int {
	return cmp.Or(k.mac.Compare(other.mac), cmp.Compare(k.name, other.name))
}

// lastOfEach returns the last effect of type T for each row. They are sorted by row,
// so that two transactions cannot deadlock on their writes.
func lastOfEach[T effect.Effect](list effect.List, row func(T) rowKey) []T {
	last := map[rowKey]T{}
	for _, e := range effect.Only[T](list) {
		last[row(e)] = e
	}
	return column.Of(slices.SortedFunc(maps.Keys(last), rowKey.compare), func(key rowKey) T { return last[key] })
}

// writeProgress writes each row once. A BMC that enters a phase and gets an outcome there needs only the outcome.
func (tx *Tx) writeProgress(ctx context.Context) error {
	entered := map[rowKey]bool{}
	for _, e := range effect.Only[effect.Enter](tx.List) {
		entered[rowKey{e.MAC, string(e.Phase)}] = true
	}
	outcomes := lastOfEach(tx.List, func(e effect.Progress) rowKey { return rowKey{e.MAC, string(e.Phase)} })
	for i, e := range outcomes {
		row := rowKey{e.MAC, string(e.Phase)}
		if entered[row] && e.Started.IsZero() {
			outcomes[i].Started = tx.ended // when it left the phase before
		}
		delete(entered, row)
	}
	if err := tx.writeEntered(ctx, slices.SortedFunc(maps.Keys(entered), rowKey.compare)); err != nil {
		return err
	}
	return tx.writeOutcomes(ctx, outcomes)
}

func (tx *Tx) writeEntered(ctx context.Context, rows []rowKey) error {
	if len(rows) == 0 {
		return nil
	}
	p := db.ProgressEnterParams{Now: tx.ended}
	for _, row := range rows {
		var why reason.Reason
		if row.name == string(inventory.PhaseDHCP) {
			why = reason.AwaitingDHCP
		}
		p.MACs = append(p.MACs, row.mac)
		p.Phases = append(p.Phases, row.name)
		p.Reasons = append(p.Reasons, string(why))
	}
	return tx.ProgressEnter(ctx, p)
}

func (tx *Tx) writeOutcomes(ctx context.Context, outcomes []effect.Progress) error {
	if len(outcomes) == 0 {
		return nil
	}
	p := db.ProgressSetParams{Now: tx.ended}
	for _, e := range outcomes {
		p.MACs = append(p.MACs, e.MAC)
		p.Phases = append(p.Phases, string(e.Phase))
		p.States = append(p.States, string(e.Outcome.State))
		p.Reasons = append(p.Reasons, string(e.Outcome.Reason))
		p.Details = append(p.Details, text.Clean(e.Outcome.Detail, detailLimit))
		p.Starteds = append(p.Starteds, cmp.Or(e.Started, tx.Now))
	}
	rows, err := tx.ProgressSet(ctx, p)
	for _, row := range rows {
		if row.State == reason.StateBlocked {
			tx.Note(row.MAC, row.Phase, "blocked", string(row.Reason)+": "+row.Detail)
		}
	}
	tx.OnCommit(func() { tx.store.observe(rows) })
	return err
}

// observe counts the BMCs that have just finished a phase or become blocked in it.
func (s *Store) observe(rows []db.ProgressSetRow) {
	for _, row := range rows {
		phase := string(row.Phase)
		s.metrics.PhaseCompleted.WithLabelValues(phase, string(row.State)).Inc()
		if row.State == reason.StateDone {
			s.metrics.PhaseWait.WithLabelValues(phase).Observe(max(0, row.WaitSeconds))
			s.metrics.PhaseDuration.WithLabelValues(phase).Observe(max(0, row.WorkSeconds))
		}
	}
}

func (tx *Tx) writeAlerts(ctx context.Context) error {
	raise := db.AlertRaiseParams{Now: tx.Now}
	var clearedMACs []inventory.MAC
	var clearedReasons []string
	for _, e := range lastOfEach(tx.List, func(e effect.Alert) rowKey { return rowKey{e.MAC, string(e.Reason)} }) {
		if detail := text.Clean(e.Detail, detailLimit); detail != "" {
			raise.MACs = append(raise.MACs, e.MAC)
			raise.Reasons = append(raise.Reasons, string(e.Reason))
			raise.Details = append(raise.Details, detail)
		} else {
			clearedMACs = append(clearedMACs, e.MAC)
			clearedReasons = append(clearedReasons, string(e.Reason))
		}
	}
	if len(raise.MACs) > 0 {
		rows, err := tx.AlertRaise(ctx, raise)
		if err != nil {
			return err
		}
		for _, row := range rows {
			if row.Since.Equal(tx.Now) {
				tx.Note(row.MAC, "", "alert", string(row.Reason)+": "+row.Detail)
			}
		}
	}
	if len(clearedMACs) == 0 {
		return nil
	}
	rows, err := tx.AlertClear(ctx, clearedMACs, clearedReasons)
	for _, row := range rows {
		tx.Note(row.MAC, "", "alert_cleared", string(row.Reason))
	}
	return err
}

// writeHistory must follow writeProgress and writeAlerts, which add notes of their own.
func (tx *Tx) writeHistory(ctx context.Context) error {
	p := db.HistoryAddParams{Now: tx.ended}
	for _, note := range effect.Only[effect.Note](tx.List) {
		p.MACs = append(p.MACs, note.MAC)
		p.Phases = append(p.Phases, string(note.Phase))
		p.Whats = append(p.Whats, note.What)
		p.Details = append(p.Details, text.Clean(note.Detail, detailLimit))
	}
	if len(p.MACs) == 0 {
		return nil
	}
	return tx.HistoryAdd(ctx, p)
}

// DropProgress takes BMCs out of phases, as if they had never entered them.
func (tx *Tx) DropProgress(ctx context.Context, macs []inventory.MAC, phases ...inventory.Phase) error {
	if len(macs) == 0 {
		return nil
	}
	return tx.ProgressDrop(ctx, macs, column.Strings(phases), true)
}

// DropUnfinished is DropProgress for the BMCs that are not done in the phase.
func (tx *Tx) DropUnfinished(ctx context.Context, macs []inventory.MAC, phase inventory.Phase) error {
	if len(macs) == 0 {
		return nil
	}
	return tx.ProgressDrop(ctx, macs, []string{string(phase)}, false)
}
