package initializer

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	hardware "github.com/muster/muster/internal/bmc/change"
	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/pkg/inventory"
)

// goal is what the settings ask of one machine. The zero value asks nothing.
type goal struct {
	bios                     map[string]any
	networkBoot, power, dhcp bool
}

func goalFor(cfg *config.Config, r *inventory.Report) (g goal) {
	if r.Kind != inventory.KindHost && r.Kind != inventory.KindDPU {
		return g
	}
	if model, _ := cfg.Model(r.Vendor, r.Model); cfg.Init.ApplyBIOS {
		g.bios = model.BIOS
	}
	if r.Kind == inventory.KindHost {
		g.networkBoot, g.power, g.dhcp = cfg.Init.NetworkBoot, cfg.Init.Power, cfg.Init.WaitForDHCP
	}
	return g
}

// idle reports whether no machine has a goal. A host is asked the most, but its BIOS goes by its model.
func idle(cfg *config.Config) bool {
	g := goalFor(cfg, &inventory.Report{Kind: inventory.KindHost})
	return !cfg.Init.ApplyBIOS && !g.writes() && !g.dhcp
}

// writes reports whether reaching the goal may change the machine.
func (g goal) writes() bool { return len(g.bios) > 0 || g.networkBoot || g.power }

// compareBIOS returns the wanted attributes that are not in effect, and those that the BIOS does not have.
// Values compare as text, since one vendor's 1 is another's "1".
func compareBIOS(want, have map[string]any) (differing map[string]any, unknown []string) {
	differing = map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(want)) {
		if value, ok := have[name]; !ok {
			unknown = append(unknown, name)
		} else if fmt.Sprint(value) != fmt.Sprint(want[name]) {
			differing[name] = want[name]
		}
	}
	return differing, unknown
}

// names lists attributes without their values, which may be passwords.
func names(attributes map[string]any) string {
	return strings.Join(slices.Sorted(maps.Keys(attributes)), ", ")
}

// powerActions returns what puts settings into effect, or else what only makes sure that a host is on.
func powerActions(kind inventory.Kind, reboot bool) []hardware.Action {
	switch {
	case reboot:
		return hardware.Reboot(kind)
	case kind == inventory.KindHost:
		return []hardware.Action{hardware.PowerOn}
	}
	return nil
}
