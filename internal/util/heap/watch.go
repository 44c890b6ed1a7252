package heap

import (
	"context"
	"runtime/metrics"
	"time"
)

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
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	for ctx.Err() == nil {
		metrics.Read(sample)
		switch live := sample[0].Value.Uint64(); {
		case relax == nil && live > tightBytes:
			relax = Tighten()
		case relax != nil && live < relaxedBytes:
			relax()
			relax = nil
		}
		select {
		case <-ctx.Done():
		case <-ticker.C:
		}
	}
	if relax != nil {
		relax()
	}
}
