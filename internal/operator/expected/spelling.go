package expected

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/muster/muster/internal/util/input"
	"github.com/muster/muster/pkg/inventory"
)

// This file knows the ways in which people and spreadsheets write a value, a kind, or the lack of a value.

// Absent reports a blank, or what people write for one.
func Absent(text string) bool {
	text = strings.Trim(input.Tidy(text), "-–—:")
	return len(text) <= len("none") &&
		slices.Contains([]string{"", "n/a", "na", "none", "null", "nan"}, strings.ToLower(text))
}

var notKnownYet = regexp.MustCompile(
	`(?i)^(t\.?b\.?[acd]\.?|\?+|pending|unknown|missing|todo|later|not (yet )?known|to (follow|be \pL+))$`)

// NotKnownYet reports a note that a value is still to come. No note has a digit, and nearly every value does.
func NotKnownYet(text string) bool {
	return !strings.ContainsFunc(text, unicode.IsDigit) && notKnownYet.MatchString(text)
}

// Awaited reports a cell that is blank, or says that its value is still to come.
func Awaited(text string) bool { return Absent(text) || NotKnownYet(input.Tidy(text)) }

// ListItems splits a cell that holds several values.
func ListItems(text string) (items []string) {
	for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(",;|\n\r\t", r) }) {
		if !Absent(item) {
			items = append(items, input.Tidy(item))
		}
	}
	return items
}

// Unguarded tidies a value, and removes what keeps a spreadsheet from reading it as a number: ="0012" or '0012.
func Unguarded(text string) string {
	text = input.Tidy(text)
	if strings.HasPrefix(text, `="`) && strings.HasSuffix(text, `"`) && strings.Count(text, `"`) == 2 {
		return text[2 : len(text)-1]
	}
	if len(text) > 1 && strings.LastIndexByte(text, '\'') == 0 && strings.ContainsAny(text[1:2], "0123456789=+-@") {
		return text[1:]
	}
	return text
}

// Scientific matches a number in the notation of a spreadsheet, such as 1.2E+11.
var Scientific = regexp.MustCompile(`^\d([.,]\d+[eE]\+?|[eE]\+)\d+$`)

func AllDigits(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }

// WholeNumber takes "2.0" too, which is how a data frame writes a column that has gaps.
func WholeNumber(text string) (int, bool) {
	f, err := strconv.ParseFloat(text, 64)
	if err != nil || f < 0 || f > 1e9 || f != float64(int(f)) {
		return 0, false
	}
	return int(f), true
}

// ReadMAC reads a MAC in any notation that people use.
func ReadMAC(text string) (inventory.MAC, error) { return inventory.ParseMAC(plainMAC(text)) }

// IsMAC reports whether a table's cell holds a MAC.
func IsMAC(text string) bool {
	_, err := ReadMAC(Unguarded(text))
	return err == nil
}

// plainMAC rewrites the notations that ParseMAC, which reads what BMCs say, has no need of:
// a 0x prefix, a word processor's dashes, and the dropped leading zeros of BSD's arp.
func plainMAC(s string) string {
	s = strings.Map(func(r rune) rune {
		if r == '-' || r > unicode.MaxASCII && unicode.Is(unicode.Pd, r) || unicode.IsSpace(r) {
			return ':'
		}
		return r
	}, strings.TrimPrefix(s, "0x"))
	// A short group beside a padded one, or alone and not the first, is more likely a digit left out.
	const full = len("00:00:00:00:00:00")
	if len(s) >= full || strings.Count(s, ":") != 5 || len(s) == full-1 && s[1] != ':' {
		return s
	}
	groups := strings.Split(s, ":")
	for i, g := range groups {
		if len(g) == 2 && g[0] == '0' {
			return s
		}
		if len(g) == 1 {
			groups[i] = "0" + g
		}
	}
	return strings.Join(groups, ":")
}

// kindWords holds what people call each kind, folded and in the singular.
var kindWords = ByWord(map[inventory.Kind]string{
	inventory.KindHost: "host server machine node compute computetray computenode gpuserver gpunode cpuserver " +
		"cpunode storageserver storagenode",
	inventory.KindSwitch: "switch switche nvswitch nvswitche nvlinkswitch nvlinkswitche switchtray nvswitchtray " +
		"nvlinkswitchtray",
	inventory.KindPowerShelf: "powershelf powershelve shelf shelve psushelf psushelve",
	inventory.KindDPU:        "dpu bluefield bluefield2 bluefield3 bf2 bf3",
})

// ByWord inverts a table whose values are lists of words.
func ByWord[T comparable](table map[T]string) map[string]T {
	index := map[string]T{}
	for meaning, list := range table {
		for word := range strings.FieldsSeq(list) {
			index[word] = meaning
		}
	}
	return index
}

// KindNamed reads "Power shelves" or "expected_machines". It returns "" for any other text.
func KindNamed(text string) inventory.Kind {
	return kindWords[strings.TrimSuffix(strings.TrimPrefix(input.Fold(text), "expected"), "s")]
}

func ParseKind(text string) (inventory.Kind, error) {
	if kind := KindNamed(text); kind != "" && kind != inventory.KindDPU {
		return kind, nil
	}
	return "", fmt.Errorf("%s is not a kind of entry: want host, switch or power_shelf", Quote(text))
}

// MisspeltKind reports a type that is a typing error away from a kind.
func MisspeltKind(text string) bool {
	const shortest = len("host") // "PDU" and "CPU" are no typing errors for "DPU"
	if len(text) > MaxText || len(input.Fold(text)) < shortest {
		return false
	}
	_, ok := input.Closest(text, kindSpellings)
	return ok
}

var kindSpellings = slices.Sorted(maps.Keys(kindWords))
