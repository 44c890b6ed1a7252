package preingest

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/muster/muster/internal/bmc/baseline"
	"github.com/muster/muster/internal/bmc/change/rules"
	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/inventory"
	"github.com/muster/muster/pkg/redfish"
)

// update is one image for one component.
type update struct {
	// ID stands for the image on this model, and changes with its version, source or checksum.
	ID          string `json:"id"`
	Description string `json:"description"`
	Component   string `json:"component"`
	From        string `json:"from"`
	Version     string `json:"version"`
}

func (u update) name() string { return u.Component + " " + u.Version }

// updates returns, in order, the components that are older than their default image.
// A newer one is left alone: nothing is ever downgraded.
// So is a component of which a part may be unreadable, since no version could confirm its flash.
func updates(model config.HostModel, r *inventory.Report) (list []update) {
	for _, name := range model.Ordering {
		from := baseline.Running(model.Components[name], r.Firmware)
		image, ok := model.Components[name].Target()
		if !ok || !baseline.Older(from, image.Version) || baseline.MayLackPartOf(model.Components[name], r) {
			continue
		}
		u := update{Component: name, From: from, Version: image.Version}
		u.Description = fmt.Sprintf("%s %s %s", model.Vendor, model.Model, u.name())
		sum := sha256.Sum256([]byte(u.Description + "\x00" + strings.ToLower(image.Checksum) + "\x00" + image.URL))
		u.ID = hex.EncodeToString(sum[:6])
		list = append(list, u)
	}
	return list
}

// drainsFor gives a CPLD a drain, whatever its image is configured with: it may show a version that it does not run yet.
func drainsFor(component string, configured int) int {
	if strings.HasPrefix(component, "cpld") {
		return max(configured, 1)
	}
	return configured
}

// needsHostPower reports whether making an image run would switch on a host that is off.
func needsHostPower(r *inventory.Report, component string, drains int) bool {
	return slices.ContainsFunc(activation(r, component, drains, false), rules.Action.OnSystem)
}

// activation returns what makes a flashed component run: the least that is known to be enough, and more on a retry.
func activation(r *inventory.Report, component string, drains int, retry bool) []rules.Action {
	var restart, reset []rules.Action
	switch component {
	case "bmc":
		if retry || redfish.VendorOf(r).NeedsResetAfterFlash {
			reset = []rules.Action{rules.ResetBMC}
		}
	case "cec":
		reset = []rules.Action{rules.ResetRoT}
	case "combinedbmcuefi":
		restart, reset = rules.Reboot(r.Kind), []rules.Action{rules.ResetBMC}
	case "uefi":
		restart = rules.Reboot(r.Kind)
	default:
		restart = rules.Reboot(r.Kind)
		if r.Kind == inventory.KindHost {
			restart = rules.ColdBoot() // cards and GPU boards load their image only from cold
		}
	}
	drains = drainsFor(component, drains)
	if retry && component != "bmc" {
		drains = max(drains, 1)
	}
	if r.Kind == inventory.KindHost && drains > 0 {
		restart = slices.Repeat(rules.PowerDrain(), drains)
	}
	// The host comes first, while the BMC is sure to answer.
	return slices.Concat(restart, reset)
}

// Plan lists what preingestion would do to a BMC under its settings, whether or not it may now.
// It is for the service's own use; a Target cannot be built outside this module.
func Plan(t *rules.Target) (changes []rules.Change) {
	add := func(what, detail string) { changes = append(changes, rules.Change{What: what, Detail: detail}) }
	cfg, r := t.Config, t.Report
	if fault := clockFault(t); fault != "" && cfg.Changes.RepairClock {
		add("clock", "set it: "+fault)
	}
	if !cfg.Firmware.Autoupdate {
		return changes
	}
	model := t.Model()
	if baseline.Outdated(model, r.Firmware) != "" {
		for _, u := range updates(model, r) {
			image, _ := model.Components[u.Component].Target()
			detail := fmt.Sprintf("flash %s from %s to %s", u.Component, u.From, u.Version)
			if then := Activation(r, u.Component, image.PowerDrains); then != "" {
				detail += ", then " + then
			}
			changes = append(changes, rules.Change{What: "firmware", Detail: detail, Rollout: u.ID})
		}
	}
	if fault := baseline.Unverified(model, r); fault != "" {
		add("firmware", "block it as firmware_unverified: "+fault)
	}
	return changes
}

var actionWords = map[rules.Action]string{
	rules.PowerOff: "power off", rules.Drain: "wait", rules.PowerOn: "power on", rules.Restart: "restart",
	rules.CycleAC: "cycle the AC power", rules.ResetBMC: "reset the BMC", rules.ResetRoT: "reset the root of trust",
}

// Activation says in words what makes a flashed component run. It is "" if the BMC sees to that itself.
func Activation(r *inventory.Report, component string, drains int) string {
	actions := activation(r, component, drains, false)
	return text.List(column.Of(actions, func(action rules.Action) string { return actionWords[action] }))
}
