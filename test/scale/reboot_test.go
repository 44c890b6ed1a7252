//go:build !race

package scale

import (
	"testing"
	"time"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/test/harness"
)

// A wait holds no worker, so any number of hosts can be in mid-reboot.
func TestAThousandHostsRebootAtOnce(t *testing.T) {
	t.Parallel()
	models, err := sim.WriteFirmware(t.TempDir())
	harness.Must(t, err)
	s := harness.New(t, sim.Options{Hosts: 1000, BootTime: time.Hour, Retransmit: 4 * time.Second}, models)
	s.Settings.Init.ApplyBIOS, s.Settings.Init.Power = true, true
	s.Settings.StateController.MaxConcurrency, s.Settings.Init.PollInterval.Duration = 10, time.Minute
	s.Begin()
	for n := 100; n <= 1000; n += 100 {
		s.Await("more hosts boot", func() bool { return s.Fleet.Stats().PeakBooting >= n })
	}
	s.Await("all wait", func() bool { return s.CountReason(reason.Booting) == 1000 })
}
