package preingest

import (
	"context"
	"maps"
	"slices"

	"github.com/muster/muster/internal/bmc/change/rules"
	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/engine/worker"
	"github.com/muster/muster/internal/model/effect"
	"github.com/muster/muster/internal/store"
	"github.com/muster/muster/pkg/inventory"
)

// OfferShortcut lets the explorer pass first reports through this phase, if the site changes no hardware.
// Only the service calls it, since the Env cannot be built outside this module.
func OfferShortcut(env *worker.Env) {
	cfg := env.Config
	if cfg.ChangesHardware() {
		return
	}
	env.Shortcuts.Preingestion = func(
		ctx context.Context, tx *store.Tx, reports map[inventory.MAC]*inventory.Report,
	) error {
		for mac, report := range reports {
			tx.Add(passFirstReport(cfg, mac, report)...)
		}
		return saveModels(ctx, tx, cfg, slices.Collect(maps.Values(reports)))
	}
}

// passFirstReport applies the rules to a BMC of which the phase has stored nothing yet. With every change
// turned off, they need only its report.
func passFirstReport(cfg *config.Config, mac inventory.MAC, report *inventory.Report) effect.List {
	v := &visit{Visit: &rules.Visit[state]{Phase: phase, Target: rules.Target{Config: cfg, MAC: mac, Report: report}}}
	v.decide()
	hasNothingToClear := func(e effect.Effect) bool {
		alert, ok := e.(effect.Alert)
		return ok && alert.Detail == ""
	}
	return append(slices.DeleteFunc(v.Effects, hasNothingToClear), v.Conclusion()...)
}
