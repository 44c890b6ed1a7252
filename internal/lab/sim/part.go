package sim

import (
	"fmt"
	"slices"

	"github.com/muster/muster/internal/lab/sim/model"
	"github.com/muster/muster/internal/lab/sim/tree"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/pkg/inventory"
)

// Part is a part of one machine. Serial is empty where the BMC shows none.
type Part struct {
	Kind          inventory.PartKind `json:"kind"`
	Location      string             `json:"location"`
	Serial        string             `json:"serial,omitempty"`
	CapacityBytes int64              `json:"capacity_bytes,omitempty"`
}

// partState is how one machine's part differs from its model's.
type partState struct {
	model.PartChange
	// omitted is set for a part that the machine was ordered without.
	omitted bool
}

// Parts returns what is fitted, even if the BMC does not show it now. It leaves out DPUs, boards and
// the cards on which no defect can be planted. A replayed machine has none.
func (b *BMC) Parts() []Part {
	defer b.lock()()
	return column.Of(b.fittedParts(), b.describePart)
}

// SwapPart puts a sound part with a new serial in a location, whether or not that was empty, and returns it.
func (b *BMC) SwapPart(location string) (Part, error) {
	defer b.lock()()
	parts := b.modelParts()
	i := slices.IndexFunc(parts, func(p *model.Part) bool { return p.Location == location })
	if i < 0 {
		return Part{}, fmt.Errorf("a %s has no part at %q", b.model.Name, location)
	}
	b.swaps++
	spare := model.PartChange{Part: parts[i]}
	if parts[i].Serial.Field != 0 {
		spare.Serial = string(b.id.appendCode(fmt.Appendf(nil, "R%04d", b.swaps)))
	}
	b.setPart(partState{PartChange: spare})
	b.defects = slices.DeleteFunc(b.defects, func(d Defect) bool { return d.Part.Location == location })
	return b.describePart(spare), nil
}

// FitSecondConfiguration makes the machine a sound one that was ordered with half of
// the drives or, if its model has only one, half of the memory.
func (b *BMC) FitSecondConfiguration() {
	defer b.lock()()
	ofKind := func(kind inventory.PartKind) []*model.Part {
		return slices.DeleteFunc(slices.Clone(b.modelParts()), func(p *model.Part) bool { return p.Kind != kind })
	}
	parts := ofKind(inventory.PartDrive)
	if len(parts) < 2 {
		parts = ofKind(inventory.PartMemory)
	}
	for i := 1; i < len(parts); i += 2 {
		b.setPart(partState{PartChange: model.PartChange{Part: parts[i], Missing: true}, omitted: true})
	}
}

func (b *BMC) modelParts() []*model.Part { return b.site().Parts }

// fittedParts returns each part that is not missing, as it is now.
func (b *BMC) fittedParts() []model.PartChange {
	var fitted []model.PartChange
	for _, p := range b.modelParts() {
		now := model.PartChange{Part: p}
		if i := b.partIndex(p); i >= 0 {
			now = b.parts[i].PartChange
		}
		if !now.Missing {
			fitted = append(fitted, now)
		}
	}
	return fitted
}

// partIndex compares locations, since each shape of a model has parts of its own.
func (b *BMC) partIndex(p *model.Part) int {
	return slices.IndexFunc(b.parts, func(s partState) bool { return s.Part.Location == p.Location })
}

// setPart changes a copy of the list, since answers in flight still read the old one.
func (b *BMC) setPart(s partState) {
	b.parts = slices.Clone(b.parts)
	if i := b.partIndex(s.Part); i >= 0 {
		b.parts[i] = s
	} else {
		b.parts = append(b.parts, s)
	}
}

func (b *BMC) describePart(c model.PartChange) Part {
	p := Part{Kind: c.Part.Kind, Location: c.Part.Location, Serial: c.Serial, CapacityBytes: c.CapacityBytes()}
	if p.Serial == "" && c.Part.Serial.Field != 0 {
		p.Serial = string(b.view(b.site()).AppendSlot(nil, c.Part.Serial))
	}
	return p
}

// withParts returns a resource as the machine's own parts make it, or nil if it has gone with one.
func (v *view) withParts(path string, resource *tree.Resource) *tree.Resource {
	var body object
	for _, s := range v.parts {
		if resource == nil || !s.Touches(path) {
			continue
		}
		if body == nil {
			body = v.decoded(resource)
		}
		if !s.Apply(body) {
			return nil
		}
	}
	if body == nil {
		return resource
	}
	return tree.Compile(body)
}
