package pace

import "context"

// Signal wakes one waiter, who must then look at the state for itself.
type Signal chan struct{}

// NewSignal returns a Signal that keeps one ring for a waiter who comes later.
func NewSignal() Signal { return make(Signal, 1) }

// Ring never blocks.
func (s Signal) Ring() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// Wait returns true after a ring, and false once ctx ends.
func (s Signal) Wait(ctx context.Context) bool {
	select {
	case <-s:
		return true
	case <-ctx.Done():
		return false
	}
}
