package redfish

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/muster/muster/pkg/inventory"
)

// sighting is what one resource says of a part or a slot. One part may have several, which [partList] merges.
type sighting struct {
	inventory.Part

	// path is the resource's. It is "" for an entry in another resource's array.
	path string
	// label is the name that the BMC gives the place, if it gives one.
	id, name, label string
	// within is the place of the module on which label is printed, where several modules have the same labels.
	within string
	serial inventory.Serial
	// absent marks an empty slot.
	absent bool
	// stateDisabled is Status.State, whose meaning depends on the kind; see [sighting.part].
	stateDisabled bool
	// linked has the paths of other resources that stand for the same part, or for its owner.
	linked []string
	// children is an adapter's collection of ports, or a PCIe device's collection of functions.
	children link
	// firstFunction is set for a PCIe device that links to its functions one by one.
	firstFunction link
	// gpuType marks memory of a type that is made for GPUs.
	gpuType bool
	// views are the second listings in which the part has been found.
	views view
}

// partShape reads a resource that stands for one part.
func partShape(decode func(id string, n node) sighting, needs ...string) shape[sighting] {
	return shape[sighting]{needs: needs, decode: decode, refusesBlank: true}
}

// decodePart reads the properties that most schemas share.
func decodePart(kind inventory.PartKind, id string, n node) sighting {
	status := n.get("Status")
	state := status.get("State").text()
	s := sighting{
		Part: inventory.Part{
			Kind:         kind,
			Manufacturer: n.get("Manufacturer").partText(),
			Model:        n.get("Model").partText(),
			PartNumber:   n.get("PartNumber").partText(),
			Serial:       n.get("SerialNumber").partText(),
			Firmware:     n.get("FirmwareVersion").partText(),
			Health:       status.rolledUpHealth(),
			Disabled:     equalsFold(state, "UnavailableOffline") || n.get("Enabled").isFalse(),
		},
		id: id, name: n.get("Name").partText(), label: placeLabel(n),
		within: cmp.Or(n.get("PhysicalLocation", "PartLocationContext").text(),
			n.get("Location", "PartLocationContext").text()),
		absent: equalsFold(state, "Absent"), stateDisabled: equalsFold(state, "Disabled"),
	}
	s.serial = inventory.NormalizeSerial(s.Serial)
	if s.serial == "" {
		s.Serial = ""
	}
	if equalsFold(state, "Degraded") {
		s.Health = s.Health.Worse(inventory.HealthWarning)
	}
	return s
}

// partText is label, and also leaves out what firmware writes into the fields of an empty slot.
func (n node) partText() string {
	if !n.exists() {
		return ""
	}
	s := n.label()
	if equalsFold(s, "nil", "NO DIMM", "Empty", "Not Installed", "Not Present") {
		return ""
	}
	return s
}

// isNamed reports whether the resource says anything of what is fitted.
func (s *sighting) isNamed() bool {
	return s.Manufacturer != "" || s.Model != "" || s.PartNumber != "" || s.Serial != "" || s.CapacityBytes > 0
}

// asEmptyIfBare takes a resource that names no part and has no status for an empty slot.
func (s sighting) asEmptyIfBare(n node) sighting {
	stated := n.get("Status", "State").text() != "" || s.Health != inventory.HealthUnknown
	s.absent = s.absent || !stated && !s.isNamed()
	return s
}

// linkTo notes another resource of the same part. up is how many segments to drop from the link's path first.
func (s *sighting) linkTo(l link, up int) {
	path := l.path()
	for range up {
		path = parentPath(path)
	}
	if path != "" && len(s.linked) < maxPorts {
		s.linked = append(s.linked, path)
	}
}

func parentPath(path string) string { return path[:max(strings.LastIndexByte(path, '/'), 0)] }

// part returns the sighting as a part, without its location.
func (s *sighting) part() inventory.Part {
	part := s.Part
	switch {
	case !s.stateDisabled:
	case part.Kind != inventory.PartNIC && part.Kind != inventory.PartCard && part.Kind != inventory.PartBoard:
		part.Disabled = true
	default:
		// AMI and Supermicro call a sound adapter "Disabled" while it has no link or is not in use.
		part.Health = part.Health.Worse(inventory.HealthUnknown)
	}
	if part.Disabled {
		part.Health = part.Health.Worse(inventory.HealthWarning)
	}
	return part
}

// health reads a value of the Health enumeration.
func (n node) health() inventory.Health {
	switch {
	case n.isWord("OK"):
		return inventory.HealthOK
	case n.isWord("Warning"):
		return inventory.HealthWarning
	case n.isWord("Critical"):
		return inventory.HealthCritical
	}
	return inventory.HealthUnknown
}

// rolledUpHealth reads a Status: the resource's own health, and that of what it holds.
func (n node) rolledUpHealth() inventory.Health {
	return worseStated(n.get("Health").health(), n.get("HealthRollup").health())
}

// worseStated combines two statements about the same thing, of which either may be missing.
func worseStated(a, b inventory.Health) inventory.Health {
	switch {
	case a == inventory.HealthUnknown:
		return b
	case b == inventory.HealthUnknown:
		return a
	}
	return a.Worse(b)
}

// quantity reads a number that is not negative, in units of the given size. It is 0 for nonsense.
func (n node) quantity(unit float64) int64 {
	const limit = 1 << 53
	if !n.exists() {
		return 0
	}
	f, err := strconv.ParseFloat(n.raw(), 64)
	if scaled := f * unit; err == nil && scaled > 0 && scaled < limit {
		return int64(scaled)
	}
	return 0
}

// pcieLink reads a PCIeInterface.
func (n node) pcieLink() inventory.PCIeLink {
	if !n.isObject() {
		return inventory.PCIeLink{}
	}
	const widest = 32
	small := func(text string) int {
		i, err := strconv.Atoi(strings.TrimPrefix(text, "Gen"))
		if err != nil || i < 0 || i > widest {
			return 0
		}
		return i
	}
	return inventory.PCIeLink{
		Lanes: small(n.get("LanesInUse").raw()), MaxLanes: small(n.get("MaxLanes").raw()),
		Generation: small(n.get("PCIeType").raw()), MaxGeneration: small(n.get("MaxPCIeType").raw()),
	}
}

// absorb adds what another resource says of the same part.
func (s *sighting) absorb(other *sighting) {
	s.Manufacturer = cmp.Or(s.Manufacturer, other.Manufacturer)
	s.Model = cmp.Or(s.Model, other.Model)
	s.PartNumber = cmp.Or(s.PartNumber, other.PartNumber)
	s.Serial, s.serial = cmp.Or(s.Serial, other.Serial), cmp.Or(s.serial, other.serial)
	s.Firmware = cmp.Or(s.Firmware, other.Firmware)
	s.CapacityBytes = cmp.Or(s.CapacityBytes, other.CapacityBytes)
	s.Health = worseStated(s.Health, other.Health)
	s.Disabled = s.Disabled || other.Disabled
	s.stateDisabled = s.stateDisabled || other.stateDisabled
	// Of two widths the narrower counts, so that neither resource can hide a degraded link.
	narrower := other.PCIe.Lanes > 0 && (s.PCIe.Lanes == 0 || other.PCIe.Lanes < s.PCIe.Lanes)
	if narrower || s.PCIe == (inventory.PCIeLink{}) {
		s.PCIe = other.PCIe
	}
	s.linkTo(link(other.path), 0)
}
