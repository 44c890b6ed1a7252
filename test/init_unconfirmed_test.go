package test

import (
	"net/http"
	"testing"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/pkg/client"
)

func TestAHostSwitchedOffBeforeItsInitIsNotReadyIfInitMayNoLongerPowerItOn(t *testing.T) {
	t.Parallel()
	for name, withdraw := range map[string]func(*config.Config){
		"the setting goes": func(cfg *config.Config) { cfg.Init.Power = false },
		"the scope goes":   func(cfg *config.Config) { cfg.Changes.Racks = []string{"elsewhere"} },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newPairingSite(t, sim.Options{Hosts: 1})
			host := s.Fleet.Hosts()[0]
			s.Settings.Init.Power = true
			s.Start()
			apiClient{t, s.Site}.do(http.StatusOK, "POST /api/v1/changes/pause", "")
			s.ImportFleet()
			s.PowerOn()
			s.AwaitReason(host, reason.Paused)
			s.wantRows(map[string]int{"machines": 1})
			host.SetPoweredOn(false)
			s.refresh(host)
			s.AwaitSQL(`EXISTS (SELECT FROM explored_managed_hosts WHERE pairing ? 'unconfirmed')`)

			withdraw(s.Settings)
			s.Restart()
			s.Await("init has decided", func() bool {
				x := s.Of(host)
				return x.Reason == reason.HostOff || x.State == client.StateReady
			})
			s.wantRows(map[string]int{"machines WHERE ready_at IS NOT NULL": 0})

			host.SetPoweredOn(true)
			s.AwaitReady()
		})
	}
}
