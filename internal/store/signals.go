package store

import (
	"math"
	"sync/atomic"
	"time"

	"github.com/muster/muster/internal/util/pace"
	"github.com/muster/muster/pkg/inventory"
)

// signals tell this process's loops of its own commits, so that they need not poll for them.
// They only save time: polling finds everything that a signal would.
type signals struct {
	outbox                pace.Signal
	lowestOutbox, relayed atomic.Int64
	timers                map[inventory.Phase]pace.Signal
}

// soon is how near a timer must be to get a signal; later ones are left to the sweep.
const soon = time.Second

func newSignals() *signals {
	s := &signals{outbox: pace.NewSignal(), timers: map[inventory.Phase]pace.Signal{}}
	s.lowestOutbox.Store(math.MaxInt64)
	for _, phase := range inventory.Phases() {
		s.timers[phase] = pace.NewSignal()
	}
	return s
}

func (s *signals) wroteOutbox(id int64) {
	for low := s.lowestOutbox.Load(); id < low && !s.lowestOutbox.CompareAndSwap(low, id); {
		low = s.lowestOutbox.Load()
	}
	s.outbox.Ring()
}

func (s *signals) setTimer(phase inventory.Phase, after time.Duration) {
	if after < soon {
		time.AfterFunc(after, s.timers[phase].Ring)
	}
}

// OutboxWritten signals that this process has committed events.
func (s *Store) OutboxWritten() <-chan struct{} { return s.signals.outbox }

// LowestNewOutboxID returns an id at or below all that this process has committed since the last call.
func (s *Store) LowestNewOutboxID() int64 { return s.signals.lowestOutbox.Swap(math.MaxInt64) }

// Relayed notes an id that the outbox has given out.
func (s *Store) Relayed(id int64) { s.signals.relayed.Store(id) }

// TimerDue signals that a short timer which this process set for the phase has run out.
func (s *Store) TimerDue(phase inventory.Phase) <-chan struct{} { return s.signals.timers[phase] }
