package text

import "testing"

func TestCellDisarmsFormulas(t *testing.T) {
	t.Parallel()
	for in, want := range map[string]string{
		"":               "",
		"rack-1 a=b@c+d": "rack-1 a=b@c+d",
		"=1+1":           "'=1+1",
		"+1":             "'+1",
		"-1":             "'-1",
		"@SUM(A1)":       "'@SUM(A1)",
		"＝1":             "'＝1",
		" \x00=1":        " \x00'=1",
		"\t=1":           "\t'=1",
		"a;=1":           "a;'=1",
		"a,\"=1":         "a,\"'=1",
		"a\r\n-1":        "a\r\n'-1",
		"'=1":            "'=1",
	} {
		if got := Cell(in); got != want {
			t.Errorf("Cell(%q) = %q, want %q", in, got, want)
		}
	}
}
