package inspector

import (
	"regexp"
	"slices"
	"testing"

	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/pkg/inventory"
)

func TestHealthAndLeaks(t *testing.T) {
	machineHealth := func(h inventory.Health) edit { return func(in *inventory.Inspection) { in.MachineHealth = h } }
	stateless := func(in *inventory.Inspection) {
		for i := range in.Components {
			in.Components[i].Health = inventory.HealthUnknown
		}
	}
	const critical, warning, unknown = inventory.HealthCritical, inventory.HealthWarning, inventory.HealthUnknown
	for want, edits := range map[string][]edit{
		"accepted":                        {withHealth("gpu1", unknown)},
		"accepted; note GPU warning gpu1": {withHealth("gpu1", warning)},
		"rejected; reject GPU critical gpu1": {
			withHealth("gpu1", critical), machineHealth(critical),
		},
		"rejected; reject machine critical": {machineHealth(critical)},
		"rejected; reject leak detector0":   {withHealth("detector0", warning)},
		"unverified; unverified health not stated": {
			without("detector0"), stateless, machineHealth(unknown),
		},
		"unverified; unverified leak detector gives no reading detector0": {withHealth("detector0", unknown)},
		"rejected; reject leak detector0; unverified switched off":        {withHealth("detector0", critical), off},
	} {
		wantSummary(t, "", host(edits...).judge(agreed, result{}), want)
	}
	m := host(withHealth("detector0", critical))
	m.takeReading(reading(without("detector0"), unread(inventory.PartLeakDetector)))
	wantSummary(t, "a wet detector that can no longer be read", m.judge(agreed, result{}),
		"rejected; reject leak detector0; unverified leak detectors not read")
}

func TestIdentityPlacementAndFirmware(t *testing.T) {
	dpus := func(listed string, named ...string) func(*machine) {
		return func(m *machine) {
			m.entry.FallbackDPUSerials, m.pairedDPUs = named, []inventory.Serial{"MT-PAIRED"}
			if listed != "" {
				m.report.DPUs = []inventory.Device{{Serial: listed}}
			}
		}
	}
	port := func(listed, circuitID string) func(*machine) {
		return func(m *machine) { m.entry.SwitchPort, m.circuitID = listed, circuitID }
	}
	slot := func(listed string, reported int) func(*machine) {
		return func(m *machine) { m.entry.Slot, m.report.Position = listed, &inventory.Position{Slot: &reported} }
	}
	firmware := func(list ...inventory.Firmware) func(*machine) {
		return func(m *machine) {
			m.report.Firmware = list
			m.cfg.HostModels = map[string]config.HostModel{"a1": {
				Vendor: "Acme", Model: "A1", Ordering: []string{"gpu"}, Components: map[string]config.Component{
					"gpu": {ReportedAs: regexp.MustCompile("GPU"), UpgradeWhenBelow: "2.0"},
				},
			}}
		}
	}
	for _, c := range []struct {
		change func(*machine)
		want   string
	}{
		{func(m *machine) { m.entry.Serial = "host-1" }, "accepted"},
		{func(m *machine) { m.entry.Serial = "HOST-2" }, "rejected; reject wrong serial"},
		{func(m *machine) { m.report.Serial = "" }, "unverified; unverified serial not shown"},
		{func(m *machine) { m.entry.Kind = inventory.KindSwitch }, "rejected; reject wrong kind"},
		{func(m *machine) { m.entry = nil }, "unverified; unverified no entry"},
		{func(m *machine) { m.entry, m.kind = nil, inventory.KindDPU }, "accepted"},
		{dpus("MT-01", "mt-01"), "accepted"},
		{dpus("MT-01", "MT-PAIRED"), "rejected; reject wrong DPU serial"},
		{dpus("", "MT-PAIRED"), "accepted"},
		{dpus("", "MT-02"), "unverified; unverified DPU not shown"},
		{port("leaf1:swp2", "leaf1:swp3"), "rejected; reject wrong switch port"},
		{port("leaf1:swp2", ""), "unverified; unverified switch port not shown"},
		{port("leaf1:swp2", "0x00040a0102"), "unverified; unverified switch port not shown"},
		{slot("U12-13", 13), "accepted"},
		{slot("top", 13), "accepted"},
		{slot("12", 13), "rejected; reject wrong slot"},
		{firmware(inventory.Firmware{ID: "GPU0", Version: "2.0"}), "accepted"},
		{firmware(inventory.Firmware{ID: "GPU0", Version: "2.1"}, inventory.Firmware{ID: "GPU1", Version: "1.9"}),
			"rejected; reject GPU firmware below baseline GPU1"},
		{firmware(), "unverified; unverified GPU firmware unknown gpu"},
	} {
		m := host()
		c.change(m)
		wantSummary(t, "", m.judge(agreed, result{}), c.want)
	}
}

