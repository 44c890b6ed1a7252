package sim_test

import (
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/test/harness/poll"
)

func TestAHostListsItsDevicesOnlyOnceItsPOSTHasFoundThem(t *testing.T) {
	t.Parallel()
	s := newSite(t, sim.Options{Models: []string{"gb200"}, BootTime: time.Hour})
	b := s.Hosts()[0]
	c := s.client(b)
	lists := func() (dpu, bootOptions bool) {
		return strings.Contains(joined(c.walk()), strings.ToLower(b.DPUs[0].Serial)),
			len(members(c.get(nvidiaSystem+"/BootOptions"))) > 0
	}
	for _, step := range []struct {
		when   string
		act    func()
		listed bool
	}{
		{"running", func() {}, true},
		{"off", func() { b.SetPoweredOn(false) }, false},
		{"early in POST", func() { b.SetPoweredOn(true) }, false},
		{"with a stale list", func() { b.SetFaults(sim.Faults{KeepsDeviceList: true}) }, true},
	} {
		step.act()
		dpu, bootOptions := lists()
		equal(t, "DPU listed, "+step.when, dpu, step.listed)
		equal(t, "boot options listed, "+step.when, bootOptions, step.listed)
	}
}

func TestDPUsAskForAnAddressOnlyOnceTheirHostIsOn(t *testing.T) {
	t.Parallel()
	s := newFleet(t, sim.Options{Models: []string{"gb200"}, PoweredOff: 1, ResetTime: time.Millisecond})
	s.startDHCP()
	host := s.Hosts()[0]
	dpu := host.DPUs[0]
	awaitAddr(t, host.Addr)
	poll.Until(t, "DHCP is at rest", s.Settled)
	equal(t, "the dark DPU has an address", dpu.Addr().IsValid(), false)

	s.client(host).reset(nvidiaSystem, "ComputerSystem", "On")
	awaitAddr(t, dpu.Addr)
	equal(t, "the DPU answers", s.client(dpu).answers(), true)
	s.client(host).reset(nvidiaSystem, "ComputerSystem", "ForceOff")
	equal(t, "it answers while its host is off", s.client(dpu).answers(), false)
	host.SetFaults(sim.Faults{AuxPoweredDPUs: true})
	poll.Until(t, "it answers on auxiliary power", s.client(dpu).answers)
}

func TestOffAbortsADPUsFlashButARestartDoesNot(t *testing.T) {
	t.Parallel()
	s := newSite(t, sim.Options{Models: []string{"gb200"}, OldFirmware: 1, FlashTime: time.Hour})
	host := s.Hosts()[0]
	c, dpu := s.client(host), host.DPUs[0]
	s.client(dpu).pushCurrent(202, dpu, "bmc", `{}`)
	c.reset(nvidiaSystem, "ComputerSystem", "ForceRestart")
	equal(t, "flashing after a restart", dpu.Flashing(), true)
	c.reset(nvidiaSystem, "ComputerSystem", "PowerCycle")
	dpu.FinishFlash()
	s.client(dpu).reset(root+"/Managers/Bluefield_BMC", "Manager", "GracefulRestart")
	equal(t, "current", dpu.FirmwareCurrent(), false)
	equal(t, "flashes cut", s.Stats().FlashesCutByPower, 1)
	equal(t, "power actions during a flash", s.Stats().PowerActionsDuringFlash, 2)
}

func TestForceCountsUnlessTheOSWasAskedFirst(t *testing.T) {
	t.Parallel()
	s := newSite(t, sim.Options{Models: []string{"gh200"}, ShutdownTime: time.Millisecond})
	b := s.Hosts()[0]
	c := s.client(b)
	c.reset(nvidiaSystem, "ComputerSystem", "GracefulShutdown")
	poll.Until(t, "the host is off", func() bool { return !b.PoweredOn() })
	c.reset(nvidiaSystem, "ComputerSystem", "On")

	b.SetFaults(sim.Faults{IgnoresShutdown: true})
	c.reset(nvidiaSystem, "ComputerSystem", "GracefulShutdown")
	poll.Until(t, "nothing is under way", s.Settled)
	equal(t, "on after an ignored shutdown", b.PoweredOn(), true)
	c.reset(nvidiaSystem, "ComputerSystem", "ForceRestart")
	equal(t, "forced after asking", b.Stats().ForcedUnasked, 0)
	c.reset(nvidiaSystem, "ComputerSystem", "ForceOff")
	equal(t, "forced in the next boot", b.Stats().ForcedUnasked, 1)
	equal(t, "power-offs", b.Stats().PowerOffs, 2)

	c.want(400, "POST", nvidiaSystem+"/Actions/ComputerSystem.Reset", object{"ResetType": "Nmi"})
}

func TestACCycleTakesTheBMCAwayAndLeavesTheHostOff(t *testing.T) {
	t.Parallel()
	s := newSite(t, sim.Options{Models: []string{"gb200"}, ResetTime: time.Hour})
	b := s.Hosts()[0]
	b.SetFaults(sim.Faults{AuxPoweredDPUs: true})
	c, cycle := s.client(b), object{"ResetType": "AuxPowerCycle"}
	c.want(400, "POST", auxPowerReset, cycle)
	refusedAs(t, b, "ChassisPowerStateOffRequired")
	c.reset(nvidiaSystem, "ComputerSystem", "ForceOff")
	c.want(400, "POST", auxPowerReset, object{"ResetType": "PowerCycle"})
	c.want(204, "POST", auxPowerReset, cycle)
	equal(t, "the BMC or a DPU answers", c.answers() || s.client(b.DPUs[0]).answers(), false)
	b.Return()
	equal(t, "power", text(c.get(nvidiaSystem), "PowerState"), "Off")
	equal(t, "AC cycles", s.Stats().ACCycles, 1)
}
