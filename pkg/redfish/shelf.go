package redfish

import (
	"context"
	"slices"

	"github.com/muster/muster/pkg/inventory"
)

// plainChassisID is the id of a chassis that only its manufacturer shows to be a power shelf.
const plainChassisID = "chassis"

func (ch chassis) isPowerShelf() bool {
	madeIt := func(v *Vendor) bool {
		return v.shelfManufacturer != "" && containsFold(ch.manufacturer, v.shelfManufacturer)
	}
	return containsFold(ch.id, "powershelf") || ch.id == plainChassisID && slices.ContainsFunc(vendors, madeIt)
}

var (
	suppliesLinkShape = shape[link]{decode: func(_ string, n node) link { return n.get("PowerSupplies").link() }}
	supplyShape       = shape[inventory.PowerState]{
		needs:  []string{"PowerState"},
		decode: func(_ string, n node) inventory.PowerState { return n.get("PowerState").power() },
	}
)

// readShelfPower calls a shelf on or off only when all its supplies agree. Where none
// states its power, the chassis's own state is used.
func (p *probe) readShelfPower(ctx context.Context) error {
	if p.report.Kind != inventory.KindPowerShelf {
		return nil
	}
	var states []inventory.PowerState
	whole := true
	skipped := func(err error) {
		p.warn(err)
		whole = false
	}
	if p.main.powerSubsystem != "" {
		supplies, err := suppliesLinkShape.fetch(ctx, p.client, p.main.powerSubsystem)
		if supplies != "" {
			states, err = supplyShape.all(ctx, p.client, supplies, skipped)
		}
		if err != nil {
			return p.tolerate(err)
		}
	}
	states = slices.Compact(states)
	switch {
	case !whole || len(states) > 1:
	case len(states) == 0 || states[0] == "":
		p.report.Power = p.main.power
	default:
		p.report.Power = states[0]
	}
	return nil
}
