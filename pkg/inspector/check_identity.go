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

// checkDPUSerials looks for each DPU that the entry names among the host's cards.
func (m *machine) checkDPUSerials() (findings []finding) {
	if len(m.entry.FallbackDPUSerials) == 0 || !m.showsAllParts() {
		return nil
	}
	r := m.report
	serialOf := func(d inventory.Device) inventory.Serial { return inventory.NormalizeSerial(d.Serial) }
	listed := slices.DeleteFunc(column.Of(r.DPUs, serialOf), func(s inventory.Serial) bool { return s == "" })
	listsAll := len(listed) > 0 && len(listed) == len(r.DPUs) && !r.DevicesIncomplete &&
		isRunning(m.kind, r.Power, r.InPOST)
	fitted := slices.Concat(listed, column.Of(r.PCIeDevices, serialOf), column.Of(r.ChassisDevices, serialOf))
	for _, p := range m.inspection.Components {
		fitted = append(fitted, inventory.NormalizeSerial(p.Serial))
	}
	if !listsAll {
		fitted = append(fitted, m.pairedDPUs...) // their own BMCs have shown these serials
	}
	slices.Sort(listed)
	found := strings.Join(column.Strings(listed), ", ")
	for _, raw := range m.entry.FallbackDPUSerials {
		serial := inventory.NormalizeSerial(raw)
		switch {
		case serial == "" || slices.Contains(fitted, serial):
		case listsAll:
			f := newFinding(inventory.CheckIdentity, reject, "wrong DPU serial").comparing(string(serial), found)
			findings = append(findings, f.says("its entry names DPU %s, but it has %s", serial, found))
		default:
			f := newFinding(inventory.CheckIdentity, unverified, "DPU not shown").comparing(string(serial), found)
			findings = append(findings, f.says("its entry names DPU %s, which no BMC shows", serial))
		}
	}
	return findings
}
