package inspector

import (
	"github.com/muster/muster/internal/bmc/baseline"
	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/inventory"
)

// checkFirmware compares the report's firmware with the baselines of the machine's model.
func (m *machine) checkFirmware() (findings []finding, ran bool) {
	r := m.report
	model, _ := m.cfg.Model(r.Vendor, r.Model)
	for _, name := range model.Ordering {
		c := model.Components[name]
		if c.UpgradeWhenBelow == "" {
			continue
		}
		ran = true
		for _, part := range baseline.Parts(c, r.Firmware) {
			if baseline.Older(part.Version, c.UpgradeWhenBelow) {
				f := newFinding(inventory.CheckFirmware, reject, text.Words(name)+" firmware below baseline")
				f.Location = baseline.Label(part)
				f = f.says("%s is at %s, below %s", f.Location, part.Version, c.UpgradeWhenBelow)
				findings = append(findings, f.comparing(c.UpgradeWhenBelow, part.Version))
			}
		}
		why := baseline.Unknown(c, r.Firmware)
		if why == "" && baseline.MayLackPartOf(c, r) {
			why = "part of the firmware inventory could not be read"
		}
		if why != "" {
			f := newFinding(inventory.CheckFirmware, unverified, text.Words(name)+" firmware unknown")
			f.Location = name
			f = f.says("the version of %s is not known: %s", name, why)
			findings = append(findings, f.comparing(c.UpgradeWhenBelow, "unknown"))
		}
	}
	return findings, ran
}
