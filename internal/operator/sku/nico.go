package sku

import (
	"maps"
	"slices"

	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/inventory"
)

// nicoSKU takes from one of NICo's SKUs what a BMC can confirm. NICo describes a machine as its operating
// system sees it, with other names for models, virtual disks among the drives, and a device for each port.
func (r *reader) nicoSKU(index int, t table) inventory.SKU {
	id, _ := t.values["id"].(string) // Any other type is reported below.
	t.where = placeOf(index, id)
	s := inventory.SKU{Name: r.str(t, "id"), Description: r.str(t, "description")}
	var leftOut []string
	for _, components := range r.tables(t, "components") {
		for _, key := range slices.Sorted(maps.Keys(components.values)) {
			switch key {
			case "chassis":
				for _, chassis := range r.tables(components, key) {
					s.Model = r.str(chassis, "model")
				}
			case "cpus":
				r.addNICoParts(&s, inventory.PartCPU, r.tables(components, key))
			case "gpus":
				r.addNICoParts(&s, inventory.PartGPU, r.tables(components, key))
			case "memory":
				r.addNICoParts(&s, inventory.PartMemory, r.tables(components, key))
			default:
				if len(listOf(components.values[key])) > 0 {
					leftOut = append(leftOut, text.Clean(key, maxText))
				}
			}
		}
	}
	// Warnings of one field are counted as one, so the SKU stands in its place.
	r.Warn("", t.where, "it is NICo's, so these are left out and not checked: %s; "+
		"`muster sku create` makes a full SKU from a good machine",
		text.List(append(leftOut, "the models of CPUs and GPUs")))
	return s
}

func (r *reader) addNICoParts(s *inventory.SKU, kind inventory.PartKind, groups []table) {
	for _, group := range groups {
		line := inventory.SKUPart{Kind: kind}
		if kind == inventory.PartMemory {
			const mostMiB = 1 << 30
			size := r.number(group, "capacity_mb")
			if size <= 0 || size > mostMiB {
				r.Fail(group.where, "capacity_mb", "is missing, or is no size of memory")
			}
			line.CapacityBytes = size << 20
		}
		i := slices.IndexFunc(s.Parts, func(other inventory.SKUPart) bool { return alike(line, other) })
		if i < 0 {
			i, s.Parts = len(s.Parts), append(s.Parts, line)
		}
		s.Parts[i].Count += r.count(group)
		if len(s.Parts) > maxParts {
			return
		}
	}
}
