package redfish

import (
	"cmp"
	"context"
	"slices"

	"github.com/muster/muster/internal/model/bluefield"
	"github.com/muster/muster/pkg/inventory"
)

// chassis is a Chassis: anything from a whole server down to one chip.
type chassis struct {
	link                                                     link
	id, chassisType, manufacturer, model, partNumber, serial string
	power                                                    inventory.PowerState
	position                                                 inventory.Position

	adapters, pcieDevices, assembly, powerSubsystem link
	// blueFieldName is set for a card that is a BlueField by its name alone.
	blueFieldName string
	// unread is why only the link and the id are known.
	unread error
}

var chassisShape = shape[chassis]{
	needs: []string{"Manufacturer", "Model", "PartNumber", "SerialNumber"},
	decode: func(id string, n node) chassis {
		ch := chassis{
			id:             id,
			chassisType:    n.get("ChassisType").text(),
			manufacturer:   n.get("Manufacturer").label(),
			model:          n.get("Model").label(),
			partNumber:     n.get("PartNumber").label(),
			serial:         n.get("SerialNumber").serial(),
			power:          n.get("PowerState").power(),
			position:       trayPosition(n),
			adapters:       n.get("NetworkAdapters").link(),
			pcieDevices:    n.get("PCIeDevices").link(),
			assembly:       n.get("Assembly").link(),
			powerSubsystem: n.get("PowerSubsystem").link(),
		}
		// A server may be named for the cards that it holds, and an empty slot for those that it takes.
		fitted := ch.serial+ch.partNumber+ch.model != "" && !equalsFold(n.get("Status", "State").text(), "Absent")
		if fitted && (ch.chassisType == "" || ch.isPart()) {
			ch.blueFieldName = decodeDevice(id, n).Name
		}
		return ch
	},
}

// readChassis reads every chassis but the roots of trust.
func (p *probe) readChassis(ctx context.Context) {
	if p.root.chassis == "" {
		return
	}
	list := chassisShape.list
	dpu := isDPUSystem(p.system.id)
	if dpu {
		list = chassisShape.listPlain // $expand would read the root of trust too
	}
	members, err := list(ctx, p.client, p.root.chassis)
	if err == nil && len(members) == 0 && !dpu {
		err = failure(ClassRedfish, "the BMC lists no chassis; it may still be starting")
	}
	if err != nil {
		p.require(err)
		return
	}
	members = slices.DeleteFunc(members, func(m member[chassis]) bool { return isRootOfTrust(m.link.id()) })
	if dpu {
		slices.SortStableFunc(members, func(a, b member[chassis]) int {
			return dpuChassisRank(b.link.id()) - dpuChassisRank(a.link.id())
		})
	}
	for _, m := range members {
		ch, err := chassisShape.load(ctx, p.client, m)
		if err != nil {
			p.tolerate(err)
			ch = chassis{id: m.link.id(), unread: err}
		}
		ch.link = m.link
		p.chassis = append(p.chassis, ch)
		if dpu && ch.serial != "" && ch.model != "" {
			break // a DPU's other chassis repeat this one
		}
	}
}

func (ch chassis) isBlueField() bool {
	return ch.blueFieldName != "" || bluefield.Is(ch.partNumber)
}

// modelOf finds a model for a machine whose system and main chassis state none.
func modelOf(all []chassis) string {
	return best(all, func(ch chassis) int {
		return rank(ch.model != "", !ch.isBlueField(), isTrayModel(ch.model))
	}).model
}

func positionOf(all []chassis) *inventory.Position {
	var p inventory.Position
	for _, ch := range all {
		p.Slot = cmp.Or(p.Slot, ch.position.Slot)
		p.TrayIndex = cmp.Or(p.TrayIndex, ch.position.TrayIndex)
		p.TopologyID = cmp.Or(p.TopologyID, ch.position.TopologyID)
	}
	if p == (inventory.Position{}) {
		return nil
	}
	return &p
}

// plainChassisID is the id of a chassis that only its manufacturer shows to be a power shelf.
const plainChassisID = "chassis"

func (ch chassis) isPowerShelf() bool {
	madeIt := func(v Vendor) bool {
		return v.shelfManufacturer != "" && containsFold(ch.manufacturer, v.shelfManufacturer)
	}
	return containsFold(ch.id, "powershelf") || ch.id == plainChassisID && slices.ContainsFunc(vendors, madeIt)
}

var (
	suppliesLinkShape = property("PowerSupplies", node.link)
	supplyShape       = property("PowerState", node.power)
)

// readShelfPower calls a shelf on or off only when all its supplies agree. Where none
// states its power, the chassis's own state is used.
func (p *probe) readShelfPower(ctx context.Context) {
	if p.report.Kind != inventory.KindPowerShelf {
		return
	}
	var supplies link
	var err error
	if p.main.powerSubsystem != "" {
		supplies, err = suppliesLinkShape.fetch(ctx, p.client, p.main.powerSubsystem)
		p.tolerate(err)
	}
	states, hasGap := readAll(ctx, p, supplyShape, supplies)
	states = slices.Compact(states)
	switch {
	case err != nil || hasGap || len(states) > 1:
	case len(states) == 0 || states[0] == "":
		p.report.Power = p.main.power
	default:
		p.report.Power = states[0]
	}
}
