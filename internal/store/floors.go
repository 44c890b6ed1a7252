package store

import (
	"sync"
	"time"
)

// floors remember where each pool's free values begin. Below that lie the index entries of the spans that are used
// up. PostgreSQL keeps those for as long as any older snapshot is open, such as a backup's, and a look from the
// bottom would step over them all.
//
// A floor is only a hint. Values that another replica returns below it are found when it lapses,
// or when the pool has no others.
type floors struct {
	mu     sync.Mutex
	byPool map[Pool]floor
}

const floorLifetime = 10 * time.Second

type floor struct {
	value  int64
	lapses time.Time
	// lowerings tells whether values have returned since the floor was read.
	lowerings int
}

func (f *floors) of(pool Pool, now time.Time) floor {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.byPool == nil {
		f.byPool = map[Pool]floor{}
	}
	if old := f.byPool[pool]; !now.Before(old.lapses) {
		f.byPool[pool] = floor{value: bottom, lapses: now.Add(floorLifetime), lowerings: old.lowerings + 1}
	}
	return f.byPool[pool]
}

// raise notes the lowest free value that a look from an earlier floor found, unless values have returned since.
func (f *floors) raise(pool Pool, from floor, lowest int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if current := f.byPool[pool]; current.lowerings == from.lowerings {
		current.value = max(current.value, lowest)
		f.byPool[pool] = current
	}
}

// lower notes that values from the given one up may be free again.
func (f *floors) lower(pool Pool, value int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if current, known := f.byPool[pool]; known {
		current.value = min(current.value, value)
		current.lowerings++
		f.byPool[pool] = current
	}
}
