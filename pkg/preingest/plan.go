package preingest

import (
	"fmt"

	"github.com/muster/muster/internal/hardware"
)

// Plan lists what preingestion would do to a BMC under its settings, whether or not it may now.
// It is for the service's own use; a Subject cannot be built outside this module.
func Plan(s *hardware.Subject) (changes []hardware.Change) {
	cfg := s.Config
	if fault := clockFault(s.Report, cfg.Changes.MaxClockSkew.Duration); fault != "" && cfg.Changes.RepairClock {
		changes = append(changes, hardware.Change{What: "clock", Detail: "set it: " + fault})
	}
	if model, _ := cfg.Model(s.Report.Vendor, s.Report.Model); cfg.Firmware.Autoupdate && outdated(model, s.Report.Firmware) != "" {
		for _, u := range updates(model, s.Report.Firmware) {
			image, _ := model.Components[u.Component].Target()
			detail := fmt.Sprintf("flash %s from %s to %s", u.Component, u.From, u.Version)
			if actions := activation(s.Report, u.Component, image.PowerDrains, false); len(actions) > 0 {
				detail += fmt.Sprintf(", then %v", actions)
			}
			changes = append(changes, hardware.Change{What: "firmware", Detail: detail})
		}
	}
	return changes
}
