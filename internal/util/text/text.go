// Package text makes other people's text safe to store and to print.
package text

import (
	"strings"
	"unicode"
)

// Clean replaces control characters and invalid UTF-8, and cuts the result to limit runes.
func Clean(s string, limit int) string {
	var b strings.Builder
	n := 0
	for _, r := range s {
		n++
		if n > limit {
			b.WriteRune('…')
			break
		}
		switch {
		case unicode.IsSpace(r):
			r = ' '
		case !unicode.IsPrint(r):
			r = unicode.ReplacementChar
		}
		b.WriteRune(r)
	}
	return b.String()
}
