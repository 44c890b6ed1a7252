package rules

import (
	"slices"
	"strings"

	"github.com/muster/muster/internal/model/effect"
	"github.com/muster/muster/internal/model/reason"
)

// Claim asks for a slot of a limit. Queued is the BMC's outcome while it waits for the slot.
type Claim struct {
	Limit  effect.Limit
	Queued reason.Outcome
}

const hostLimitPrefix = "host/"

// hostLimit is the interlock: the one claim that a host and its DPUs share for flashes, resets and power.
func (t *Target) hostLimit() effect.Limit {
	mac := t.MAC
	if owner := t.Owner(); owner != nil {
		mac = owner.BMCMAC
	}
	return effect.Limit{Name: hostLimitPrefix + mac.String(), Size: 1}
}

// PowerLimit spaces the power-ons in a rack, unless its Period is zero.
// Hosts with no rack may all share one feed, so they count as one rack.
func (t *Target) PowerLimit() effect.Limit {
	return effect.Limit{Name: "power/" + t.rack(), Size: 1, Period: t.Config.Changes.PowerOnInterval.Duration}
}

func (t *Target) rack() string {
	if owner := t.Owner(); owner != nil {
		return owner.Rack
	}
	return ""
}

func (v *Visit[S]) awaitPowerTurn() {
	detail := "one machine in its rack is powered on every %s"
	if v.rack() == "" {
		detail = "of the hosts with no rack, one is powered on every %s"
	}
	v.SetOutcome(reason.PowerQueue.Pending(detail, v.Config.Changes.PowerOnInterval.Duration))
}

// Claim asks for a slot of a limit, and keeps the slots that the BMC has.
func (v *Visit[S]) Claim(limit effect.Limit, queued reason.Outcome) {
	v.KeepSlots = true
	if !slices.Contains(v.Held, limit.Name) {
		v.Claims = append(v.Claims, Claim{limit, queued})
	}
}

// ClaimInterlock asks for the interlock that the BMC shares with its host or its DPUs. It comes before any other Claim.
func (v *Visit[S]) ClaimInterlock() {
	limit := v.hostLimit()
	if len(v.Held) > 0 && !slices.Contains(v.Held, limit.Name) {
		if v.Owner() == nil {
			v.KeepSlots = true // a DPU whose host has dropped out of sight is still inside that host
			return
		}
		// The DPU has changed hosts, and must not wait for the new host with a slot that the new host waits for.
		v.Release, v.Held = v.Held, nil
	}
	v.Claim(limit, reason.HostBusy.Pending("another part of the same machine is being changed"))
}

// KeepOnlyInterlock gives up the slots that other machines wait for.
func (v *Visit[S]) KeepOnlyInterlock() {
	isHost := func(name string) bool { return strings.HasPrefix(name, hostLimitPrefix) }
	v.KeepSlots = true
	v.Release = slices.DeleteFunc(slices.Clone(v.Held), isHost)
}
