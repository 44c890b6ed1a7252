package text

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestEscapingKeepsTheMeaningOfJSON(t *testing.T) {
	t.Parallel()
	const value = "é\\\x1b\x7f\u009b\u202e\U000e0041😀"
	var out strings.Builder
	if err := json.NewEncoder(Escaping(&out)).Encode(value); err != nil {
		t.Fatal(err)
	}
	if want := `"é\\\u001b\u007f\u009b\u202e\udb40\udc41😀"` + "\n"; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
	var back string
	if err := json.Unmarshal([]byte(out.String()), &back); err != nil || back != value {
		t.Errorf("it decodes as %q (%v)", back, err)
	}
}
