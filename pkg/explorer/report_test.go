package explorer

import (
	"bytes"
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
		if _, err := encode(report); !errors.Is(err, want) {
			t.Errorf("500 items with texts of %d bytes: got %v, want %v", length, err, want)
		}
	}
}

func TestDigestIgnoresTheClocksJitterButNotFirmware(t *testing.T) {
	t.Parallel()
	digest := func(skew int64, version string) []byte {
		firmware := []inventory.Firmware{{ID: "BMC", Version: version}}
		report, _ := encode(&inventory.Report{ClockSkewSeconds: &skew, Firmware: firmware})
		return report.digest
	}
	if !bytes.Equal(digest(-1, "1"), digest(2, "1")) {
		t.Error("three seconds of skew changed the digest")
	}
	if bytes.Equal(digest(0, "1"), digest(0, "2")) || bytes.Equal(digest(0, "1"), digest(600, "1")) {
		t.Error("new firmware or a wrong clock left the digest alone")
	}
}
