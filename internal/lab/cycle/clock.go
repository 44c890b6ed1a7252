package cycle

import (
	"slices"
	"sync"
	"time"
)

// clock is real time, plus the waits that were skipped.
type clock struct {
	mu    sync.Mutex
	skips []skip
}

// skip is a moment on the database's clock, and all that had been skipped once it was past.
type skip struct {
	at    time.Time
	total time.Duration
}

func (c *clock) skipped() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.skips) == 0 {
		return 0
	}
	return c.skips[len(c.skips)-1].total
}

func (c *clock) now() time.Time { return time.Now().Add(c.skipped()) }

// skip has one caller.
func (c *clock) skip(at time.Time, wait time.Duration) {
	total := c.skipped() + wait
	c.mu.Lock()
	defer c.mu.Unlock()
	c.skips = append(c.skips, skip{at, total})
}

// of returns what this clock showed at a time that the database stored.
func (c *clock) of(stored time.Time) time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	before, _ := slices.BinarySearchFunc(c.skips, stored, func(s skip, t time.Time) int { return s.at.Compare(t) })
	if before == 0 {
		return stored
	}
	return stored.Add(c.skips[before-1].total)
}
