package preingest

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	hardware "github.com/muster/muster/internal/bmc/change"
	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/inventory"
)

// clockFault describes a clock that is too far off. A BMC that shows no time passes.
func clockFault(r *inventory.Report, most time.Duration) string {
	if r.ClockSkewSeconds == nil {
		return ""
	}
	seconds, way := *r.ClockSkewSeconds, "ahead"
	if seconds < 0 {
		seconds, way = -seconds, "behind"
	}
	if float64(seconds) <= most.Seconds() {
		return ""
	}
	return fmt.Sprintf("the BMC's clock is %s %s", text.Span(seconds), way)
}

// update is one image for one component.
type update struct {
	// ID stands for the image on this model, and changes with its version, source or checksum.
	ID          string `json:"id"`
	Description string `json:"description"`
	Component   string `json:"component"`
	From        string `json:"from"`
	Version     string `json:"version"`
}

// updates returns, in order, the components that are older than their default image.
// A newer one is left alone: nothing is ever downgraded.
func updates(model config.HostModel, firmware []inventory.Firmware) (list []update) {
	for _, name := range model.Ordering {
		c := model.Components[name]
		if image, ok := c.Target(); ok && older(running(c, firmware), image.Version) {
			u := updateTo(model, name, image)
			u.From = running(c, firmware)
			list = append(list, u)
		}
	}
	return list
}

// confirmableUpdates leaves out a component of which a part may be unreadable.
// No version could confirm its flash.
func confirmableUpdates(model config.HostModel, r *inventory.Report) []update {
	isUnconfirmable := func(u update) bool { return mayLackPartOf(model.Components[u.Component], r) }
	return slices.DeleteFunc(updates(model, r.Firmware), isUnconfirmable)
}

func updateTo(model config.HostModel, component string, image config.Image) update {
	description := fmt.Sprintf("%s %s %s %s", model.Vendor, model.Model, component, image.Version)
	sum := sha256.Sum256([]byte(description + "\x00" + strings.ToLower(image.Checksum) + "\x00" + image.URL))
	return update{ID: hex.EncodeToString(sum[:6]), Description: description, Component: component, Version: image.Version}
}

// needsReset lists the vendors whose BMC keeps running its old image until it is reset.
// The others restart by themselves.
var needsReset = []string{"Lenovo", "NVIDIA"}

// activation returns what makes a flashed component run. A retry resets even a BMC that should have restarted itself.
func activation(r *inventory.Report, component string, drains int, retry bool) (actions []hardware.Action) {
	host := r.Kind == inventory.KindHost
	switch component {
	case "bmc":
		if retry || slices.ContainsFunc(needsReset, func(vendor string) bool { return config.SameVendor(vendor, r.Vendor) }) {
			actions = []hardware.Action{hardware.ResetBMC}
		}
	case "cec":
		actions = []hardware.Action{hardware.ResetRoT}
	case "combinedbmcuefi":
		actions = append(hardware.Reboot(r.Kind), hardware.ResetBMC)
	case "uefi":
		if !host || drains == 0 {
			actions = hardware.Reboot(r.Kind)
		}
	default: // cards, CPLDs and GPU boards load their image only from cold
		if drains = max(drains, 1); !host {
			actions = hardware.Reboot(r.Kind)
		}
	}
	if host {
		// The drains come first, while the BMC is sure to answer.
		actions = append(slices.Repeat([]hardware.Action{hardware.PowerOff, hardware.Drain, hardware.PowerOn}, drains), actions...)
	}
	return actions
}
