package explorer

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/pkg/inventory"
)

func TestAReportIsRefusedOnlyFarBeyondRealSizes(t *testing.T) {
	t.Parallel()
	for length, want := range map[int]error{30: nil, 250: errReportTooLarge} {
		item := inventory.Firmware{ID: strings.Repeat("i", length), Version: strings.Repeat("v", length)}
		report := &inventory.Report{Firmware: slices.Repeat([]inventory.Firmware{item}, 500)}
		if err := encode(report).checkSize(); !errors.Is(err, want) {
			t.Errorf("500 items with texts of %d bytes: got %v, want %v", length, err, want)
		}
	}
}
