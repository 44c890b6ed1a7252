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
	// A layout is a standard for others if it is a configuration, or the most common and not one machine's alone.
	var standards, odd []*variant[layout]
	for _, v := range ranked {
		share := commonShare
		if differences := v.value.distance(usual.value); differences > 1 && 4*differences >= len(usual.value) {
			share = wholesaleShare
		}
		switch {
		case v == usual && v.n > 1:
			standards = append(standards, v)
		case v == usual:
		case p.isConfiguration(v, share):
			standards = append(standards, v)
			v.report(noteOnLayout(kind, "another configuration", v.value, usual.value,
				"several agree, so they are a configuration of their own"))
		default:
			odd = append(odd, v)
		}
	}
	for _, v := range odd {
		if v.n == usual.n {
			v.report(noteOnLayout(kind, "other "+plural(kind), v.value, usual.value,
				"too few agree to tell which is right"))
		} else {
			v.report(measure(kind, v.value, standards)...)
		}
	}
}

// measure compares a layout with the standard that is nearest to it.
func measure(kind inventory.PartKind, l layout, standards []*variant[layout]) (findings []finding) {
	for _, s := range standards {
		if !l.isLess(kind, s.value) && !s.value.isLess(kind, l) {
			return []finding{noteOnLayout(kind, "other "+plural(kind), l, s.value, "they are only arranged otherwise")}
		}
	}
	standard := slices.MinFunc(standards, func(a, b *variant[layout]) int {
		return l.distance(a.value) - l.distance(b.value)
	}).value
	if !l.isLess(kind, standard) {
		return []finding{noteOnLayout(kind, "more "+plural(kind), l, standard, "that is no defect")}
	}
	var empty []finding
	for _, location := range slices.Sorted(maps.Keys(standard)) {
		f := newFinding(inventory.CheckOutlier, reject, "missing "+noun(kind)).ofKind(kind)
		f.Location = location
		want := describePart(inventory.Part{Kind: kind, CapacityBytes: standard[location]})
		switch bytes, fitted := l[location]; {
		case !fitted:
			empty = append(empty, f.comparing(want, missing).says("is missing; like machines have %s there", want))
		case isSmaller(bytes, standard[location]):
			f.Cause = "small " + noun(kind)
			f = f.comparing(want, sizeOf(kind, bytes))
			findings = append(findings, f.says("has %s, where like machines have %s", f.Found, want))
		}
	}
	if len(empty) == len(standard)-len(l) && len(empty)+len(findings) > 0 {
		return append(empty, findings...)
	}
	// Some parts sit in other slots, so no one slot is to blame.
	f := newFinding(inventory.CheckOutlier, reject, "missing "+noun(kind)).ofKind(kind)
	f = f.comparing(standard.describe(kind), l.describe(kind))
	return append(findings, f.says("it has %s, where like machines have %s", f.Found, f.Expected))
}

func noteOnLayout(kind inventory.PartKind, cause string, l, other layout, remark string) finding {
	f := newFinding(inventory.CheckOutlier, note, cause).ofKind(kind).comparing(other.describe(kind), l.describe(kind))
	return f.says("it has %s, where others like it have %s; %s", f.Found, f.Expected, remark)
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
		return len(l) < len(other)
	}
	if kind == inventory.PartMemory {
		return own < others-others/1000 // one small module among 32 must still show
	}
	smaller := func(location string) bool { return isSmaller(l[location], other[location]) }
	anySmaller := slices.ContainsFunc(slices.Collect(maps.Keys(l)), smaller)
	return len(l) < len(other) || isSmaller(own, others) || anySmaller && own < others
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
