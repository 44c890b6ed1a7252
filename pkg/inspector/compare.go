package inspector

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/muster/muster/pkg/inventory"
)

// This file compares the configurations of like machines. It sees only their profiles and how many members each
// has, so its result cannot depend on the order in which machines were read. Each kind of part and each link
// is compared by itself, so that one defect neither hides another nor takes a machine's vote from the rest.

// Machines that have less than the rest are defects, unless too many agree for that to be chance.
const (
	// several is the least number that can be a configuration of their own.
	several = 3
	// Any difference is a configuration if one in commonShare of like machines has it.
	commonShare = 10
	// One part can fail alike in many machines of a large site. A quarter of a kind's parts hardly can,
	// so for that one in wholesaleShare is enough.
	wholesaleShare = 400
)

// members counts machines by rack.
type members map[string]int

func (m members) total() (n int) {
	for _, count := range m {
		n += count
	}
	return n
}

func (m members) add(other members) {
	for rack, n := range other {
		m[rack] += n
	}
}

// variant is the machines that agree in one respect.
type variant[V any] struct {
	value   V
	members members
	n       int
	holders []*configuration
}

// poll sorts configurations by their value in one respect.
type poll[V any] struct {
	variants map[int64]*variant[V]
	all      members
	n        int
}

func (p *poll[V]) vote(c *configuration, value V) {
	if p.variants == nil {
		p.variants, p.all = map[int64]*variant[V]{}, members{}
	}
	key := digest(value)
	if p.variants[key] == nil {
		p.variants[key] = &variant[V]{value: value, members: members{}}
	}
	v, n := p.variants[key], c.members.total()
	v.holders = append(v.holders, c)
	v.members.add(c.members)
	v.n += n
	p.all.add(c.members)
	p.n += n
}

// ranked returns the variants, the most common first. Of two that are as common, the larger comes first.
func (p *poll[V]) ranked(compare func(a, b V) int) []*variant[V] {
	keys := slices.SortedFunc(maps.Keys(p.variants), func(a, b int64) int {
		va, vb := p.variants[a], p.variants[b]
		return cmp.Or(vb.n-va.n, compare(vb.value, va.value), cmp.Compare(a, b))
	})
	ranked := make([]*variant[V], len(keys))
	for i, key := range keys {
		ranked[i] = p.variants[key]
	}
	return ranked
}

// isConfiguration reports whether so many machines agree that they were meant to.
func (p *poll[V]) isConfiguration(v *variant[V], share int) bool {
	for rack, n := range v.members {
		if rack != "" && n >= several && 2*n > p.all[rack] {
			return true // racks are ordered whole
		}
	}
	return v.n >= several && v.n*share >= p.n
}

func (v *variant[V]) report(findings ...finding) {
	for _, c := range v.holders {
		c.found = append(c.found, findings...)
	}
}

// compareHardware sets what is found of each of a cohort's configurations.
func compareHardware(all []*configuration) {
	if len(all) == 1 && all[0].members.total() == 1 {
		f := newFinding(inventory.CheckOutlier, note, notCompared)
		all[0].found = []finding{f.says("no like machine has been read, so a missing part would not show")}
		return
	}
	for _, kind := range inventory.PartKinds() {
		compareLayouts(all, kind)
	}
	compareLinks(all)
	compareUnknownLinks(all)
	compareTraits(all)
}

// compareTraits notes each value that most like machines lack, where most of them have another.
func compareTraits(all []*configuration) {
	machines, holders := map[topic]int{}, map[trait]int{}
	for _, c := range all {
		n, traits := c.members.total(), c.profile.Traits
		for i, t := range traits {
			holders[t] += n
			if i == 0 || t.Topic != traits[i-1].Topic { // they are sorted
				machines[t.Topic] += n
			}
		}
	}
	usual := map[topic][]string{}
	for t, n := range holders {
		if 2*n > machines[t.Topic] {
			usual[t.Topic] = append(usual[t.Topic], t.Value)
		}
	}
	for _, c := range all {
		for _, t := range c.profile.Traits {
			values := usual[t.Topic]
			if len(values) == 0 || slices.Contains(values, t.Value) {
				continue
			}
			slices.Sort(values)
			// A finding about parts gets its detail when they are named.
			f := newFinding(inventory.CheckOutlier, note, t.Topic.cause()).ofKind(t.Topic.Kind)
			f = f.comparing(strings.Join(values, " and "), t.Value)
			if t.Topic.Kind == "" {
				f.Location = t.Topic.Of
				f = f.says("%s %s", t.Topic.Of, t.differsFrom(f.Expected))
			}
			c.found = append(c.found, f)
		}
	}
}
