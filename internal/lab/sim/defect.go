package sim

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/muster/muster/internal/lab/sim/model"
	"github.com/muster/muster/pkg/inventory"
)

// Defect is a planted defect, and what acceptance must make of it.
type Defect struct {
	Kind DefectKind    `json:"kind"`
	MAC  inventory.MAC `json:"bmc_mac"`
	// Check must find it, and then either Rejects the machine or only notes it.
	Check   string `json:"check"`
	Rejects bool   `json:"rejects"`
	// Part is as it was before, and is zero for a defect of the whole machine.
	Part Part `json:"part,omitzero"`
}

func (d Defect) String() string {
	if d.Part.Location == "" {
		return fmt.Sprintf("%s on %s", d.Kind, d.MAC)
	}
	return fmt.Sprintf("%s at %s of %s", d.Kind, d.Part.Location, d.MAC)
}

// Plant gives the machine a defect. If that concerns a part, the fleet's seed picks the part.
func (b *BMC) Plant(kind DefectKind) (Defect, error) { return b.PlantAt(kind, "") }

// PlantAt is [BMC.Plant] for the part at a location.
func (b *BMC) PlantAt(kind DefectKind, location string) (Defect, error) {
	defer b.lock()()
	rule, err := ruleOf(kind)
	if err != nil {
		return Defect{}, err
	}
	d, planted := b.plant(rule, location)
	if !planted {
		return d, fmt.Errorf("%s %s has no place for the defect %s %s", b.model.Name, b.mac, kind, location)
	}
	return d, nil
}

func ruleOf(kind DefectKind) (defectRule, error) {
	i := slices.IndexFunc(defectRules, func(r defectRule) bool { return r.kind == kind })
	if i < 0 {
		return defectRule{}, fmt.Errorf("there is no defect %q: want one of %v", kind, DefectKinds())
	}
	return defectRules[i], nil
}

// plant reports false, and changes nothing, if the machine cannot have the defect. A part has at most one.
func (b *BMC) plant(rule defectRule, location string) (_ Defect, planted bool) {
	d := Defect{Kind: rule.kind, MAC: b.mac, Check: rule.check, Rejects: rule.rejects}
	if rule.suitsPart != nil {
		parts := slices.DeleteFunc(b.fittedParts(), func(c model.PartChange) bool {
			spoilt := slices.ContainsFunc(b.defects, func(d Defect) bool { return d.Part.Location == c.Part.Location })
			return spoilt || !rule.suitsPart(c.Part) || location != "" && location != c.Part.Location
		})
		if len(parts) == 0 {
			return Defect{}, false
		}
		part := parts[b.fleet.rand.IntN(len(parts))]
		d.Part = b.describePart(part)
		rule.spoilPart(&part)
		b.setPart(partState{PartChange: part})
	} else if location != "" || b.hasDefect(rule.kind) || !rule.suits(b) {
		return Defect{}, false
	}
	if rule.spoil != nil {
		rule.spoil(b)
	}
	b.defects = append(b.defects, d)
	return d, true
}

func (b *BMC) hasDefect(kind DefectKind) bool {
	return slices.ContainsFunc(b.defects, func(d Defect) bool { return d.Kind == kind })
}

// Mend ends all of the machine's defects. A part that was missing comes back with the serial that it had.
func (b *BMC) Mend() {
	defer b.lock()()
	for _, rule := range defectRules {
		if rule.mend != nil && b.hasDefect(rule.kind) {
			rule.mend(b)
		}
	}
	b.defects = nil
	for _, s := range b.parts {
		s.PartChange = model.PartChange{Part: s.Part, Missing: s.omitted, Serial: s.Serial}
		b.setPart(s)
	}
}

// PlantDefects plants n defects at random, each on a machine that has none yet, and never on a DPU.
// It takes the kinds in turn, by default all, and passes over a kind once no machine is left for it.
func (f *Fleet) PlantDefects(n int, among []*BMC, kinds ...DefectKind) ([]Defect, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(kinds) == 0 {
		kinds = DefectKinds()
	}
	var turns []defectRule
	for _, kind := range kinds {
		rule, err := ruleOf(kind)
		if err != nil {
			return nil, err
		}
		turns = append(turns, rule)
	}
	among = f.shuffled(among)
	var planted []Defect
	for len(planted) < n && len(turns) > 0 {
		rule := turns[0]
		turns = turns[1:]
		if d, ok := plantOnFirst(among, rule); ok {
			planted, turns = append(planted, d), append(turns, rule)
		}
	}
	if len(planted) < n {
		return planted, fmt.Errorf("the fleet has room for %d defects, not %d: %w", len(planted), n, errNoRoom)
	}
	return planted, nil
}

// PlantSome plants one defect of each of the kinds, or of as many as the machines have room for. So that
// every defect stands out, it takes only models that are common among them, and at most one machine in four.
func (f *Fleet) PlantSome(among []*BMC, kinds ...DefectKind) ([]Defect, error) {
	const common, oneIn = 8, 4
	ofModel := map[string]int{}
	for _, b := range among {
		ofModel[b.Model()]++
	}
	among = slices.DeleteFunc(slices.Clone(among), func(b *BMC) bool {
		return !b.hasEntry() || ofModel[b.Model()] < common
	})
	var planted []Defect
	for _, kind := range kinds {
		if len(planted) == len(among)/oneIn {
			break
		}
		one, err := f.PlantDefects(1, among, kind)
		if err != nil && !errors.Is(err, errNoRoom) {
			return planted, err
		}
		planted = append(planted, one...)
	}
	return planted, nil
}

var errNoRoom = errors.New("each defect needs a machine of its own that can have it")

func plantOnFirst(among []*BMC, rule defectRule) (_ Defect, planted bool) {
	for _, b := range among {
		if !b.hasEntry() || len(b.defects) > 0 {
			continue
		}
		if d, planted := b.plant(rule, ""); planted {
			return d, true
		}
	}
	return Defect{}, false
}

// Defects returns what is planted now, in the order of [Fleet.BMCs].
func (f *Fleet) Defects() []Defect {
	f.mu.Lock()
	defer f.mu.Unlock()
	var all []Defect
	for _, b := range f.bmcs {
		for _, d := range b.defects {
			d.MAC = b.mac // its board may have been replaced since
			all = append(all, d)
		}
	}
	return all
}

// vary gives the second configuration, and then defects, to as many machines as the options say.
func (f *Fleet) vary() error {
	hosts := f.Hosts()
	for _, b := range hosts[:int(math.Round(f.opts.SecondConfiguration*float64(len(hosts))))] {
		b.FitSecondConfiguration()
	}
	if f.opts.Defects == 0 {
		return nil
	}
	_, err := f.PlantDefects(f.opts.Defects, f.bmcs)
	return err
}
