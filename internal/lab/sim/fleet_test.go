package sim_test

import (
	"bytes"
	"encoding/json"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/internal/lab/capture"
	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/test/harness/dhcptest"
	"github.com/muster/muster/test/harness/poll"
)

func (s site) startDHCP() *dhcptest.Server {
	server := dhcptest.Start(s.t, dhcptest.Config{ReplyPort: s.RelayPort()})
	ok(s.t, s.Start(server.Addr()))
	return server
}

func awaitAddr(t *testing.T, addr func() netip.Addr) {
	t.Helper()
	poll.Until(t, "there is a lease", func() bool { return addr().IsValid() })
}

func TestLeasedBMCsAnswerOnTheirAddresses(t *testing.T) {
	t.Parallel()
	for _, proxy := range []bool{true, false} {
		s := newFleet(t, sim.Options{Hosts: 2, DPUs: 1, OOB: true, Proxy: proxy})
		server := s.startDHCP()
		want := map[string]string{}
		for _, b := range s.BMCs() {
			awaitAddr(t, b.Addr)
			c := s.client(b)
			equal(t, "serial", text(c.get(c.first("Systems")), "SerialNumber"), b.Serial)
			equal(t, "counts", b.Stats(), sim.Stats{Requests: 2, Connections: 1})
			want[b.MAC.String()] = "iDRAC"
			if b.Kind == inventory.KindDPU {
				want[b.MAC.String()], want[b.OOBMAC.String()] = "NVIDIA/BF/BMC", "NVIDIA/BF/OOB"
				awaitAddr(t, b.OOBAddr)
				c.base = strings.Replace(c.base, b.Addr().String(), b.OOBAddr().String(), 1)
				c.header.Set("Forwarded", `for=unknown;host="`+b.OOBAddr().String()+`:443"`)
				equal(t, "the OOB port answers", c.answers(), false)
			}
		}
		for _, p := range server.Seen() {
			equal(t, "vendor class", p.ClassIdentifier(), want[p.ClientHWAddr.String()])
		}
	}
}

func TestPluggingAndMoving(t *testing.T) {
	t.Parallel()
	s := newFleet(t, sim.Options{Hosts: 3})
	late, static, moved := s.Hosts()[0], s.Hosts()[1], s.Hosts()[2]
	late.SetFaults(sim.Faults{Unplugged: true})
	static.SetAddr(netip.MustParseAddr("127.70.0.9"))
	server := s.startDHCP()
	awaitAddr(t, moved.Addr)
	for _, p := range server.Seen() {
		equal(t, "sender", p.ClientHWAddr.String(), moved.MAC.String())
	}
	equal(t, "the static BMC answers", s.client(static).answers(), true)

	late.Plug()
	awaitAddr(t, late.Addr)
	c := s.client(late)
	equal(t, "the plugged BMC answers", c.answers(), true)
	late.SetFaults(sim.Faults{Unplugged: true})
	equal(t, "the unplugged BMC answers", c.answers(), false)

	before := s.client(moved)
	moved.PlugVia(netip.MustParseAddr("127.71.0.1"))
	awaitAddr(t, moved.Addr)
	equal(t, "new address", moved.Addr().String(), "127.71.0.2")
	equal(t, "the old address answers", before.answers(), false)
	equal(t, "the new address answers", s.client(moved).answers(), true)
}

func TestIdentitiesAreUniqueAndSeeded(t *testing.T) {
	t.Parallel()
	opts := sim.Options{Seed: 7, Hosts: 3000, DPUs: 2, Racks: 10, OldFirmware: 0.2, WrongClocks: 0.1, WrongMode: 0.5, PoweredOff: 0.05}
	s := newFleet(t, opts)
	equal(t, "BMCs", len(s.BMCs()), 9710)
	seen, counts := map[string]bool{}, map[string]int{}
	for _, b := range s.BMCs() {
		for _, name := range []string{string(inventory.NormalizeSerial(b.Serial)), b.ServiceTag, b.MAC.String(), b.PFMAC.String(), b.OOBMAC.String()} {
			if name != "" && seen[name] {
				t.Fatalf("%s is used twice", name)
			}
			seen[name] = true
		}
		for what, is := range map[string]bool{
			"old": !b.FirmwareCurrent(), "skewed": b.ClockSkew().Abs() >= time.Hour, "nic": b.Mode() == inventory.ModeNIC, "off": !b.PoweredOn() && !b.Dark(),
			"primary sorts first": b.DPUs != nil && b.DPUs[0].Serial < b.DPUs[1].Serial, "identified": seen[b.Serial],
		} {
			if is {
				counts[what]++
			}
		}
	}
	for what, want := range map[string]int{"identified": 9710, "old": 1942, "skewed": 971, "nic": 3180, "off": 159} {
		equal(t, what, counts[what], want)
	}
	if n := counts["primary sorts first"]; n < 1200 || n > 2000 {
		t.Errorf("the primary DPU has the lower serial in %d of 3180 hosts", n)
	}
	equal(t, "the same seed gives the same fleet", bytes.Equal(s.Inventory(), newFleet(t, opts).Inventory()), true)
	opts.Seed++
	equal(t, "another seed gives the same fleet", bytes.Equal(s.Inventory(), newFleet(t, opts).Inventory()), false)
}

