package inspector

import (
	"cmp"
	"maps"
	"slices"

	"github.com/muster/muster/pkg/inventory"
)

// compareLayouts finds the machines that have fewer or smaller parts of a kind than like machines.
func compareLayouts(all []*configuration, kind inventory.PartKind) {
	var p poll[layout]
	for _, c := range all {
		if l, read := c.profile.Layouts[kind]; read {
			p.vote(c, l)
		}
	}
	ranked := p.ranked(func(a, b layout) int { return cmp.Or(len(a)-len(b), cmp.Compare(a.bytes(), b.bytes())) })
	if len(ranked) < 2 {
		return
	}
	usual := ranked[0]
	if usual.n < several {
		compareFewLayouts(kind, ranked)
		return
	}
	// A layout is a standard for others if it is the most common, or a configuration.
	standards := []*variant[layout]{usual}
	var odd []*variant[layout]
	for _, v := range ranked[1:] {
		share := commonShare
		if differences := v.value.distance(usual.value); differences > 1 && 4*differences >= len(usual.value) {
			share = wholesaleShare
		}
		if !p.isConfiguration(v, share) {
			odd = append(odd, v)
			continue
		}
		standards = append(standards, v)
		v.report(noteOnLayout(kind, "another configuration", v.value, usual.value,
			"several agree, so they are a configuration of their own"))
	}
	for _, v := range odd {
		v.report(measure(kind, v.value, standards)...)
	}
}

// mostWitnesses bounds the work where no two of many machines agree.
const mostWitnesses = 16

// compareFewLayouts is for machines of which too few agree to be a standard. A machine is rejected if at least as
// many have plainly more. Any other part that it lacks and a like machine has leaves it unverified.
func compareFewLayouts(kind inventory.PartKind, ranked []*variant[layout]) {
	witnesses := ranked[:min(len(ranked), mostWitnesses)]
	for _, v := range ranked {
		var findings []finding
		outweighs := func(w *variant[layout]) bool {
			return w.n >= v.n && v.value.isLess(kind, w.value) && !w.value.isLess(kind, v.value)
		}
		if i := slices.IndexFunc(witnesses, outweighs); i >= 0 {
			findings = shortfall(kind, v.value, witnesses[i].value)
		}
		for _, w := range witnesses {
			for _, f := range doubts(kind, v.value, w.value) {
				covers := func(other finding) bool { return other.Location == f.Location || other.Location == "" }
				if !slices.ContainsFunc(findings, covers) {
					findings = append(findings, f)
				}
			}
		}
		if len(findings) == 0 && v != ranked[0] {
			findings = measure(kind, v.value, ranked[:1])
		}
		v.report(findings...)
	}
}

// doubts names what a layout lacks of another that is no standard. Two that each lack a part of the other
// may both be short.
func doubts(kind inventory.PartKind, l, other layout) (findings []finding) {
	own, others := lacking(kind, l, other), lacking(kind, other, l)
	switch {
	case l.isLess(kind, other):
		own = shortfall(kind, l, other)
	case len(others) == 0, len(l) != len(other) && l.bytes() > 0 && l.bytes() == other.bytes():
		return nil
	}
	for _, f := range own {
		findings = append(findings, f.inDoubt())
	}
	return findings
}

// measure compares a layout with the standard that is nearest to it.
func measure(kind inventory.PartKind, l layout, standards []*variant[layout]) []finding {
	for _, s := range standards {
		if !l.isLess(kind, s.value) && !s.value.isLess(kind, l) {
			return []finding{noteOnEqual(kind, l, s.value)}
		}
	}
	standard := slices.MinFunc(standards, func(a, b *variant[layout]) int {
		return l.distance(a.value) - l.distance(b.value)
	}).value
	if !l.isLess(kind, standard) {
		return []finding{noteOnLayout(kind, "more "+plural(kind), l, standard, "that is no defect")}
	}
	return shortfall(kind, l, standard)
}

