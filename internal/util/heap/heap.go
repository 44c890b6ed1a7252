// Package heap tunes the garbage collector: [Widen] saves time while the heap is small, and [Tighten]
// saves memory while it is large.
package heap

import (
	"context"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"

	"github.com/muster/muster/internal/util/pace"
)

var ballast = sync.OnceValue(func() []byte { return make([]byte, 48<<20) })

// Widen makes the collector wait for 48 MiB more than it would. A bring-up makes much garbage
// beside a small heap; a higher GOGC would also multiply the heap when it is large.
// The block is never written, so it takes no memory itself.
func Widen() { ballast() }

// tightPercent lets the heap grow by a fifth between collections, where Go's default lets it double.
const tightPercent = 20

var tight struct {
	sync.Mutex
	holders int
	usual   int
}

// Tighten makes the collector run early, until the returned function is called. It is for work
// that holds so much in memory that there is no room for as much garbage beside it.
func Tighten() (relax func()) {
	tight.Lock()
	defer tight.Unlock()
	if tight.holders == 0 {
		tight.usual = debug.SetGCPercent(tightPercent)
	}
	tight.holders++
	return func() {
		tight.Lock()
		defer tight.Unlock()
		tight.holders--
		if tight.holders == 0 {
			debug.SetGCPercent(tight.usual)
		}
	}
}

// A bring-up stays below relaxedBytes of live heap, Widen's block included. Beyond tightBytes,
// a heap that doubles between collections would take the service past 512 MiB.
const (
	tightBytes    = 160 << 20
	relaxedBytes  = 140 << 20
	watchInterval = 250 * time.Millisecond
)

// TightenWhileLarge applies Tighten whenever much of the heap is live, until ctx ends.
func TightenWhileLarge(ctx context.Context) {
	var relax func()
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	for ctx.Err() == nil {
		metrics.Read(sample)
		switch live := sample[0].Value.Uint64(); {
		case relax == nil && live > tightBytes:
			relax = Tighten()
		case relax != nil && live < relaxedBytes:
			relax()
			relax = nil
		}
		pace.Sleep(ctx, watchInterval)
	}
	if relax != nil {
		relax()
	}
}
