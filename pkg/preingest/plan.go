package preingest

import (
	"fmt"

	hardware "github.com/muster/muster/internal/bmc/change"
	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/inventory"
)

// Plan lists what preingestion would do to a BMC under its settings, whether or not it may now.
// It is for the service's own use; a Subject cannot be built outside this module.
func Plan(s *hardware.Subject) (changes []hardware.Change) {
	cfg := s.Config
	if fault := clockFault(s.Report, cfg.Changes.MaxClockSkew.Duration); fault != "" && cfg.Changes.RepairClock {
		changes = append(changes, hardware.Change{What: "clock", Detail: "set it: " + fault})
	}
	if cfg.Firmware.Autoupdate {
		changes = append(changes, planFirmware(cfg, s.Report)...)
	}
	return changes
}

func planFirmware(cfg *config.Config, r *inventory.Report) (changes []hardware.Change) {
	model, _ := cfg.Model(r.Vendor, r.Model)
	if outdated(model, r.Firmware) != "" {
		for _, u := range confirmableUpdates(model, r) {
			image, _ := model.Components[u.Component].Target()
			detail := fmt.Sprintf("flash %s from %s to %s", u.Component, u.From, u.Version)
			if actions := activation(r, u.Component, image.PowerDrains, false); len(actions) > 0 {
				detail += ", then " + inWords(actions)
			}
			changes = append(changes, hardware.Change{What: "firmware", Detail: detail})
		}
	}
	if fault := unverified(model, r); fault != "" {
		changes = append(changes, hardware.Change{What: "firmware", Detail: "block it as firmware_unverified: " + fault})
	}
	return changes
}

func inWords(actions []hardware.Action) string {
	words := make([]string, len(actions))
	for i, action := range actions {
		switch action {
		case hardware.PowerOff:
			words[i] = "power off"
		case hardware.Drain:
			words[i] = "wait"
		case hardware.PowerOn:
			words[i] = "power on"
		case hardware.Restart:
			words[i] = "restart"
		case hardware.ResetBMC:
			words[i] = "reset the BMC"
		case hardware.ResetRoT:
			words[i] = "reset the root of trust"
		}
	}
	return text.List(words)
}
