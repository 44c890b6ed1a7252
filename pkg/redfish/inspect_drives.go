package redfish

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/inventory"
)

// storage is a Storage: a controller, and the drives behind it.
type storage struct {
	health inventory.Health
	drives []link
}

var (
	storageShape = shape[storage]{needs: []string{"Drives"}, refusesBlank: true, decode: decodeStorage}
	driveShape   = partShape(decodeDrive, "Status", "CapacityBytes", "SerialNumber")

	// inlinedDrivesShape reads a Storage whose drives $expand may have inlined.
	inlinedDrivesShape = shape[[]member[sighting]]{decode: func(_ string, n node) []member[sighting] {
		drives := listing[sighting]{shape: driveShape, samples: map[int]*sample{}}
		for item := range n.get("Drives").items() {
			if target := item.link(); target != "" && len(drives.members) <= maxMembers {
				drives.members = append(drives.members, drives.member(target, item))
			}
		}
		return drives.members
	}}
	simpleStorageShape = shape[[]sighting]{needs: []string{"Devices"}, refusesBlank: true, decode: decodeSimpleStorage}
)

func decodeStorage(_ string, n node) storage {
	s := storage{health: n.get("Status").rolledUpHealth(), drives: n.get("Drives").links()}
	for controller := range n.get("StorageControllers").items() {
		s.health = worseStated(s.health, controller.get("Status").rolledUpHealth())
	}
	return s
}

// decodeDrive gives no kind to the BMC's virtual media, or to a backplane that is listed among its drives.
func decodeDrive(id string, n node) sighting {
	s := decodePart(inventory.PartDrive, id, n)
	s.CapacityBytes = n.get("CapacityBytes").quantity(1)
	s.Firmware = cmp.Or(s.Firmware, n.get("Revision").partText())
	for location := range n.get("Location").items() {
		s.label = cmp.Or(s.label, location.get("Info").partText())
	}
	for _, function := range n.get("Links", "PCIeFunctions").links() {
		s.linkTo(function, 2)
	}
	if n.get("FailurePredicted").isTrue() {
		s.Health = s.Health.Worse(inventory.HealthWarning)
	}
	isBackplane := s.CapacityBytes == 0 && s.Serial == "" && hasPrefixFold(s.name, "backplane")
	if isBackplane || containsFold(s.Model, "virtual cd", "virtual hdisk", "virtual floppy", "virtual media") {
		s.Kind = ""
	}
	return s.asEmptyIfBare(n)
}

func hasPrefixFold(s, prefix string) bool {
	return len(s) >= len(prefix) && equalsFold(s[:len(prefix)], prefix)
}

func decodeSimpleStorage(id string, n node) (drives []sighting) {
	for device := range n.get("Devices").items() {
		if len(drives) <= maxParts {
			drives = append(drives, decodeDrive(id, device))
		}
	}
	return drives
}

func onlyDrives(found []sighting) []sighting {
	return slices.DeleteFunc(found, func(s sighting) bool { return s.Kind != inventory.PartDrive })
}

// readDrives reads the drives of each controller and of each chassis. SimpleStorage repeats
// them without serials, so it is read only where there is nothing else.
func (in *inspection) readDrives(ctx context.Context) {
	// unserved is why a Storage collection is linked but not there, for which SimpleStorage may make up.
	var unserved error
	for _, system := range in.systems {
		if system.storage == "" {
			continue
		}
		members, err := storageShape.list(ctx, in.client, system.storage)
		if len(members) == 0 && system.simpleStorage != "" && (isMissing(err) || errors.Is(err, errBlank)) {
			unserved = err
			continue
		}
		in.failed(err, hiddenByDrive)
		for _, m := range loadMembers(ctx, in, storageShape, members, hiddenByDrive) {
			in.noteFault(m.value.health)
			drives := in.listDrives(ctx, m.link, m.value.drives)
			in.parts.add(onlyDrives(in.loadParts(ctx, driveShape, drives, hiddenByDrive)))
		}
	}
	in.readChassisDrives(ctx)
	if in.parts.has(inventory.PartDrive) || in.unread[inventory.PartDrive] != nil {
		in.failed(unserved, hiddenByDrive)
		return
	}
	controllers := in.readSimpleStorage(ctx)
	// An old BMC may link to Storage and know of no controller at all. An AMI BMC may leave Storage
	// blank and list its drives in SimpleStorage alone. Anything else is a failed read.
	knowsNone := isMissing(unserved) && controllers == 0
	listsThemThere := errors.Is(unserved, errBlank) && in.parts.has(inventory.PartDrive)
	if !knowsNone && !listsThemThere {
		in.failed(unserved, hiddenByDrive)
	}
}

func (in *inspection) readChassisDrives(ctx context.Context) {
	for _, ch := range in.chassis {
		members := listMembers(ctx, in, driveShape, ch.drives, hiddenByDrive)
		for i, m := range members {
			known := in.parts.index(len(in.parts.fitted), func(s *sighting) bool { return s.path == m.link.path() })
			if known >= 0 {
				members[i].value, members[i].loaded = in.parts.fitted[known], true
			}
		}
		in.parts.merge(onlyDrives(in.loadParts(ctx, driveShape, members, hiddenByDrive)), viewChassisDrives)
	}
}

// listDrives returns a controller's drives, inlined if that saves requests and the BMC can do it.
func (in *inspection) listDrives(ctx context.Context, controller link, drives []link) []member[sighting] {
	const worthExpanding = 3
	members := distinct(column.Of(drives, func(l link) member[sighting] { return member[sighting]{link: l} }))
	if in.client.expand == "" || len(members) < worthExpanding {
		return members
	}
	inlined, err := inlinedDrivesShape.fetch(ctx, in.client, controller.withQuery(in.client.expand))
	if hasClass(err, ClassTimeout, ClassUnreachable) {
		in.client.expand = "" // or each controller would cost another wait
	}
	if !mayBlameExpand(ctx, err) {
		in.failed(err, hiddenByDrive)
	}
	// The plain list says which drives there are, in case $expand leaves out one that it cannot read.
	for i, m := range members {
		j := slices.IndexFunc(inlined, func(other member[sighting]) bool { return other.link.path() == m.link.path() })
		if j >= 0 {
			members[i] = inlined[j]
		}
	}
	return members
}

// readSimpleStorage returns how many controllers are listed.
func (in *inspection) readSimpleStorage(ctx context.Context) (controllers int) {
	for _, system := range in.systems {
		members := listMembers(ctx, in, simpleStorageShape, system.simpleStorage, hiddenByDrive)
		controllers += len(members)
		for _, m := range loadMembers(ctx, in, simpleStorageShape, members, hiddenByDrive) {
			in.parts.add(in.withinLimit(onlyDrives(m.value)))
		}
	}
	return controllers
}
