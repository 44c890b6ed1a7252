package inspector

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/muster/muster/internal/model/effect"
	"github.com/muster/muster/pkg/inventory"
)

// group is some machines, and what each must be found to be.
type group struct {
	machines []*machine
	want     string
}

func wantGroups(t *testing.T, cases map[string][]group) {
	t.Helper()
	for name, groups := range cases {
		var all []*machine
		for _, g := range groups {
			all = append(all, g.machines...)
		}
		l := judgeAll(all)
		for _, g := range groups {
			wantSummary(t, name, l.judgements[g.machines[0]], g.want)
			wantSummary(t, name, l.judgements[g.machines[len(g.machines)-1]], g.want)
		}
	}
}

func each(machines []*machine, change func(i int, m *machine)) []*machine {
	for i, m := range machines {
		change(i, m)
	}
	return machines
}

func TestLikeMachinesShowWhatIsMissing(t *testing.T) {
	const sound, configured = "accepted", "accepted; note another configuration"
	const noGPU, noDIMM = "rejected; reject missing GPU gpu2", "rejected; reject missing memory module dimm3"
	inRack := func(rack string, machines []*machine) []*machine {
		return each(machines, func(_ int, m *machine) { m.rack = rack })
	}
	const keptOff = "accepted; note switched off"
	switchOff := func(_ int, m *machine) { m.takeReading(reading(off, without("gpu0", "gpu1", "gpu2", "gpu3"))) }
	noLink := at("gpu0", func(p *inventory.Part) { p.PCIe = inventory.PCIeLink{} })
	moved := at("dimm3", func(p *inventory.Part) { p.Location = "dimm9" })
	wantGroups(t, map[string][]group{
		"alone":       {{hosts(1), "accepted; note not compared"}},
		"one of two":  {{hosts(1), sound}, {hosts(1, without("dimm3")), noDIMM}},
		"two of four": {{hosts(2), sound}, {hosts(2, without("gpu2")), noGPU}},
		"two of three lack different GPUs": {
			{hosts(1), sound}, {hosts(1, without("gpu2")), noGPU},
			{hosts(1, without("gpu3")), "rejected; reject missing GPU gpu3"},
		},
		"two of three lack the same GPU": {
			{hosts(1), "accepted; note more GPUs"},
			{hosts(2, without("gpu2")), "unverified; unverified missing GPU gpu2"},
		},
		"nobody is whole": {
			{hosts(1, without("gpu2")), "unverified; unverified missing GPU gpu2"},
			{hosts(1, without("gpu3")), "unverified; unverified missing GPU gpu3"},
		},
		"each of two has another small drive": {
			{hosts(1, halved("drive0")), "unverified; unverified small drive drive0"},
			{hosts(1, halved("drive1")), "unverified; unverified small drive drive1"},
		},
		"one lacks what two lack, and more": {
			{hosts(1), "accepted; note more GPUs"},
			{hosts(2, without("gpu3")), "unverified; unverified missing GPU gpu3"},
			{hosts(1, without("gpu2", "gpu3")), noGPU + "; unverified missing GPU gpu3"},
		},
		"a small drive beside one of unknown size": {{hosts(3), sound}, {
			hosts(1, halved("drive0"), at("drive1", func(p *inventory.Part) { p.CapacityBytes = 0 })),
			"rejected; reject small drive drive0",
		}},
		"one link of two": {{hosts(1), sound}, {hosts(1, narrow("gpu0")), "rejected; reject narrow link gpu0"}},
		"two links of three": {
			{hosts(1), "accepted; note other link width gpu0"},
			{hosts(2, narrow("gpu0")), "unverified; unverified narrow link gpu0"},
		},
		"a link without a width": {{hosts(3), sound}, {hosts(4, noLink), "unverified; unverified no link width gpu0"}},
		"no link has a width":    {{hosts(3, noLink), sound}},
		"only one has a width":   {{hosts(1), sound}, {hosts(3, noLink), "accepted; note no link width gpu0"}},
		"the whole host is off":  {{each(hosts(1), switchOff), keptOff}, {hosts(1, without("gpu2")), noGPU}},
		"the short host is off": {
			{hosts(2), sound}, {each(hosts(1, without("gpu2")), switchOff), noGPU + "; note switched off"},
		},
		"one of three": {
			{hosts(2), sound}, {hosts(1, without("dimm3")), noDIMM},
		},
		"each of three has its own defect": {
			{hosts(1, without("dimm3")), noDIMM}, {hosts(1, without("gpu2")), noGPU},
			{hosts(1, narrow("gpu0")), "rejected; reject narrow link gpu0"},
		},
		"several defects in one": {{hosts(5), sound}, {
			hosts(1, without("dimm3", "drive1"), halved("dimm5"), narrow("gpu1")),
			"rejected; reject missing memory module dimm3; reject small memory module dimm5; " +
				"reject missing drive drive1; reject narrow link gpu1",
		}},
		"twenty of a large site lack the same GPU": {{hosts(4480), sound}, {hosts(20, without("gpu2")), noGPU}},
		"a rack's worth with half the memory":      {{hosts(4482), sound}, {hosts(18, halfTheMemory), configured}},
		"a whole rack with one drive": {
			{inRack("a", hosts(400)), sound}, {inRack("b", hosts(18, without("drive1"))), configured},
		},
		"five of twenty, and a defect among those": {
			{hosts(14), sound}, {hosts(5, halfTheMemory), configured},
			{hosts(1, halfTheMemory, without("dimm3")), noDIMM},
		},
		"two are not several": {
			{hosts(4), sound}, {hosts(2, without("dimm3")), noDIMM},
		},
		"many lack a DIMM, each another": {
			{hosts(7), sound}, {hosts(1, without("dimm3")), noDIMM},
			{hosts(1, without("dimm4")), "rejected; reject missing memory module dimm4"},
			{hosts(1, without("dimm5")), "rejected; reject missing memory module dimm5"},
		},
		"one has more": {{hosts(3), sound}, {hosts(1, withExtraDIMM), "accepted; note more memory modules"}},
		"some have more": {{hosts(9), sound}, {hosts(3, withExtraDIMM), configured},
			{hosts(1, moved), "accepted; note other memory modules"}},
		"moved, and one short": {
			{hosts(4), sound}, {hosts(1, moved, without("dimm4")), "rejected; reject missing memory module"},
		},
		"a disabled DIMM": {{hosts(3), sound}, {
			hosts(1, at("dimm3", func(p *inventory.Part) { p.Disabled = true })),
			"rejected; reject disabled memory module dimm3",
		}},
		"a drive of another maker's size": {{hosts(3), sound}, {
			hosts(1, at("drive0", func(p *inventory.Part) { p.CapacityBytes -= 1e9 })), "accepted; note other drives",
		}},
		"all links are narrow": {{hosts(4, narrow("gpu0")), sound}, {hosts(1), "accepted; note other link width gpu0"}},
		"firmware and part numbers": {{hosts(3), sound}, {
			hosts(1, at("gpu1", func(p *inventory.Part) { p.Firmware = "0.9" }),
				at("dimm2", func(p *inventory.Part) { p.PartNumber = "M2" })),
			"accepted; note other firmware gpu1; note other part number dimm2",
		}},
		"another SKU id": {{hosts(9), sound}, {
			each(hosts(2, without("gpu2")), func(_ int, m *machine) { m.entry.SKU = "small" }),
			"accepted; note not checked: no SKU is stored",
		}},
		"what is hidden is neither missing nor a vote": {
			{hosts(2), sound}, {hosts(1, without("gpu2")), noGPU},
			{hosts(3, off, without("gpu2")), "unverified; unverified switched off"},
			{hosts(3, inPOST, without("gpu2")), "pending; pending starting"},
			{hosts(3, unread(inventory.PartGPU), without("gpu2")), "unverified; unverified GPUs not read"},
		},
	})
}

