package redfish

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/muster/muster/pkg/inventory"
)

// partsSystem is a ComputerSystem, and where it lists its parts.
type partsSystem struct {
	system

	health inventory.Health
	// watched is the system's part of the digest.
	watched                                    rollup
	processors, memory, storage, simpleStorage link
}

var partsSystemShape = shape[partsSystem]{refusesBlank: true, decode: func(id string, n node) partsSystem {
	s := partsSystem{
		system: system{
			id: id, systemType: n.get("SystemType").text(), power: n.get("PowerState").power(),
			pcieDevices: n.get("PCIeDevices").links(), pcieCollection: n.get("PCIeDevices").link(),
			chassis: n.get("Links", "Chassis").links(),
		},
		health: n.get("Status").rolledUpHealth(), watched: rollupOf(n),
		processors: n.get("Processors").link(), memory: n.get("Memory").link(),
		storage: n.get("Storage").link(), simpleStorage: n.get("SimpleStorage").link(),
	}
	s.inPOST, s.pastPOST = postState(n)
	for _, summary := range []string{"ProcessorSummary", "MemorySummary"} {
		if health := n.get(summary, "Status").rolledUpHealth(); health.IsFault() {
			s.health = s.health.Worse(health)
		}
	}
	return s
}}

// readSystems reads the host system, and the systems of its GPU baseboards.
func (in *inspection) readSystems(ctx context.Context) {
	if in.report.SystemPath == "" {
		return
	}
	everything := inventory.PartKinds()
	if !in.readSystem(ctx, link(in.report.SystemPath)) {
		return
	}
	in.machineHealth = in.systems[0].health
	if in.report.Kind != inventory.KindHost {
		return
	}
	members, err := partsSystemShape.listPlain(ctx, in.client, in.root.systems)
	in.failed(err, everything)
	for _, m := range members {
		id := m.link.id()
		isHost := in.client.pathOf(m.link) == in.report.SystemPath
		if !isHost && !isDPUSystem(id) && !slices.Contains(in.report.OtherSystems, id) {
			in.readSystem(ctx, m.link)
		}
	}
}

// readSystem reports whether the system could be read.
func (in *inspection) readSystem(ctx context.Context, l link) bool {
	s, err := partsSystemShape.fetch(ctx, in.client, l)
	if in.failed(err, inventory.PartKinds()) {
		return false
	}
	if len(in.systems) == 0 || equalsFold(s.systemType, "", "Physical") {
		in.systems = append(in.systems, s)
		in.noteFault(s.health)
		in.watchRollup(l, s.watched)
	}
	return true
}

var processorShape = partShape(decodeProcessor, "Status", "ProcessorType", "SerialNumber")

// decodeProcessor gives no kind to what is not a part of its own: a core, or the BMC's video controller.
func decodeProcessor(id string, n node) sighting {
	s := decodePart("", id, n)
	s.label = cmp.Or(s.label, n.get("Socket").partText())
	if isNumber(s.label) {
		s.label = ""
	}
	s.PCIe = n.get("SystemInterface", "PCIe").pcieLink()
	s.linkTo(n.get("Links", "PCIeDevice").link(), 0)
	switch kind := n.get("ProcessorType").text(); {
	case equalsFold(kind, "Core", "Thread", "Partition") || isConsoleName(s.Manufacturer+" "+s.Model):
	case equalsFold(kind, "GPU"), kind == "" && containsFold(id, "gpu"),
		equalsFold(kind, "Accelerator") && makesGPUs(s.Manufacturer):
		s.Kind = inventory.PartGPU
	case equalsFold(kind, "CPU", ""):
		s.Kind = inventory.PartCPU
		s = s.asEmptyIfBare(n)
	default:
		s.Kind = inventory.PartCard
	}
	return s
}

func (in *inspection) readProcessors(ctx context.Context) {
	for i, system := range in.systems {
		found := in.readParts(ctx, processorShape, system.processors, hiddenByProcessor)
		in.addFromSystem(i, slices.DeleteFunc(found, func(s sighting) bool { return s.Kind == "" }))
	}
}

// addFromSystem takes the parts that the system with this index lists.
func (in *inspection) addFromSystem(index int, found []sighting) {
	if index == 0 {
		in.parts.add(found)
	} else {
		in.parts.merge(found, viewBaseboard)
	}
}

var memoryShape = partShape(decodeMemory, "Status", "CapacityMiB", "SerialNumber")

func decodeMemory(id string, n node) sighting {
	s := decodePart(inventory.PartMemory, id, n)
	s.CapacityBytes = n.get("CapacityMiB").quantity(1 << 20)
	s.Firmware = n.get("FirmwareRevision").partText()
	s.gpuType = containsFold(n.get("MemoryDeviceType").text(), "hbm", "gddr")
	for _, processor := range n.get("Links", "Processors").links() {
		s.linkTo(processor, 0)
	}
	if n.get("MemoryType").isWord("Cache") {
		s.Kind = ""
	}
	// Some BMCs give an empty slot a state other than Absent.
	s.absent = s.absent || s.CapacityBytes == 0 && s.Serial == "" && s.PartNumber == "" && !s.Health.IsFault()
	return s
}

// readMemory lists the system memory. A fault of a GPU's own memory is a fault of the GPU.
func (in *inspection) readMemory(ctx context.Context) {
	if in.unread[inventory.PartGPU] != nil {
		in.failed(in.unread[inventory.PartGPU], hiddenByMemory) // a GPU that was not read may own any of it
	}
	for i, system := range in.systems {
		var modules []sighting
		for _, s := range in.readParts(ctx, memoryShape, system.memory, hiddenByMemory) {
			gpu := in.parts.index(len(in.parts.fitted), s.isMemoryOf)
			// HBM under the host system may be a CPU's, and then it is system memory.
			ofAGPU := gpu >= 0 || containsFold(s.id, "gpu") || s.gpuType && i > 0
			switch {
			case !ofAGPU && s.Kind != "":
				s.linked = nil
				modules = append(modules, s)
			case !s.Health.IsFault() || s.absent:
			case gpu >= 0:
				in.parts.fitted[gpu].Health = in.parts.fitted[gpu].Health.Worse(s.Health)
			default:
				in.noteFault(s.Health)
			}
		}
		in.addFromSystem(i, modules)
	}
}

// isMemoryOf reports whether part is a GPU, and s its memory.
func (s *sighting) isMemoryOf(part *sighting) bool {
	return part.Kind == inventory.PartGPU &&
		(slices.Contains(s.linked, part.path) || !isNumber(part.id) && strings.HasPrefix(s.id, part.id+"_"))
}
