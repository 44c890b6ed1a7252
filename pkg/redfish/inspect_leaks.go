package redfish

import (
	"cmp"
	"context"
	"slices"

	"github.com/muster/muster/pkg/inventory"
)

// Leaks reads only the leak detectors, wherever [Client.Inspect] would find them. Without an error, a reading with
// no detector means that the machine has none. With an error it still returns those that it could read.
func (c *Client) Leaks(ctx context.Context, report *inventory.Report) (inventory.Leaks, error) {
	in := c.inspect(ctx, report, (*inspection).readChassis, (*inspection).readLeakDetectors)
	return inventory.Leaks{Detectors: in.parts.components()}, cmp.Or(in.err, in.unread[inventory.PartLeakDetector])
}

var (
	detectorShape     = partShape(decodeDetector, "DetectorState", "Status")
	detectorLinkShape = shape[link]{refusesBlank: true, decode: func(_ string, n node) link {
		return n.get("LeakDetectors").link()
	}}
)

// decodeDetector reads a LeakDetector, or a Sensor or a Cray alarm that does its job. A fault means
// that it is wet, so a detector that is switched off or unsure of itself has unknown health.
func decodeDetector(id string, n node) sighting {
	s := decodePart(inventory.PartLeakDetector, id, n)
	s.Health = n.get("Status").rolledUpHealth()
	if state := n.get("DetectorState"); state.exists() {
		s.absent = s.absent || state.isWord("Absent")
		s.Health = state.health().Worse(worseStated(s.Health, state.health()))
	}
	switch alarm := n.get("AlarmState"); {
	case alarm.isWord("Armed"):
		s.Health = worseStated(s.Health, inventory.HealthOK)
	case alarm.isWord("Triggered"):
		s.Health = inventory.HealthWarning.Worse(n.get("Severity").health())
	}
	words := n.get("Oem", "Supermicro", "SensorValue").text()
	if containsFold(words, "leakage detected") && !containsFold(words, "no leakage") {
		s.Health = inventory.HealthCritical
	}
	if s.Disabled || !equalsFold(n.get("Status", "State").text(), "", "Enabled") {
		s.Health = s.Health.Worse(inventory.HealthUnknown)
	}
	s.absent = s.absent && !s.Health.IsFault()
	s.Disabled, s.stateDisabled = false, false
	s.serial = "" // several detectors may carry the serial of their one controller
	return s
}

// readLeakDetectors looks in every chassis but the chips of a GPU baseboard, because makers
// differ in where they put detectors: in the tray's chassis, or in that of the BMC.
func (in *inspection) readLeakDetectors(ctx context.Context) {
	for i := range in.chassis {
		ch := &in.chassis[i]
		if !ch.isMain && (in.report.Kind == inventory.KindDPU || isGPUBoard(ch.id) && ch.isPiece()) {
			continue
		}
		found := in.readDetectorCollection(ctx, ch.leakDetectors)
		if !found && ch.thermalSubsystem != "" {
			in.readLeakDetection(ctx, ch)
		}
		in.readNamedDetectors(ctx, ch.alarms)
	}
	// Where there are detectors, sensors of the same name only repeat them.
	if in.parts.has(inventory.PartLeakDetector) || in.report.Kind == inventory.KindDPU {
		return
	}
	for _, ch := range in.chassis {
		if ch.isMain {
			in.readNamedDetectors(ctx, ch.sensors)
		}
	}
}

// readLeakDetection reads the detectors under a chassis's ThermalSubsystem.
func (in *inspection) readLeakDetection(ctx context.Context, ch *partsChassis) {
	usual := ch.thermalSubsystem.child("LeakDetection/LeakDetectors")
	if in.leaksAtUsualPath {
		// This saves two requests for each chassis. Only the links tell whether a 404 is a fault.
		members, err := detectorShape.list(ctx, in.client, usual)
		if !isMissing(err) {
			in.failed(err, hiddenByDetector)
			in.addDetectors(ctx, usual, members)
			return
		}
	}
	detection := in.readThermalSubsystem(ctx, ch).leakDetection
	if detection == "" {
		in.leaksAtUsualPath = false
		return
	}
	collection, err := detectorLinkShape.fetch(ctx, in.client, detection)
	in.failed(err, hiddenByDetector)
	in.leaksAtUsualPath = collection.path() == usual.path()
	in.readDetectorCollection(ctx, collection)
}

// readDetectorCollection reports whether the collection has members.
func (in *inspection) readDetectorCollection(ctx context.Context, collection link) bool {
	members := listMembers(ctx, in, detectorShape, collection, hiddenByDetector)
	in.addDetectors(ctx, collection, members)
	return len(members) > 0
}

func (in *inspection) addDetectors(ctx context.Context, collection link, members []member[sighting]) {
	if len(members) > 0 {
		in.watch.LeakCollections = append(in.watch.LeakCollections, in.client.pathOf(collection))
		in.loadDetectors(ctx, members)
	}
}

// readNamedDetectors reads those members of a collection of sensors or alarms whose ids speak of a leak.
// Many BMCs link to sensors that they do not serve, so a collection that is not found has none.
func (in *inspection) readNamedDetectors(ctx context.Context, collection link) {
	if collection == "" {
		return
	}
	members, err := detectorShape.listPlain(ctx, in.client, collection)
	if !isMissing(err) || len(members) > 0 {
		in.failed(err, hiddenByDetector)
	}
	members = slices.DeleteFunc(members, func(m member[sighting]) bool { return !containsFold(m.link.id(), "leak") })
	for _, m := range members {
		in.watch.LeakSensors = append(in.watch.LeakSensors, in.client.pathOf(m.link))
	}
	in.loadDetectors(ctx, members)
}

func (in *inspection) loadDetectors(ctx context.Context, members []member[sighting]) {
	detectors := in.loadParts(ctx, detectorShape, members, hiddenByDetector)
	for _, d := range detectors {
		if !d.absent {
			in.signs = append(in.signs, d.id+" "+string(d.Health))
		}
	}
	in.parts.add(detectors)
}
