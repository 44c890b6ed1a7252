package initializer

import (
	hardware "github.com/muster/muster/internal/bmc/change"
	"github.com/muster/muster/pkg/inventory"
)

// Plan lists what init would do to a BMC's machine under its settings, whether or not it may now.
// It is for the service's own use; a Subject cannot be built outside this module.
func Plan(s *hardware.Subject) (changes []hardware.Change) {
	g := goalFor(s.Config, s.Report)
	if len(g.bios) > 0 {
		changes = append(changes, hardware.Change{What: "bios", Detail: "set, where they differ: " + names(g.bios)})
	}
	if g.networkBoot {
		changes = append(changes, hardware.Change{What: "network_boot", Detail: "put the boot port first, unless it is"})
	}
	switch {
	case !s.Config.Init.Power:
	case g.power && s.Report.Power == inventory.PowerOff:
		changes = append(changes, hardware.Change{What: "power", Detail: "power on"})
	case g.dhcp:
		changes = append(changes, hardware.Change{What: "power", Detail: "restart, unless its boot port has a lease and nothing was changed"})
	case len(changes) > 0:
		changes = append(changes, hardware.Change{What: "power", Detail: "restart, if anything was changed"})
	}
	return changes
}
