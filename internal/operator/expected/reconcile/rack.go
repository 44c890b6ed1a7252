package reconcile

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/muster/muster/internal/operator/expected"
)

// RackNames keeps one spelling of each rack, whatever its letter case.
type RackNames struct {
	// spellings has the ways in which each rack is stored, the preferred first.
	spellings map[string][]string
	// alike has the first rack of each group of near misses.
	alike map[string]string
	// reported holds the warnings already given.
	reported map[string]bool
	warnings []string
}

// NewRackNames starts from the stored racks. Of two spellings, the earlier is preferred.
func NewRackNames(stored []string) *RackNames {
	n := &RackNames{spellings: map[string][]string{}, alike: map[string]string{}, reported: map[string]bool{}}
	for _, name := range stored {
		lower := strings.ToLower(name)
		n.spellings[lower] = append(n.spellings[lower], name)
		expected.Claim(n.alike, roughName(name), name)
	}
	return n
}

// Respell returns the rack's known spelling, or else makes this one known.
func (n *RackNames) Respell(name, where string) string {
	if name == "" {
		return ""
	}
	lower := strings.ToLower(name)
	if known := n.spellings[lower]; known != nil {
		if known[0] != name {
			n.warn(where, "the rack %s is taken for %s, since letter case does not count", name, known[0])
		}
		return known[0]
	}
	n.spellings[lower] = []string{name}
	other, taken := expected.Claim(n.alike, roughName(name), name)
	if taken {
		const format = "the rack %s is kept apart from %s, which looks alike: if they are one rack, write it one way"
		n.warn(where, format, name, other)
	}
	return name
}

// Spellings returns every way in which a rack is stored.
func (n *RackNames) Spellings(name string) []string { return n.spellings[strings.ToLower(name)] }

// Warnings name the racks that were respelt, and the new ones that look like others.
func (n *RackNames) Warnings() []string { return capped(n.warnings, len(n.reported)) }

func (n *RackNames) warn(where, format, name, other string) {
	if n.reported[name] {
		return
	}
	n.reported[name] = true
	if len(n.warnings) < expected.MaxNamed {
		cause := fmt.Sprintf(format, expected.Quote(name), expected.Quote(other))
		n.warnings = append(n.warnings, expected.JoinMessage(where, cause))
	}
}

var nameParts = regexp.MustCompile(`\pL+|\d+`)

// roughName is the same for "A01", "a-1" and "Rack A1".
func roughName(name string) string {
	parts := nameParts.FindAllString(strings.TrimPrefix(strings.ToLower(name), "rack"), -1)
	for i, part := range parts {
		parts[i] = strings.TrimLeft(part, "0")
	}
	return strings.Join(parts, " ")
}

// RespellFile gives the file's racks their known spellings.
func (n *RackNames) RespellFile(f *expected.File) {
	for i := range f.Racks {
		f.Racks[i].ID = n.Respell(f.Racks[i].ID, "expected_racks")
	}
	for i := range f.Entries {
		e := &f.Entries[i]
		e.Rack = n.Respell(e.Rack, e.Where)
	}
}
