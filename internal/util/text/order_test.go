package text

import (
	"slices"
	"testing"
)

func TestLabelsSortByTheirNumbers(t *testing.T) {
	labels := []string{"U10", "b1", "12-13", "u2", "A10-2", "9", "A9-11", "U02b"}
	SortByLabel(labels, func(s string) string { return s })
	if want := []string{"9", "12-13", "A9-11", "A10-2", "b1", "u2", "U02b", "U10"}; !slices.Equal(labels, want) {
		t.Errorf("got %q, want %q", labels, want)
	}
}
