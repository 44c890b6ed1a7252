package sim_test

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/muster/muster/internal/lab/sim"
	"github.com/muster/muster/internal/lab/sim/model"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

// inspect reads a machine as the service does. Captures, and not the simulator, hold that reader to the truth.
func (s site) inspect(t *testing.T, b *sim.BMC) *inventory.Inspection {
	t.Helper()
	c := redfish.NewClient(redfish.Config{Address: netip.AddrPortFrom(b.Addr(), s.Port()).String()})
	defer c.Close()
	ok(t, c.Login(t.Context(), inventory.Login{Username: b.Username, Password: inventory.Password(b.Password())}))
	report, err := c.Explore(t.Context())
	ok(t, err)
	in, err := c.Inspect(t.Context(), report)
	ok(t, err)
	equal(t, "warnings", strings.Join(in.Warnings, "; "), "")
	return in
}

// wantParts compares a reading with what is fitted. A reading has more boards and cards than the fleet keeps track of.
func wantParts(t *testing.T, b *sim.BMC, in *inventory.Inspection) {
	t.Helper()
	var got []sim.Part
	want := b.Parts()
	for _, p := range in.Components {
		part := sim.Part{Kind: p.Kind, Location: p.Location, Serial: p.Serial, CapacityBytes: p.CapacityBytes}
		if p.Kind != inventory.PartMemory && p.Kind != inventory.PartDrive {
			part.CapacityBytes = 0
		}
		isCard := p.Kind == inventory.PartNIC || p.Kind == inventory.PartCard || p.Kind == inventory.PartBoard
		if !isCard || slices.Contains(want, part) {
			got = append(got, part)
		}
	}
	byLocation := cmpopts.SortSlices(func(a, b sim.Part) bool { return a.Location < b.Location })
	if diff := cmp.Diff(want, got, byLocation, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("parts (-fitted +read):\n%s", diff)
	}
}

func TestEveryModelShowsItsParts(t *testing.T) {
	t.Parallel()
	s := newSite(t, sim.Options{Mixed: 2})
	for _, m := range model.BuiltIn() {
		t.Run(m.Name, func(t *testing.T) {
			b := s.ofModel(m.Name)
			in := s.inspect(t, b)
			wantParts(t, b, in)
			equal(t, "health", in.Health, inventory.HealthOK)
			equal(t, "it has parts", len(b.Parts()) > 0, m.Kind != inventory.KindDPU)
			if m.Kind != inventory.KindHost {
				return
			}
			whole := len(b.Parts())
			b.FitSecondConfiguration()
			in = s.inspect(t, b)
			wantParts(t, b, in)
			equal(t, "the second configuration has less", len(b.Parts()) < whole, true)
		})
	}
	owners := map[string]*sim.BMC{}
	for _, b := range s.BMCs() {
		for _, p := range b.Parts() {
			if other := owners[p.Serial]; p.Serial != "" && other != nil && other != b {
				t.Errorf("%s is in %s and in %s", p.Serial, other.MAC, b.MAC)
			}
			owners[p.Serial] = b
		}
	}
}

func partAt(in *inventory.Inspection, location string) (p inventory.Part) {
	if i := slices.IndexFunc(in.Components, func(p inventory.Part) bool { return p.Location == location }); i >= 0 {
		return in.Components[i]
	}
	return p
}

func TestDefectsOfPartsShowUntilMended(t *testing.T) {
	t.Parallel()
	gone := func(_, now inventory.Part) bool { return now.Kind == "" }
	critical := func(_, now inventory.Part) bool { return now.Health == inventory.HealthCritical }
	shows := map[sim.DefectKind]func(was, now inventory.Part) bool{
		sim.MissingDIMM: gone, sim.MissingGPU: gone, sim.MissingDrive: gone, sim.CriticalPart: critical, sim.Leak: critical,
		sim.SmallDIMM:       func(was, now inventory.Part) bool { return now.CapacityBytes>>20 == was.CapacityBytes>>21 },
		sim.NarrowLink:      func(was, now inventory.Part) bool { return now.PCIe.Lanes == was.PCIe.Lanes/2 && was.PCIe.Lanes > 1 },
		sim.WarningPart:     func(_, now inventory.Part) bool { return now.Health == inventory.HealthWarning },
		sim.OtherFirmware:   func(was, now inventory.Part) bool { return now.Firmware != was.Firmware },
		sim.OtherPartNumber: func(was, now inventory.Part) bool { return now.PartNumber != was.PartNumber },
	}
	s := newSite(t, sim.Options{Mixed: 1})
	seen := map[sim.DefectKind]bool{}
	for _, b := range s.BMCs() {
		if b.Kind == inventory.KindDPU {
			continue
		}
		t.Run(b.Model(), func(t *testing.T) {
			sound := s.inspect(t, b)
			var planted []sim.Defect
			for _, kind := range sim.DefectKinds() {
				if shows[kind] == nil {
					continue
				}
				if d, err := b.Plant(kind); err == nil {
					planted, seen[kind] = append(planted, d), true
				}
			}
			spoilt := s.inspect(t, b)
			for _, d := range planted {
				was, now := partAt(sound, d.Part.Location), partAt(spoilt, d.Part.Location)
				if was.Kind != d.Part.Kind || !shows[d.Kind](was, now) {
					t.Errorf("%s: the part was %+v, and is %+v", d, was, now)
				}
			}
			b.Mend()
			mended := s.inspect(t, b)
			if diff := cmp.Diff(sound, mended); diff != "" {
				t.Errorf("(-sound +mended):\n%s", diff)
			}
		})
	}
	equal(t, "kinds planted", len(seen), len(shows))
	equal(t, "defects left", len(s.Defects()), 0)
}

