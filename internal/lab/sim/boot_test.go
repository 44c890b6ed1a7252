package sim_test

import (
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness/poll"
)

func TestPower(t *testing.T) {
	t.Parallel()
	s := newSite(t, sim.Options{Hosts: 3, DPUs: 1, PoweredOff: 1, BootTime: time.Hour})
	for _, b := range s.Hosts() {
		c := s.client(b)
		equal(t, "power", text(c.get(dellSystem), "PowerState"), "Off")
		equal(t, "the DPU's BMC answers", s.client(b.DPUs[0]).answers(), false)
		c.want(409, "POST", dellSystem+"/Actions/ComputerSystem.Reset", object{"ResetType": "ForceRestart"})
		c.reset(dellSystem, "ComputerSystem", "On")
		system := c.get(dellSystem)
		if text(system, "PowerState") != "On" || text(system, "BootProgress", "LastState") == "OSRunning" || !b.Booting() {
			t.Errorf("want a host that is booting, got %v", system["BootProgress"])
		}
	}
	b := s.Hosts()[0]
	s.client(b).reset(root+"/Chassis/System.Embedded.1", "Chassis", "ForceOff")
	equal(t, "on or booting", b.PoweredOn() || b.Booting(), false)
	equal(t, "peak", s.Stats().PeakBooting, 3)
	equal(t, "actions", s.Stats().PowerActions, 4)
}

func TestModeNeedsAPowerCycle(t *testing.T) {
	t.Parallel()
	s := newSite(t, sim.Options{Hosts: 1, DPUs: 1, WrongMode: 1})
	host, dpu := s.client(s.Hosts()[0]), s.client(s.Hosts()[0].DPUs[0])
	dpu.want(204, "POST", dpuSystem+"/Oem/Nvidia/Actions/Mode.Set", object{"Mode": "DpuMode"})
	dpu.reset(dpuSystem, "ComputerSystem", "PowerCycle")
	host.reset(dellSystem, "ComputerSystem", "ForceRestart")
	equal(t, "mode after warm restarts", text(dpu.get(dpuSystem+"/Oem/Nvidia"), "Mode"), "NicMode")
	host.reset(dellSystem, "ComputerSystem", "ForceOff")
	host.reset(dellSystem, "ComputerSystem", "On")
	equal(t, "mode", s.Hosts()[0].DPUs[0].Mode(), inventory.ModeDPU)
	equal(t, "mode in the BIOS", text(dpu.get(dpuSystem+"/Bios"), "Attributes", "NicMode"), "DpuMode")
	equal(t, "mode sets", s.Stats().ModeSets, 1)
}

func TestDellBIOSNeedsAJob(t *testing.T) {
	t.Parallel()
	const pending, jobs = dellSystem + "/Bios/Settings", root + "/Managers/iDRAC.Embedded.1/Jobs"
	s := newSite(t, sim.Options{Hosts: 1})
	b := s.Hosts()[0]
	c := s.client(b)
	delay := func(value any) object { return object{"Attributes": object{"AcPwrRcvryUserDelay": value}} }
	afterRestart := func() any {
		c.reset(dellSystem, "ComputerSystem", "ForceRestart")
		return b.BIOS()["AcPwrRcvryUserDelay"]
	}
	c.want(400, "PATCH", pending, delay("90"))
	c.want(400, "PATCH", pending, object{"Attributes": object{"Unheard": 1}})
	c.want(400, "POST", jobs, object{"TargetSettingsURI": pending})
	c.want(200, "PATCH", pending, delay(90))
	equal(t, "without a job", afterRestart(), any(int64(60)))

	job := c.want(200, "POST", jobs, object{"TargetSettingsURI": pending}).header.Get("Location")
	equal(t, "job", text(c.get(job), "JobState"), "Scheduled")
	c.want(400, "PATCH", pending, delay(91))
	equal(t, "with a job", afterRestart(), any(int64(90)))
	equal(t, "job", text(c.get(job), "JobState"), "Completed")
	equal(t, "still pending", len(at(c.get(pending), "Attributes").(object)), 0)

	patch := delay(92)
	patch["@Redfish.SettingsApplyTime"] = object{"ApplyTime": "OnReset"}
	c.want(202, "PATCH", pending, patch)
	equal(t, "with an apply time", afterRestart(), any(int64(92)))
}

