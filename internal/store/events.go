package store

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/pkg/inventory"
)

// subscriptions is the pipeline: the events that make a key due in each phase.
var subscriptions = map[inventory.Phase][]inventory.Subject{
	inventory.PhaseExploration:  {inventory.ExpectedChanged, inventory.EndpointLeased, inventory.EndpointRequested},
	inventory.PhasePreingestion: {inventory.ExpectedChanged, inventory.EndpointExplored, inventory.DPUClaimed},
	inventory.PhaseIdentification: {
		inventory.ExpectedChanged, inventory.EndpointPreingested, inventory.EndpointDeleted, inventory.HostAffected,
	},
	inventory.PhaseCreation: {inventory.HostIdentified},
	inventory.PhaseInit:     {inventory.MachineCreated, inventory.MachineUpdated},
}

// Subscriptions returns the subjects that a phase's stage consumes.
func Subscriptions(phase inventory.Phase) []inventory.Subject { return subscriptions[phase] }

// Why a key is due; see the due table.
const (
	causeEvent   = "event"
	causeTimer   = "timer"
	causeRecheck = "recheck"
)

type signalWrites struct {
	events  []db.OutboxAddParams
	due     db.DueAddParams
	soonest map[inventory.Phase]time.Duration
}

// Emit publishes an event when the transaction commits, and marks the key due in every
// phase that subscribes, so that the work survives the loss of the message.
func (tx *Tx) Emit(subject inventory.Subject, mac inventory.MAC) {
	tx.EmitMachine(subject, mac, uuid.Nil)
}

// EmitMachine is Emit for an event that carries a machine's id.
func (tx *Tx) EmitMachine(subject inventory.Subject, mac inventory.MAC, id uuid.UUID) {
	tx.Announce(subject, mac, id)
	for phase, subjects := range subscriptions {
		if slices.Contains(subjects, subject) {
			tx.mark(phase, mac, 0, causeEvent, 0)
		}
	}
}

// eventsPerRow keeps what the relay holds in memory small, even after a large import.
const eventsPerRow = 256

// Announce publishes an event that is news to outsiders only, and makes no work.
func (tx *Tx) Announce(subject inventory.Subject, mac inventory.MAC, id uuid.UUID) {
	events := &tx.signals.events
	i := slices.IndexFunc(*events, func(row db.OutboxAddParams) bool {
		return row.Subject == subject && len(row.MACs) < eventsPerRow
	})
	if i < 0 {
		i = len(*events)
		*events = append(*events, db.OutboxAddParams{Subject: subject})
	}
	row := &(*events)[i]
	row.MACs, row.MachineIDs = append(row.MACs, mac), append(row.MachineIDs, id)
}

// Schedule makes a key due after a wait. Any earlier run of the key clears the timer,
// so each run must set the one that it needs.
func (tx *Tx) Schedule(phase inventory.Phase, mac inventory.MAC, after time.Duration) {
	tx.mark(phase, mac, after, causeTimer, 0)
}

// ScheduleRecheck asks for a probe later. DueDropRechecks calls it off.
func (tx *Tx) ScheduleRecheck(mac inventory.MAC, after time.Duration) {
	tx.mark(inventory.PhaseExploration, mac, after, causeRecheck, 0)
}

// ScheduleRetry is Schedule for a run that failed, and remembers how many have.
func (tx *Tx) ScheduleRetry(phase inventory.Phase, mac inventory.MAC, after time.Duration, failures int32) {
	tx.mark(phase, mac, after, causeTimer, failures)
}

func (tx *Tx) mark(phase inventory.Phase, mac inventory.MAC, after time.Duration, cause string, failures int32) {
	w := &tx.signals
	w.due.Phases, w.due.MACs = append(w.due.Phases, string(phase)), append(w.due.MACs, mac)
	w.due.Ats, w.due.Causes = append(w.due.Ats, tx.Now.Add(after)), append(w.due.Causes, cause)
	w.due.Failures = append(w.due.Failures, failures)
	if cause == causeEvent {
		return
	}
	if w.soonest == nil {
		w.soonest = map[inventory.Phase]time.Duration{}
	}
	if first, ok := w.soonest[phase]; !ok || after < first {
		w.soonest[phase] = after
	}
}

func (tx *Tx) flushSignals(ctx context.Context) error {
	w := &tx.signals
	// Dated from its start, a long transaction's events would look lost as soon as it committed.
	for i, cause := range w.due.Causes {
		if cause == causeEvent {
			w.due.Ats[i] = tx.ended
		}
	}
	if len(w.due.MACs) > 0 {
		if err := tx.DueAdd(ctx, w.due); err != nil {
			return err
		}
	}
	for phase, after := range w.soonest {
		tx.OnCommit(func() { tx.store.signals.setTimer(phase, after) })
	}
	if len(w.events) > 0 {
		floor := tx.store.signals.relayed.Load() // ids that are yet to be drawn lie above it
		tx.OnCommit(func() { tx.store.signals.wroteOutbox(floor + 1) })
	}
	for _, row := range w.events {
		row.At = tx.ended
		if err := tx.OutboxAdd(ctx, row); err != nil {
			return err
		}
	}
	return nil
}
