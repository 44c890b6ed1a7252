package bus

import (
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

// task is something that the bus keeps doing. Each consumer is a task too, under its own name.
type task string

const (
	findingStream task = "find the stream"
	publishing    task = "publish"
)

// record keeps the result of a task's last try.
func (b *Bus) record(t task, err error) {
	b.healthMu.Lock()
	defer b.healthMu.Unlock()
	if err == nil {
		delete(b.failing, t)
	} else {
		b.failing[t] = err
	}
}

func (b *Bus) isFailing(t task) bool {
	b.healthMu.Lock()
	defer b.healthMu.Unlock()
	return b.failing[t] != nil
}

// Diagnose names a function that may know the cause of a failure better than a client can.
func (b *Bus) Diagnose(cause func() error) {
	b.healthMu.Lock()
	defer b.healthMu.Unlock()
	b.diagnose = cause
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
	if cause := b.diagnose(); cause != nil {
		return fmt.Errorf("%w: %w", ErrNoEvents, cause)
	}
	first := slices.Min(slices.Collect(maps.Keys(b.failing)))
	return fmt.Errorf("%w: %w", ErrNoEvents, b.failing[first])
}
