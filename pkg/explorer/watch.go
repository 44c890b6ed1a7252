package explorer

import (
	"errors"
	"time"

	"github.com/muster/muster/internal/bmc/change/rules"
	"github.com/muster/muster/internal/config"
	"github.com/muster/muster/internal/model/effect"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/pkg/inventory"
)

// This file decides what a later probe reads besides its report.
//
// A probe reads the parts itself, and calls the inspector only if they differ. So routine readings
// keep within the budget of routine probes, and a verdict that still holds is never pending.

// watched is what is stored of a BMC's health. It is the zero value at a first probe.
type watched struct {
	// watch is set for a machine that has a verdict.
	watch *inventory.HealthWatch
	// readAt is when its parts were last read, and rereadAfter when a new reading was last asked for.
	readAt, rereadAfter *time.Time
	// blocked says that it may leak and some phase is blocked, and wet that it has the alert for a leak.
	blocked, wet bool
}

// healthCheck is what a probe reads of a machine's health.
type healthCheck int

const (
	checkNothing healthCheck = iota
	checkLeaks
	checkRollups
	checkParts
)

func (w watched) healthCheck(settings config.SiteExplorer, entry *inventory.Expected, now time.Time) healthCheck {
	if w.readAt == nil {
		if w.wet || w.blocked && mayLeak(entry) {
			return checkLeaks
		}
		return checkNothing
	}
	switch age := now.Sub(*w.readAt); {
	case len(w.watch.Rollups) == 0: // the last reading failed, and the inspector has planned the next
		return checkNothing
	case w.rereadAfter != nil && w.rereadAfter.After(*w.readAt): // the inspector is about to read them
		return checkRollups
	case age >= settings.ReinspectAfter.Duration:
		return checkParts
	case w.watch.Blind && age >= settings.RunInterval.Duration/2: // a probe that comes sooner is not routine
		return checkParts
	}
	return checkRollups
}

func mayLeak(entry *inventory.Expected) bool {
	return entry != nil && (entry.Kind == inventory.KindHost || entry.Kind == inventory.KindSwitch)
}

// leakAlert raises the alert for a wet detector, and clears it only once every detector says that it is dry.
func leakAlert(mac inventory.MAC, leaks inventory.Leaks, readErr error) (effects effect.List) {
	switch err := (rules.LeakHold{IfWet: true, IfUnknown: true}).Check(leaks, readErr); {
	case err == nil:
		effects.Alert(mac, reason.Leak, "")
	case errors.Is(err, rules.ErrLeak):
		effects.Alert(mac, reason.Leak, err.Error())
	}
	return effects
}
