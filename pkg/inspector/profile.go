package inspector

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/muster/muster/internal/bmc/baseline"
	"github.com/muster/muster/pkg/inventory"
)

// profile is what is compared of a machine, without anything that is its own, such as serials.
// The machines with one profile are a configuration. Each machine has two profiles: one of its hardware,
// among like machines, and one of its placement, among its rack-mates. It is stored as JSON.
type profile struct {
	Cohort cohort `json:"cohort"`

	// Layouts has an entry for each kind that was read whole, even if the machine has no such part.
	Layouts map[inventory.PartKind]layout `json:"layouts,omitempty"`
	Links   []link                        `json:"links,omitempty"`
	Traits  []trait                       `json:"traits,omitempty"`

	Switch string     `json:"switch,omitempty"`
	Slot   *slotClaim `json:"slot,omitempty"`
}

// cohort says which machines are compared with one another: those of a rack, or else like machines.
type cohort struct {
	Rack  string         `json:"rack,omitempty"`
	Kind  inventory.Kind `json:"kind,omitempty"`
	Model string         `json:"model,omitempty"`
	SKU   string         `json:"sku,omitempty"`
}

// layout is the parts of one kind: the capacity at each location, or 0 where there is none.
type layout map[string]int64

type link struct {
	Socket socket `json:"socket"`
	Lanes  int    `json:"lanes"`
}

// socket is what links must share to be compared. A card that can do fewer lanes is another card, and no bad link.
type socket struct {
	Kind     inventory.PartKind `json:"kind"`
	Location string             `json:"location"`
	MaxLanes int                `json:"max_lanes,omitempty"`
}

// trait is a difference that is only noted. It names no location, or makers' parts in every order
// would make each machine a configuration of its own.
type trait struct {
	Topic topic  `json:"topic"`
	Value string `json:"value"`
}

type topic struct {
	// What is "firmware", "part number" or "link speed".
	What string             `json:"what"`
	Kind inventory.PartKind `json:"kind,omitempty"`
	// Of is a part's model, or without a Kind the name of a member of the firmware inventory.
	Of string `json:"of,omitempty"`
}

// workingParts returns the parts of a kind, without those whose capacity the host cannot use.
func (m *machine) workingParts(kind inventory.PartKind) (parts []inventory.Part) {
	for _, p := range m.certainParts().Components {
		if p.Kind == kind && (!p.Disabled || !kind.MustWork()) {
			parts = append(parts, p)
		}
	}
	return parts
}

func (m *machine) layoutOf(kind inventory.PartKind) layout {
	l := layout{}
	for _, part := range m.workingParts(kind) {
		l[part.Location] = part.CapacityBytes
	}
	return l
}

// hardwareProfile goes by the parts as they were last seen for certain. It returns nil if they never were.
func (m *machine) hardwareProfile() *profile {
	if !m.wasReadRunning() {
		return nil
	}
	p := &profile{
		Cohort:  cohort{Kind: m.kind, Model: fold(m.report.Vendor) + "/" + fold(m.report.Model), SKU: m.skuID()},
		Layouts: map[inventory.PartKind]layout{},
	}
	for _, kind := range inventory.PartKinds() {
		// Boards are listed for their faults too, so their number says nothing.
		if kind == inventory.PartBoard || !m.certainParts().Whole(kind) {
			continue
		}
		p.Layouts[kind] = m.layoutOf(kind)
		for _, part := range m.workingParts(kind) {
			if part.PCIe.Lanes > 0 {
				p.Links = append(p.Links, link{socket{kind, part.Location, part.PCIe.MaxLanes}, part.PCIe.Lanes})
			}
			p.Traits = append(p.Traits, traitsOf(part)...)
		}
	}
	for _, f := range m.report.Firmware {
		if version := baseline.Impersonal(f.Version); version != "" && baseline.InUse(f) {
			p.Traits = append(p.Traits, trait{topic{What: "firmware", Of: baseline.CommonName(f)}, version})
		}
	}
	slices.SortFunc(p.Traits, func(a, b trait) int {
		return cmp.Or(strings.Compare(a.Topic.What, b.Topic.What), cmp.Compare(a.Topic.Kind, b.Topic.Kind),
			strings.Compare(a.Topic.Of, b.Topic.Of), strings.Compare(a.Value, b.Value))
	})
	p.Traits = slices.Compact(p.Traits)
	return p
}

func traitsOf(p inventory.Part) (traits []trait) {
	p.Model = baseline.Impersonal(p.Model)
	if number := cmp.Or(p.PartNumber, p.Model); number != "" {
		traits = append(traits, trait{topic{What: "part number", Kind: p.Kind}, number})
	}
	if p.Firmware != "" {
		traits = append(traits, trait{topic{"firmware", p.Kind, p.Model}, p.Firmware})
	}
	if p.PCIe.Generation > 0 { // an idle card lowers its speed to save power, so this is no defect
		traits = append(traits, trait{topic{"link speed", p.Kind, p.Model}, "Gen" + strconv.Itoa(p.PCIe.Generation)})
	}
	return traits
}

// placementProfile returns nil for a machine that has nothing to compare with rack-mates.
func (m *machine) placementProfile() *profile {
	p := &profile{Cohort: cohort{Rack: m.rack}, Switch: switchOf(m.circuitID), Slot: m.slotClaim()}
	if m.rack == "" || p.Switch == "" && p.Slot == nil {
		return nil
	}
	return p
}
