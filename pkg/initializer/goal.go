package initializer

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/muster/muster/internal/bmc/change/rules"
	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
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

func (g goal) needsBootPort() bool { return g.networkBoot || g.dhcp }

// reading is how a machine's settings compare with its goal.
type reading struct {
	// differing and unknown are the results of compareBIOS.
	differing map[string]any
	unknown   []string
	boot      redfish.BootState
	// inPOST says that the host is still in its self-test.
	inPOST bool
}

func (r reading) bootDiffers() bool {
	return r.boot == redfish.BootOther || r.boot == redfish.BootPending
}

// checkBIOS fails for a DPU that has yet to fill in its attributes.
func (m *machine) checkBIOS(current map[string]any) error {
	if len(current) == 0 && m.Report.Kind == inventory.KindDPU {
		return fmt.Errorf("its BIOS shows no attributes yet: %w", &redfish.Error{Class: redfish.ClassNotReady})
	}
	return nil
}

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

// Plan lists what init would do to a BMC's machine under its settings, whether or not it may now.
// It is for the service's own use; a Target cannot be built outside this module.
func Plan(t *rules.Target) (changes []rules.Change) {
	add := func(what, detail string) { changes = append(changes, rules.Change{What: what, Detail: detail}) }
	g := goalFor(t.Config, t.Report)
	if len(g.bios) > 0 {
		add("bios", "set, where they differ: "+names(g.bios))
	}
	if g.networkBoot {
		add("network_boot", "put the boot port first, unless it is")
	}
	switch {
	case !t.Config.Init.Power:
	case g.power && t.Report.Power == inventory.PowerOff:
		add("power", "power on")
	case g.dhcp:
		add("power", "restart, unless its boot port has a lease and nothing was changed")
	case len(changes) > 0:
		add("power", "restart, if anything was changed")
	}
	return changes
}
