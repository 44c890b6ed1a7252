package export

import (
	"encoding/hex"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/google/uuid"
	"golang.org/x/text/unicode/norm"

	"github.com/muster/muster/pkg/inventory"
)

// maxName is a DNS label's limit, which is the least of all the targets'.
const maxName = 63

// Names hands out names that every target accepts. Ask for the oldest machine's first, so
// that a newcomer never takes an older machine's name.
type Names map[string]bool

// Give returns a machine's name, and the name that it wanted if that was taken.
func (n Names) Give(id uuid.UUID, kind inventory.Kind, serial inventory.Serial, entryName string) (name, taken string) {
	prefix, digits := hostName(string(kind))+"-", hex.EncodeToString(id[:])
	name = hostName(entryName)
	switch {
	case name == "" && hostName(string(serial)) == "":
		name = prefix + digits[:12]
	case name == "":
		name = prefix + strings.ReplaceAll(hostName(string(serial)), ".", "-")
	case meansMore(name):
		name = prefix + name
	}
	name = cut(name, maxName)
	for wanted, length := name, 8; n[name]; length++ {
		suffix := "-" + (digits + strings.Repeat("0", length))[:length]
		name, taken = cut(wanted, maxName-len(suffix))+suffix, wanted
	}
	n[name] = true
	return name, taken
}

// meansMore reports a name that Metal3 would take for a node's UUID, Ansible for a group
// or for its own machine, or anything for an address.
func meansMore(name string) bool {
	return uuid.Validate(name) == nil || slices.Contains([]string{"all", "ungrouped", "localhost"}, name) ||
		!strings.ContainsFunc(name, unicode.IsLetter)
}

var (
	notInName = regexp.MustCompile(`[^a-z0-9.-]+`)
	aroundDot = regexp.MustCompile(`-*\.[.-]*`)
)

// hostName makes a name of RFC 1123 in lower case, of any length.
func hostName(s string) string {
	s = strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1 // an accent
		}
		return unicode.ToLower(r)
	}, norm.NFKD.String(s))
	return strings.Trim(aroundDot.ReplaceAllString(notInName.ReplaceAllString(s, "-"), "."), ".-")
}

func cut(name string, limit int) string { return strings.TrimRight(name[:min(len(name), limit)], ".-") }
