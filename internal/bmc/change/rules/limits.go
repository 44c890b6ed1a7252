package rules

import (
	"slices"
	"strings"

	"github.com/muster/muster/internal/model/effect"
	"github.com/muster/muster/internal/model/reason"
	"github.com/muster/muster/pkg/inventory"
)

// Claim asks for a slot of a limit. Queued is the BMC's outcome while it waits for the slot.
type Claim struct {
	Limit  effect.Limit
	Queued reason.Outcome
	// WaitsWithoutSlots gives up the BMC's other slots if it has to wait for this one.
	WaitsWithoutSlots bool
}

const (
	hostLimitPrefix = "host/"
	rackLimitPrefix = "rack/"
)

// servesRack reports a switch or a power shelf. A rack can do without one of each at a time.
func (t *Target) servesRack() bool {
	return t.Report.Kind == inventory.KindSwitch || t.Report.Kind == inventory.KindPowerShelf
}

// hostLimit is the interlock: the one claim that a host and its DPUs share for flashes, resets and power.
// A rack's switches share one too, and so do its shelves. Those with no rack may all be in the same one.
func (t *Target) hostLimit() effect.Limit {
	if t.servesRack() {
		return effect.Limit{Name: rackLimitPrefix + string(t.Report.Kind) + "/" + t.rack(), Size: 1}
	}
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

// Claim asks for a slot, unless the BMC has it, and keeps the slots that the BMC has.
func (v *Visit[S]) Claim(claim Claim) {
	v.KeepSlots = true
	if !slices.Contains(v.Held, claim.Limit.Name) {
		v.Claims = append(v.Claims, claim)
	}
}

// ClaimInterlock asks for the BMC's interlock. It comes before any other Claim.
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
	v.Claim(Claim{Limit: limit, Queued: v.interlockQueue()})
}

func (t *Target) interlockQueue() reason.Outcome {
	switch {
	case !t.servesRack():
		return reason.HostBusy.Pending("another part of the same machine is being changed")
	case t.rack() == "":
		return reason.RackBusy.Pending("another %s with no rack is being changed", t.Report.Kind)
	}
	return reason.RackBusy.Pending("another %s in rack %s is being changed", t.Report.Kind, t.rack())
}

// KeepOnlyInterlock gives up every slot but the interlock, and the one that the decision Retains.
func (v *Visit[S]) KeepOnlyInterlock() {
	kept := func(name string) bool {
		return strings.HasPrefix(name, hostLimitPrefix) || strings.HasPrefix(name, rackLimitPrefix) || name == v.Retains
	}
	v.KeepSlots = true
	v.Release = slices.DeleteFunc(slices.Clone(v.Held), kept)
}
