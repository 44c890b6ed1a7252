package text

import (
	"strings"
	"testing"
)

func TestList(t *testing.T) {
	for items, want := range map[string]string{"": "", "a": "a", "a b": "a and b", "a b c": "a, b and c"} {
		if got := List(strings.Fields(items)); got != want {
			t.Errorf("%q: got %q, want %q", items, got, want)
		}
	}
}

func TestSpan(t *testing.T) {
	for seconds, want := range map[int64]string{
		1: "1 second", 119: "119 seconds", 150: "3 minutes", 3600: "60 minutes", 7200: "2 hours",
		47 * 3600: "47 hours", 55740 * 60: "39 days", 1_798_000_000: "57 years",
	} {
		if got := Span(seconds); got != want {
			t.Errorf("%d s: got %q, want %q", seconds, got, want)
		}
	}
}

func TestWordsWritesInitialismsInCapitals(t *testing.T) {
	for label, want := range map[string]string{
		"awaiting_dpus": "awaiting DPUs", "hgx_bmc": "HGX BMC", "bios": "BIOS", "no_machine": "no machine",
	} {
		if got := Words(label); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
