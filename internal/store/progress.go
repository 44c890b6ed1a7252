package store

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/inventory"
)

// detailLimit bounds stored explanations, which may quote a device.
const detailLimit = 1000

// rowKey names a row of progress or of alerts.
type rowKey[T ~string] struct {
	mac  inventory.MAC
	name T
}

// sortedKeys gives every transaction the same order of writes, so that two cannot deadlock on them.
func sortedKeys[T ~string, V any](m map[rowKey[T]]V) []rowKey[T] {
	return slices.SortedFunc(maps.Keys(m), func(a, b rowKey[T]) int {
		return cmp.Or(a.mac.Compare(b.mac), cmp.Compare(a.name, b.name))
	})
}

func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}

type progressWrite struct {
	reason.Outcome
	started time.Time
}

type noteWrites struct {
	entered  map[rowKey[inventory.Phase]]reason.Reason
	progress map[rowKey[inventory.Phase]]progressWrite
	alerts   map[rowKey[reason.Reason]]string
	history  db.HistoryAddParams
}

// Enter records that a BMC has reached a phase, unless it had already.
func (tx *Tx) Enter(mac inventory.MAC, phase inventory.Phase) {
	var why reason.Reason
	if phase == inventory.PhaseDHCP {
		why = reason.AwaitingDHCP
	}
	put(&tx.notes.entered, rowKey[inventory.Phase]{mac, phase}, why)
}

// Progress records where a BMC stands in a phase. Saying the same again writes nothing.
func (tx *Tx) Progress(mac inventory.MAC, phase inventory.Phase, o reason.Outcome) {
	tx.ProgressSince(mac, phase, o, tx.Now)
}

// ProgressSince is Progress for work that began before this transaction.
func (tx *Tx) ProgressSince(mac inventory.MAC, phase inventory.Phase, o reason.Outcome, started time.Time) {
	put(&tx.notes.progress, rowKey[inventory.Phase]{mac, phase}, progressWrite{o, started})
}

// Note adds a line to a BMC's history.
func (tx *Tx) Note(mac inventory.MAC, phase inventory.Phase, what, detail string) {
	h := &tx.notes.history
	h.MACs, h.Phases = append(h.MACs, mac), append(h.Phases, string(phase))
	h.Whats, h.Details = append(h.Whats, what), append(h.Details, text.Clean(detail, detailLimit))
}

func (tx *Tx) flushNotes(ctx context.Context) error {
	for _, flush := range []func(context.Context) error{tx.flushEntered, tx.flushProgress, tx.flushAlerts} {
		if err := flush(ctx); err != nil {
			return err
		}
	}
	if len(tx.notes.history.MACs) == 0 {
		return nil
	}
	tx.notes.history.Now = tx.ended
	return tx.HistoryAdd(ctx, tx.notes.history)
}

func (tx *Tx) flushEntered(ctx context.Context) error {
	if len(tx.notes.entered) == 0 {
		return nil
	}
	p := db.ProgressEnterParams{Now: tx.ended}
	for _, key := range sortedKeys(tx.notes.entered) {
		p.MACs, p.Phases = append(p.MACs, key.mac), append(p.Phases, string(key.name))
		p.Reasons = append(p.Reasons, string(tx.notes.entered[key]))
	}
	return tx.ProgressEnter(ctx, p)
}

func (tx *Tx) flushProgress(ctx context.Context) error {
	if len(tx.notes.progress) == 0 {
		return nil
	}
	p := db.ProgressSetParams{Now: tx.ended}
	for _, key := range sortedKeys(tx.notes.progress) {
		w := tx.notes.progress[key]
		p.MACs, p.Phases = append(p.MACs, key.mac), append(p.Phases, string(key.name))
		p.States, p.Reasons = append(p.States, string(w.State)), append(p.Reasons, string(w.Reason))
		p.Details, p.Starteds = append(p.Details, text.Clean(w.Detail, detailLimit)), append(p.Starteds, w.started)
	}
	rows, err := tx.ProgressSet(ctx, p)
	if err != nil {
		return err
	}
	rows = slices.DeleteFunc(rows, func(row db.Progress) bool { return !row.Since.Equal(tx.ended) || row.State == reason.StatePending })
	for _, row := range rows {
		if row.State == reason.StateBlocked {
			tx.Note(row.MAC, row.Phase, "blocked", string(row.Reason)+": "+row.Detail)
		}
	}
	tx.OnCommit(func() { tx.store.observe(rows) })
	return nil
}

func (s *Store) observe(rows []db.Progress) {
	for _, row := range rows {
		phase := string(row.Phase)
		s.metrics.PhaseCompleted.WithLabelValues(phase, string(row.State)).Inc()
		if row.State == reason.StateDone {
			s.metrics.PhaseWait.WithLabelValues(phase).Observe(max(0, row.StartedAt.Sub(row.EnteredAt).Seconds()))
			s.metrics.PhaseDuration.WithLabelValues(phase).Observe(max(0, row.LeftAt.Sub(*row.StartedAt).Seconds()))
		}
	}
}

// DropProgress takes BMCs out of phases, as if they had never entered them.
func (tx *Tx) DropProgress(ctx context.Context, macs []inventory.MAC, phases ...inventory.Phase) error {
	return tx.dropProgress(ctx, macs, phases, true)
}

// DropUnfinished is DropProgress for the BMCs that are not done in the phase.
func (tx *Tx) DropUnfinished(ctx context.Context, macs []inventory.MAC, phase inventory.Phase) error {
	return tx.dropProgress(ctx, macs, []inventory.Phase{phase}, false)
}

func (tx *Tx) dropProgress(ctx context.Context, macs []inventory.MAC, phases []inventory.Phase, finishedToo bool) error {
	if len(macs) == 0 {
		return nil
	}
	return tx.ProgressDrop(ctx, macs, Strings(phases), finishedToo)
}
