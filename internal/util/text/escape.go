package text

import (
	"fmt"
	"io"
	"unicode"
	"unicode/utf16"
)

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
