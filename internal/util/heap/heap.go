// Package heap tunes the garbage collector: [Widen] saves time while the heap is small, and [Tighten]
// saves memory while it is large.
package heap

import "sync"

var ballast = sync.OnceValue(func() []byte { return make([]byte, 48<<20) })

// Widen makes the collector wait for 48 MiB more than it would. A bring-up makes much garbage
// beside a small heap; a higher GOGC would also multiply the heap when it is large.
// The block is never written, so it takes no memory itself.
func Widen() { ballast() }
