package relay

// Settled reports whether no client is in an exchange, or waiting to begin one.
func (r *Relay) Settled() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.inFlight == 0 && len(r.waiting) == 0
}
