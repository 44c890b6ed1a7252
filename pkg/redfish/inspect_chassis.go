package redfish

import (
	"cmp"
	"context"
	"slices"

	"github.com/muster/muster/pkg/inventory"
)

// partsChassis is a Chassis, and where it lists its parts.
type partsChassis struct {
	// sighting is the chassis itself, as a board.
	sighting

	chassisType string
	// rollup also covers what the chassis holds.
	rollup inventory.Health
	// systems are those that the chassis is a part of.
	systems []link
	watched rollup

	drives, adapters, pcieDevices    link
	powerSubsystem, thermalSubsystem link
	power, thermal                   link
	leakDetectors, alarms, sensors   link
	// isMain marks the chassis that stands for the machine.
	isMain bool
	// isHousing marks one that may hold power supplies, fans and cards, unlike a single board or chip.
	isHousing bool
}

var partsChassisShape = shape[partsChassis]{
	needs: []string{"Status", "SerialNumber", "ThermalSubsystem"}, refusesBlank: true, decode: decodePartsChassis,
}

func decodePartsChassis(id string, n node) partsChassis {
	ch := partsChassis{
		sighting:    decodePart(inventory.PartBoard, id, n),
		chassisType: n.get("ChassisType").text(),
		systems:     n.get("Links", "ComputerSystems").links(),
		watched:     rollupOf(n),
		drives:      n.get("Drives").link(), adapters: n.get("NetworkAdapters").link(),
		pcieDevices:    n.get("PCIeDevices").link(),
		powerSubsystem: n.get("PowerSubsystem").link(), thermalSubsystem: n.get("ThermalSubsystem").link(),
		power: n.get("Power").link(), thermal: n.get("Thermal").link(),
		leakDetectors: n.get("LeakDetectors").link(), alarms: n.get("Oem", "Alarms").link(),
		sensors: n.get("Sensors").link(),
	}
	ch.rollup, ch.Health = ch.Health, n.get("Status", "Health").health()
	ch.stateDisabled = false // a chassis says so while its host is off
	if processors := n.get("Links", "Processors").links(); len(processors) == 1 && ch.isPiece() {
		ch.linkTo(processors[0], 0)
	}
	return ch
}

// isPiece is true for a chassis whose type says that it is one board or chip.
func (ch *partsChassis) isPiece() bool {
	return equalsFold(ch.chassisType, "Component", "Module", "Card")
}

// readChassis reads every chassis of this machine but the roots of trust.
func (in *inspection) readChassis(ctx context.Context) {
	if in.root.chassis == "" {
		return
	}
	everything, isDPU := inventory.PartKinds(), in.report.Kind == inventory.KindDPU
	list := partsChassisShape.list
	if isDPU {
		list = partsChassisShape.listPlain // $expand would read the root of trust too
	}
	members, err := list(ctx, in.client, in.root.chassis)
	in.failed(err, everything)
	members = slices.DeleteFunc(members, func(m member[partsChassis]) bool { return isRootOfTrust(m.link.id()) })
	for _, m := range loadMembers(ctx, in, partsChassisShape, members, everything) {
		ch := m.value
		ch.path, ch.isMain = m.link.path(), ch.id == in.report.ChassisID
		if !ch.isMain && (ch.absent || in.isAnotherHosts(&ch)) {
			continue
		}
		ch.isHousing = ch.isMain || !isGPUBoard(ch.id) && (!ch.isPiece() || containsFold(ch.id, "bmc"))
		if isDPU && !ch.isMain {
			ch.isHousing, ch.adapters = false, "" // a DPU's other chassis repeat the main one
		}
		in.chassis = append(in.chassis, ch)
		in.noteFault(ch.rollup)
		if ch.isMain {
			in.machineHealth = worseStated(in.machineHealth, ch.rollup)
			in.watchRollup(m.link, ch.watched)
		}
	}
	hasMain := slices.ContainsFunc(in.chassis, func(ch partsChassis) bool { return ch.isMain })
	if !hasMain && in.report.ChassisID != "" && len(in.unread) == 0 {
		in.failed(failure(ClassRedfish, "the BMC does not list the chassis %s; it may still be starting",
			in.report.ChassisID), everything)
	}
}

// isAnotherHosts reports whether a chassis belongs only to other hosts behind the same BMC.
func (in *inspection) isAnotherHosts(ch *partsChassis) bool {
	others := in.report.OtherSystems
	isOurs := func(system link) bool { return !slices.Contains(others, system.id()) }
	return slices.Contains(others, ch.id) && len(ch.systems) == 0 ||
		len(ch.systems) > 0 && !slices.ContainsFunc(ch.systems, isOurs)
}

// subsystem is a PowerSubsystem or a ThermalSubsystem.
type subsystem struct {
	health                        inventory.Health
	supplies, fans, leakDetection link
}

