package initializer

import (
	"github.com/muster/muster/internal/bmc/change/rules"
	"github.com/muster/muster/internal/engine/worker"
	"github.com/muster/muster/internal/model/record"
)

// OfferShortcut lets the creator declare new machines ready, if the site changes no hardware and has chosen no step.
// Only the service calls it, since the Env cannot be built outside this module.
func OfferShortcut(env *worker.Env) {
	cfg := env.Config
	if cfg.ChangesHardware() || !idle(cfg) {
		return
	}
	env.Shortcuts.Init = func(p *record.Pairing) bool {
		host := &machine{Visit: &rules.Visit[state]{Target: rules.Target{Config: cfg}}, dpus: len(p.DPUs)}
		host.confirmCards(p)
		return host.Outcome.IsDone()
	}
}
