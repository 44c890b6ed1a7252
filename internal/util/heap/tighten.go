package heap

import (
	"runtime/debug"
	"sync"
)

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
