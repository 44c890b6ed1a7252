package test

import (
	"testing"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/test/harness"
)

func TestIngestsASiteWithoutWritingToIt(t *testing.T) {
	t.Parallel()
	for name, fleet := range map[string]sim.Options{
		"no DPUs":       {Hosts: 5},
		"one DPU":       {Hosts: 5, DPUs: 1},
		"two DPUs":      {Hosts: 20, DPUs: 2, OOB: true},
		"through proxy": {Hosts: 5, DPUs: 2, Proxy: true},
		"a rack":        {Racks: 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := harness.New(t, fleet)
			s.Begin()
			s.AwaitReady()
			if stats := s.Fleet.Stats(); stats.Writes != 0 || stats.FailedLogins != 0 {
				t.Errorf("the fleet got %d writes and %d failed logins, want none", stats.Writes, stats.FailedLogins)
			}
		})
	}
}
