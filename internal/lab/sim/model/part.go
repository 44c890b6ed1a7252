package model

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/muster/muster/internal/lab/sim/tree"
	"github.com/muster/muster/pkg/inventory"
)

// Part is a piece of a model's hardware that can be taken out, swapped or broken. A DPU is none: it has its own BMC.
type Part struct {
	Kind inventory.PartKind
	// Location is the BMC's label for its place, and is unique within the machine.
	Location string
	// Serial is the zero Slot for a part that shows none.
	Serial        tree.Slot
	CapacityBytes int64
	// Lanes is the width of its PCIe link, or 0 if the BMC shows none.
	Lanes                      int
	HasFirmware, HasPartNumber bool

	// uris show the part. One with a fragment is an item of a list in a larger resource.
	uris []string
	// attached are the resources that go when the part does, such as a GPU's own memory.
	attached []string
	// keepsSlot is set where the BMC lists the empty slot of a missing part.
	keepsSlot bool
	// shownAt has the paths, in lower case, of all resources that differ when the part does.
	shownAt map[string]bool
}

// partKey holds a [mark] in a body, from when the body is built until its site is.
const partKey = "@part"

// mark says which part a body shows.
type mark struct {
	kind                inventory.PartKind
	location            string
	keepsSlot, attached bool
}

// takeParts removes the marks from the bodies, and returns the parts by kind and location.
func (d docs) takeParts(system string) []*Part {
	byLocation, byURI := map[string]*Part{}, map[string]*Part{}
	var parts []*Part
	for _, uri := range d.paths() {
		for _, body := range withItems(d[uri]) {
			m, marked := body[partKey].(mark)
			if !marked {
				continue
			}
			delete(body, partKey)
			p := byLocation[m.location]
			if p == nil {
				p = &Part{Kind: m.kind, Location: m.location, shownAt: map[string]bool{strings.ToLower(system): true}}
				byLocation[m.location], parts = p, append(parts, p)
			}
			p.learn(body, m)
			byURI[text(body, "@odata.id")] = p
			for above := uri; above != Root; above = path.Dir(above) {
				p.shownAt[strings.ToLower(above)] = true
			}
		}
	}
	for uri, body := range d {
		for _, item := range slices.Concat(withItems(body), withItems(child(body, "Links"))) {
			if p := byURI[text(item, "@odata.id")]; p != nil {
				p.shownAt[strings.ToLower(uri)] = true
			}
		}
	}
	kinds := inventory.PartKinds()
	slices.SortStableFunc(parts, func(a, b *Part) int { return slices.Index(kinds, a.Kind) - slices.Index(kinds, b.Kind) })
	return parts
}

// learn notes what one of the part's bodies shows of it.
func (p *Part) learn(body object, m mark) {
	if m.attached {
		p.attached = append(p.attached, text(body, "@odata.id"))
		return
	}
	p.uris = append(p.uris, text(body, "@odata.id"))
	p.keepsSlot = p.keepsSlot || m.keepsSlot
	_, serial, _, _ := tree.Cut(text(body, "SerialNumber"))
	p.Serial = cmp.Or(p.Serial, serial)
	p.CapacityBytes = cmp.Or(p.CapacityBytes, number(body, "CapacityBytes"), number(body, "CapacityMiB")<<20)
	p.Lanes = cmp.Or(p.Lanes, int(number(pcieInterface(body), "LanesInUse")))
	p.HasFirmware = p.HasFirmware || firmwareKey(body) != ""
	p.HasPartNumber = p.HasPartNumber || text(body, "PartNumber") != ""
}

// withItems returns a body, and then the objects in its lists.
func withItems(body object) []object {
	all := []object{body}
	for _, key := range slices.Sorted(maps.Keys(body)) {
		for _, item := range list(body, key) {
			if o, ok := item.(object); ok {
				all = append(all, o)
			}
		}
	}
	return all
}

// pcieInterface returns the link of a PCIe device, a processor or a network adapter, or nil.
func pcieInterface(body object) object {
	if controllers := list(body, "Controllers"); len(controllers) > 0 {
		body, _ = controllers[0].(object)
	}
	if pcie := child(body, "SystemInterface", "PCIe"); pcie != nil {
		return pcie
	}
	return child(body, "PCIeInterface")
}

// firmwareKey returns the property that has the version of a part's firmware, or "".
func firmwareKey(body object) string {
	for _, key := range []string{"FirmwareVersion", "Revision"} {
		if text(body, key) != "" {
			return key
		}
	}
	return ""
}

// number returns a whole number from a body that was built or decoded, or 0.
func number(o object, key string) int64 {
	if n, ok := o[key].(int); ok {
		return int64(n)
	}
	n, _ := Attribute(o[key]).(int64)
	return n
}
