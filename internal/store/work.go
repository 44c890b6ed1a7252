package store

import (
	"context"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/internal/util/pace"
	"github.com/muster/muster/pkg/inventory"
)

// Work is something that a background loop polls the database for. A replica's loops share one query, WorkOwed,
// so a site at rest pays for one poll rather than a dozen.
type Work string

const (
	WorkOutbox     Work = "outbox"
	WorkClaims     Work = "claims"
	WorkCounts     Work = "counts"
	WorkEntries    Work = "entries"
	WorkLimits     Work = "limits"
	WorkAddresses  Work = "addresses"
	WorkComparison Work = "comparison"
)

// WorkDue is a phase's timers that have run out, and its events that are older than LostAfter.
func WorkDue(phase inventory.Phase) Work { return Work(phase) }

const (
	// PollInterval is how often the shared query runs, at most. A loop's own interval should be a multiple of it.
	PollInterval = 500 * time.Millisecond
	// LostAfter is how overdue an event must be before the sweep stops waiting for it.
	LostAfter = 5 * time.Second
)

// sharedPoll is one run of the shared query.
type sharedPoll struct {
	// until is the next beat, after which a loop needs a new answer.
	until time.Time
	done  chan struct{}
	owed  []string
	err   error
}

type polls struct {
	mu     sync.Mutex
	latest *sharedPoll
}

// MayHave reports whether a loop should look for its work. It is for a loop that has just woken on a [pace.Beat].
// If the shared query fails or is slow, the answer is yes, so that each loop goes on alone and reports its own trouble.
func (s *Store) MayHave(ctx context.Context, work Work) bool {
	p := s.currentPoll(ctx)
	select {
	case <-p.done:
		return p.err != nil || slices.Contains(p.owed, string(work))
	case <-time.After(PollInterval):
		return true
	case <-ctx.Done():
		return false
	}
}

// currentPoll returns this beat's poll, or an earlier one that is still under way.
func (s *Store) currentPoll(ctx context.Context) *sharedPoll {
	s.polls.mu.Lock()
	defer s.polls.mu.Unlock()
	if p := s.polls.latest; p != nil && (time.Now().Before(p.until) || !p.isDone()) {
		return p
	}
	p := &sharedPoll{until: time.Now().Add(pace.UntilBeat(PollInterval)), done: make(chan struct{})}
	s.polls.latest = p
	go func() {
		defer close(p.done)
		ctx, cancel := context.WithTimeout(ctx, txTimeout)
		defer cancel()
		phases := column.Strings(append(inventory.Phases(), inventory.PhaseInspection))
		p.owed, p.err = s.WorkOwed(ctx, phases, LostAfter.Seconds())
	}()
	return p
}

func (p *sharedPoll) isDone() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Every is [pace.Every] for a task that runs only if it may have work.
func (s *Store) Every(
	ctx context.Context, interval time.Duration, log *zap.Logger, what string,
	work Work, task func(context.Context) error,
) {
	pace.Every(ctx, interval, log, what, func(ctx context.Context) error {
		if !s.MayHave(ctx, work) {
			return nil
		}
		return task(ctx)
	})
}
