package inspector

import (
	"slices"
	"strings"

	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/inventory"
)

func (m *machine) checkSKU() (findings []finding, ran bool) {
	id := m.skuID()
	switch {
	case id == "":
		return nil, false
	case m.sku == nil:
		// Delivery sheets carry such ids where nobody means to define them. At a site that has SKUs, it is a mistake.
		f := newFinding(inventory.CheckSKU, note, "not checked: no SKU is stored")
		if m.siteHasSKUs {
			f = newFinding(inventory.CheckSKU, unverified, causeUnknownSKU)
		}
		return []finding{f.comparing(id, "").says("its entry names SKU %s, which is not stored", id)}, false
	}
	if want, got := m.sku.Model, m.report.Model; want != "" && fold(want) != fold(got) {
		f := newFinding(inventory.CheckSKU, reject, "wrong model").comparing(want, got)
		f = f.says("its model is %s, but SKU %s asks for %s", got, id, want)
		if got == "" {
			f.Severity, f.Cause = unverified, "model not shown"
			f = f.says("SKU %s asks for model %s, and its BMC shows no model", id, want)
		}
		findings = append(findings, f)
	}
	if !m.wasReadRunning() {
		return findings, false
	}
	for _, kind := range inventory.PartKinds() {
		lines := slices.DeleteFunc(slices.Clone(m.sku.Parts), func(l inventory.SKUPart) bool { return l.Kind != kind })
		if len(lines) > 0 && m.certainParts().Whole(kind) {
			findings = append(findings, m.checkSKUKind(kind, lines)...)
		}
	}
	return findings, true
}

func (m *machine) checkSKUKind(kind inventory.PartKind, lines []inventory.SKUPart) (findings []finding) {
	const check = inventory.CheckSKU
	a := assign(m.workingParts(kind), lines)
	if slices.Contains(m.certainParts().NotShown, kind) {
		for _, line := range slices.DeleteFunc(lines, func(l inventory.SKUPart) bool { return l.Count == 0 }) {
			f := newFinding(check, unverified, plural(kind)+" not shown").ofKind(kind).comparing(describeLine(line), "")
			findings = append(findings, f.says("SKU %s asks for %s, and its BMC shows none", m.sku.Name, f.Expected))
		}
		return findings
	}
	for i, p := range a.parts {
		if a.lineOf[i] >= 0 {
			findings = append(findings, m.checkSKUPart(p, lines[a.lineOf[i]])...)
			continue
		}
		f := newFinding(check, reject, "extra "+noun(kind)).comparing("none", describePart(p))
		findings = append(findings, f.says("is more than SKU %s asks for", m.sku.Name).about(p))
	}
	for i, line := range lines {
		findings = append(findings, m.missingFromLine(line, a.room[i], a.parts)...)
	}
	return findings
}

// checkSKUPart compares a part with the line that it was counted for.
func (m *machine) checkSKUPart(p inventory.Part, line inventory.SKUPart) (findings []finding) {
	const check = inventory.CheckSKU
	differs, unknown := compareWithLine(p, line)
	if differs {
		f := newFinding(check, reject, "wrong "+noun(p.Kind)).comparing(describeWanted(line), describePart(p))
		return []finding{f.says("is %s, but SKU %s asks for %s", f.Found, m.sku.Name, f.Expected).about(p)}
	}
	if len(unknown) > 0 {
		what := text.List(unknown)
		f := newFinding(check, unverified, noun(p.Kind)+" "+what+" not shown").comparing(what, "")
		findings = append(findings, f.says("shows no %s, which SKU %s asks for", what, m.sku.Name).about(p))
	}
	if isNarrow(p, line) {
		f := newFinding(check, reject, "narrow link").comparing(lanesOf(line.Lanes), lanesOf(p.PCIe.Lanes))
		f = f.says("runs at %s, but SKU %s asks for %s", f.Found, m.sku.Name, f.Expected)
		findings = append(findings, f.about(p))
	}
	return findings
}

// missingFromLine names the parts that a line lacks, by location where the line's empty locations are just that many.
func (m *machine) missingFromLine(line inventory.SKUPart, n int, parts []inventory.Part) (findings []finding) {
	if n <= 0 {
		return nil
	}
	f := newFinding(inventory.CheckSKU, reject, "missing "+noun(line.Kind)).ofKind(line.Kind)
	fitted := byPlace(parts)
	empty := slices.DeleteFunc(slices.Clone(line.Locations), func(location string) bool {
		return fitted[place{line.Kind, location}] != nil
	})
	if len(empty) != n {
		f = f.comparing(describeLine(line), countOf(line.Count-n, line.Kind))
		return []finding{f.says("it has %s, but SKU %s asks for %s", f.Found, m.sku.Name, f.Expected)}
	}
	for _, location := range empty {
		f.Location = location
		f = f.comparing(describeWanted(line), missing)
		f = f.says("is missing; SKU %s asks for %s", m.sku.Name, describeLine(line))
		findings = append(findings, m.nameThePart(f))
	}
	return findings
}

