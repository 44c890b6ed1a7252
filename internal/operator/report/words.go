package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/muster/muster/internal/util/text"
	"github.com/muster/muster/pkg/inventory"
)

// signs tell the verdicts apart without colour.
var signs = map[inventory.Verdict]string{
	inventory.VerdictAccepted: "✓", inventory.VerdictRejected: "✕",
	inventory.VerdictUnverified: "?", inventory.VerdictPending: "…",
}

// waivedSign is for a machine that is accepted only because of a waiver.
const waivedSign = "W"

var worstFirst = []inventory.Verdict{
	inventory.VerdictRejected, inventory.VerdictUnverified, inventory.VerdictPending, inventory.VerdictAccepted,
}

func worse(a, b inventory.Verdict) inventory.Verdict {
	return worstFirst[min(slices.Index(worstFirst, a), slices.Index(worstFirst, b))]
}

type kindName struct {
	kind      inventory.Kind
	one, many string
}

// kindNames are in the order in which kinds are listed. The last stands for any other kind.
var kindNames = []kindName{
	{inventory.KindHost, "Host", "Hosts"}, {inventory.KindDPU, "DPU", "DPUs"},
	{inventory.KindSwitch, "Switch", "Switches"}, {inventory.KindPowerShelf, "Power shelf", "Power shelves"},
	{"", "Device", "Other devices"},
}

// noun names so many of the kind within a sentence.
func (k kindName) noun(n int) string {
	name := k.many
	if n == 1 {
		name = k.one
	}
	return text.Words(strings.ToLower(name))
}

func kindRank(kind inventory.Kind) int {
	return slices.IndexFunc(kindNames, func(k kindName) bool { return k.kind == kind || k.kind == "" })
}

var partNames = map[inventory.PartKind]string{
	inventory.PartCPU: "CPU", inventory.PartGPU: "GPU", inventory.PartNIC: "NIC",
	inventory.PartPSU: "power supply", inventory.PartLeakDetector: "leak detector",
}

func partName(kind inventory.PartKind) string { return cmp.Or(partNames[kind], string(kind)) }

// number writes 13500 as 13,500.
func number(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", number(n/1000), n%1000)
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return number(n) + " " + noun + "s"
}

func isOrAre(n int) string {
	if n == 1 {
		return "is"
	}
	return "are"
}

func capital(s string) string {
	first, size := utf8.DecodeRuneInString(s)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + s[size:]
}

// join leaves out what is empty.
func join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(s string) bool { return s == "" }), separator)
}

// clean keeps a text on one line, and free of whatever a terminal or an XML file would not take.
func clean(s string) string {
	if !strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' }) {
		return s
	}
	return text.Clean(s, math.MaxInt)
}

// some names the first few items, and counts the rest.
func some[T any](items []T, most int, name func(T) string) string {
	var names []string
	for _, item := range items[:min(len(items), most)] {
		names = append(names, name(item))
	}
	if rest := len(items) - most; rest > 0 {
		names = append(names, number(rest)+" more")
	}
	return text.List(names)
}
