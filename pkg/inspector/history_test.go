package inspector

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/internal/model/record"
	"github.com/muster/muster/pkg/inventory"
)

// after returns a host that has had these readings, a minute apart.
func after(readings ...[]edit) *machine {
	m := unreadHost()
	for _, edits := range readings {
		m.now = m.now.Add(time.Minute)
		m.takeReading(reading(edits...))
	}
	return m
}

func withSerial(location, serial string) edit {
	return at(location, func(p *inventory.Part) { p.Serial = serial })
}

func TestAHostThatIsOffKeepsItsVerdict(t *testing.T) {
	const critical, isOff = inventory.HealthCritical, "; note switched off"
	sick := func(in *inventory.Inspection) { in.MachineHealth = critical }
	noGPUs, noDetectors := unread(inventory.PartGPU), unread(inventory.PartLeakDetector)
	for _, c := range []struct {
		readings [][]edit
		want     string
	}{
		{[][]edit{nil, {off, halfTheMemory, noGPUs}, {off}}, "accepted" + isOff},
		{[][]edit{nil, {inPOST}, {off, noGPUs}}, "accepted" + isOff},
		{[][]edit{{inPOST}, {off}}, "unverified; unverified switched off"},
		{[][]edit{{withHealth("gpu1", critical)}, {off}}, "rejected; reject GPU critical gpu1" + isOff},
		{[][]edit{{sick}, {off}}, "rejected; reject machine critical" + isOff},
		{[][]edit{nil, {off, withHealth("gpu1", critical)}}, "rejected; reject GPU critical gpu1" + isOff},
		{[][]edit{nil, {off, withHealth("detector0", critical)}}, "rejected; reject leak detector0" + isOff},
		{[][]edit{nil, {without("gpu2")}, {off}}, "rejected; reject missing GPU gpu2" + isOff},
		{[][]edit{nil, {noGPUs}, {off}}, "unverified" + isOff + "; unverified GPUs not read"},
		{[][]edit{nil, {off, noDetectors}}, "unverified" + isOff + "; unverified leak detectors not read"},
		{[][]edit{nil, {off, withSerial("gpu1", "SN-7731")}},
			"unverified; unverified part replaced while off gpu1" + isOff},
		{slices.Concat([][]edit{nil}, slices.Repeat([][]edit{{inPOST}}, 31), [][]edit{{off}}),
			"unverified; unverified stuck starting"},
	} {
		wantSummary(t, "", after(c.readings...).judge(agreed, result{}), c.want)
	}

	m := unreadHost()
	m.entry.FallbackDPUSerials, m.pairedDPUs = []string{"MT-02"}, []inventory.Serial{"MT-02"}
	m.report.DPUs = []inventory.Device{{Serial: "MT-01"}}
	m.entry.SKU, m.sku = "s", &inventory.SKU{Parts: []inventory.SKUPart{{Kind: inventory.PartGPU, Count: 4}}}
	m.takeReading(reading(without("gpu2")))
	m.report.Power, m.report.DPUs = inventory.PowerOff, nil
	m.takeReading(reading(off))
	const defects = "rejected; reject missing GPU; reject wrong DPU serial"
	wantSummary(t, "its SKU and its DPU", m.judge(agreed, result{}), defects+isOff)
	m.endpoint.Failures = 1
	wantSummary(t, "its BMC", m.judge(agreed, result{}), defects+"; unverified BMC cannot be read")
}

func TestADPUKeepsItsVerdictOnlyIfItWentDarkWithItsHost(t *testing.T) {
	const dark, silent = "accepted; note host switched off", "unverified; unverified BMC cannot be read"
	stale, running, isOff := hostState{}, hostState{exploredAt: epoch.Add(time.Minute)}, hostState{off: true}
	for _, c := range []struct {
		host []hostState
		want string
	}{
		{[]hostState{isOff}, dark}, {[]hostState{stale, stale, isOff}, dark},
		{[]hostState{stale, running, isOff}, silent}, {[]hostState{isOff, running}, silent},
	} {
		m := host()
		m.kind, m.endpoint.Failures = inventory.KindDPU, 1
		for _, h := range c.host {
			m.host = &h
			m.followHost()
		}
		wantSummary(t, "", m.judge(agreed, result{}), c.want)
	}
}

func TestAPartThatGoesIsADefect(t *testing.T) {
	noGPU, moved := without("gpu2"), at("dimm3", func(p *inventory.Part) { p.Location = "dimm9" })
	const gone = "rejected; reject missing GPU gpu2"
	for _, c := range []struct {
		readings [][]edit
		want     string
	}{
		{[][]edit{nil, {noGPU}, {noGPU}}, gone},
		{[][]edit{nil, {off}, {noGPU}}, gone},
		{[][]edit{nil, {noGPU}, {withSerial("gpu2", "SN-7731")}}, "accepted"},
		{[][]edit{nil, {moved}}, "accepted"},
		{[][]edit{nil, {without("dimm3")}, {moved}}, "accepted"},
		{[][]edit{{withSerial("dimm3", "")}, {withSerial("dimm3", ""), moved}}, "accepted"},
		{[][]edit{nil, {moved, without("dimm2")}}, "rejected; reject missing memory module dimm2"},
		{[][]edit{nil, {at("gpu2", func(p *inventory.Part) { p.Disabled = true })}},
			"rejected; reject disabled GPU gpu2"},
	} {
		wantSummary(t, "", after(c.readings...).judge(agreed, result{}), c.want)
	}
	m := after(nil, []edit{noGPU, withSerial("gpu1", "SN-7731")})
	if f := m.judge(agreed, result{}).findings[0]; !strings.Contains(f.Detail, "had serial SN-gpu2 until ") {
		t.Errorf("the detail is %q", f.Detail)
	}
	for _, serial := range []string{record.FormerSerial("SN-GPU1"), record.FormerSerial("SN-GPU2"), "SN-7731"} {
		if !slices.Contains(m.partSerials(), serial) {
			t.Errorf("%s is not among %s", serial, m.partSerials())
		}
	}
	wantSummary(t, "it is named once", judgeAll(append(hosts(3), m)).judgements[m], gone)
	wantSummary(t, "it is no doubt", judgeAll([]*machine{host(), host(noGPU), m}).judgements[m], gone)
}

func TestAWaiverOutlastsTheComparisonAndEndsWithTheFault(t *testing.T) {
	faults := map[string]edit{"missing": without("gpu2"), "small": halved("dimm1"), "link": narrow("gpu0")}
	for name, fault := range faults {
		m := host(fault)
		m.waivers = []waiver{{id: 7, finding: judgeAll(append(hosts(2), m)).judgements[m].findings[0]}}
		for _, others := range [][]*machine{nil, hosts(1), {host(), host(fault)}, hosts(5, fault), hosts(5)} {
			j := judgeAll(append(others, m)).judgements[m]
			if j.verdict != inventory.VerdictAccepted || len(j.endedWaivers) > 0 {
				t.Errorf("%s, beside %d: %s; ended %v", name, len(others), summary(j), j.endedWaivers)
			}
		}
		m.takeReading(reading())
		if j := m.judge(agreed, result{}); len(j.endedWaivers) != 1 {
			t.Errorf("%s: the waiver outlasts the repair", name)
		}
	}
}
