package redfish

// An expanded member can lack a needed property for two reasons. Some BMCs thin out what they
// inline, and then the member must be read by itself. Others have no more to say: a DGX H100
// lists 134 PCIe devices, none with a maker or a serial. Reading a few tells the two apart.

// samplesToTrust is how many members must prove whole before others like them are believed.
const samplesToTrust = 2

// lack is a set of a shape's needs, as one bit for each.
type lack uint

// sample is what single reads have shown of the members of one collection that lack the same needs.
type sample struct {
	// whole counts the members that were inlined with all their properties, and
	// fewest is the number of properties of the smallest of those.
	whole, fewest int
	// thinned is set once any member was inlined with less than it has.
	thinned bool
}

// add compares the number of properties of a member as it was inlined and as it was read by itself.
func (s *sample) add(inlined, alone int) {
	if alone > inlined {
		s.thinned = true
		return
	}
	if s.whole == 0 || inlined < s.fewest {
		s.fewest = inlined
	}
	s.whole++
}

// vouchesFor reports whether a member that was inlined with so many properties can be taken as whole.
func (s *sample) vouchesFor(inlined int) bool {
	return !s.thinned && s.whole >= samplesToTrust && inlined >= s.fewest
}

// lackOf returns the needs that a member does not meet.
func lackOf(item node, needs []string) lack {
	var missing lack
	for i, key := range needs {
		if !item.field(key).exists() {
			missing |= 1 << i
		}
	}
	return missing
}

func countProperties(n node) int {
	count := 0
	for range n.fields() {
		count++
	}
	return count
}