func TestSpellingsOfASwitchPort(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"leaf1:swp7", "leaf1:swp7"}: true, {"LEAF1 swp07", "leaf1:swp7"}: true, {"swp7", "leaf1:swp7"}: true,
		{"7", "leaf1:swp7"}: true, {"leaf1/swp7", "swp7"}: true, {"Eth1/7", "Ethernet1/7"}: true,
		{"ge-0/0/7", "ge-0/0/7:vlan10"}: true, {"0x0A01", "0x0a01"}: true,
		{"leaf2:swp7", "leaf1:swp7"}: false, {"swp7", "leaf1:swp17"}: false, {"1", "leaf1:swp7"}: false,
		{"leaf1:swp1", "leaf1:swp10"}: false, {"Eth1/7", "Eth2/7"}: false, {"-", "leaf1:swp7"}: false,
	} {
		if got := samePort(pair[0], pair[1]); got != want {
			t.Errorf("%q is %q: %t", pair[0], pair[1], got)
		}
	}
}

func TestSKU(t *testing.T) {
	gpus := inventory.SKUPart{
		Kind: inventory.PartGPU, Count: 4, Model: "g 200", Lanes: 16,
		Locations: []string{"gpu0", "gpu1", "gpu2", "gpu3"},
	}
	dimms := inventory.SKUPart{Kind: inventory.PartMemory, Count: 8, CapacityBytes: 32 << 30}
	anyDrive := inventory.SKUPart{Kind: inventory.PartDrive, Count: 1}
	largeDrive := inventory.SKUPart{Kind: inventory.PartDrive, Count: 1, CapacityBytes: 3841e9}
	noGPUs := func(in *inventory.Inspection) {
		without("gpu0", "gpu1", "gpu2", "gpu3")(in)
		in.NotShown = []inventory.PartKind{inventory.PartGPU}
	}
	for _, c := range []struct {
		edit edit
		want string
	}{
		{halved("drive1"), "accepted"}, // the vague line comes first, and must leave the large drive to the other
		{without("gpu2"), "rejected; reject missing GPU gpu2"},
		{without("dimm2"), "rejected; reject missing memory module"},
		{halved("dimm2"), "rejected; reject wrong memory module dimm2"},
		{withExtraDIMM, "rejected; reject extra memory module dimm9"},
		{narrow("gpu0"), "rejected; reject narrow link gpu0"},
		{at("gpu1", func(p *inventory.Part) { p.Model = "G100" }), "rejected; reject wrong GPU gpu1"},
		{at("gpu1", func(p *inventory.Part) { p.Model = "" }), "unverified; unverified GPU model not shown gpu1"},
		{noGPUs, "unverified; unverified GPUs not shown"},
		{func(in *inventory.Inspection) { without("gpu2")(in); off(in) }, "unverified; unverified switched off"},
	} {
		m := host(c.edit)
		m.entry.SKU = "s"
		m.sku = &inventory.SKU{Name: "s", Model: "a1", Parts: []inventory.SKUPart{gpus, dimms, anyDrive, largeDrive}}
		wantSummary(t, "", m.judge(agreed, result{}), c.want)
	}
	m := host()
	m.entry.SKU, m.siteHasSKUs = "misspelt", true
	wantSummary(t, "", m.judge(agreed, result{}), "unverified; unverified unknown SKU")
	m.sku = &inventory.SKU{Model: "A2"}
	wantSummary(t, "", m.judge(agreed, result{}), "rejected; reject wrong model")
}

func TestAWaiverAcceptsOneFinding(t *testing.T) {
	wet, failed := withHealth("detector0", inventory.HealthCritical), withHealth("gpu1", inventory.HealthCritical)
	another := withHealth("gpu2", inventory.HealthCritical)
	spare := at("gpu1", func(p *inventory.Part) { p.Serial = "NEW" })
	var waivers []waiver
	for i, f := range host(wet, failed, off).judge(agreed, result{}).findings {
		waivers = append(waivers, waiver{id: int64(i), finding: f})
	}
	for name, c := range map[string]struct {
		edits   []edit
		verdict inventory.Verdict
		ended   []int64
	}{
		"the same":       {[]edit{wet, failed}, inventory.VerdictAccepted, []int64{2}},
		"another part":   {[]edit{wet, failed, another}, inventory.VerdictRejected, []int64{2}},
		"its spare part": {[]edit{wet, failed, spare}, inventory.VerdictRejected, []int64{1, 2}},
		"mended":         {[]edit{wet}, inventory.VerdictAccepted, []int64{1, 2}},
		"off":            {[]edit{wet, off}, inventory.VerdictUnverified, nil},
	} {
		m := host(c.edits...)
		m.waivers = waivers
		j := m.judge(agreed, result{})
		isWet := slices.Contains(j.tallies, record.TallyWet)
		if j.verdict != c.verdict || !slices.Equal(j.endedWaivers, c.ended) || !isWet {
			t.Errorf("%s: %s; ended %v; counted under %s", name, summary(j), j.endedWaivers, j.tallies)
		}
	}
}