var (
	subsystemShape = shape[subsystem]{refusesBlank: true, decode: func(_ string, n node) subsystem {
		return subsystem{
			health: n.get("Status").rolledUpHealth(), supplies: n.get("PowerSupplies").link(),
			fans: n.get("Fans").link(), leakDetection: n.get("LeakDetection").link(),
		}
	}}
	powerSupplyShape = partShape(decodeOfKind(inventory.PartPSU), "Status", "SerialNumber")
	fanShape         = partShape(decodeOfKind(inventory.PartFan), "Status")
	// The deprecated Power and Thermal resources hold their parts in an array.
	powerShape   = arrayShape(inventory.PartPSU, "PowerSupplies")
	thermalShape = arrayShape(inventory.PartFan, "Fans")
)

func decodeOfKind(kind inventory.PartKind) func(string, node) sighting {
	return func(id string, n node) sighting { return decodePart(kind, id, n).asEmptyIfBare(n) }
}

func arrayShape(kind inventory.PartKind, key string) shape[[]sighting] {
	return shape[[]sighting]{refusesBlank: true, decode: func(_ string, n node) (found []sighting) {
		for item := range n.get(key).items() {
			if len(found) > maxParts {
				break
			}
			s := decodePart(kind, item.get("MemberId").text(), item).asEmptyIfBare(item)
			s.name = cmp.Or(s.name, item.get("FanName").partText())
			s.id = cmp.Or(s.id, s.name)
			found = append(found, s)
		}
		return found
	}}
}

// readThermalSubsystem returns nothing for a chassis that has none, or if it cannot be read.
func (in *inspection) readThermalSubsystem(ctx context.Context, ch *partsChassis) subsystem {
	thermal, known := in.thermals[ch.thermalSubsystem]
	if known || ch.thermalSubsystem == "" {
		return thermal
	}
	thermal, err := subsystemShape.fetch(ctx, in.client, ch.thermalSubsystem)
	in.failed(err, slices.Concat(hiddenByFan, hiddenByDetector))
	in.noteFault(thermal.health)
	in.thermals[ch.thermalSubsystem] = thermal
	return thermal
}

func (in *inspection) readPowerSubsystem(ctx context.Context, ch *partsChassis) subsystem {
	if ch.powerSubsystem == "" {
		return subsystem{}
	}
	power, err := subsystemShape.fetch(ctx, in.client, ch.powerSubsystem)
	// The standard fixes this path, so it is worth a try where the link leads nowhere.
	if usual := link(ch.path).child("PowerSubsystem"); isMissing(err) && usual.path() != ch.powerSubsystem.path() {
		power, err = subsystemShape.fetch(ctx, in.client, usual)
	}
	in.failed(err, hiddenBySupply)
	in.noteFault(power.health)
	return power
}

func (in *inspection) readSuppliesAndFans(ctx context.Context) {
	for i := range in.chassis {
		ch := &in.chassis[i]
		if !ch.isHousing {
			continue
		}
		supplies := in.readParts(ctx, powerSupplyShape, in.readPowerSubsystem(ctx, ch).supplies, hiddenBySupply)
		in.addOrReadArray(ctx, supplies, powerShape, ch.power, hiddenBySupply)
		fans := in.readParts(ctx, fanShape, in.readThermalSubsystem(ctx, ch).fans, hiddenByFan)
		in.addOrReadArray(ctx, fans, thermalShape, ch.thermal, hiddenByFan)
	}
}

// addOrReadArray adds what a subsystem lists or, if that is nothing, what the deprecated resource does.
func (in *inspection) addOrReadArray(
	ctx context.Context, found []sighting, array shape[[]sighting], deprecated link, hidden partKinds,
) {
	if len(found) == 0 && deprecated != "" {
		var err error
		found, err = array.fetch(ctx, in.client, deprecated)
		in.failed(err, hidden)
	}
	in.parts.add(in.withinLimit(found))
}

// addBoards lists the chassis that are parts in their own right. One that is only
// another face of a processor or an adapter adds its health and its serial to that part.
func (in *inspection) addBoards() {
	listed := []inventory.Serial{
		inventory.NormalizeSerial(in.report.Serial), inventory.NormalizeSerial(in.report.ChassisSerial),
	}
	others := len(in.parts.fitted)
	var boards []sighting
	for i := range in.chassis {
		ch := &in.chassis[i]
		if ch.isMain {
			continue
		}
		var faces []*sighting
		for j := range others {
			if ch.standsFor(&in.parts.fitted[j]) {
				faces = append(faces, &in.parts.fitted[j])
			}
		}
		isOwnPart := !slices.Contains(listed, ch.serial)
		if ch.serial == "" {
			isOwnPart = ch.Model != "" && equalsFold(ch.chassisType, "Module", "Card")
		}
		switch {
		case len(faces) == 1:
			faces[0].absorb(&ch.sighting)
		case ch.Health.IsFault() || isOwnPart && len(faces) == 0:
			boards = append(boards, ch.sighting)
			listed = append(listed, ch.serial)
		}
	}
	in.parts.add(boards)
}

func (ch *partsChassis) standsFor(part *sighting) bool {
	if !slices.Contains(hiddenByProcessor, part.Kind) && part.Kind != inventory.PartNIC {
		return false
	}
	isLinked := func(path string) bool { return path == part.path || slices.Contains(part.linked, path) }
	byName := isGPUBoard(ch.id) && ch.id[len("HGX_"):] == part.id
	return sameSerial(&ch.sighting, part) || byName || slices.ContainsFunc(ch.linked, isLinked)
}
