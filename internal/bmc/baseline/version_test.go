package baseline

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/muster/muster/internal/lab/capture"
	"github.com/muster/muster/test/harness/capturetest"
)

var ascending = [][]string{
	{"4.40.29.00", "6.00.30.00", "6.10.0.0", "7.00.00.00", "10.0"},
	{"1.8.2", "1.9", "1.10.2"},
	{"BF-23.10-4", "23.10-10", "BF-24.07-14", "BF-24.10-1"},
	{"GB200Nvl-24.12-8", "25.01-2", "GB200Nvl-25.01-10"},
	{"20E-1.40", "1.41", "12A-2.02"},
	{"TGBT20E 1.40 2021-05-17", "1.50"},
	{"2.72 Sep 04 2022", "iLO 5 v2.81", "2.98 Jan 01 2020"},
	{"A42 v2.60 (08/11/2022)", "2.61", "A42 v3.00 (01/01/2020)"},
	{"BIOS Date: 12/04/2023 Ver 1.3", "BIOS Date: 08/04/2023 Ver 1.4", "1.4a", "1.9a", "1.10"},
	{"r1.3.8", "r1.3.10", "1.4"},
	{"0.17", "0.19", "0.1A", "0.1C", "0.20", "1.1C"},
	{"96.00.61.00.01", "96.00.A6.00.01", "97.00.6C.00.03", "97.00.72.00.00"},
	{"F5.11.CA", "F5.11.CB"},
	{"01.03.0136.0000_n01", "01.03.0136.0000_n04", "01.04.0026.0000_n04"},
	{"HGX-22.10-1-rc4", "HGX-22.10-1-rc34", "HGX-22.10-1", "HGX-22.10-2"},
	{"nc.1.6.16-21-prod-master.arm.2022-01-25T16:23:33+00:00.28331ff", "nc.1.6.19-5", "1.7"},
	{"C9", "C27", "D1"},
	{"0x11", "0x1f", "0x30"},
	{"1.99999999999999999999998", "1.99999999999999999999999"},
}

func TestVersionOrder(t *testing.T) {
	for _, versions := range ascending {
		for i, a := range versions {
			for j, b := range versions {
				if Older(a, b) != (i < j) || SameVersion(a, b) != (i == j) {
					t.Errorf("%q against %q: older is %t, same is %t", a, b, Older(a, b), SameVersion(a, b))
				}
			}
		}
	}
}

func TestSameVersionIgnoresDecoration(t *testing.T) {
	for reported, want := range map[string]string{
		"GB200Nvl-24.12-8": "24.12-8", "20E-1.40": "1.40", "2.72 Sep 04 2022": "2.72", "A42 v2.60 (08/11/2022)": "v2.60",
		"7.00.00.00": "7.0", "r1.3.8": "1.3.8", "01.02.04": "1.2.4",
	} {
		if !SameVersion(reported, want) {
			t.Errorf("%q is not taken for %q", reported, want)
		}
	}
}

func TestWhatIsNoVersionIsNeverOld(t *testing.T) {
	for _, text := range []string{"", "Not Present", "undefined", "no valid image!!!!"} {
		if Older(text, "9.9") || Older("1.0", text) {
			t.Errorf("%q was compared", text)
		}
	}
}

// Any real version with one more field is a later one.
func TestRealVersionsCanBeRaised(t *testing.T) {
	files, err := filepath.Glob(filepath.Join(capturetest.Dir(t), "*.json.gz"))
	if err != nil {
		t.Fatal(err)
	}
	seen := 0
	for _, file := range files {
		tree, err := capture.Load(file)
		if err != nil {
			t.Fatal(err)
		}
		for path, body := range tree {
			var entry struct{ Version string }
			if !strings.Contains(path, "/FirmwareInventory/") || json.Unmarshal(body, &entry) != nil || parseVersion(entry.Version) == nil {
				continue
			}
			seen++
			if later := strings.Join(parseVersion(entry.Version), ".") + ".1"; strings.Contains(entry.Version, ".") && !Older(entry.Version, later) {
				t.Errorf("%q is not older than %q", entry.Version, later)
			}
		}
	}
	if seen < 100 {
		t.Errorf("only %d versions were found", seen)
	}
}

func FuzzVersion(f *testing.F) {
	for _, versions := range ascending {
		f.Add(versions[0], versions[1])
	}
	f.Fuzz(func(t *testing.T, a, b string) {
		if Older(a, a) || !SameVersion(a, a) || Older(a, b) && (Older(b, a) || SameVersion(a, b)) {
			t.Errorf("%q and %q do not compare consistently", a, b)
		}
	})
}
