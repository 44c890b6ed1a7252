package inspector

import (
	"time"

	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/pkg/inventory"
)

// This file tells from the site's counts whether inspection should give way, and whether more readings are to come.

const (
	// crowd is how many BMCs may be on their way to ready before inspection gives way to them.
	crowd = 16
	// longestYield is how long a machine's first inspection gives way.
	longestYield = 5 * time.Minute
	// When no BMC has passed a phase for this long, those that are left are silent, and hold nothing up.
	ingestionStall = 2 * time.Second
	// The same goes for the machines that are left to read.
	readingStall = 20 * time.Second
)

// site is how far the site has got.
type site struct {
	// arriving counts the BMCs that wait for nothing but Muster on their way to ready, while those keep moving.
	arriving int
	// unread counts the machines that are to be read soon.
	unread map[inventory.Kind]int
	// settled says that no reading is in sight which could overturn a comparison.
	settled bool
}

// count is a row of the site's counts.
type count struct {
	scope, name, state, reason string
	n                          int
}

// stillness tells for how long a number has stayed the same.
type stillness struct {
	value int
	since time.Time
}

func (s *stillness) observe(value int, now time.Time) time.Duration {
	if value != s.value || s.since.IsZero() {
		s.value, s.since = value, now
	}
	return now.Sub(s.since)
}

// lookout follows the counts for as long as the inspector has work that depends on them.
type lookout struct{ passed, unread stillness }

// observe takes the counts, and whether the inspector has due rows in hand.
func (l *lookout) observe(counts []count, busy bool, now time.Time) site {
	s := site{unread: map[inventory.Kind]int{}}
	var passed, unread int
	for _, c := range counts {
		toRead := 0
		switch {
		case c.scope == "progress" && c.state == string(reason.StateDone):
			passed += c.n
		case c.scope == "progress" && c.state == string(reason.StatePending) && c.reason == "":
			s.arriving += c.n
		case c.scope == "machines", c.scope == "verdicts" && c.reason == record.TallyAwaitsReading:
			toRead = c.n
		case c.scope == "verdicts" && c.reason == record.TallyMachine:
			toRead = -c.n
		}
		s.unread[inventory.Kind(c.name)] += toRead
		unread += toRead
	}
	ingestionStill, readingStill := l.passed.observe(passed, now), l.unread.observe(unread, now)
	if ingestionStill >= ingestionStall {
		s.arriving = 0
	}
	s.settled = !busy && s.arriving == 0 && (unread == 0 || readingStill >= readingStall)
	return s
}

// admits reports whether a machine that has waited this long may have its first inspection.
func (s site) admits(waited time.Duration) bool { return s.arriving <= crowd || waited >= longestYield }