// compareWithLine says whether a part is of another type than a line asks for, and what of that it does not show.
func compareWithLine(p inventory.Part, line inventory.SKUPart) (differs bool, unknown []string) {
	compare := func(what string, wanted, shown, same bool) {
		if wanted && !shown {
			unknown = append(unknown, what)
		}
		differs = differs || wanted && shown && !same
	}
	compare("model", line.Model != "", p.Model != "", fold(p.Model) == fold(line.Model))
	compare("part number", line.PartNumber != "", p.PartNumber != "", fold(p.PartNumber) == fold(line.PartNumber))
	compare("capacity", line.CapacityBytes > 0, p.CapacityBytes > 0,
		!isSmaller(p.CapacityBytes, line.CapacityBytes) && !isSmaller(line.CapacityBytes, p.CapacityBytes))
	compare("link width", line.Lanes > 0, p.PCIe.Lanes > 0, true)
	return differs, unknown
}

func isNarrow(p inventory.Part, line inventory.SKUPart) bool {
	return p.PCIe.Lanes > 0 && p.PCIe.Lanes < line.Lanes
}

// assignment counts each part for one of a SKU's lines.
type assignment struct {
	parts []inventory.Part
	lines []inventory.SKUPart
	// lineOf is -1 for a part that no line has room for. room is how many parts each line still lacks.
	lineOf, room []int
}

// assign gives lines the parts that fit them, then the parts that may, and then any that are left.
func assign(parts []inventory.Part, lines []inventory.SKUPart) assignment {
	a := assignment{parts: parts, lines: lines, lineOf: slices.Repeat([]int{-1}, len(parts))}
	for _, line := range lines {
		a.room = append(a.room, line.Count)
	}
	mayFit := func(p inventory.Part, line inventory.SKUPart) bool {
		differs, _ := compareWithLine(p, line)
		return !differs
	}
	sitsThere := func(p inventory.Part, line inventory.SKUPart) bool {
		return slices.Contains(line.Locations, p.Location)
	}
	fitsThere := func(p inventory.Part, line inventory.SKUPart) bool { return fits(p, line) && sitsThere(p, line) }
	anyLine := func(inventory.Part, inventory.SKUPart) bool { return true }
	for _, suits := range []func(inventory.Part, inventory.SKUPart) bool{fitsThere, fits, mayFit, sitsThere, anyLine} {
		for i := range parts {
			if a.lineOf[i] < 0 {
				a.place(i, suits, make([]bool, len(lines)))
			}
		}
	}
	return a
}

func fits(p inventory.Part, line inventory.SKUPart) bool {
	differs, unknown := compareWithLine(p, line)
	return !differs && len(unknown) == 0 && !isNarrow(p, line)
}

// place finds a line for a part. If that line is full, it moves another part to a line which fits that part too,
// so that a vague line never takes the part that an exact line needs.
func (a assignment) place(part int, suits func(inventory.Part, inventory.SKUPart) bool, tried []bool) {
	for i, line := range a.lines {
		if tried[i] || !suits(a.parts[part], line) {
			continue
		}
		tried[i] = true
		for other := 0; a.room[i] <= 0 && other < len(a.parts); other++ {
			if a.lineOf[other] == i {
				a.place(other, fits, tried)
			}
		}
		if a.room[i] > 0 {
			if former := a.lineOf[part]; former >= 0 {
				a.room[former]++
			}
			a.lineOf[part] = i
			a.room[i]--
			return
		}
	}
}

func describePart(p inventory.Part) string {
	words := []string{p.Model, p.PartNumber}
	if p.CapacityBytes > 0 {
		words = append(words, sizeOf(p.Kind, p.CapacityBytes))
	}
	words = slices.DeleteFunc(words, func(word string) bool { return word == "" })
	if len(words) == 0 {
		return "1 " + noun(p.Kind)
	}
	return strings.Join(words, ", ")
}

// describeWanted describes one of a line's parts.
func describeWanted(line inventory.SKUPart) string {
	return describePart(inventory.Part{
		Kind: line.Kind, Model: line.Model, PartNumber: line.PartNumber, CapacityBytes: line.CapacityBytes,
	})
}

func describeLine(line inventory.SKUPart) string {
	if line.Model == "" && line.PartNumber == "" && line.CapacityBytes == 0 {
		return countOf(line.Count, line.Kind)
	}
	return countOf(line.Count, line.Kind) + " (" + describeWanted(line) + ")"
}