func TestRackMatesShowHowSlotsAreNumbered(t *testing.T) {
	// The trays have the backplane's slots 1 to 4 and 14 to 17, and the sheet numbers them its own way.
	trays := func(sheet func(index, slot int) int, indices ...int) []*machine {
		return each(hosts(len(indices)), func(i int, m *machine) {
			index := indices[i]
			slot := 1 + index + index/4*9
			m.rack, m.report.Position = "a", &inventory.Position{Slot: &slot, TrayIndex: &index}
			m.entry.Slot = "U" + strconv.Itoa(sheet(index, slot))
		})
	}
	const wrong, renumbered = "rejected; reject wrong slot", "accepted; note other slot numbering"
	cases := map[string][]group{}
	for name, sheet := range map[string]func(index, slot int) int{
		"as reported":  func(_, slot int) int { return slot },
		"rack units":   func(_, slot int) int { return slot + 20 },
		"from the top": func(_, slot int) int { return 49 - slot },
		"by tray":      func(index, _ int) int { return 101 + index },
	} {
		swapped := func(index, slot int) int { return sheet(3-index, 5-slot) }
		want := renumbered
		if name == "as reported" {
			want = "accepted"
		}
		cases[name] = []group{{trays(sheet, 0, 3, 4, 5, 6, 7), want}, {trays(swapped, 1, 2), wrong}}
	}
	cases["two alone, swapped"] = []group{{trays(func(_, slot int) int { return 3 - slot }, 0, 1), wrong}}
	on := func(n int, name string) []*machine {
		return each(hosts(n), func(i int, m *machine) { m.rack, m.circuitID = "a", fmt.Sprint(name, ":swp", i) })
	}
	cases["two switches, and a stray"] = []group{
		{on(9, "leaf1"), "accepted"}, {on(3, "leaf2"), "accepted"}, {on(1, "leaf7"), "accepted; note other switch"},
	}
	wantGroups(t, cases)
}