// lacking rejects each location at which a layout has no part, or a smaller one than the standard.
func lacking(kind inventory.PartKind, l, standard layout) []finding {
	var empty, small []finding
	for _, location := range slices.Sorted(maps.Keys(standard)) {
		f := newFinding(inventory.CheckOutlier, reject, "missing "+noun(kind)).ofKind(kind)
		f.Location = location
		want, one := describePart(inventory.Part{Kind: kind, CapacityBytes: standard[location]}), "one"
		if standard[location] > 0 {
			one = "one of " + want
		}
		switch bytes, fitted := l[location]; {
		case !fitted:
			f = f.comparing(want, missing)
			empty = append(empty, f.says("is missing; like machines have %s in that slot", one))
		case isSmaller(bytes, standard[location]):
			f.Cause = "small " + noun(kind)
			f = f.comparing(want, sizeOf(kind, bytes))
			small = append(small, f.says("has %s, where like machines have %s", f.Found, want))
		}
	}
	return append(empty, small...)
}

// shortfall rejects a layout that is less than the standard, by location where it can.
func shortfall(kind inventory.PartKind, l, standard layout) []finding {
	all := lacking(kind, l, standard)
	small := slices.DeleteFunc(slices.Clone(all), func(f finding) bool { return f.Found == missing })
	if len(all) > 0 && len(all)-len(small) == len(standard)-len(l) {
		return all
	}
	// Some parts sit in other slots, so no one slot is to blame.
	f := newFinding(inventory.CheckOutlier, reject, "missing "+noun(kind)).ofKind(kind)
	f = f.comparing(standard.describe(kind), l.describe(kind))
	return append(small, f.says("it has %s, where like machines have %s", f.Found, f.Expected))
}

// noteOnEqual says how a layout differs from one that is neither more nor less.
func noteOnEqual(kind inventory.PartKind, l, other layout) finding {
	f := noteOnLayout(kind, "other "+plural(kind), l, other, "they sit in other slots, or differ in size")
	switch own, others := l.bytes(), other.bytes(); {
	case own == 0 && others > 0:
		return f.says("it has %s, as like machines do, but its BMC does not give the capacity of each", f.Found)
	case own > 0 && others == 0:
		return f.says("it has %s; like machines have as many, but do not give the capacity of each", f.Found)
	case f.Found == f.Expected:
		return f.says("it has %s, as like machines do, but not the same in each slot", f.Found)
	}
	return f
}

func noteOnLayout(kind inventory.PartKind, cause string, l, other layout, remark string) finding {
	f := newFinding(inventory.CheckOutlier, note, cause).ofKind(kind).comparing(other.describe(kind), l.describe(kind))
	return f.says("it has %s, where like machines have %s; %s", f.Found, f.Expected, remark)
}

// bytes returns the capacity of all parts, or 0 if one of them shows none.
func (l layout) bytes() (total int64) {
	for _, bytes := range l {
		if bytes == 0 {
			return 0
		}
		total += bytes
	}
	return total
}

// isLess reports whether a layout has fewer parts or less capacity. Memory counts by its capacity alone.
func (l layout) isLess(kind inventory.PartKind, other layout) bool {
	own, others := l.bytes(), other.bytes()
	if own == 0 || others == 0 {
		return len(l) < len(other) || len(l) == len(other) && l.hasSmaller(other) && !other.hasSmaller(l)
	}
	if kind == inventory.PartMemory {
		return own < others-others/1000 // one small module among 32 must still show
	}
	return len(l) < len(other) || isSmaller(own, others) || l.hasSmaller(other) && own < others
}

// hasSmaller reports whether any part is smaller than the other layout's in its place.
func (l layout) hasSmaller(other layout) bool {
	for location, bytes := range l {
		if isSmaller(bytes, other[location]) {
			return true
		}
	}
	return false
}

// distance counts the locations at which two layouts differ.
func (l layout) distance(other layout) (n int) {
	for location, bytes := range l {
		if theirs, fitted := other[location]; !fitted || isSmaller(bytes, theirs) || isSmaller(theirs, bytes) {
			n++
		}
	}
	for location := range other {
		if _, fitted := l[location]; !fitted {
			n++
		}
	}
	return n
}

func (l layout) describe(kind inventory.PartKind) string {
	if bytes := l.bytes(); bytes > 0 {
		return countOf(len(l), kind) + " of " + sizeOf(kind, bytes) + " in all"
	}
	return countOf(len(l), kind)
}
