package statuscmd

import (
	"slices"
	"strings"
	"testing"
)

func TestAFrameNeitherWrapsNorScrolls(t *testing.T) {
	frame := "short\n" + strings.Repeat("é", 70) + "\n" + strings.Repeat("more\n", 8)
	want := []string{"short", strings.Repeat("é", 58) + "…", "more", "… and 7 more lines, which `muster status` shows."}
	if got := fitScreen(frame, 60, 5); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := fitScreen(frame, 80, 11); strings.Join(got, "\n")+"\n" != frame {
		t.Errorf("a frame that fits became %q", got)
	}
}
