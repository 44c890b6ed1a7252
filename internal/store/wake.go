package store

import (
	"context"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"github.com/muster/muster/internal/model/effect"
	"github.com/muster/muster/internal/store/db"
	"github.com/muster/muster/internal/util/pace"
	"github.com/muster/muster/pkg/inventory"
)

// subscriptions is the pipeline: the events that wake each phase's stage. For an entry, see entries.go.
var subscriptions = map[inventory.Phase][]inventory.Subject{
	inventory.PhaseExploration:    {inventory.EndpointLeased, inventory.EndpointRequested},
	inventory.PhasePreingestion:   {inventory.EndpointExplored, inventory.DPUClaimed},
	inventory.PhaseIdentification: {inventory.EndpointPreingested, inventory.EndpointDeleted, inventory.HostAffected},
	inventory.PhaseCreation:       {inventory.HostIdentified},
	inventory.PhaseInit:           {inventory.MachineCreated, inventory.MachineUpdated},
	// A new machine reaches the inspector through its backlog: see also writeRejudged.
	inventory.PhaseInspection: {inventory.MachineUpdated},
}

func Subscriptions(phase inventory.Phase) []inventory.Subject { return subscriptions[phase] }

// WakeAll wakes the BMCs that are pending or blocked in a phase, and the finished ones too if asked.
// Like WakeChanging and WakePaired it reads a whole table, so it is for an operator's command or a new configuration.
func (tx *Tx) WakeAll(ctx context.Context, phase inventory.Phase, finishedToo bool) error {
	macs, err := tx.SurveyProgressKeys(ctx, phase, finishedToo)
	for _, mac := range macs {
		tx.Wake(phase, mac, 0)
	}
	return err
}

// WakeChanging wakes every BMC that has a change to hardware under way.
func (tx *Tx) WakeChanging(ctx context.Context) error {
	steps, err := tx.SurveyStepKeys(ctx)
	for _, step := range steps {
		tx.Wake(step.Phase, step.MAC, 0)
	}
	return err
}

// WakePaired wakes identification for every BMC that it has read, even those that are still in preingestion.
func (tx *Tx) WakePaired(ctx context.Context) error {
	macs, err := tx.SurveyFactKeys(ctx)
	for _, mac := range macs {
		tx.Wake(inventory.PhaseIdentification, mac, 0)
	}
	return err
}

// writeDue stores the transaction's wakes, and one more for each subscriber of each of its events.
// The work therefore survives the loss of the message.
func (tx *Tx) writeDue(ctx context.Context) error {
	var due db.DueAddParams
	add := func(w effect.Wake, at time.Time, cause string) {
		due.Phases = append(due.Phases, string(w.Phase))
		due.MACs = append(due.MACs, w.MAC)
		due.Ats = append(due.Ats, at)
		due.Causes = append(due.Causes, cause)
		due.Failures = append(due.Failures, w.Failures)
	}
	short := map[shortTimer][]inventory.MAC{}
	for _, w := range effect.Only[effect.Wake](tx.List) {
		cause := "timer"
		if w.Recheck {
			cause = "recheck"
		}
		add(w, tx.Now.Add(w.After), cause)
		if w.After < soon {
			timer := shortTimer{w.Phase, (w.After + timerStep - 1).Truncate(timerStep)}
			short[timer] = append(short[timer], w.MAC)
		}
	}
	for _, event := range effect.Only[effect.Event](tx.List) {
		for phase, subjects := range subscriptions {
			if !event.NoWake && slices.Contains(subjects, event.Subject) {
				// Dated from its start, a long transaction's events would look lost as soon as it committed.
				add(effect.Wake{Phase: phase, MAC: event.MAC}, tx.ended, "event")
			}
		}
	}
	if len(due.MACs) == 0 {
		return nil
	}
	for timer, macs := range short {
		tx.OnCommit(func() { time.AfterFunc(timer.after, func() { tx.store.signals.timeUp(timer.phase, macs) }) })
	}
	return tx.DueAdd(ctx, due)
}

// eventsPerRow keeps what the relay holds in memory small, even after a large import.
const eventsPerRow = 256

// writeOutbox stores the transaction's events for the relay, grouped by subject.
func (tx *Tx) writeOutbox(ctx context.Context) error {
	var rows []*db.OutboxAddParams
	filling := map[effect.Event]*db.OutboxAddParams{}
	for _, event := range effect.Only[effect.Event](tx.List) {
		kind := effect.Event{Subject: event.Subject, NoWake: event.NoWake}
		row := filling[kind]
		if row == nil || len(row.MACs) == eventsPerRow {
			row = &db.OutboxAddParams{Subject: event.Subject, At: tx.ended, Wakes: !event.NoWake}
			filling[kind] = row
			rows = append(rows, row)
		}
		row.MACs = append(row.MACs, event.MAC)
		row.MachineIDs = append(row.MachineIDs, event.Machine)
	}
	if len(rows) > 0 {
		floor := tx.store.signals.relayed.Load() // ids that are yet to be drawn lie above it
		tx.OnCommit(func() { tx.store.signals.wroteOutbox(floor + 1) })
	}
	for _, row := range rows {
		if err := tx.OutboxAdd(ctx, *row); err != nil {
			return err
		}
	}
	return nil
}

// signals tell this process's loops of its own commits, so that they need not poll for them.
// They only save time: polling finds everything that a signal would.
type signals struct {
	outbox, limits        pace.Signal
	lowestOutbox, relayed atomic.Int64
	timers                map[inventory.Phase]chan []inventory.MAC
}

const (
	// soon is how near a timer must be to get a signal; later ones are left to the sweep.
	soon = time.Second
	// timerStep is how far apart the timers of a transaction may be, and yet share a signal.
	timerStep = 10 * time.Millisecond
	// timerBacklog is how many signals of a phase are kept for a loop that is busy, or runs in another process.
	timerBacklog = 256
)

type shortTimer struct {
	phase inventory.Phase
	after time.Duration
}

func (s *signals) timeUp(phase inventory.Phase, macs []inventory.MAC) {
	select {
	case s.timers[phase] <- macs:
	default:
	}
}

func newSignals() *signals {
	s := &signals{outbox: pace.NewSignal(), limits: pace.NewSignal(), timers: map[inventory.Phase]chan []inventory.MAC{}}
	s.lowestOutbox.Store(math.MaxInt64)
	for _, phase := range append(inventory.Phases(), inventory.PhaseInspection) {
		s.timers[phase] = make(chan []inventory.MAC, timerBacklog)
	}
	return s
}

func (s *signals) wroteOutbox(id int64) {
	for low := s.lowestOutbox.Load(); id < low && !s.lowestOutbox.CompareAndSwap(low, id); {
		low = s.lowestOutbox.Load()
	}
	s.outbox.Ring()
}

// OutboxWritten signals that this process has committed events.
func (s *Store) OutboxWritten() <-chan struct{} { return s.signals.outbox }

// LowestNewOutboxID returns an id at or below all that this process has committed since the last call.
func (s *Store) LowestNewOutboxID() int64 { return s.signals.lowestOutbox.Swap(math.MaxInt64) }

// Relayed notes an id that the outbox has given out.
func (s *Store) Relayed(id int64) { s.signals.relayed.Store(id) }

// TimersDue yields keys for which this process set a short timer in the phase, once that has run out.
func (s *Store) TimersDue(phase inventory.Phase) <-chan []inventory.MAC {
	return s.signals.timers[phase]
}