func TestExpectedFile(t *testing.T) {
	t.Parallel()
	s := newSite(t, sim.Options{Hosts: 1, DPUs: 2, Racks: 2})
	var file object
	ok(t, json.Unmarshal(s.Inventory(), &file))
	for key, want := range map[string]int{"expected_machines": 37, "expected_switches": 18, "expected_power_shelves": 16, "expected_racks": 2} {
		equal(t, key, len(items(file, key)), want)
	}
	dell, c := at(file, "expected_machines", "0"), s.client(s.Hosts()[0])
	c.username, c.password = text(dell, "bmc_username"), text(dell, "bmc_password")
	equal(t, "a Dell's serial", text(dell, "chassis_serial_number"), text(c.get(dellSystem), "SKU"))
	equal(t, "the last tray's rack", text(file, "expected_machines", "36", "rack_id"), text(file, "expected_racks", "1", "rack_id"))
	position := at(s.client(s.Hosts()[36]).get(root+"/Chassis/CBC_0"), "Oem", "Nvidia", "ChassisPhysicalSlotNumber")
	equal(t, "the last tray's slot", position, any(37.0))
	equal(t, "its entry's slot", text(file, "expected_machines", "36", "slot"), "37")
	equal(t, "the first switch's slot", text(file, "expected_switches", "0", "slot"), "19")
	equal(t, "the last shelf's slot", text(file, "expected_power_shelves", "15", "slot"), "42")
}

func TestBadOptions(t *testing.T) {
	t.Parallel()
	for want, opts := range map[string]sim.Options{
		"want 0, 1 or 2":      {DPUs: 3},
		"negative":            {Hosts: -1},
		"at most":             {Racks: 1 << 20},
		"not a share":         {OldFirmware: 20},
		"outside 127.0.0.0/8": {Gateway: netip.IPv6Loopback()},
		"has no /redfish/v1":  {Replay: []sim.Replay{{Count: 1}}},
		"want a JSON object":  {Replay: []sim.Replay{{Host: capture.Tree{root: []byte("[]")}}}},
	} {
		if _, err := sim.New(opts); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	// The fleet is empty, so nothing could be sent.
	if err := newFleet(t, sim.Options{}).Start(netip.AddrPortFrom(netip.IPv6Loopback(), 1)); err == nil {
		t.Error("Start took a server outside 127.0.0.0/8")
	}
}

// reportedDPUs returns the serials of a Dell's BlueField adapters, sorted.
func reportedDPUs(c *client) string {
	var serials []string
	for _, adapter := range items(c.get(root+"/Chassis/System.Embedded.1/NetworkAdapters?$expand=."), "Members") {
		if strings.HasPrefix(text(adapter, "Model"), "BlueField") {
			serials = append(serials, text(adapter, "SerialNumber"))
		}
	}
	slices.Sort(serials)
	return strings.Join(serials, " ")
}

func serials(bmcs ...*sim.BMC) string {
	var all []string
	for _, b := range bmcs {
		all = append(all, b.Serial)
	}
	slices.Sort(all)
	return strings.Join(all, " ")
}

func TestRepairs(t *testing.T) {
	t.Parallel()
	s := newFleet(t, sim.Options{Hosts: 2, DPUs: 2})
	s.startDHCP()
	for _, b := range s.BMCs() {
		awaitAddr(t, b.Addr)
	}
	a, b := s.Hosts()[0], s.Hosts()[1]
	old, kept := s.client(a.DPUs[0]), a.DPUs[1]
	fresh := s.ReplaceDPU(a, 0)
	awaitAddr(t, fresh.Addr)
	equal(t, "the old DPU answers", old.answers(), false)
	equal(t, "DPUs after replacing one", reportedDPUs(s.client(a)), serials(fresh, kept))
	equal(t, "boot MAC", a.BootMAC, fresh.PFMAC)

	want := serials(b.DPUs[0], b.DPUs[1], fresh)
	ok(t, s.MoveDPU(fresh, b))
	equal(t, "DPUs left", reportedDPUs(s.client(a)), kept.Serial)
	equal(t, "DPUs of the other host", reportedDPUs(s.client(b)), want)
	equal(t, "a full host takes another", s.MoveDPU(kept, b) == nil, false)
	kept.SetSerial(`N"A`)
	equal(t, "the host's view of a changed serial", reportedDPUs(s.client(a)), `N"A`)

	old, oldMAC, serial := s.client(a), a.MAC.String(), a.Serial
	s.ReplaceBMC(a)
	awaitAddr(t, a.Addr)
	equal(t, "the old board answers", old.answers(), false)
	equal(t, "serial", text(s.client(a).get(dellSystem), "SerialNumber"), serial)
	file := string(s.Inventory())
	if strings.Contains(file, oldMAC) || !strings.Contains(file, a.MAC.String()) || !strings.Contains(file, a.Password()) {
		t.Errorf("the expected file does not follow the new board: %s", file)
	}
}

// BenchmarkProbe is one connection and the expanded collections of a Dell's inventory, both ends included.
func BenchmarkProbe(b *testing.B) {
	s := newSite(b, sim.Options{Hosts: 1, DPUs: 2})
	c := s.client(s.Hosts()[0])
	for b.Loop() {
		for _, path := range []string{
			"Systems", "Managers", "Chassis", "Systems/System.Embedded.1/EthernetInterfaces", "Managers/iDRAC.Embedded.1/EthernetInterfaces",
			"Chassis/System.Embedded.1/NetworkAdapters", "Chassis/System.Embedded.1/PCIeDevices", "UpdateService/FirmwareInventory",
		} {
			ok(b, c.discard(root+"/"+path+"?$expand=.", 1<<20))
		}
		c.http.CloseIdleConnections()
	}
}
