package expected

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/muster/muster/internal/util/input"
	"github.com/muster/muster/pkg/inventory"
)

// kindWords holds what people call each kind, folded and in the singular.
var kindWords = ByWord(map[inventory.Kind]string{
	inventory.KindHost:       "host server machine node compute computetray computenode gpuserver gpunode cpuserver cpunode storageserver storagenode",
	inventory.KindSwitch:     "switch switche nvswitch nvswitche nvlinkswitch nvlinkswitche switchtray nvswitchtray nvlinkswitchtray",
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

// ParseKind reads the kind of an entry.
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
