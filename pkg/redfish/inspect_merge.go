package redfish

import (
	"slices"

	"github.com/muster/muster/pkg/inventory"
)

// This file decides which resources stand for the same part. It does no I/O.

// view is a listing that may repeat parts which are already known.
type view uint8

const (
	// viewBaseboard is the system of a GPU baseboard, which may repeat the host's CPUs and memory.
	viewBaseboard view = 1 << iota
	viewChassisDrives
	viewPCIe
)

// partList holds each part of a machine once.
type partList struct {
	fitted []sighting
	// shown has the kinds of which a part or an empty slot was seen.
	shown partKinds
}

func (l *partList) has(kind inventory.PartKind) bool {
	return slices.ContainsFunc(l.fitted, func(s sighting) bool { return s.Kind == kind })
}

// index returns the first of the first n parts that matches, or -1.
func (l *partList) index(n int, matches func(*sighting) bool) int {
	for i := range n {
		if matches(&l.fitted[i]) {
			return i
		}
	}
	return -1
}

// withoutSlots notes the kinds of found, and leaves out the empty slots.
func (l *partList) withoutSlots(found []sighting) []sighting {
	for i := range found {
		if kind := found[i].Kind; kind != "" && !slices.Contains(l.shown, kind) {
			l.shown = append(l.shown, kind)
		}
	}
	return slices.DeleteFunc(found, func(s sighting) bool { return s.absent })
}

// add takes the members of one collection. They are distinct even if they share a serial, as two
// controllers on one board do. A member may still repeat one of another collection, as a dual-port drive does.
func (l *partList) add(found []sighting) {
	earlier := len(l.fitted)
	for _, s := range l.withoutSlots(found) {
		i := l.index(earlier, func(known *sighting) bool {
			placesDiffer := known.label != "" && s.label != "" && known.label != s.label
			return known.Kind == s.Kind && (samePath(known, &s) || sameSerial(known, &s) && !placesDiffer)
		})
		if i >= 0 {
			l.fitted[i].absorb(&s)
		} else {
			l.fitted = append(l.fitted, s)
		}
	}
}

// merge takes a second listing. What it cannot match is a further part, unless a known part that is still
// unmatched could be the same. A fault is never dropped, even at the price of listing its part twice.
func (l *partList) merge(found []sighting, v view) {
	rest := l.match(found, v)
	known := len(l.fitted)
	for _, s := range rest {
		mayRepeat := l.index(known, func(part *sighting) bool {
			// An iDRAC gives a drive's PCIe device Dell's own serial, and the drive its maker's.
			serialsTell := v != viewPCIe || s.Kind != inventory.PartDrive
			return part.Kind == s.Kind && part.views&v == 0 && (!serialsTell || !serialsDiffer(part, &s))
		}) >= 0
		if !mayRepeat || s.Health.IsFault() {
			s.views |= v
			l.fitted = append(l.fitted, s)
		}
	}
}

// sameness are the signs that two resources are one part, the surest first.
var sameness = []struct {
	holds func(a, b *sighting) bool
	// repeats lets a part match several resources of one listing, as a card with two PCIe devices does.
	repeats bool
}{{samePath, true}, {areLinked, true}, {sameSerial, true}, {linkedByID, false}, {samePlace, false}}

// match merges the sightings that are known parts, and returns the others.
func (l *partList) match(found []sighting, v view) []sighting {
	found = l.withoutSlots(found)
	for _, sign := range sameness {
		rest := found[:0]
		for j := range found {
			s := &found[j]
			fits := func(part *sighting) bool { return kindsAgree(part, s) && sign.holds(part, s) }
			i := l.index(len(l.fitted), func(part *sighting) bool { return part.views&v == 0 && fits(part) })
			if i < 0 && sign.repeats {
				i = l.index(len(l.fitted), fits)
			}
			if i < 0 {
				rest = append(rest, *s)
				continue
			}
			l.fitted[i].absorb(s)
			l.fitted[i].views |= v
		}
		found = rest
	}
	return found
}

// kindsAgree lets a PCIe device whose kind is not known yet be any part that sits on the bus.
func kindsAgree(part, s *sighting) bool {
	return part.Kind == s.Kind || s.Kind == "" && slices.Contains(hiddenByPCIe, part.Kind)
}

func samePath(a, b *sighting) bool { return a.path != "" && a.path == b.path }

func areLinked(a, b *sighting) bool {
	return slices.Contains(a.linked, b.path) || slices.Contains(b.linked, a.path)
}

func sameSerial(a, b *sighting) bool { return a.serial != "" && a.serial == b.serial }

func serialsDiffer(a, b *sighting) bool {
	return a.serial != "" && b.serial != "" && a.serial != b.serial
}

// linkedByID follows a link to a PCIe device that the BMC serves both under the system and under a chassis.
func linkedByID(part, device *sighting) bool {
	if device.Kind != "" {
		return false
	}
	tail := device.path[len(parentPath(parentPath(device.path))):]
	return slices.ContainsFunc(part.linked, func(path string) bool {
		return path[len(parentPath(parentPath(path))):] == tail
	})
}

func samePlace(a, b *sighting) bool {
	sameName := a.label != "" && a.label == b.label || a.id == b.id && !isNumber(a.id)
	return a.Kind == b.Kind && sameName && !serialsDiffer(a, b)
}