func randomFleet(r *rand.Rand) []*machine {
	edits := []edit{halfTheMemory, without("dimm3"), without("gpu2"), narrow("gpu0"), halved("drive0"), withExtraDIMM}
	odds := make([]float64, len(edits))
	for i := range odds {
		odds[i] = r.Float64() * r.Float64() * r.Float64()
	}
	fleet := make([]*machine, 1+r.IntN(60))
	for i := range fleet {
		var own []edit
		for j, e := range edits {
			if r.Float64() < odds[j] {
				own = append(own, e)
			}
		}
		fleet[i] = host(own...)
		fleet[i].rack = strconv.Itoa(i / 6)
	}
	return fleet
}

func TestVerdictsDoNotDependOnTheOrderOfArrival(t *testing.T) {
	for seed := range uint64(150) {
		want := randomFleet(rand.New(rand.NewPCG(seed, 0)))
		wanted := judgeAll(want).judgements
		r := rand.New(rand.NewPCG(seed, 0))
		fleet, l := randomFleet(r), newLedger()
		// With odd seeds the site seems settled throughout, as when machines come days apart.
		trickles := seed%2 == 1
		var woken []*machine
		for done, i := range r.Perm(len(fleet)) {
			l.judge(fleet[i])
			if r.IntN(3) == 0 {
				left := map[inventory.Kind]int{inventory.KindHost: len(fleet) - done - 1}
				woken = append(woken, l.fold(site{unread: left, settled: trickles}, epoch)...)
			}
			for len(woken) > 0 && r.IntN(2) == 0 {
				l.judge(woken[0])
				woken = woken[1:]
			}
		}
		for _, m := range woken {
			l.judge(m)
		}
		l.settle()
		for i, m := range fleet {
			wantSummary(t, fmt.Sprint("seed ", seed), l.judgements[m], summary(wanted[want[i]]))
			if events := effect.Only[effect.Event](m.effects); !trickles && len(events) != 1 {
				t.Errorf("seed %d: a machine was announced as %v", seed, events)
			}
		}
	}
}

func TestANewMachineHasOnlyThoseJudgedAgainWhoseResultChanges(t *testing.T) {
	short := hosts(2, without("gpu2"))
	l := judgeAll(slices.Concat(hosts(20), short))
	before := l.runs
	l.judge(host(without("gpu2")))
	l.settle()
	if runs := l.runs - before; runs != 4 { // the new machine twice, and the two that it makes a configuration
		t.Errorf("it took %d runs", runs)
	}
	wantSummary(t, "the first of three", l.judgements[short[0]], "accepted; note another configuration")
}

func TestWhatOnlyOneMachineHasMakesNoConfiguration(t *testing.T) {
	fleet := each(hosts(4), func(i int, m *machine) {
		m.report.Firmware = []inventory.Firmware{
			{ID: "DPU_NODE", Name: "Software Inventory", Version: fmt.Sprint("5c3c:0003:00eb:297", i)},
			{ID: "DPU_UEFI", Name: "Software Inventory", Version: "4.9"},
			{ID: "Installed-0-20.39__NIC.Slot.5", Name: fmt.Sprint("ConnectX - B8:3F:D2:90:97:C", i), Version: "20.39"},
		}
	})
	fleet[0].report.Firmware[2] = inventory.Firmware{
		ID: "Installed-0-20.11__NIC.Slot.5", Name: "ConnectX - B8:3F:D2:90:97:FF", Version: "20.11",
	}
	l := judgeAll(fleet)
	wantSummary(t, "", l.judgements[fleet[0]], "accepted; note other firmware ConnectX")
	wantSummary(t, "", l.judgements[fleet[1]], "accepted")
	if len(l.configurations) != 2 {
		t.Errorf("there are %d configurations", len(l.configurations))
	}
}

func TestAResultIsNotHeldForEver(t *testing.T) {
	l, busy := newLedger(), site{unread: map[inventory.Kind]int{inventory.KindHost: 100}}
	for _, m := range append(hosts(3), host(without("gpu2"))) {
		l.judge(m)
	}
	held, released := l.fold(busy, epoch), l.fold(busy, epoch.Add(longestHold))
	if len(held) != 0 || len(released) != 4 {
		t.Errorf("%d were woken at once, and %d after the longest hold", len(held), len(released))
	}
}
