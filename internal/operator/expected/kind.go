package expected

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/muster/muster/internal/util/input"
	"github.com/muster/muster/pkg/inventory"
)

// kindWords are what people call each kind, folded and in the singular.
var kindWords = byWord(map[inventory.Kind]string{
	inventory.KindHost:       "host server machine node compute computetray computenode gpuserver gpunode cpuserver cpunode storageserver storagenode",
	inventory.KindSwitch:     "switch switche nvswitch nvswitche nvlinkswitch nvlinkswitche switchtray nvswitchtray nvlinkswitchtray",
	inventory.KindPowerShelf: "powershelf powershelve shelf shelve psushelf psushelve",
	inventory.KindDPU:        "dpu bluefield bluefield2 bluefield3 bf2 bf3",
})

// byWord inverts a table whose values are lists of words.
func byWord[T comparable](table map[T]string) map[string]T {
	index := map[string]T{}
	for meaning, list := range table {
		for word := range strings.FieldsSeq(list) {
			index[word] = meaning
		}
	}
	return index
}

// kindNamed reads "Power shelves" or "expected_machines". It returns "" for any other text.
func kindNamed(text string) inventory.Kind {
	return kindWords[strings.TrimSuffix(strings.TrimPrefix(input.Fold(text), "expected"), "s")]
}

// ParseKind reads the kind of an entry.
func ParseKind(text string) (inventory.Kind, error) {
	if kind := kindNamed(text); kind != "" && kind != inventory.KindDPU {
		return kind, nil
	}
	return "", fmt.Errorf("%s is not a kind of entry: want host, switch or power_shelf", quote(text))
}

// kindWithin also reads "GB200 compute tray" or "Rack 7 switches", if the words agree.
func kindWithin(text string) (kind inventory.Kind) {
	if kind = kindNamed(text); kind != "" {
		return kind
	}
	for _, word := range words(text) {
		named := kindNamed(word)
		if named != "" && kind != "" && named != kind {
			return ""
		}
		kind = cmp.Or(kind, named)
	}
	return kind
}

// kindOfTitle also reads "Rack 2 hosts" or "GB200 compute trays (18)", but no remark such as "2 switches missing".
func kindOfTitle(text string) inventory.Kind {
	if kind := kindNamed(text); kind != "" || len(text) > maxText {
		return kind
	}
	all := words(strings.ToLower(text))
	if len(all) == 0 || allDigits(all[0]) {
		return ""
	}
	rest := strings.Join(slices.DeleteFunc(all, func(word string) bool {
		return len(word) == 1 || word == "rack" || word == "cabinet" || word == "row" || strings.ContainsAny(word, "0123456789")
	}), "")
	if !strings.HasSuffix(rest, "s") { // "Switch 3" is one device
		return ""
	}
	return kindNamed(rest)
}

func words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}
