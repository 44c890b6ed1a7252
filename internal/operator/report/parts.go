package report

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/muster/muster/internal/operator/sku"
	"github.com/muster/muster/internal/util/column"
	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/inventory"
)

// partGroup is the parts of one machine that are the same product.
type partGroup struct {
	Kind, Product string
	parts         []inventory.Part
}

// PartGroups lists a machine's parts in few lines.
func (m *machine) PartGroups() []*partGroup {
	type key struct {
		kind              inventory.PartKind
		model, partNumber string
		capacity          int64
	}
	var groups []*partGroup
	byKey := map[key]*partGroup{}
	for _, p := range m.Components {
		k := key{p.Kind, p.Model, p.PartNumber, p.CapacityBytes}
		if byKey[k] == nil {
			product := join(", ", p.Model, sku.NominalCapacity(p), p.PartNumber)
			byKey[k] = &partGroup{Kind: partName(p.Kind), Product: product}
			groups = append(groups, byKey[k])
		}
		byKey[k].parts = append(byKey[k].parts, p)
	}
	return groups
}

// Count is the number of parts.
func (g *partGroup) Count() int { return len(g.parts) }

// Serials has a line for each part, with its location and any fault. It is one text and not an element for each part,
// since a browser is slow to open a million elements.
func (g *partGroup) Serials() string {
	var width int
	for _, p := range g.parts {
		width = max(width, utf8.RuneCountInString(p.Location))
	}
	var b strings.Builder
	for _, p := range g.parts {
		fmt.Fprintf(&b, "%-*s  %s", width, clean(p.Location), clean(cmp.Or(p.Serial, "–")))
		if p.Health.IsFault() {
			b.WriteString(" [" + string(p.Health) + "]")
		}
		b.WriteByte('\n')
	}
	return b.String()
}

// PartsMissing says why the list of parts is empty or may be short, if it is.
func (m *machine) PartsMissing() string {
	switch {
	case len(m.Unread) > 0:
		return "Not read in full: " + text.List(column.Of(m.Unread, partName)) + "."
	case len(m.Components) > 0:
		return ""
	case m.InspectedAt.IsZero():
		return "Its parts have not been read."
	}
	return "Its BMC lists no parts."
}

func countParts(machines []*machine) (n int) {
	for _, m := range machines {
		n += len(m.Components)
	}
	return n
}
