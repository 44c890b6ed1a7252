package text

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// LastLabel sorts after any label that a person would write.
const LastLabel = string(unicode.MaxRune)

var labelNumber = regexp.MustCompile(`\d+`)

// SortByLabel puts U2 before U10, and keeps the order of equals.
func SortByLabel[T any](items []T, label func(T) string) {
	const width = 20
	keys := map[string]string{}
	for _, item := range items {
		keys[label(item)] = labelNumber.ReplaceAllStringFunc(strings.ToLower(label(item)), func(n string) string {
			return strings.Repeat("0", max(width-len(n), 0)) + n
		})
	}
	slices.SortStableFunc(items, func(a, b T) int { return cmp.Compare(keys[label(a)], keys[label(b)]) })
}
