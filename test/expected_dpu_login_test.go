package test

import (
	"testing"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/pkg/client"
	"github.com/muster/muster/test/harness"
)

func TestExpectedDPUIsSentItsListedLogin(t *testing.T) {
	t.Parallel()
	s := harness.New(t, sim.Options{Hosts: 2, DPUs: 1})
	early, late := s.Fleet.Hosts()[0], s.Fleet.Hosts()[1]
	listing := func(host *sim.BMC, username string) func(*sim.BMC, harness.Entry) {
		return func(b *sim.BMC, e harness.Entry) {
			if dpu := host.DPUs[0]; b == host {
				e["host_nics"] = harness.Entry{
					"mac_address": dpu.MAC, "nic_type": "bmc", "bmc_username": username, "bmc_password": dpu.Password(),
				}
			}
		}
	}
	early.DPUs[0].SetPassword("Integrator-1")
	late.DPUs[0].SetPassword("Integrator-2")
	s.Begin(listing(early, "root"))
	s.AwaitState(client.StateReady, early, early.DPUs[0])
	s.AwaitReason(late.DPUs[0], reason.Unauthorized)
	if n := early.DPUs[0].Stats().FailedLogins; n != 0 {
		t.Errorf("the listed DPU had %d failed logins", n)
	}
	s.ImportFleet(listing(early, "root"), listing(late, ""))
	s.AwaitReady()
}
