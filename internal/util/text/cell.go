package text

import (
	"strings"
	"unicode"
)

// Cell puts an apostrophe before whatever a spreadsheet would take for a formula. That can also
// start after a separator within s: a spreadsheet that splits on another one than the file's
// does not see the quotes around the cell.
func Cell(s string) string {
	const signs = "=+-@＝＋－＠"
	if !strings.ContainsAny(s, signs) {
		return s
	}
	var b strings.Builder
	starting := true
	for _, r := range s {
		switch {
		case strings.ContainsRune(",;\t\r\n", r):
			starting = true
		case r == '"' || unicode.IsSpace(r) || !unicode.IsPrint(r):
			// Some spreadsheets drop these before they look.
		default:
			if starting && strings.ContainsRune(signs, r) {
				b.WriteByte('\'')
			}
			starting = false
		}
		b.WriteRune(r)
	}
	return b.String()
}
