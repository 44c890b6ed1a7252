package sim

import "time"

// timeline counts the fleet's requests in each millisecond since it began.
type timeline struct {
	began  time.Time
	counts []int32
}

func (t *timeline) add() {
	now := int(time.Since(t.began).Milliseconds())
	for len(t.counts) <= now {
		t.counts = append(t.counts, 0)
	}
	t.counts[now]++
}

// RecordRequests notes when each request arrives from now on. The function that
// it returns counts those that had arrived by a time, to the millisecond.
func (f *Fleet) RecordRequests() (until func(time.Time) int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	t := &timeline{began: time.Now()}
	f.timeline = t
	return func(end time.Time) (requests int) {
		f.mu.Lock()
		defer f.mu.Unlock()
		last := int(end.Sub(t.began).Milliseconds())
		for _, n := range t.counts[:max(0, min(last+1, len(t.counts)))] {
			requests += int(n)
		}
		return requests
	}
}
