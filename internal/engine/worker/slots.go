package worker

import (
	"context"
	"sync"
	"time"

	"github.com/muster/muster/internal/util/heap"
	"github.com/muster/muster/internal/util/pace"
)

// slots bounds the jobs that run at once. A fixed number may always run. More are lent a slot while the
// replica has CPU to spare, as it has when its jobs spend their time waiting for slow BMCs. A loan ends with
// the next job that ends, so the number falls back by itself once the CPU is busy.
type slots struct {
	// fixed has a token for each running job that is not counted in lent or silent.
	fixed chan struct{}
	// crowded rings when a job finds no free slot.
	crowded pace.Signal
	// most bounds the loans: none is made while so many jobs run, the silent ones included.
	most, mostSilent int

	mu           sync.Mutex
	lent, silent int
}

func newSlots(fixed, most, mostSilent int) *slots {
	return &slots{fixed: make(chan struct{}, fixed), crowded: pace.NewSignal(), most: most, mostSilent: mostSilent}
}

// take waits for a slot.
func (s *slots) take() {
	select {
	case s.fixed <- struct{}{}:
	default:
		s.crowded.Ring()
		s.fixed <- struct{}{}
	}
}

// free gives up a slot.
func (s *slots) free() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.freeLocked()
}

func (s *slots) freeLocked() {
	if s.lent > 0 {
		s.lent--
	} else {
		<-s.fixed
	}
}

// silence exchanges a slot for a place among the silent jobs, and reports whether there was one.
func (s *slots) silence() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.silent == s.mostSilent {
		return false
	}
	s.silent++
	s.freeLocked()
	return true
}

// freeSilent gives up a place among the silent jobs.
func (s *slots) freeSilent() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.silent--
}

// lend lets up to n more jobs run, if every fixed slot is taken.
func (s *slots) lend(n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for ; n > 0 && len(s.fixed) == cap(s.fixed) && cap(s.fixed)+s.lent+s.silent < s.most; n-- {
		s.lent++
		<-s.fixed
	}
}

// lendInterval is about what a core needs to start as many jobs as [pace.SpareCPU] allows it.
const lendInterval = 5 * time.Millisecond

// lendSlots makes loans while jobs wait, until ctx ends.
func (l *loop[R]) lendSlots(ctx context.Context) {
	for l.MostSlots > l.Slots && l.slots.crowded.Wait(ctx) {
		for l.waiting.Load() > 0 && pace.Sleep(ctx, lendInterval) {
			// Jobs that queue for the database leave the CPU idle too, but more of them would only take memory.
			stored := len(l.commits) < cap(l.commits) && len(l.results) < cap(l.results)
			if stored && !heap.Full() {
				l.slots.lend(min(pace.SpareCPU(), int(l.waiting.Load())))
			}
		}
	}
}