func TestDPUBIOSAppliesAtTheEndOfABoot(t *testing.T) {
	t.Parallel()
	s := newSite(t, sim.Options{Hosts: 1, DPUs: 1, BootTime: time.Millisecond})
	b := s.Hosts()[0].DPUs[0]
	c := s.client(b)
	c.want(204, "PATCH", dpuSystem+"/Bios/Settings", object{"Attributes": object{"Enable OP-TEE": true}})
	b.SetFaults(sim.Faults{NeverBoots: true})
	c.reset(dpuSystem, "ComputerSystem", "ForceRestart")
	equal(t, "in a boot that never ends", at(c.get(dpuSystem+"/Bios"), "Attributes", "Enable OP-TEE"), any(false))
	b.SetFaults(sim.Faults{})
	c.reset(dpuSystem, "ComputerSystem", "ForceRestart")
	poll.Until(t, "the DPU has booted", func() bool { return !b.Booting() })
	equal(t, "after a boot", at(c.get(dpuSystem+"/Bios"), "Attributes", "Enable OP-TEE"), any(true))
}

func TestNetworkBoot(t *testing.T) {
	t.Parallel()
	s := newFleet(t, sim.Options{Hosts: 1, DPUs: 2, Racks: 1, HostGateway: netip.MustParseAddr("127.65.0.1")})
	server := s.startDHCP()
	dell, tray := s.Hosts()[0], s.Hosts()[1]
	for b, names := range map[*sim.BMC][2]string{
		dell: {"NIC in Slot 2 Port 1", "NIC in Slot 5 Port 1"},
		tray: {"HTTPv4 (MAC:" + bare(tray.DPUs[1].PFMAC), "HTTPv4 (MAC:" + bare(tray.BootMAC)},
	} {
		awaitAddr(t, b.Addr)
		c := s.client(b)
		system := c.first("Systems")
		settings, accepted := system, 200
		if b == tray {
			c.want(400, "PATCH", system, object{"Boot": object{"BootOrder": []string{"Boot0001"}}})
			settings, accepted = text(c.get(system), "@Redfish.Settings", "SettingsObject", "@odata.id"), 204
		}
		for i, name := range names {
			var ref string
			for _, option := range items(c.get(system+"/BootOptions?$expand=."), "Members") {
				if strings.Contains(text(option, "DisplayName"), name) {
					ref = text(option, "BootOptionReference")
				}
			}
			c.want(accepted, "PATCH", settings, object{"Boot": object{"BootOrder": []string{ref}}})
			equal(t, "network boot before the restart", b.BootsFromNetwork(), false)
			c.reset(system, "ComputerSystem", "ForceRestart")
			equal(t, "first option", text(c.get(system), "Boot", "BootOrder", "0"), ref)
			equal(t, "network boot by "+name, b.BootsFromNetwork(), i == 1)
		}
		awaitAddr(t, b.BootAddr)
		for _, p := range server.Seen() {
			if p.ClientHWAddr.String() == b.BootMAC.String() && (p.GatewayIPAddr.String() != "127.65.0.1" || !strings.HasPrefix(p.ClassIdentifier(), "PXEClient:Arch:")) {
				t.Errorf("unexpected packet: %s", p.Summary())
			}
		}
	}
}

func TestBootOverrideOnce(t *testing.T) {
	t.Parallel()
	s := newSite(t, sim.Options{Hosts: 1})
	b := s.Hosts()[0]
	c := s.client(b)
	c.want(204, "PATCH", dellSystem, object{"Boot": object{"BootSourceOverrideTarget": "Pxe", "BootSourceOverrideEnabled": "Once"}})
	equal(t, "network boot", b.BootsFromNetwork(), true)
	c.reset(dellSystem, "ComputerSystem", "ForceRestart")
	equal(t, "override after a boot", text(c.get(dellSystem), "Boot", "BootSourceOverrideEnabled"), "Disabled")
}

func TestClock(t *testing.T) {
	t.Parallel()
	s := newSite(t, sim.Options{Hosts: 1, WrongClocks: 1})
	b := s.Hosts()[0]
	c := s.client(b)
	manager := c.first("Managers")
	c.want(400, "PATCH", manager, object{"DateTime": "noon"})
	c.want(204, "PATCH", manager, object{"DateTime": "2001-06-15T12:00:00Z"})
	equal(t, "month", text(c.get(manager), "DateTime")[:7], "2001-06")

	ntp := object{"NTP": object{"ProtocolEnabled": true, "NTPServers": []string{"127.0.0.1"}}}
	b.SetClockSkew(time.Hour)
	b.SetFaults(sim.Faults{ClockStuck: true})
	c.want(204, "PATCH", manager+"/NetworkProtocol", ntp)
	equal(t, "skew of a stuck clock", b.ClockSkew(), time.Hour)
	b.SetFaults(sim.Faults{})
	c.want(204, "PATCH", manager+"/NetworkProtocol", ntp)
	equal(t, "skew", b.ClockSkew(), 0)
	equal(t, "server", text(c.get(manager+"/NetworkProtocol"), "NTP", "NTPServers", "0"), "127.0.0.1")
	equal(t, "clock sets", b.Stats().ClockSets, 3)
}
