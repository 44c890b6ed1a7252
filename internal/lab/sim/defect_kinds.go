package sim

import (
	"slices"

	"github.com/muster/muster/internal/lab/sim/model"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/inventory"
)

// DefectKind is something that can be wrong with delivered hardware, or with its entry.
type DefectKind string

// The defects for which a machine must be rejected. WrongSerial, WrongDPUSerial and WrongKind
// are mistakes in the entry, so they show only in the next [Fleet.Inventory].
const (
	MissingDIMM    DefectKind = "missing_dimm"
	MissingGPU     DefectKind = "missing_gpu"
	MissingDrive   DefectKind = "missing_drive"
	SmallDIMM      DefectKind = "small_dimm"
	NarrowLink     DefectKind = "narrow_link"
	CriticalPart   DefectKind = "critical_part"
	Leak           DefectKind = "leak"
	WrongSerial    DefectKind = "wrong_serial"
	WrongDPUSerial DefectKind = "wrong_dpu_serial"
	WrongKind      DefectKind = "wrong_kind"
	WrongSlot      DefectKind = "wrong_slot"
	WrongPort      DefectKind = "wrong_port"
	// OldFirmware shows only where the baselines of [WriteFirmware] are configured.
	OldFirmware DefectKind = "old_firmware"
)

// The defects that deserve only a note.
const (
	WarningPart     DefectKind = "warning_part"
	OtherFirmware   DefectKind = "other_firmware"
	OtherPartNumber DefectKind = "other_part_number"
	OtherSwitch     DefectKind = "other_switch"
)

// TakesPartOut reports whether the defect is a missing part, whose serial no BMC can then tell.
func (k DefectKind) TakesPartOut() bool {
	return k == MissingDIMM || k == MissingGPU || k == MissingDrive
}

// defectRule says where a kind of defect can be planted, how, and which check must find it.
type defectRule struct {
	kind    DefectKind
	check   string
	rejects bool

	// A defect of a part has suitsPart and spoilPart.
	suitsPart func(*model.Part) bool
	spoilPart func(*model.PartChange)
	// Any other has suits. If it is in the hardware and not in the entry, it has spoil and mend too.
	suits       func(*BMC) bool
	spoil, mend func(*BMC)
}

var defectRules = []defectRule{
	partDefect(MissingDIMM, "outlier", true, isKind(inventory.PartMemory), takeOut),
	partDefect(MissingGPU, "outlier", true, isKind(inventory.PartGPU), takeOut),
	partDefect(MissingDrive, "outlier", true, isKind(inventory.PartDrive), takeOut),
	partDefect(SmallDIMM, "outlier", true, isKind(inventory.PartMemory), func(c *model.PartChange) { c.HalfSize = true }),
	partDefect(NarrowLink, "outlier", true,
		func(p *model.Part) bool { return p.Lanes > 1 }, func(c *model.PartChange) { c.HalfWidth = true }),
	partDefect(CriticalPart, "health", true, canFail, fail(model.HealthCritical)),
	partDefect(Leak, "leak", true, isKind(inventory.PartLeakDetector), fail(model.HealthCritical)),
	{
		kind: WrongSerial, check: "identity", rejects: true,
		suits: func(b *BMC) bool { return b.hasEntry() && b.Serial != "" },
	},
	{
		// Where a host does not name its DPUs, a wrong serial in the entry only keeps it from being paired.
		kind: WrongDPUSerial, check: "identity", rejects: true,
		suits: func(b *BMC) bool { return len(b.DPUs) > 0 && !b.model.OmitsDPUs },
	},
	{
		// A host that is listed as something else would hold back its DPUs, which are sound.
		kind: WrongKind, check: "identity", rejects: true,
		suits: func(b *BMC) bool { return b.hasEntry() && len(b.cards) == 0 },
	},
	{
		kind: WrongSlot, check: "placement", rejects: true,
		suits: func(b *BMC) bool { return b.Kind == inventory.KindHost && b.position > 0 },
		spoil: func(b *BMC) { b.tray = uint8((int(b.tray) + 1 + b.fleet.rand.IntN(rackTrays-1)) % rackTrays) },
		mend:  func(b *BMC) { b.tray = uint8(slices.Index(trayPositions[:], b.position)) },
	},
	{
		kind: WrongPort, check: "placement", rejects: true, suits: (*BMC).isOnItsPort,
		spoil: func(b *BMC) { b.moveCable(b.fleet.sparePort(b.plannedPort.leaf)) }, mend: (*BMC).restoreCable,
	},
	{
		kind: OldFirmware, check: "firmware", rejects: true,
		suits: func(b *BMC) bool { return b.hasEntry() && len(b.model.Firmware) > 0 },
		spoil: func(b *BMC) { b.runFirst(b.model.Firmware[0].Old) },
		mend:  func(b *BMC) { b.runFirst(b.model.Firmware[0].Current) },
	},

	partDefect(WarningPart, "health", false, canFail, fail(model.HealthWarning)),
	partDefect(OtherFirmware, "outlier", false,
		func(p *model.Part) bool { return p.HasFirmware }, func(c *model.PartChange) { c.OtherFirmware = true }),
	partDefect(OtherPartNumber, "outlier", false,
		func(p *model.Part) bool { return p.HasPartNumber }, func(c *model.PartChange) { c.OtherPartNumber = true }),
	{
		kind: OtherSwitch, check: "placement", suits: func(b *BMC) bool { return b.isOnItsPort() && b.position > 0 },
		spoil: func(b *BMC) { b.moveCable(b.fleet.sparePort(b.fleet.newLeaf())) }, mend: (*BMC).restoreCable,
	},
}

// DefectKinds returns every kind: first those that reject.
func DefectKinds() []DefectKind {
	return column.Of(defectRules, func(r defectRule) DefectKind { return r.kind })
}

func partDefect(
	kind DefectKind, check string, rejects bool, suits func(*model.Part) bool, spoil func(*model.PartChange),
) defectRule {
	return defectRule{kind: kind, check: check, rejects: rejects, suitsPart: suits, spoilPart: spoil}
}

func isKind(kind inventory.PartKind) func(*model.Part) bool {
	return func(p *model.Part) bool { return p.Kind == kind }
}

// canFail leaves out leak detectors, whose fault is a leak.
func canFail(p *model.Part) bool { return p.Kind != inventory.PartLeakDetector }

func takeOut(c *model.PartChange) { c.Missing = true }

func fail(health string) func(*model.PartChange) {
	return func(c *model.PartChange) { c.Health = health }
}

func (b *BMC) hasEntry() bool { return b.Kind != inventory.KindDPU }

// runFirst sets the version of the model's first component, which is the BMC's own firmware.
func (b *BMC) runFirst(version string) {
	for _, part := range b.model.Firmware[0].Parts() {
		b.versions = b.versions.With(part, version)
	}
}