func TestSummariesFollowTheParts(t *testing.T) {
	t.Parallel()
	s := newSite(t, sim.Options{Models: []string{"gb200", "dl385"}})
	plant := func(b *sim.BMC, kind sim.DefectKind, location string) {
		_, err := b.PlantAt(kind, location)
		ok(t, err)
	}
	tray, server := s.ofModel("gb200"), s.ofModel("dl385")
	rollup := func() string { return text(s.client(tray).get(nvidiaSystem), "Status", "HealthRollup") }
	plant(tray, sim.Leak, "Chassis_0_LeakDetector_1_ColdPlate")
	equal(t, "health with a leak", rollup(), "OK")
	plant(tray, sim.CriticalPart, "GPU_2")
	plant(tray, sim.WarningPart, "GPU_3")
	equal(t, "health with a critical GPU", rollup(), "Critical")

	spare, err := tray.SwapPart("GPU_2")
	ok(t, err)
	equal(t, "health after a swap", rollup(), "Warning")
	equal(t, "defects after a swap", len(s.Defects()), 2)
	gpu := s.client(tray).get(root + "/Systems/HGX_Baseboard_0/Processors/GPU_2")
	equal(t, "the spare's serial", text(gpu, "SerialNumber"), spare.Serial)

	plant(server, sim.MissingDIMM, "PROC 1 DIMM 3")
	c := s.client(server)
	equal(t, "the slot", text(c.get(root+"/Systems/1/Memory/proc1dimm3"), "Status", "State"), "Absent")
	equal(t, "the total", at(c.get(root+"/Systems/1"), "MemorySummary", "TotalSystemMemoryGiB"), any(960.0))
	_, err = server.PlantAt(sim.SmallDIMM, "PROC 1 DIMM 3")
	equal(t, "an empty slot takes no defect", err != nil, true)
}

func TestAHostThatIsOffHidesItsGPUsAndDrives(t *testing.T) {
	t.Parallel()
	s := newSite(t, sim.Options{Models: []string{"gb200"}, PoweredOff: 1})
	in := s.inspect(t, s.Hosts()[0])
	count := map[inventory.PartKind]int{}
	for _, p := range in.Components {
		count[p.Kind]++
	}
	equal(t, "CPUs, GPUs and drives",
		[3]int{count[inventory.PartCPU], count[inventory.PartGPU], count[inventory.PartDrive]}, [3]int{2, 0, 0})
}

func TestDefectsOfTheWholeMachine(t *testing.T) {
	t.Parallel()
	s := newFleet(t, sim.Options{Racks: 1, ListPorts: true})
	tray, shelf := s.Hosts()[0], s.first(inventory.KindPowerShelf)
	sound, port := string(s.Inventory()), tray.SwitchPort()
	for _, kind := range []sim.DefectKind{sim.WrongSerial, sim.WrongDPUSerial, sim.WrongPort, sim.OldFirmware} {
		_, err := tray.Plant(kind)
		ok(t, err)
	}
	_, err := shelf.Plant(sim.WrongKind)
	ok(t, err)
	var file object
	ok(t, json.Unmarshal(s.Inventory(), &file))
	entry := at(file, "expected_machines", "0")
	equal(t, "the serial differs", text(entry, "chassis_serial_number") != tray.Serial, true)
	equal(t, "the first DPU", text(entry, "fallback_dpu_serial_numbers", "0"), tray.DPUs[0].Serial)
	equal(t, "the second differs", text(entry, "fallback_dpu_serial_numbers", "1") != tray.DPUs[1].Serial, true)
	equal(t, "ports", fmt.Sprint(text(entry, "switch_port"), " ", tray.SwitchPort()), "leaf1:swp1 leaf1:swp49")
	equal(t, "firmware is current", tray.FirmwareCurrent(), false)
	equal(t, "the shelf is listed as a host", text(file, "expected_machines", "18", "bmc_mac_address"), shelf.MAC.String())

	tray.Mend()
	shelf.Mend()
	equal(t, "all is as before", string(s.Inventory()) == sound && tray.SwitchPort() == port && tray.FirmwareCurrent(), true)
}

func TestPlantingAtRandom(t *testing.T) {
	t.Parallel()
	kinds := len(sim.DefectKinds())
	opts := sim.Options{Racks: 2, Defects: 2 * kinds, Seed: 7}
	planted := newFleet(t, opts).Defects()
	machines, ofKind := map[inventory.MAC]bool{}, map[sim.DefectKind]int{}
	for _, d := range planted {
		machines[d.MAC] = true
		ofKind[d.Kind]++
	}
	equal(t, "machines", len(machines), 2*kinds)
	for _, kind := range sim.DefectKinds() {
		equal(t, string(kind), ofKind[kind], 2)
	}
	equal(t, "the same seed plants the same", slices.Equal(planted, newFleet(t, opts).Defects()), true)

	_, err := sim.New(sim.Options{Hosts: 2, Defects: 3})
	equal(t, "too many are refused", err != nil && strings.Contains(err.Error(), "room for 2 defects"), true)
}
