package input

import (
	"strings"
	"unicode"

	"github.com/agext/levenshtein"
)

// Fold keeps only the letters and digits of a word, in lower case, so that
// "bmcMacAddress" and "BMC MAC address" compare equal.
func Fold(word string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, word)
}

// Tidy undoes what pasting does to a value, so that it equals the same words typed: it drops
// invisible characters and space at both ends, and makes no-break spaces plain.
func Tidy(value string) string {
	if isASCII(value) {
		return strings.TrimSpace(value)
	}
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		switch {
		case r <= unicode.MaxASCII:
		case r == '\u200b' || r == '\ufeff':
			return -1
		case unicode.Is(unicode.Zs, r):
			return ' '
		}
		return r
	}, value))
}

func isASCII(text string) bool {
	for i := range len(text) {
		if text[i] > unicode.MaxASCII {
			return false
		}
	}
	return true
}

// Closest returns the known word of which word looks like a misspelling. The earlier one wins a tie.
func Closest(word string, known []string) (best string, ok bool) {
	word = Fold(word)
	least := min(1+len(word)/5, 3) + 1
	for _, candidate := range known {
		folded := Fold(candidate)
		if max(len(word)-len(folded), len(folded)-len(word)) >= least {
			continue
		}
		d := levenshtein.Distance(word, folded, nil)
		if d == 2 && swapped(word, folded) {
			d = 1
		}
		if d < least {
			best, least, ok = candidate, d, true
		}
	}
	return best, ok
}

// swapped reports whether a and b differ only by the order of two neighbouring letters.
func swapped(a, b string) bool {
	for i := 0; len(a) == len(b) && i+1 < len(a); i++ {
		if a[i] != b[i] {
			return a[i] == b[i+1] && a[i+1] == b[i] && a[i+2:] == b[i+2:]
		}
	}
	return false
}
