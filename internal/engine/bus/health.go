package bus

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// The two ways in which NATS can fail Muster.
var (
	ErrNotConnected = errors.New("NATS is not connected")
	ErrNoEvents     = errors.New("NATS cannot carry events")
)

// oldestMajor and oldestMinor name the first NATS whose consumers can filter on a list of subjects.
const oldestMajor, oldestMinor = 2, 10

// checkVersion refuses a server that is too old. A version that it cannot read is left to prove itself.
func checkVersion(version string) error {
	var major, minor int
	_, err := fmt.Sscanf(version, "%d.%d", &major, &minor)
	tooOld := major < oldestMajor || major == oldestMajor && minor < oldestMinor
	if err == nil && tooOld {
		return fmt.Errorf("the server is NATS %d.%d, and Muster needs %d.%d or newer: upgrade it",
			major, minor, oldestMajor, oldestMinor)
	}
	return nil
}

// These name the tasks that the bus keeps doing. Each consumer is a task too, under its own name.
const (
	findingStream = "find the stream"
	publishing    = "publish"
)

// record keeps the result of a task's last try.
func (b *Bus) record(task string, err error) {
	b.healthMu.Lock()
	defer b.healthMu.Unlock()
	if err == nil {
		delete(b.failing, task)
	} else {
		b.failing[task] = err
	}
}

func (b *Bus) isFailing(task string) bool {
	b.healthMu.Lock()
	defer b.healthMu.Unlock()
	return b.failing[task] != nil
}

// Health says why events do not flow, or is nil when they do. It asks the server nothing.
func (b *Bus) Health() error {
	if err := b.Err(); err != nil {
		return err
	}
	if err := checkVersion(b.js().Conn().ConnectedServerVersion()); err != nil {
		return fmt.Errorf("%w: %w", ErrNoEvents, err)
	}
	b.healthMu.Lock()
	defer b.healthMu.Unlock()
	if len(b.failing) == 0 {
		return nil
	}
	first := slices.Min(slices.Collect(maps.Keys(b.failing)))
	return fmt.Errorf("%w: %w", ErrNoEvents, cmp.Or(b.Diagnose(), b.failing[first]))
}
