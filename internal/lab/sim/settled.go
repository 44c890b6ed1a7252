package sim

// Settled reports whether the passing of time would change nothing: no flash, restart, boot
// or DHCP exchange is under way.
func (f *Fleet) Settled() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.timers) == 0 && f.relay.Settled()
}
