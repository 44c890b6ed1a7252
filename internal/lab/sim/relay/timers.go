package relay

import (
	"container/heap"
	"time"
)

// timers is a heap of clients by due time.
type timers []*client

func (t *timers) Len() int           { return len(*t) }
func (t *timers) Less(i, j int) bool { return (*t)[i].due.Before((*t)[j].due) }

func (t *timers) Swap(i, j int) {
	s := *t
	s[i], s[j] = s[j], s[i]
	s[i].timer, s[j].timer = i, j
}

func (t *timers) Push(x any) {
	c := x.(*client)
	c.timer = len(*t)
	*t = append(*t, c)
}

func (t *timers) Pop() any {
	last := len(*t) - 1
	c := (*t)[last]
	*t, c.timer = (*t)[:last], -1
	return c
}

func (t *timers) set(c *client, due time.Time) {
	t.cancel(c)
	c.due = due
	heap.Push(t, c)
}

func (t *timers) cancel(c *client) {
	if c.timer >= 0 {
		heap.Remove(t, c.timer)
	}
}
