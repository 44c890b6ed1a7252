package typo

import "strings"

// lookalikes folds what is misread from a label, and drops what is left out of one.
var lookalikes = strings.NewReplacer(
	"O", "0", "Q", "0", "I", "1", "L", "1", "Z", "2", "S", "5", "G", "6", "B", "8",
	" ", "", "-", "", "_", "", ".", "", "/", "",
)

// Serial says how a written serial differs from a reported one, as in "they ...".
// It returns "" if the difference is too great for a typo.
func Serial(written, reported string) string {
	written, reported = strings.ToUpper(written), strings.ToUpper(reported)
	a, b := lookalikes.Replace(written), lookalikes.Replace(reported)
	switch {
	case written == reported || a == "" || b == "":
		return ""
	case a == b:
		return "differ only in punctuation or in characters that look alike"
	case strings.TrimLeft(written, "0") == strings.TrimLeft(reported, "0"):
		return "differ in leading zeros, which a spreadsheet drops"
	}
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	switch {
	case len(a) <= 1 && len(b) <= 1:
		return "differ in one character"
	case len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]:
		return "differ by two transposed characters"
	}
	return ""
}
