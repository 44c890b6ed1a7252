package inspector

import (
	"slices"
	"strings"

	"github.com/muster/muster/internal/model/entries"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/inventory"
)

func (m *machine) checkIdentity() (findings []finding, ran bool) {
	const check = inventory.CheckIdentity
	e, r := m.entry, m.report
	switch {
	case m.kind == inventory.KindDPU:
		return nil, true // it is a machine only because an expected host names its serial
	case e == nil:
		f := newFinding(check, unverified, causeNoEntry)
		return []finding{f.says("its entry is no longer in the expected inventory")}, false
	}
	if e.Kind != r.Kind {
		f := newFinding(check, reject, "wrong kind").comparing(string(e.Kind), string(r.Kind))
		findings = append(findings, f.says("its entry is for a %s, but it is a %s", e.Kind, r.Kind))
	}
	if entries.SerialDiffers(e, r) {
		f := newFinding(check, reject, "wrong serial").comparing(e.Serial, entries.ReportedSerial(r))
		f = f.says("its entry has serial %s, but it reports %s", f.Expected, f.Found)
		if r.Identity() == "" && r.SKU == "" {
			f.Severity, f.Cause = unverified, "serial not shown"
		}
		findings = append(findings, f)
	}
	return append(findings, m.checkDPUSerials()...), true
}

// cards is what a host's report shows of its cards.
type cards struct {
	// DPUs are the serials of those that it lists as DPUs, and AllDPUs says that none can be hidden.
	DPUs    []inventory.Serial `json:"dpus,omitempty"`
	AllDPUs bool               `json:"all_dpus,omitempty"`
	Others  []inventory.Serial `json:"others,omitempty"`
}

func (m *machine) reportedCards() cards {
	serialOf := func(d inventory.Device) inventory.Serial { return inventory.NormalizeSerial(d.Serial) }
	serialsOf := func(devices []inventory.Device) []inventory.Serial {
		all := column.Of(devices, serialOf)
		slices.Sort(all)
		return slices.DeleteFunc(all, func(s inventory.Serial) bool { return s == "" })
	}
	r := m.report
	others := serialsOf(slices.Concat(r.PCIeDevices, r.ChassisDevices))
	c := cards{DPUs: serialsOf(r.DPUs), Others: slices.Compact(others)}
	c.AllDPUs = len(c.DPUs) > 0 && len(c.DPUs) == len(r.DPUs) && !r.DevicesIncomplete &&
		isRunning(m.kind, r.Power, r.InPOST)
	return c
}

// checkDPUSerials looks for each DPU that the entry names among the host's cards.
func (m *machine) checkDPUSerials() (findings []finding) {
	if len(m.entry.FallbackDPUSerials) == 0 || !m.wasReadRunning() {
		return nil
	}
	c := m.state.LastRun.Cards
	if m.showsAllParts() {
		c = m.reportedCards()
	}
	fitted := slices.Concat(c.DPUs, c.Others)
	for _, p := range m.certainParts().Components {
		fitted = append(fitted, inventory.NormalizeSerial(p.Serial))
	}
	if !c.AllDPUs {
		fitted = append(fitted, m.pairedDPUs...) // their own BMCs have shown these serials
	}
	found := strings.Join(column.Strings(c.DPUs), ", ")
	for _, raw := range m.entry.FallbackDPUSerials {
		serial := inventory.NormalizeSerial(raw)
		switch {
		case serial == "" || slices.Contains(fitted, serial):
		case c.AllDPUs:
			f := newFinding(inventory.CheckIdentity, reject, "wrong DPU serial").comparing(string(serial), found)
			findings = append(findings, f.says("its entry names DPU %s, but it has %s", serial, found))
		default:
			f := newFinding(inventory.CheckIdentity, unverified, "DPU not shown").comparing(string(serial), found)
			findings = append(findings, f.says("its entry names DPU %s, which no BMC shows", serial))
		}
	}
	return findings
}
