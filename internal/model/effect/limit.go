package effect

import "time"

// Limit bounds how many BMCs may do something at once, across all replicas. Each takes one of its slots.
type Limit struct {
	Name string
	Size int
	// Period is how long a slot stays taken. Zero means until it is released.
	Period time.Duration
}
