package test

import (
	"testing"
	"time"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/model/reason"
)

func TestAHostThatMusterPowersOnIsNotReadyBeforeItListsItsCards(t *testing.T) {
	t.Parallel()
	s := newPairingSite(t, sim.Options{Hosts: 1, DPUs: 1, PoweredOff: 1, BootTime: 500 * time.Millisecond})
	s.Settings.Init.Power = true
	host := s.Fleet.Hosts()[0]
	host.SetFaults(sim.Faults{HideDPUs: 1, NeverBoots: true})
	host.DPUs[0].SetFaults(sim.Faults{Unplugged: true})
	s.Begin()
	s.AwaitReason(host, reason.HostStarting)

	host.SetFaults(sim.Faults{})
	host.SetPoweredOn(false)
	host.SetPoweredOn(true)
	s.AwaitReason(host, reason.DPUNotFound)
	s.wantRows(map[string]int{"machines WHERE ready_at IS NOT NULL": 0})

	host.DPUs[0].Plug()
	s.awaitDPUs(host, host.DPUs...)
}
