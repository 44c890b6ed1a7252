// Package text makes other people's text safe to store and to print.
package text

import (
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf16"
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

// Escaping returns a writer that spells what a terminal would act on as JSON's \uXXXX, apart
// from line ends and tabs. JSON keeps its meaning; its encoders let DEL, C1 and direction
// controls through. Each write must hold whole characters.
func Escaping(w io.Writer) io.Writer { return escaper{w} }

type escaper struct{ w io.Writer }

func (e escaper) Write(p []byte) (int, error) {
	out := make([]byte, 0, len(p))
	for _, r := range string(p) {
		if unicode.IsGraphic(r) || r == '\n' || r == '\t' {
			out = append(out, string(r)...)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
	if _, err := e.w.Write(out); err != nil {
		return 0, err
	}
	return len(p), nil
}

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
