// Package heap tunes the garbage collector: [Widen] saves time while the heap is small, and [Tighten]
// saves memory while it is large.
package heap

import (
	"context"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"

	"github.com/muster/muster/internal/util/pace"
)

var ballast = sync.OnceValue(func() []byte { return make([]byte, 48<<20) })

// Widen makes the collector wait for 48 MiB more than it would. A bring-up makes much garbage
// beside a small heap; a higher GOGC would also multiply the heap when it is large.
// The block is never written, so it takes no memory itself.
func Widen() { ballast() }

// These say by how much the heap may grow between collections. Go's default lets it double.
const (
	tightPercent   = 20
	defaultPercent = 100
)

// collector is what the process asks of the collector.
type collector struct {
	sync.Mutex
	// holders counts the calls of Tighten that are in force, and forSize is the percentage that the heap's size calls for.
	holders, forSize int
	// applied is the percentage that was last set. usual is the process's own, while another is applied.
	applied, usual int
}

var pacing = collector{forSize: defaultPercent, applied: defaultPercent}

func (c *collector) change(edit func()) {
	c.Lock()
	defer c.Unlock()
	edit()
	wanted := c.forSize
	if c.holders > 0 {
		wanted = tightPercent
	}
	switch {
	case wanted == c.applied:
	case wanted == defaultPercent:
		debug.SetGCPercent(c.usual)
	case c.applied == defaultPercent:
		c.usual = debug.SetGCPercent(wanted)
	default:
		debug.SetGCPercent(wanted)
	}
	c.applied = wanted
}

// Tighten makes the collector run early, until the returned function is called. It is for work
// that holds so much in memory that there is no room for as much garbage beside it.
func Tighten() (relax func()) {
	pacing.change(func() { pacing.holders++ })
	return func() { pacing.change(func() { pacing.holders-- }) }
}

// roomBytes is the room for live data and garbage, Widen's block included. It keeps the service within 512 MiB.
const roomBytes = 320 << 20

// TightenWhileLarge makes the collector run the earlier the more of the heap is live, until ctx ends.
func TightenWhileLarge(ctx context.Context) {
	defer pacing.change(func() { pacing.forSize = defaultPercent })
	for awaitCollection(ctx) {
		pacing.change(func() { pacing.forSize = percentFor(liveBytes()) })
	}
}

// awaitCollection waits until the collector has run, as only then is the live heap measured anew.
// It reports whether ctx is still alive.
func awaitCollection(ctx context.Context) bool {
	collected := pace.NewSignal()
	runtime.AddCleanup(new(*byte), pace.Signal.Ring, collected)
	return collected.Wait(ctx)
}

// percentFor leaves the garbage what room there is. It goes by tens, since each change stops the process for a moment.
func percentFor(live int64) int {
	percent := (roomBytes - live) * 10 / max(live, 1) * 10
	return int(min(max(percent, tightPercent), defaultPercent))
}

// Full reports whether live data leaves no room for garbage, so that work which can wait should.
func Full() bool { return liveBytes()*(100+tightPercent)/100 > roomBytes }

func liveBytes() int64 {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return int64(min(sample[0].Value.Uint64(), 1<<50))
}
