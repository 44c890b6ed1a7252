package config

// Concurrency is how many conversations with BMCs a stage holds on one replica: Fixed whatever
// the load, and up to Most while there is CPU to spare. A value that the operator sets is both.
type Concurrency struct{ Fixed, Most int }

// Probes is what ConcurrentExplorations allows. Unset, it covers a few hundred milliseconds for each request
// on two cores. It stops there for the sake of memory.
func (s SiteExplorer) Probes() Concurrency {
	return Concurrency{Fixed: 1024, Most: 4096}.unless(s.ConcurrentExplorations)
}

// Steps is what MaxConcurrency allows.
func (s StateController) Steps() Concurrency {
	return Concurrency{Fixed: 256, Most: 1024}.unless(s.MaxConcurrency)
}

func (c Concurrency) unless(setting int) Concurrency {
	if setting > 0 {
		return Concurrency{Fixed: setting, Most: setting}
	}
	return c
}
